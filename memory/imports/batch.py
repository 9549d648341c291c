"""A whole file, read and put in order before any of it is saved."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import IO

from memory.errors import Refused
from memory.imports.formats import read_file
from memory.imports.formats.entries import Entry, Findings, Options, Pin, Problem, Talk, on_the_wall
from memory.imports.formats.fields import likeness
from memory.imports.formats.scratch import Sorter
from memory.language.timezones import zone_names
from memory.models import Pal
from memory.models.prefixes import whole

_LOOKALIKES = (
    "Some tags differ only slightly, as in letter case, from others in the file or in the account. "
    "Each is a person of their own."
)


@dataclass
class Batch:
    options: Options
    entries: Sorter[Entry]
    """Oldest first, so that a spoken "forget" finds what was said before it."""
    findings: Findings = field(default_factory=Findings)
    tags: set[str] = field(default_factory=set)
    total: int = 0

    def add(self, entry: Entry) -> None:
        self.total += 1
        if not isinstance(entry, Problem):
            self.tags.add(entry.tag)
        self._note_assumptions(entry)
        self.entries.add(_turn_of(entry), entry)

    def _note_assumptions(self, entry: Entry) -> None:
        if not isinstance(entry, Talk):
            return
        start = entry.at or self.options.started_at
        if start is None:
            self.findings.notes["Conversations with no date are dated at the import."] = "started_at"
        elif not (start.tzinfo or entry.timezone or self.options.timezone):
            note = "Times with no offset are taken in the participant's time zone or, with none, in UTC."
            self.findings.notes[note] = "timezone"


@contextmanager
def read_batch(stream: IO[bytes], pal: Pal, options: Options) -> Iterator[Batch]:
    if options.timezone and options.timezone not in zone_names():
        raise Refused("The time zone must be a name such as Europe/Oslo.", field="timezone")
    with closing(Sorter[Entry]()) as entries:
        batch = Batch(replace(options, pal_id=pal.public_id, pal_name=pal.name), entries)
        for entry in read_file(stream, batch.options, batch.findings):
            batch.add(entry)
        if not batch.total:
            raise Refused("The file holds no records.")
        if _has_lookalikes(pal, batch.tags):
            batch.findings.notes[_LOOKALIKES] = ""
        yield batch


def _has_lookalikes(pal: Pal, tags: set[str]) -> bool:
    people = pal.account.participants.alias(lowered=whole("tag"))
    spellings = tags.union(
        people.filter(lowered__in={tag.lower() for tag in tags}).values_list("tag", flat=True)
    )
    return len(set(map(likeness, spellings))) < len(spellings)


def _turn_of(entry: Entry) -> str:
    in_file = f"{entry.place.part:06}{entry.place.number:012}"
    if isinstance(entry, Problem):
        return f"0{in_file}"
    if isinstance(entry, Pin) or entry.at is None:
        return f"2{in_file}"
    return f"1{on_the_wall(entry.at).isoformat(timespec='microseconds')}{in_file}"
