"""One thing that a number might measure."""

from dataclasses import dataclass, field

from consolidation.learners.builtin.units import Unit


@dataclass(eq=False)
class Option:
    name: str
    value: float
    unit: str
    how: str
    """Where the name was found."""
    source: Unit | None = None
    """The other words that gave it."""
    origin: str = "catalogue"
    """Or "phrase" for the words of the conversation, or "known" for a series that the store has."""
    signs: dict[str, float] = field(default_factory=dict)
    """What speaks for it or against it, for the classifier to weigh."""

    def note(self, *signs: str) -> None:
        self.signs |= dict.fromkeys(signs, 1.0)
