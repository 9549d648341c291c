"""Reading many pins at once: a pin a line, a table with a header, or JSON."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from charset_normalizer import from_bytes
from dateutil import parser as dates
from django.utils import timezone
from django.utils.translation import gettext as _

from memory import limits
from memory.errors import OverLimit, Refused
from memory.privacy.secrets import mask_text
from memory.text.cleaning import one_line, storable

LARGEST_FILE = 1024 * 1024

_COLUMNS = {
    "memory": (
        "memory",
        "memories",
        "pinnedmemory",
        "pinnedmemories",
        "pin",
        "pins",
        "text",
        "note",
        "notes",
    ),
    "key": ("key",),
    "hidden": ("hidden",),
    "expires_at": ("expiresat", "expires", "expiry"),
}
_FIELDS = {name: field for field, names in _COLUMNS.items() for name in names}
_BOMS = [(codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16")]
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+")
_JSON = re.compile(r'\{\s*"|\[\s*["{\]]')
_YES, _NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0", "")
_NOTHING = ("", "never", "none", "null", "n/a", "na", "-")
_MOST_TITLE_ROWS = 10

Entry = tuple[str, Mapping[str, Any]]


@dataclass(frozen=True)
class NewPin:
    memory: str
    key: str = ""
    hidden: bool = False
    expires_at: datetime | None = None


def read_pin_file(content: bytes, name: str) -> list[NewPin]:
    if len(content) > LARGEST_FILE:
        raise OverLimit(_("The file is larger than 1 MB."))
    return read_pins(_decode(content), name.rpartition(".")[2].lower())


def read_pins(text: str, kind: str = "") -> list[NewPin]:
    """`kind` is a file name's ending. Secrets come back masked."""
    text = re.sub(r"\r\n?", "\n", text).lstrip("\ufeff").rstrip("\x1a")
    if kind in ("json", "jsonl") or _JSON.match(text.lstrip()):
        entries = list(_from_json(text))
    else:
        entries = _from_table(text, is_table=kind in ("csv", "tsv")) or list(_from_lines(text))
    if not entries:
        raise Refused(_("There is no pin in this."))
    if len(entries) > limits.PINS:
        counts = {"count": len(entries), "most": limits.PINS}
        raise OverLimit(_("These are %(count)d pins, and a store holds at most %(most)d.") % counts)
    pins = []
    for place, fields in entries:
        try:
            pins.append(_pin(fields, pins))
        except Refused as refusal:
            raise Refused(f"{place}: {refusal.message}") from None
    return pins


def _decode(content: bytes) -> str:
    for mark, encoding in _BOMS:
        if content.startswith(mark):
            return content.decode(encoding, "replace")
    if b"\x00" not in content:
        for encoding in ("utf-8", "cp1252"):
            try:
                return content.decode(encoding)
            except UnicodeDecodeError:
                continue
    guess = from_bytes(content).best()
    if guess is None or "\x00" in str(guess):
        raise Refused(_("This is not a text file. Save it as CSV, JSON or plain text, in UTF-8."))
    return str(guess)


def _from_lines(text: str) -> Iterator[Entry]:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    is_list = all(_BULLET.match(line) for _number, line in lines)
    for number, line in lines:
        yield _("Line %d") % number, {"memory": _BULLET.sub("", line, count=1) if is_list else line}


def _from_json(text: str) -> Iterator[Entry]:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refused(_("This is not valid JSON: see line %d.") % getattr(error, "lineno", 1)) from None
    if isinstance(items, dict):
        items = items.get("pinned_memories", items.get("pins", [items]))
    if not isinstance(items, list):
        raise Refused(_("The JSON must be a list of pins."))
    for number, item in enumerate(items, 1):
        fields = {_field(name): item[name] for name in item} if isinstance(item, dict) else {"memory": item}
        yield _("Pin %d") % number, fields


