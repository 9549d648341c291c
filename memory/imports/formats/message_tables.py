"""A table with a message in each row."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memory.errors import Refused
from memory.imports.formats.columns import header_of
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, Problem
from memory.imports.formats.fields import bare, is_nothing
from memory.imports.formats.grouping import group_conversations
from memory.imports.formats.rows import MessageRow, row_of
from memory.imports.formats.speakers import key_of
from memory.imports.formats.tables import Header, check_tag_column, imported_rows, split_rows
from memory.imports.formats.times import is_clock_alone

_NUMBERING = re.compile(r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:id|no|nr|num|number|ref|uuid)\W*$|#")
_OF_A_ROW = re.compile("turn|utterance|message|line|row|seq", re.IGNORECASE)
_MOST_VALUES = 10_000


def read_csv(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    header = header_of(source.head(), options, findings)
    if header is None or "text" not in header.fields or not {"speaker", "name"}.intersection(header.fields):
        raise Refused(
            "A table of messages needs a header with the columns role (or speaker) and content (or text). "
            "A table of pins needs participant_tag and memory (or note). If yours have other names, say "
            "which is which.",
            field="columns" if header else "",
        )
    check_tag_column(header)
    _check_unread_columns(source, header, options)
    rows = (
        row if isinstance(row, Problem) else row_of(*row, options)
        for row in imported_rows(source, header, findings)
    )
    return group_conversations(_all_placed(rows), options, findings)


@dataclass
class _Values:
    """What a column holds."""

    keys: set[str] = field(default_factory=set)
    repeats: bool = False

    def add(self, cell: str) -> None:
        if key := key_of(cell.strip()):
            self.repeats = self.repeats or key in self.keys
            if len(self.keys) < _MOST_VALUES:
                self.keys.add(key)


def _check_unread_columns(source: TextFile, header: Header, options: ImportOptions) -> None:
    """Ask about a column with an unknown heading, if people or conversations could run together."""
    fields = header.fields
    unread = [at for at, name in enumerate(header.names) if bare(name) and at not in fields.values()]
    asks_whose = "tag" not in fields and options.participant and not options.participant.isdigit()
    ids = (
        at for at in unread if _NUMBERING.search(header.names[at]) and not _OF_A_ROW.match(header.names[at])
    )
    numbering = [] if "conversation" in fields else list(ids)
    if not (numbering or (unread and asks_whose)):
        return
    known = [fields[name] for name in ("speaker", "name") if name in fields]
    times = [fields[name] for name in ("time", "date", "utc") if name in fields]
    values, is_dated = {at: _Values() for at in (*unread, *known)}, False
    for _place, cells in split_rows(source.lines(), header.separator, skip=header.line, tidy=True):
        if len(cells) >= len(header.names) and tuple(cells) not in (header.names, header.written):
            is_dated = is_dated or not all(is_nothing(cells[at]) or is_clock_alone(cells[at]) for at in times)
            for at, held in values.items():
                held.add(cells[at])
    named = set().union(*(values[at].keys for at in known))
    for at in unread:
        keys = values[at].keys
        if asks_whose and key_of(options.participant) in keys - named and len(keys - named) > 1:
            cause = f"Column {at + 1} seems to say whose each row is. Read it as the tag, or as not read."
            raise Refused(cause, field="columns")
        if at in numbering and not is_dated and len(keys) > 1 and values[at].repeats:
            cause = f"Column {at + 1} may tell conversations or people apart. Say what it holds."
            raise Refused(cause, field="columns")


def _all_placed(rows: Iterable[MessageRow | Problem]) -> Iterator[MessageRow | Problem]:
    """Merged cells leave an id on a conversation's first row alone. The other rows would all run together."""
    has_ids = False
    for row in rows:
        if isinstance(row, MessageRow):
            if has_ids and not row.conversation and (is_nothing(row.time) or is_clock_alone(row.time)):
                raise Refused(
                    f"The row at {row.place} has no conversation id, and no time to place it by. "
                    "Fill in the id on every row."
                )
            has_ids = has_ids or bool(row.conversation)
        yield row
