"""One thing that a number might measure."""

from dataclasses import dataclass, field

from consolidation.learners.builtin.english import topic_terms
from consolidation.learners.builtin.units import Unit

GENERIC = topic_terms("time score test distance speed rate count level day week hours minutes")
"""Terms that many names have, and that say little of what is measured."""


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
    features: dict[str, float] = field(default_factory=dict)
    """What speaks for it or against it, for a network to weigh."""

    def note(self, *features: str) -> None:
        self.features |= dict.fromkeys(features, 1.0)
