"""What a reader is told and finds. A time with no offset stays so until the person's zone is known."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from memory.errors import Refused
from memory.text.transcripts import Transcript


@dataclass(frozen=True)
class Options:
    """A refusal's or a problem's `field` names the one of these that settles it."""

    format: str = ""
    participant: str = ""
    person: tuple[str, ...] = ()
    assistant: tuple[str, ...] = ()
    date_order: str = ""
    started_at: datetime | None = None
    timezone: str = ""
    encoding: str = ""
    pal_id: str = ""
    pal_name: str = ""


@dataclass(frozen=True, order=True)
class Place:
    part: int = field(default=0, kw_only=True)
    """Which of a zip's files, where it has several."""
    number: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{f'file {self.part}, ' if self.part else ''}{self.unit} {self.number}"


@dataclass(frozen=True)
class Talk:
    place: Place
    tag: str
    transcript: Transcript
    source_id: str = ""
    at: datetime | None = None
    """Its start, if the file gives one."""
    timezone: str = ""


@dataclass(frozen=True)
class Fact:
    place: Place
    tag: str
    text: str
    source_id: str = ""
    at: datetime | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True)
class Pin:
    place: Place
    tag: str
    text: str
    key: str = ""
    hidden: bool | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True)
class Problem:
    """A record that is not imported. `cause` is saved in the report, so it quotes nothing from the file."""

    place: Place
    cause: str
    field: str = ""
    harmless: bool = False
    """Left out on purpose, with nothing to put right."""
    speakers: tuple[str, ...] = ()
    """Shown to whoever is importing, and never saved."""

    @classmethod
    def of(cls, place: Place, refusal: Refused) -> "Problem":
        option = refusal.field if refusal.field in Options.__dataclass_fields__ else ""
        speakers = tuple(refusal.extra.get("speakers", ()))
        return cls(place, refusal.message, option, isinstance(refusal, LeftOut), speakers)


Content = Talk | Fact | Pin
Entry = Content | Problem


class LeftOut(Refused):
    """The record is in order, and is not to be imported."""


@dataclass
class Findings:
    """What was found out about the file as a whole."""

    format: str = ""
    notes: dict[str, str] = field(default_factory=dict)
    """What was assumed, each with the option that would change it, if any."""


def on_the_wall(moment: datetime) -> datetime:
    """A time that can be compared with any other of its file, with an offset or without."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
