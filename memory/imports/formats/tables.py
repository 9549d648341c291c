"""CSV as spreadsheets save it: any separator, a title above the header, blank rows and repeated headers.

The importer and a store's "Add many" page both read their tables here.
"""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from memory import limits
from memory.errors import Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Findings, Problem
from memory.imports.formats.fields import (
    WORDS,
    bare,
    by_field,
    positions_of,
)
from memory.text.imported import Place

SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 30
_LONGEST_NAME = 60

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
    """The names as the file has them, if an option has changed one."""

    @property
    def fields(self) -> dict[str, int]:
        return positions_of(self.names)

    @property
    def has_words(self) -> bool:
        return bool({"text", "pin"} & set(self.fields))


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


def table_cells(
    lines: Iterable[str], header: Header, *, tidy: bool = False
) -> Iterator[tuple[Place, list[str]] | Problem]:
    """The rows under a header. `tidy` also skips rules such as "---", and fills out short rows."""
    width = max(at for at, name in enumerate(header.names, 1) if name.strip() or not tidy)
    for place, cells in split_rows(lines, header.separator, skip=header.line, tidy=tidy):
        is_rule = tidy and not any(cell.strip().strip("-=_`") for cell in cells)
        if len(header.names) == 1:
            yield place, [header.separator.join(cells)]
        elif is_rule or tuple(cells) in (header.names, header.written):
            continue
        elif any(cell.strip() for cell in cells[width:]):
            yield Problem(place, "It has more cells than the header. Put its text in double quotes.")
        else:
            yield place, cells + [""] * (width - len(cells)) if tidy else cells


def table_rows(
    lines: Iterable[str], header: Header, *, tidy: bool = False
) -> Iterator[tuple[Place, dict[str, str]] | Problem]:
    """The same by field."""
    for row in table_cells(lines, header, tidy=tidy):
        yield row if isinstance(row, Problem) else (row[0], by_field(header.names, row[1]))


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


def check_tag_column(header: Header, *others: str) -> None:
    """Refuse a column called Tag beside another that names people: it may hold topics, not people."""
    rivals = {word for field in ("tag", *others) for word in WORDS["fields"][field]} - {"tag"}
    names = list(map(bare, header.names))
    if "tag" in header.fields and names[header.fields["tag"]] == "tag" and rivals.intersection(names):
        raise Refused(
            "Two columns could say whose a row is. Name the right one participant_tag.", field="columns"
        )


def imported_rows(
    source: TextFile, header: Header, findings: Findings | None = None
) -> Iterator[tuple[Place, dict[str, str]] | Problem]:
    if findings:
        note_unread_columns(header, findings)
    return table_rows(source.lines(), header, tidy=True)


def note_unread_columns(header: Header, findings: Findings) -> None:
    unread = [
        at + 1 for at, name in enumerate(header.names) if bare(name) and at not in header.fields.values()
    ]
    if unread:
        numbers = ", ".join(map(str, unread[:20]))
        findings.notes[f"Columns that are not read, from the left: {numbers}."] = "columns"
