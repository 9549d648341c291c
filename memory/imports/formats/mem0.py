"""Mem0's memories, as `get_all` returns them. They are facts: there is no transcript behind them."""

from collections.abc import Iterable, Iterator
from typing import Any

from memory import limits
from memory.errors import Refused
from memory.imports.formats.entries import Entry, Fact, Findings, LeftOut, Options, Place, Problem
from memory.imports.formats.fields import fields_of, name_in, tag_for, text_of
from memory.imports.formats.records import Record
from memory.imports.formats.times import Clock


def read_mem0(records: Iterable[Record | Problem], options: Options, findings: Findings) -> Iterator[Entry]:
    clock = Clock(options.date_order)
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        try:
            yield _fact(record[0], fields_of(record[1]), clock, options)
        except Refused as refusal:
            yield Problem.of(record[0], refusal)


def _fact(place: Place, fields: dict[str, Any], clock: Clock, options: Options) -> Fact:
    if "pin" not in fields:
        raise Refused("It has no memory.")
    if not (text := text_of(fields["pin"], limits.ITEM_CHARACTERS)):
        raise LeftOut("It has no text.")
    updated, created, expires = (
        clock.read(fields.get(name), place) for name in ("updated", "time", "expires")
    )
    tag = tag_for(name_in(fields, "tag"), options)
    return Fact(place, tag, text, name_in(fields, "id"), updated or created, expires)
