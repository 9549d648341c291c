"""A table of pins, for the importer and for a store's "Add many" page."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from memory.errors import Refused
from memory.imports.formats.columns import header_of
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import (
    by_field,
    check_pal,
    is_nothing,
    tag_for,
)
from memory.imports.formats.pin_people import PeopleInTable
from memory.imports.formats.pin_rows import PinRow, read_pin_rows
from memory.imports.formats.tables import (
    SEPARATORS,
    Header,
    check_tag_column,
    note_unread_columns,
    split_rows,
    table_cells,
)

_MOST_PIN_TITLE_ROWS = 10
_PIN_FIELDS = {"pin", "text", "key", "hidden", "visible", "expires", "tag", "name", "lastname", "contact"}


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
    """A table of pins by participant tag or by name, such as a teacher's notes for a class."""
    header = header_of(source.head(), options, findings)
    if header is None or not header.has_words:
        raise Refused(
            "A table of pins needs a header with the columns participant_tag and memory (or note).",
            field="columns" if header else "",
        )
    check_tag_column(header, "name")
    note_unread_columns(header, findings)
    return read_pin_rows(partial(_rows, source, header, options, findings), options.date_order)


def _rows(
    source: TextFile, header: Header, options: ImportOptions, findings: Findings
) -> Iterator[PinRow | Problem]:
    people = PeopleInTable(header, findings)
    for row in table_cells(source.lines(), header, tidy=True):
        if isinstance(row, Problem):
            yield row
            continue
        place, cells = row
        fields = by_field(header.names, cells)
        try:
            check_pal(fields, options)
            if is_nothing(fields.get("pin", fields.get("text"))):
                raise LeftOut("It has no text.")
            name = people.name_of(cells)
            tag = tag_for(name, options)
        except Refused as refusal:
            yield Problem.of(place, refusal)
            continue
        people.check(place, name, cells)
        yield PinRow(place, fields, tag)
