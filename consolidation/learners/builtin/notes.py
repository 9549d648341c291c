"""What the learner has noticed, before it is set against the role and against what is already known."""

from dataclasses import dataclass, field
from datetime import datetime

from consolidation.learners.builtin.dates import Days
from consolidation.learners.builtin.grammar import Statement
from consolidation.learners.builtin.lexicon import LISTS
from consolidation.learners.interface import Citation, Speaker

MOST_CITATIONS = 20


@dataclass(frozen=True)
class Kind:
    salience: float
    sections: list[str] = field(default_factory=list)
    essential: bool = False
    always: bool = False


KINDS = {name: Kind(**parts) for name, parts in LISTS.data["kinds"].items()}


@dataclass(frozen=True)
class Clause:
    """One clause of a turn, with what could be made of it."""

    citation: Citation
    speaker: Speaker
    said_at: datetime
    text: str
    """Made plain, dates included."""
    asks: bool = False
    """A question or a request."""
    unreal: bool = False
    statement: Statement | None = None
    lesson: str = ""
    """What the PAL had just been explaining, if that is clear."""
    referred: bool = False
    """Whether its subject was a pronoun, now replaced with what it stood for."""


@dataclass
class Note:
    kind: str
    text: str
    clause: Clause
    citations: list[Citation] = field(default_factory=list)
    subject: str = ""
    attribute: str = ""
    days: Days | None = None
    lasts_days: int | None = None
    follow_up: bool = False
    recurs_days: int | None = None
    ends: bool = False
    """Whether it says that something no longer holds."""
    only_ends: bool = False
    """Whether its words, as with "I don't work there now", would mean nothing on the timeline."""
    section: str = ""
    salience: float = 0.0

    def __post_init__(self) -> None:
        self.citations = self.citations or [self.clause.citation]
        self.salience = self.salience or KINDS[self.kind].salience

    @property
    def is_fact(self) -> bool:
        return bool(KINDS[self.kind].sections)

    def cite(self, citations: list[Citation]) -> None:
        self.citations += [citation for citation in citations if citation not in self.citations]
        del self.citations[MOST_CITATIONS:]
