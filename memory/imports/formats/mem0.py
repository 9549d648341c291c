"""Mem0's memories."""

from collections.abc import Iterable, Iterator
from typing import Any

from memory import limits
from memory.errors import Refused
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import fields_of, name_in, tag_for, text_of
from memory.imports.formats.json_files import JsonRecord
from memory.imports.formats.times import TimeParser
from memory.text.imported import ImportedFact, Place


def read_mem0(
    records: Iterable[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    """Mem0's memories, as `get_all` returns them. They become facts, with no transcript behind them."""
    clock = TimeParser(options.date_order)
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        try:
            yield _fact(record[0], fields_of(record[1]), clock, options)
        except Refused as refusal:
            yield Problem.of(record[0], refusal)


def _fact(place: Place, fields: dict[str, Any], clock: TimeParser, options: ImportOptions) -> ImportedFact:
    if "pin" not in fields:
        raise Refused("It has no memory.")
    if not (text := text_of(fields["pin"], limits.ITEM_CHARACTERS)):
        raise LeftOut("It has no text.")
    updated, created, expires = (
        clock.read(fields.get(name), place) for name in ("updated", "time", "expires")
    )
    tag = tag_for(name_in(fields, "tag"), options)
    return ImportedFact(place, tag, text, name_in(fields, "id"), updated or created, expires)
