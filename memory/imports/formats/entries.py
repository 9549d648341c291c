"""The options that a format's reader takes, and the problems and assumptions that it reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from memory.errors import Refused
from memory.text.imported import Importable, Place, naive_utc

MOST_LISTED = 50


@dataclass(frozen=True)
class ImportOptions:
    """How to read a file. The `field` of a refusal or a problem names the option that would fix it."""

    format: str = ""
    participant: str = ""
    person: tuple[str, ...] = ()
    assistant: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """Speakers who are left out."""
    people: tuple[tuple[str, str], ...] = ()
    """A name or tag in the file, with the tag to import it under, or "" to leave it out."""
    columns: tuple[tuple[str, str], ...] = ()
    """A kind of column, with the heading or number of the one that holds it."""
    date_order: str = ""
    started_at: datetime | None = None
    timezone: str = ""
    encoding: str = ""
    sheet: str = ""
    redate: bool = False
    pal_id: str = ""
    pal_name: str = ""

    def tag_of(self, name: str) -> str:
        return next((tag for written, tag in self.people if written == name), name)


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
    person: str = ""
    """Whose it is, if that is why it is left out. It is never saved either."""

    @classmethod
    def of(cls, place: Place, refusal: Refused) -> "Problem":
        option = refusal.field if refusal.field in ImportOptions.__dataclass_fields__ else ""
        speakers = tuple(refusal.extra.get("speakers", ()))
        return cls(
            place,
            refusal.message,
            option,
            isinstance(refusal, LeftOut),
            speakers,
            refusal.extra.get("person", ""),
        )


Entry = Importable | Problem


class LeftOut(Refused):
    """The record is valid, but is skipped on purpose."""


@dataclass(frozen=True)
class Column:
    number: int
    heading: str
    kind: str


@dataclass
class Findings:
    """What was found out about the file as a whole. Only the format and the notes are saved."""

    format: str = ""
    notes: dict[str, str] = field(default_factory=dict)
    """What was assumed, each with the option that would change it, if any."""
    people: dict[str, str] = field(default_factory=dict)
    """The first few names or tags in the file, each with the tag that it gets, or "" if it gets none."""
    speakers: dict[str, str] = field(default_factory=dict)
    """The first few speakers, each with their role, or "" if it is in doubt."""
    columns: list[Column] = field(default_factory=list)
    first_at: datetime | None = None
    last_at: datetime | None = None

    @property
    def dates(self) -> str:
        """When the conversations took place, with the month in words, which shows how the dates were read."""
        ends = (f"{at.day} {at:%B %Y, %H:%M %Z}".strip() for at in (self.first_at, self.last_at) if at)
        return " to ".join(dict.fromkeys(ends))

    def note_person(self, name: str, tag: str) -> None:
        if len(self.people) < MOST_LISTED and not self.people.get(name):
            self.people[name] = tag

    def note_speakers(self, roles: Mapping[str, str]) -> None:
        for name, role in roles.items():
            if self.speakers.get(name) if name in self.speakers else len(self.speakers) < MOST_LISTED:
                self.speakers[name] = role

    def note_time(self, moment: datetime) -> None:
        self.first_at = min(self.first_at or moment, moment, key=naive_utc)
        self.last_at = max(self.last_at or moment, moment, key=naive_utc)