def _from_table(text: str, *, is_table: bool) -> list[Entry]:
    """Nothing, if this is not a table."""
    tables = [_rows(text, delimiter) for delimiter in (",;\t|" if is_table else ",;\t")]
    headers = [(rows, place) for rows in tables if (place := _header_in(rows)) is not None]
    if not headers:
        return _only_column(tables) if is_table else []
    rows, place = max(headers, key=lambda found: sum(map(bool, map(_field, found[0][found[1]][1]))))
    header = rows[place][1]
    if not is_table and (place or len(header) == 1):
        return []
    if len(header) == 1:
        return [(line, {"memory": ",".join(cells).rstrip(",")}) for line, cells in rows[place + 1 :]]
    entries: list[Entry] = []
    for line, cells in rows[place + 1 :]:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise Refused(_("%s has more cells than the header. Put its text in quotes.") % line)
        if cells != header:
            entries.append((line, dict(zip(map(_field, header), cells, strict=False))))
    return entries


def _only_column(tables: Sequence[list[tuple[str, list[str]]]]) -> list[Entry]:
    def is_wide(rows: list[tuple[str, list[str]]]) -> bool:
        return len(rows) > 1 and all(sum(bool(cell.strip()) for cell in cells) > 1 for _line, cells in rows)

    if any(map(is_wide, tables)):
        raise Refused(_("Name the column that holds the pins “memory”, in a header row."))
    return [(line, {"memory": ",".join(cells).rstrip(",")}) for line, cells in tables[0]]


def _rows(text: str, delimiter: str) -> list[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    try:
        return [(_("Line %d") % reader.line_num, row) for row in reader if any(map(str.strip, row))]
    except csv.Error:
        raise Refused(
            _("Line %d is too long, or a quote before it is not closed.") % reader.line_num
        ) from None


def _header_in(rows: Sequence[tuple[str, list[str]]]) -> int | None:
    """The row that names the most columns: a title above it may read "Pins"."""
    named = [set(map(_field, cells)) - {""} for _line, cells in rows[:_MOST_TITLE_ROWS]]
    places = [place for place, fields in enumerate(named) if "memory" in fields]
    return max(places, key=lambda place: len(named[place]), default=None)


def _field(name: str) -> str:
    return _FIELDS.get("".join(filter(str.isalpha, name.lower())), "")


def _pin(fields: Mapping[str, Any], earlier: Sequence[NewPin]) -> NewPin:
    text, key = fields.get("memory"), one_line(storable(str(fields.get("key") or "")))
    if not isinstance(text, str) or not (text := storable(text).strip()):
        raise Refused(_("it has no text. That goes under “memory”."))
    if len(text) > limits.PIN_CHARACTERS:
        raise Refused(_("a pin holds at most %s characters.") % f"{limits.PIN_CHARACTERS:,}")
    if len(key) > limits.NAME_CHARACTERS:
        raise Refused(_("a key holds at most %d characters.") % limits.NAME_CHARACTERS)
    if key and any(pin.key == key for pin in earlier):
        raise Refused(_("an earlier pin has the same key."))
    hidden = str(fields.get("hidden") or "").strip().lower()
    if hidden not in _YES + _NO:
        raise Refused(_("“hidden” must be true or false."))
    return NewPin(mask_text(text), key, hidden in _YES, _expiry(str(fields.get("expires_at") or "").strip()))


def _expiry(written: str) -> datetime | None:
    if written.lower() in _NOTHING:
        return None
    try:
        # Read both ways and with two sets of defaults, 01/02/2027 and "March" disagree with themselves.
        day_first = not written[:4].isdigit()
        readings = {
            dates.parse(written[:60], datetime.fromisoformat("2000-01-01")),
            dates.parse(written[:60], datetime.fromisoformat("2004-03-02"), dayfirst=day_first),
        }
        (moment,) = readings
        if not 1970 < moment.year < 2200:
            raise ValueError
    except (ValueError, OverflowError):
        raise Refused(_("write the expiry as year, month and day, such as 2027-03-31.")) from None
    return moment if moment.tzinfo else timezone.make_aware(moment)
