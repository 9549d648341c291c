"""A table of pins, for the importer and for a store's "Add many" page."""

from collections.abc import Iterator, Sequence
from itertools import islice

from memory import limits
from memory.errors import Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import (
    WORDS,
    bare,
    check_pal,
    is_nothing,
    name_in,
    tag_for,
    text_of,
)
from memory.imports.formats.tables import (
    SEPARATORS,
    Header,
    check_tag_column,
    find_header,
    imported_rows,
    split_rows,
)
from memory.imports.formats.times import TimeParser, UnclearDates
from memory.text.imported import ImportedPin, Place

_MOST_PIN_TITLE_ROWS = 10
_PIN_FIELDS = {"pin", "text", "key", "hidden", "expires", "tag", "name"}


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


def read_pin_table(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    """A table of pins by participant tag, such as a teacher's notes for a class."""
    header = find_header(source.head())
    if header is None or not header.has_words:
        raise Refused("A table of pins needs a header with the columns participant_tag and memory (or note).")
    check_tag_column(header, "name")
    header = header.with_name_as("tag")
    clock = TimeParser(options.date_order)
    for row in imported_rows(source, header):
        clock.observe(None if isinstance(row, Problem) else row[1].get("expires"))
    for row in imported_rows(source, header, findings):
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
