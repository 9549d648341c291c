"""CSV as spreadsheets save it: any separator, a title above the header, blank rows and repeated headers.

The importer and a store's "Add many" page both read their tables here.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from memory import limits
from memory.errors import Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import (
    WORDS,
    bare,
    by_field,
    check_pal,
    is_nothing,
    name_in,
    positions_of,
    tag_for,
    text_of,
)
from memory.imports.formats.rows import MessageRow, group_conversations, row_of
from memory.imports.formats.times import TimeParser, UnclearDates
from memory.text.imported import ImportedPin, Place

SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 30
_MOST_PIN_TITLE_ROWS = 10
_LONGEST_NAME = 60
_PIN_FIELDS = {"pin", "text", "key", "hidden", "expires", "tag", "name"}

# The default is below the length that a message may have.
csv.field_size_limit(max(csv.field_size_limit(), limits.BODY_BYTES))


class BrokenQuotes(Refused):
    """`extra["line"]` is where the row starts."""


@dataclass(frozen=True)
class Header:
    line: int
    """Its last line, if a name has a line break in it."""
    separator: str
    names: tuple[str, ...]
    written: tuple[str, ...] = ()
    """The names as the file has them, if `with_name_as` has changed one."""

    @property
    def fields(self) -> dict[str, int]:
        return positions_of(self.names)

    @property
    def has_words(self) -> bool:
        return bool({"text", "pin"} & set(self.fields))

    def with_name_as(self, field: str) -> "Header":
        """A column called Name is read as this field, if no other column is."""
        if field in self.fields or "name" not in self.fields:
            return self
        names = list(self.names)
        names[self.fields["name"]] = WORDS["fields"][field][0]
        return replace(self, names=tuple(names), written=self.names)


def split_rows(
    lines: Iterable[str], separator: str, *, skip: int = 0, tidy: bool = False, strict: bool = True
) -> Iterator[tuple[Place, list[str]]]:
    """The cells of each row that is not blank. `tidy` drops the padding around cells.

    Without `strict`, a quote that is never closed swallows the rows after it, other people's too.
    """
    lines = (line.rstrip("\n ") + "\n" if tidy else line for line in islice(lines, skip, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=tidy, strict=strict)
    start = skip + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Place(start), cells
            start = skip + reader.line_num + 1
    except csv.Error:
        raise BrokenQuotes(
            f"A quote in the row at line {start} is not closed, or is followed by more text. "
            "Put the whole cell in double quotes, and double those inside it.",
            line=start,
        ) from None


def table_rows(
    lines: Iterable[str], header: Header, *, tidy: bool = False
) -> Iterator[tuple[Place, dict[str, str]] | Problem]:
    """The rows under a header, by field. `tidy` also skips rules such as "---", and fills out short rows."""
    width = max(at for at, name in enumerate(header.names, 1) if name.strip() or not tidy)
    for place, cells in split_rows(lines, header.separator, skip=header.line, tidy=tidy):
        is_rule = tidy and not any(cell.strip().strip("-=_`") for cell in cells)
        if len(header.names) == 1:
            yield place, by_field(header.names, [header.separator.join(cells)])
        elif is_rule or tuple(cells) in (header.names, header.written):
            continue
        elif any(cell.strip() for cell in cells[width:]):
            yield Problem(place, "It has more cells than the header. Put its text in double quotes.")
        else:
            yield place, by_field(header.names, cells + [""] * (width - len(cells)) if tidy else cells)


def find_header(head: str) -> Header | None:
    """The line near the top that names the most known columns, if it names at least two."""
    found = []
    for number, line in enumerate(head.split("\n")[:_MOST_TITLE_LINES], 1):
        for separator in SEPARATORS:
            with suppress(csv.Error):
                names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if all(len(name.strip()) <= _LONGEST_NAME and ": " not in name.strip() for name in names):
                    found.append(Header(number, separator, tuple(names)))
    headers = (header for header in found if len(header.fields) > 1)
    return max(headers, key=lambda header: (header.has_words, len(header.fields)), default=None)


def find_pin_header(lines: Sequence[str], *, is_table: bool) -> Header | None:
    """The header of one store's pins, which may be a single column.

    Unless the text is known to be a table, only a first row of nothing but column names counts, so that a
    pasted line such as "Note, she is shy" stays a pin.
    """
    found = []
    for separator in SEPARATORS:
        rows = split_rows(lines, separator, strict=False)
        for place, cells in islice(rows, _MOST_PIN_TITLE_ROWS if is_table else 1):
            header = Header(place.number + "".join(cells).count("\n"), separator, tuple(cells))
            known = len(_PIN_FIELDS.intersection(header.fields))
            if header.has_words and (is_table or known == len(cells) > 1):
                found.append((known, header))
    # Take the row that names the most columns, since a title above the header may read "Pins".
    return max(found, key=lambda pair: pair[0])[1] if found else None


def check_tag_column(header: Header, *others: str) -> None:
    """Refuse a column called Tag beside another that names people: it may hold topics, not people."""
    rivals = {word for field in ("tag", *others) for word in WORDS["fields"][field]} - {"tag"}
    names = list(map(bare, header.names))
    if "tag" in header.fields and names[header.fields["tag"]] == "tag" and rivals.intersection(names):
        raise Refused("Two columns could say whose a row is. Name the right one participant_tag.")


def read_csv(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    header = find_header(source.head())
    header = header and header.with_name_as("speaker")
    if header is None or not {"speaker", "text"} <= set(header.fields):
        raise Refused(
            "A table of messages needs a header with the columns role (or speaker) and content (or text). "
            "A table of pins needs participant_tag and memory (or note)."
        )
    check_tag_column(header)
    rows = (
        row if isinstance(row, Problem) else row_of(*row, options)
        for row in _imported_rows(source, header, findings)
    )
    return group_conversations(_all_placed(rows), options, findings)


def _all_placed(rows: Iterable[MessageRow | Problem]) -> Iterator[MessageRow | Problem]:
    """Merged cells leave an id on a conversation's first row alone. The other rows would all run together."""
    has_ids = False
    for row in rows:
        if isinstance(row, MessageRow):
            if has_ids and not row.conversation and is_nothing(row.time):
                raise Refused(
                    f"The row at {row.place} has no conversation id, and no time to place it by. "
                    "Fill in the id on every row."
                )
            has_ids = has_ids or bool(row.conversation)
        yield row


