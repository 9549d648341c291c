"""A table of pins by participant tag, such as a teacher's notes for a class."""

from collections.abc import Iterator

from memory import limits
from memory.errors import Refused
from memory.imports.formats.entries import Entry, Findings, LeftOut, Options, Pin, Place, Problem
from memory.imports.formats.fields import WORDS, bare, check_pal, is_nothing, name_in, tag_for, text_of
from memory.imports.formats.source import Source
from memory.imports.formats.tables import check_tag_column, find_header, table_rows
from memory.imports.formats.times import Clock, UnclearDates


def read_pins(source: Source, options: Options, findings: Findings) -> Iterator[Entry]:
    header = find_header(source.head())
    if header is None or not header.has_words:
        raise Refused("A table of pins needs a header with the columns participant_tag and memory (or note).")
    check_tag_column(header, "name")
    header = header.with_name_as("tag")
    clock = Clock(options.date_order)
    for row in table_rows(source, header):
        clock.observe(None if isinstance(row, Problem) else row[1].get("expires"))
    for row in table_rows(source, header, findings):
        if isinstance(row, Problem):
            yield row
            continue
        try:
            yield _pin(*row, clock, options)
        except UnclearDates:
            raise
        except Refused as refusal:
            yield Problem.of(row[0], refusal)


def _pin(place: Place, fields: dict[str, str], clock: Clock, options: Options) -> Pin:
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
    return Pin(place, tag, text, name_in(fields, "key"), read_flag(fields.get("hidden")), expires_at)


def read_flag(written: str | None) -> bool | None:
    if written is None:
        return None
    if written.strip() and bare(written) not in WORDS["values"]["yes"] + WORDS["values"]["no"]:
        raise Refused("“hidden” must be true or false.")
    return bare(written) in WORDS["values"]["yes"]
