"""A table of pins, for the importer and for a store's "Add many" page."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from memory.errors import Refused
from memory.imports.formats.columns import header_of
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import (
    check_pal,
    is_nothing,
    name_in,
    tag_for,
)
from memory.imports.formats.pin_rows import PinRow, read_pin_rows
from memory.imports.formats.tables import (
    SEPARATORS,
    Header,
    check_tag_column,
    imported_rows,
    split_rows,
)

_MOST_PIN_TITLE_ROWS = 10
_PIN_FIELDS = {"pin", "text", "key", "hidden", "visible", "expires", "tag", "name"}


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
            if header.has_words and (
                is_table or (len(cells) > 1 and (known == len(cells) or separator == "\t"))
            ):
                found.append((known, header))
    # Take the row that names the most columns, since a title above the header may read "Pins".
    return max(found, key=lambda pair: pair[0])[1] if found else None


def read_pin_table(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    """A table of pins by participant tag, such as a teacher's notes for a class."""
    header = header_of(source.head(), options, findings)
    if header is None or not header.has_words:
        raise Refused("A table of pins needs a header with the columns participant_tag and memory (or note).")
    check_tag_column(header, "name")
    header = header.with_name_as("tag")
    return read_pin_rows(
        lambda: _tagged(imported_rows(source, header, findings), options), options.date_order
    )


def _tagged(rows: Iterable[Any], options: ImportOptions) -> Iterator[PinRow | Problem]:
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        place, fields = row
        try:
            check_pal(fields, options)
            if is_nothing(fields.get("pin", fields.get("text"))):
                raise LeftOut("It has no text.")
            if "tag" in fields and not name_in(fields, "tag"):
                raise Refused("Its participant tag is blank.")
            yield PinRow(place, fields, tag_for(name_in(fields, "tag"), options))
        except Refused as refusal:
            yield Problem.of(place, refusal)
