"""The options that a format's reader takes, and the problems and assumptions that it reports."""

from dataclasses import dataclass, field
from datetime import datetime

from memory.errors import Refused
from memory.text.imported import Importable, Place


@dataclass(frozen=True)
class ImportOptions:
    """How to read a file. The `field` of a refusal or a problem names the option that would fix it."""

    format: str = ""
    participant: str = ""
    person: tuple[str, ...] = ()
    assistant: tuple[str, ...] = ()
    date_order: str = ""
    started_at: datetime | None = None
    timezone: str = ""
    encoding: str = ""
    redate: bool = False
    pal_id: str = ""
    pal_name: str = ""


@dataclass(frozen=True)
class Problem:
    """A record that is not imported. `cause` is saved in the report, so it quotes nothing from the file."""

    place: Place
    cause: str
    field: str = ""
    harmless: bool = False
    """True if it is skipped on purpose, and so does not count as a failure."""
    speakers: tuple[str, ...] = ()
    """Shown to whoever is importing, and never saved."""

    @classmethod
    def of(cls, place: Place, refusal: Refused) -> "Problem":
        option = refusal.field if refusal.field in ImportOptions.__dataclass_fields__ else ""
        speakers = tuple(refusal.extra.get("speakers", ()))
        return cls(place, refusal.message, option, isinstance(refusal, LeftOut), speakers)


Entry = Importable | Problem


class LeftOut(Refused):
    """The record is valid, but is skipped on purpose."""


@dataclass
class Findings:
    """What was found out about the file as a whole."""

    format: str = ""
    notes: dict[str, str] = field(default_factory=dict)
    """What was assumed, each with the option that would change it, if any."""