def _imported_rows(
    source: TextFile, header: Header, findings: Findings | None = None
) -> Iterator[tuple[Place, dict[str, str]] | Problem]:
    unread = [
        at + 1 for at, name in enumerate(header.names) if bare(name) and at not in header.fields.values()
    ]
    if unread and findings:
        findings.notes[f"Columns that are not read, from the left: {', '.join(map(str, unread[:20]))}."] = ""
    return table_rows(source.lines(), header, tidy=True)


def read_pin_table(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    """A table of pins by participant tag, such as a teacher's notes for a class."""
    header = find_header(source.head())
    if header is None or not header.has_words:
        raise Refused("A table of pins needs a header with the columns participant_tag and memory (or note).")
    check_tag_column(header, "name")
    header = header.with_name_as("tag")
    clock = TimeParser(options.date_order)
    for row in _imported_rows(source, header):
        clock.observe(None if isinstance(row, Problem) else row[1].get("expires"))
    for row in _imported_rows(source, header, findings):
        if isinstance(row, Problem):
            yield row
            continue
        try:
            yield _pin(*row, clock, options)
        except UnclearDates:
            raise
        except Refused as refusal:
            yield Problem.of(row[0], refusal)


def _pin(place: Place, fields: dict[str, str], clock: TimeParser, options: ImportOptions) -> ImportedPin:
    check_pal(fields, options)
    text = text_of(fields.get("pin", fields.get("text")), limits.PIN_CHARACTERS)
    if is_nothing(text):
        raise LeftOut("It has no text.")
    if "tag" in fields and not name_in(fields, "tag"):
        raise Refused("Its participant tag is blank.")
    expires_at = clock.read(fields.get("expires"), place)
    if expires_at is None and not is_nothing(fields.get("expires")):
        raise Refused("Its expiry has a time and no date.")
    tag = tag_for(name_in(fields, "tag"), options)
    return ImportedPin(place, tag, text, name_in(fields, "key"), read_flag(fields.get("hidden")), expires_at)


def read_flag(written: str | None) -> bool | None:
    if written is None:
        return None
    if written.strip() and bare(written) not in WORDS["values"]["yes"] + WORDS["values"]["no"]:
        raise Refused("“hidden” must be true or false.")
    return bare(written) in WORDS["values"]["yes"]
