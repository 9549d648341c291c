"""Reading many pins at once: a pin a line, a table with a header, or JSON."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from memory import limits
from memory.errors import OverLimit, Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Findings, Problem
from memory.imports.formats.fields import by_field, is_nothing, visible_text
from memory.imports.formats.pin_tables import find_pin_header, read_flag
from memory.imports.formats.tables import (
    SEPARATORS,
    BrokenQuotes,
    split_rows,
    table_rows,
)
from memory.imports.formats.times import TimeParser
from memory.screening.secrets import mask_text
from memory.text.cleaning import one_line, storable
from memory.text.imported import Place

LARGEST_FILE = 1024 * 1024

_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+")
_JSON = re.compile(r'\{\s*"|\[\s*["{\]]')
_FENCED = re.compile(r"```\w*(\n.*)\n```", re.DOTALL)

PinFields = tuple[str, Mapping[str, Any]]


@dataclass(frozen=True)
class NewPin:
    memory: str
    key: str = ""
    hidden: bool = False
    expires_at: datetime | None = None


def read_pin_file(content: bytes, name: str) -> list[NewPin]:
    if len(content) > LARGEST_FILE:
        raise OverLimit(_("The file is larger than 1 MB."))
    with TextFile(io.BytesIO(content), "", Findings()).text() as text:
        return read_pins(text.read(), name.rpartition(".")[2].lower())


def read_pins(text: str, kind: str = "") -> list[NewPin]:
    """`kind` is a file name's ending. Secrets come back masked."""
    text = re.sub(r"\r\n?", "\n", visible_text(text)).lstrip("\ufeff").rstrip("\x1a")
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1]
    if kind == "json" or _JSON.match(text.lstrip()):
        entries = list(_from_json(text))
    elif (table := _from_table(text, is_table=kind in ("csv", "tsv"))) is not None:
        entries = table
    else:
        entries = list(_from_lines(text))
    if not entries:
        raise Refused(_("There is no pin in this."))
    people = {str(fields.get("tag") or fields.get("name") or "").strip() for _at, fields in entries}
    if len(people - {""}) > 1:
        raise Refused(
            _(
                "These pins name several people, and all would go to this one. "
                "Use Imports, or take out the column of names."
            )
        )
    if len(entries) > limits.PINS:
        counts = {"count": len(entries), "most": limits.PINS}
        raise OverLimit(_("These are %(count)d pins, and a store holds at most %(most)d.") % counts)
    pins: list[NewPin] = []
    clock = TimeParser()
    for _place, fields in entries:
        clock.observe(fields.get("expires"))
    for place, fields in entries:
        try:
            pins.append(_pin(fields, pins, clock))
        except Refused as refusal:
            raise Refused(f"{place}: {refusal.message}") from None
    return pins


def _from_lines(text: str) -> Iterator[PinFields]:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    is_list = all(_BULLET.match(line) for _number, line in lines)
    for number, line in lines:
        yield _("Line %d") % number, {"pin": _BULLET.sub("", line, count=1) if is_list else line}


def _from_json(text: str) -> Iterator[PinFields]:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refused(_("This is not valid JSON: see line %d.") % getattr(error, "lineno", 1)) from None
    if isinstance(items, dict):
        items = items.get("pinned_memories", items.get("pins", [items]))
    if not isinstance(items, list):
        raise Refused(_("The JSON must be a list of pins."))
    for number, item in enumerate(items, 1):
        fields = by_field(list(item), list(item.values())) if isinstance(item, dict) else {"pin": item}
        yield _("Pin %d") % number, fields


def _from_table(text: str, *, is_table: bool) -> list[PinFields] | None:
    """None if this is not a table."""
    lines = list(io.StringIO(text))
    try:
        if header := find_pin_header(lines, is_table=is_table):
            rows = list(table_rows(lines, header))
        elif is_table:
            rows = list(_only_column(lines))
        else:
            return None
    except BrokenQuotes as broken:
        raise Refused(
            _("Line %d is too long, or its quotes do not pair up.") % broken.extra["line"]
        ) from None
    entries: list[PinFields] = []
    for row in rows:
        if isinstance(row, Problem):
            line = _("Line %d") % row.place.number
            raise Refused(_("%s has more cells than the header. Put its text in quotes.") % line)
        entries.append((_("Line %d") % row[0].number, row[1]))
    return entries


def _only_column(lines: Sequence[str]) -> Iterator[tuple[Place, dict[str, str]]]:
    """A table with no header is a pin a row, unless most rows have several cells."""
    for separator in SEPARATORS:
        rows = split_rows(lines, separator, strict=False)
        filled = [sum(bool(cell.strip()) for cell in cells) for _at, cells in rows]
        if 2 * sum(count > 1 for count in filled) > len(filled):
            raise Refused(_("Name the column that holds the pins “memory”, in a header row."))
    return ((place, {"pin": ",".join(cells).rstrip(",")}) for place, cells in split_rows(lines, ","))


def _pin(fields: Mapping[str, Any], earlier: Sequence[NewPin], clock: TimeParser) -> NewPin:
    text, key = fields.get("pin", fields.get("text")), one_line(storable(str(fields.get("key") or "")))
    if not isinstance(text, str) or not (text := storable(text).strip()):
        raise Refused(_("it has no text. That goes under “memory”."))
    if len(text) > limits.PIN_CHARACTERS:
        raise Refused(_("a pin holds at most %s characters.") % f"{limits.PIN_CHARACTERS:,}")
    if len(key) > limits.NAME_CHARACTERS:
        raise Refused(_("a key holds at most %d characters.") % limits.NAME_CHARACTERS)
    if key and any(pin.key == key for pin in earlier):
        raise Refused(_("an earlier pin has the same key."))
    hidden = read_flag(str(fields.get("hidden") or ""))
    return NewPin(mask_text(text), key, bool(hidden), _expiry(fields.get("expires"), clock))


def _expiry(written: Any, clock: TimeParser) -> datetime | None:
    if is_nothing(written):
        return None
    with suppress(Refused):
        if moment := clock.read(written, ""):
            return moment if moment.tzinfo else timezone.make_aware(moment)
    raise Refused(_("write the expiry as year, month and day, such as 2027-03-31."))
