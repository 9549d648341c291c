"""CSV as spreadsheets save it: any separator, a title above the header, blank rows and repeated headers."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from memory import limits
from memory.errors import Refused
from memory.transcripts.files.entries import Entry, Findings, Options, Place, Problem
from memory.transcripts.files.fields import bare, by_field, positions_of
from memory.transcripts.files.rows import gather, row_of
from memory.transcripts.files.source import Source

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 30
_LONGEST_NAME = 60

# The default is below the length that a message may have.
csv.field_size_limit(max(csv.field_size_limit(), limits.BODY_BYTES))


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: tuple[str, ...]

    @property
    def fields(self) -> dict[str, int]:
        return positions_of(self.names)


def find_header(head: str) -> Header | None:
    """The line near the top that names the most known columns, if it names at least two."""
    found = []
    for number, line in enumerate(head.split("\n")[:_MOST_TITLE_LINES], 1):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if all(len(name.strip()) <= _LONGEST_NAME and ": " not in name.strip() for name in names):
                    found.append(Header(number, separator, tuple(names)))
    best = max(found, key=lambda header: len(header.fields), default=None)
    return best if best and len(best.fields) > 1 else None


def read_csv(source: Source, options: Options, findings: Findings) -> Iterator[Entry]:
    header = find_header(source.head())
    if header is None or not {"speaker", "text"} <= set(header.fields):
        raise Refused(
            "A table of messages needs a header with the columns role (or speaker) and content (or text). "
            "A table of pins needs participant_tag and memory (or note)."
        )
    rows = (
        row if isinstance(row, Problem) else row_of(*row, options)
        for row in table_rows(source, header, findings)
    )
    return gather(rows, options, findings)


def table_rows(
    source: Source, header: Header, findings: Findings | None = None
) -> Iterator[tuple[Place, dict[str, str]] | Problem]:
    width = max(at for at, name in enumerate(header.names, 1) if name.strip())
    unread = [
        at + 1 for at, name in enumerate(header.names) if bare(name) and at not in header.fields.values()
    ]
    if unread and findings:
        findings.notes[f"Columns that are not read, from the left: {', '.join(map(str, unread[:20]))}."] = ""
    for place, cells in _cells(islice(source.lines(), header.line, None), header):
        if not any(cell.strip().strip("-=_") for cell in cells) or tuple(cells) == header.names:
            continue
        if any(cell.strip() for cell in cells[width:]):
            yield Problem(place, "It has more cells than the header. Put its text in double quotes.")
        else:
            yield place, by_field(header.names, cells + [""] * (width - len(cells)))


def _cells(lines: Iterable[str], header: Header) -> Iterator[tuple[Place, list[str]]]:
    trimmed = (line.rstrip("\n ") + "\n" for line in lines)
    # Strict, or a quote that is never closed would swallow the rows after it, other people's too.
    reader = csv.reader(trimmed, delimiter=header.separator, skipinitialspace=True, strict=True)
    start = header.line + 1
    try:
        for cells in reader:
            yield Place(start), cells
            start = header.line + reader.line_num + 1
    except csv.Error:
        raise Refused(
            f"A quote in the row at line {start} is not closed, or is followed by more text. "
            "Put the whole cell in double quotes, and double those inside it."
        ) from None
