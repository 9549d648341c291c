"""What a learner is given and what it gives back. A learner touches no database."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, NamedTuple, Protocol

from memory.over_time.attempt_text import attempt_text
from memory.over_time.series import reading_text
from memory.providers.chat import Usage
from memory.roles import Role

Speaker = Literal["user", "assistant"]
EventKind = Literal["plan", "commitment", "decision", "milestone", "change", "moment", "thread"]
Basis = Literal["said", "agreed", "observed"]
"""The person said it; the PAL said it and they affirmed it; or it shows in the cited turns."""
Outcome = Literal["struggled", "helped", "managed"]
Form = Literal["note", "quote"]
"""A quote's text is made by `memory.language.quotations.quotation`."""


@dataclass(frozen=True)
class SaidTurn:
    position: int
    role: Speaker
    text: str
    said_at: datetime
    """In the person's time zone, so `said_at.date()` is their "today"."""


@dataclass(frozen=True)
class KnownFact:
    ref: str
    section: str
    text: str
    said_at: datetime
    """When it was last stated. Conversations arrive in any order, so this may be later than the turns."""
    subject: str = ""
    attribute: str = ""
    origin: str = "learned"
    current: bool = True
    basis: Basis = "said"
    essential: bool = False


@dataclass(frozen=True)
class KnownEvent:
    ref: str
    kind: str
    text: str
    said_at: datetime
    starts_on: date | None = None
    ends_on: date | None = None
    by: Speaker = "user"
    waiting: bool = False
    """Whether it has a follow-up that is still open."""


@dataclass(frozen=True)
class KnownPin:
    ref: str
    text: str


@dataclass(frozen=True)
class KnownSeries:
    name: str
    unit: str
    values: Sequence[float]
    """Those of the few readings that are nearest in time to the conversation."""
    given_units: Sequence[str] = ()
    """The units that its readings were given in."""
    words: Sequence[str] = ()
    """What was said for each of those few readings, unless it was posted."""


class Exchange(NamedTuple):
    prompt: str
    """The PAL's turn, if one came just before."""
    reply: str


@dataclass(frozen=True)
class Snapshot:
    role: Role
    turns: Sequence[SaidTurn]
    facts: Sequence[KnownFact] = ()
    events: Sequence[KnownEvent] = ()
    pins: Sequence[KnownPin] = ()
    off_limits: Sequence[str] = ()
    group: str | None = None
    """The group's tag when learning for a group store, which takes only what concerns the whole group."""
    skills: Sequence[str] = ()
    """The names of the skills that the person has tried, the latest first."""
    series: Sequence[KnownSeries] = ()
    """What is measured already, in other conversations or by the runtime."""
    said_before: Sequence[Exchange] = ()
    """The latest of other conversations, from which the built-in learner tells that a measure recurs."""

    @property
    def keeps_attempts(self) -> bool:
        return self.role.teaches and self.group is None


@dataclass(frozen=True)
class Citation:
    position: int
    quote: str
    start: int | None = None
    """Where the quote begins in the turn. Validation finds it when the learner does not know."""


@dataclass(frozen=True)
class NewFact:
    section: str
    text: str
    citations: Sequence[Citation]
    subject: str = ""
    """Empty for the person; otherwise who it is about, as they were named: "sister Ana", "neighbour"."""
    attribute: str = ""
    """A short name for what is stated ("employer"). On its own it replaces nothing."""
    salience: float = 0.5
    essential: bool = False
    """Identity or safety: it is served before anything else that was learned."""
    lasts_days: int | None = None
    """For a passing state."""
    replaces: Sequence[str] = ()
    """Facts that cannot hold together with this one. Whichever was said last ends up current."""
    ended_by: str | None = None
    """A known event or fact, said later than this, which says that this no longer holds."""
    contradicts_pin: str | None = None
    basis: Basis = "said"
    form: Form = "note"


@dataclass(frozen=True)
class FactMention:
    ref: str
    citations: Sequence[Citation]


@dataclass(frozen=True)
class NewEvent:
    kind: EventKind
    text: str
    citations: Sequence[Citation]
    starts_on: date | None = None
    ends_on: date | None = None
    by: Speaker = "user"
    """Only a commitment can be the PAL's, and only then may it cite no words of the person."""
    follow_up: bool = False
    """Due once its dates have passed or, with no dates, in the next conversation."""
    recurs_days: int | None = None
    """For an ongoing goal: it comes due again this long after each time it is talked about."""
    salience: float = 0.5
    settled_by: str | None = None
    """A known event or fact, said later than this, which already tells how it went."""
    basis: Basis = "said"
    form: Form = "note"


@dataclass(frozen=True)
class NewAttempt:
    skill: str
    outcome: Outcome
    citations: Sequence[Citation]
    helped_by: str = ""
    basis: Basis = "observed"

    @property
    def text(self) -> str:
        return attempt_text(self.skill, self.outcome, self.helped_by)


@dataclass(frozen=True)
class FollowUpChange:
    ref: str
    outcome: Literal["asked", "resolved", "moved", "mentioned"]
    """`asked` cites the PAL; the others cite the person. `mentioned` means still open, and said again."""
    citations: Sequence[Citation]
    starts_on: date | None = None
    ends_on: date | None = None


@dataclass(frozen=True)
class SummaryLine:
    """One sentence about one thing, so that forgetting can take it out and leave the others."""

    text: str
    citations: Sequence[Citation]
    salience: float = 0.5


@dataclass(frozen=True)
class NewReading:
    """A number that the person gave about themselves, of a kind that can be followed over time."""

    name: str
    value: float
    citations: Sequence[Citation]
    unit: str = ""
    on: date | None = None
    """The day that it is of, if that is not the day on which it was said."""

    @property
    def text(self) -> str:
        return reading_text(self.name, self.value, self.unit)


class Refusal(NamedTuple):
    reason: str
    """A fixed code, such as "unknown_name"."""
    change: Any


@dataclass
class Proposal:
    facts: list[NewFact] = field(default_factory=list)
    reinforced: list[FactMention] = field(default_factory=list)
    retired: list[FactMention] = field(default_factory=list)
    events: list[NewEvent] = field(default_factory=list)
    follow_ups: list[FollowUpChange] = field(default_factory=list)
    readings: list[NewReading] = field(default_factory=list)
    summary: list[SummaryLine] = field(default_factory=list)
    attempts: list[NewAttempt] = field(default_factory=list)
    dropped: int = 0
    """How many changes were malformed or not borne out by the transcript."""
    refusals: list[Refusal] = field(default_factory=list, compare=False, repr=False)
    """Which they were and why, for benchmarks. They hold people's words, so are never logged or saved."""

    def refuse(self, change: Any, reason: str) -> None:
        self.dropped += 1
        self.refusals.append(Refusal(reason, change))


class Checkpoint(Protocol):
    """Where a learner keeps its progress through a long conversation, for the run's next attempt."""

    def load(self, snapshot: Snapshot) -> Any:
        """What was saved for exactly this snapshot, or None."""

    def save(self, snapshot: Snapshot, progress: Any) -> None:
        """`progress` is anything that JSON can hold."""


class Learner(Protocol):
    """One instance serves one run. Its methods raise `memory.providers.errors.ModelError`."""

    name: str
    usage: Usage
    """Grows with every call, failed ones included."""
    judges_meaning: bool
    """Whether what it proposes has been judged by meaning already, and needs only the exact checks."""

    def propose(self, snapshot: Snapshot) -> Proposal: ...

    def touching(self, topics: Sequence[str], texts: Sequence[str]) -> set[int]:
        """The indexes of the texts that are about one of the topics, beyond what local screening finds."""
