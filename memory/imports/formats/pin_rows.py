"""From rows to pins, whichever kind of file the rows came from, on the Imports page and in "Add many"."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from memory import limits
from memory.errors import Refused
from memory.imports.formats.entries import LeftOut, Problem
from memory.imports.formats.fields import WORDS, bare, is_nothing, name_in, text_of
from memory.imports.formats.rows import DiskSorter
from memory.imports.formats.times import TimeParser, UnclearDates
from memory.screening.secrets import mask_text
from memory.text.imported import ImportedPin, Place, same_words_key


class PinRow(NamedTuple):
    place: Place
    fields: Mapping[str, Any]
    tag: str = ""


def read_pin_rows(
    rows: Callable[[], Iterable[PinRow | Problem]], date_order: str
) -> Iterator[ImportedPin | Problem]:
    """One pin for each person's key or text, and a Problem for every other row. `rows` is called twice."""
    clock = TimeParser(date_order)
    for row in rows():
        clock.observe(None if isinstance(row, Problem) else row.fields.get("expires"))
    with closing(DiskSorter[tuple[str, ImportedPin]]()) as by_identity:
        for row in rows():
            entry = row if isinstance(row, Problem) else _entry(row, clock)
            if isinstance(entry, Problem):
                yield entry
                continue
            which = f"key {entry.key}" if entry.key else f"text {same_words_key(mask_text(entry.text))}"
            identity = f"{entry.tag}\0{which}"
            by_identity.add(identity, (identity, entry))
        for _, same in groupby(by_identity, key=lambda pair: pair[0]):
            yield from _folded(pin for _, pin in same)


def _entry(row: PinRow, clock: TimeParser) -> ImportedPin | Problem:
    try:
        return _pin(row, clock)
    except UnclearDates:
        raise
    except Refused as refusal:
        return Problem.of(row.place, refusal)


def _pin(row: PinRow, clock: TimeParser) -> ImportedPin:
    fields = row.fields
    if "pin" not in fields and "text" not in fields:
        raise Refused("It has no text. That goes under “memory”.")
    text = text_of(fields.get("pin", fields.get("text")), limits.PIN_CHARACTERS)
    if is_nothing(text):
        raise LeftOut("It has no text.")
    written = fields.get("expires")
    expires_at = clock.read_expiry(written, row.place)
    if expires_at is None and not is_nothing(written):
        raise Refused("Its expiry has a time and no date.")
    hidden, visible = _flag(fields, "hidden"), _flag(fields, "visible")
    if hidden is None and visible is not None:
        hidden = not visible
    never = bare(str(written)) == "never"
    return ImportedPin(row.place, row.tag, text, name_in(fields, "key"), hidden, expires_at, never)


def _flag(fields: Mapping[str, Any], name: str) -> bool | None:
    """None for a blank."""
    written = "" if fields.get(name) is None else str(fields[name]).strip()
    if not written:
        return None
    if bare(written) not in map(bare, WORDS["values"]["yes"] + WORDS["values"]["no"]):
        raise Refused(f"“{name}” must be true or false.")
    return bare(written) in map(bare, WORDS["values"]["yes"])


def _folded(same: Iterator[ImportedPin]) -> Iterator[ImportedPin | Problem]:
    """Rows for one pin act as one. A later row's values win, and what it leaves blank stays."""
    kept = next(same)
    for later in same:
        dated = later if later.expires_at or later.never_expires else kept
        details: dict[str, Any] = {
            "hidden": kept.hidden if later.hidden is None else later.hidden,
            "expires_at": dated.expires_at,
            "never_expires": dated.never_expires,
        }
        if later.key and later.text != kept.text:
            yield Problem(kept.place, f"The pin at {later.place} has the same key, and wins.", harmless=True)
            kept = later
        else:
            yield Problem(later.place, f"It repeats {kept.place}.", harmless=True)
        kept = replace(kept, **details)
    yield kept
