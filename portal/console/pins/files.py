"""Reading many pins at once: a pin a line, a table with a header, or JSON."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from django.utils.translation import gettext as _

from memory import limits
from memory.errors import OverLimit, Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Findings, Problem
from memory.imports.formats.fields import by_field, positions_of, visible_text
from memory.imports.formats.pin_rows import PinRow, read_pin_rows
from memory.imports.formats.pin_tables import find_pin_header
from memory.imports.formats.tables import SEPARATORS, split_rows, table_rows
from memory.imports.formats.workbooks import is_workbook, sheet_as_csv
from memory.screening.secrets import mask_text
from memory.text.cleaning import one_line
from memory.text.imported import ImportedPin, Place

LARGEST_FILE = 1024 * 1024
# Repeats and blank rows do not count as pins, so there may be more rows than a store holds.
_MOST_ROWS = 10 * limits.PINS

_OF_A_PERSON = ("tag", "name", "lastname", "contact")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+")
_JSON = re.compile(r'\{\s*"|\[\s*["{\]]')
_FENCED = re.compile(r"```\w*(\n.*)\n```", re.DOTALL)


@dataclass
class ReadPins:
    pins: list[ImportedPin] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""
    people: set[str] = field(default_factory=set)
    """Whom the rows name."""

    def __add__(self, other: "ReadPins") -> "ReadPins":
        return ReadPins(self.pins + other.pins, self.notes + other.notes, self.people | other.people)

    def check_people(self, *, most: int) -> None:
        if len(self.people) <= most:
            return
        cause = (
            _("These pins name several people, and all would go to this one.")
            if most
            else _("These pins name the people whom they are about, and all would go to everyone.")
        )
        raise Refused(f"{cause} {_('Use Imports, or take out the column of names.')}")


def read_pin_file(content: bytes, name: str, *, date_order: str = "") -> ReadPins:
    if len(content) > LARGEST_FILE:
        raise OverLimit(_("The file is larger than 1 MB."))
    if is_workbook(io.BytesIO(content)):
        findings = Findings()
        found = read_pins(
            sheet_as_csv(io.BytesIO(content), "", findings).decode(), "csv", date_order=date_order
        )
        return ReadPins(notes=list(findings.notes)) + found
    with TextFile(io.BytesIO(content), "", Findings()).text() as text:
        return read_pins(text.read(), name.rpartition(".")[2].lower(), date_order=date_order)


def read_pins(text: str, kind: str = "", *, date_order: str = "") -> ReadPins:
    """`kind` is a file name's ending."""
    text = re.sub(r"\r\n?", "\n", visible_text(text)).lstrip("\ufeff").rstrip("\x1a")
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1]
    lines, is_table = list(io.StringIO(text)), kind in ("csv", "tsv")
    rows: list[PinRow | Problem]
    if kind == "json" or _JSON.match(text.lstrip()):
        rows = list(_from_json(text))
    elif header := find_pin_header(lines, is_table=is_table):
        rows = [row if isinstance(row, Problem) else PinRow(*row) for row in table_rows(lines, header)]
    else:
        rows = list(_only_column(lines) if is_table else _from_lines(lines))
    return _read_rows(rows, date_order)


def as_json(pins: Sequence[ImportedPin], zone: tzinfo) -> str:
    """What `read_pins` reads as the same pins, less their secrets."""
    records = []
    for pin in pins:
        moment = pin.expires_at and pin.expires_at.replace(tzinfo=pin.expires_at.tzinfo or zone).isoformat()
        expires_at = "never" if pin.never_expires else moment
        records.append(
            {"memory": mask_text(pin.text), "key": pin.key, "hidden": pin.hidden, "expires_at": expires_at}
        )
    return json.dumps(records, ensure_ascii=False)


def _read_rows(rows: Sequence[PinRow | Problem], date_order: str) -> ReadPins:
    if len(rows) > _MOST_ROWS:
        raise OverLimit(
            _("There are too many pins in this. A store or a PAL holds at most %d.") % limits.PINS
        )
    people = (
        " ".join(str(row.fields.get(name) or "") for name in _OF_A_PERSON)
        for row in rows
        if isinstance(row, PinRow)
    )
    found = ReadPins(people=set(map(one_line, people)) - {""})
    for entry in sorted(read_pin_rows(lambda: rows, date_order), key=lambda entry: entry.place):
        if isinstance(entry, ImportedPin):
            found.pins.append(entry)
        elif entry.harmless:
            values = {"place": str(entry.place).capitalize(), "cause": entry.cause}
            found.notes.append(_("%(place)s is left out. %(cause)s") % values)
        else:
            raise Refused(f"{str(entry.place).capitalize()}: {entry.cause}", field=entry.field)
    if not found.pins:
        raise Refused(_("There is no pin in this."))
    return found


def _from_lines(lines: Sequence[str]) -> Iterator[PinRow | Problem]:
    filled = [(Place(number), line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    if len(filled) > 1 and {"pin", "text"} & set(positions_of((filled[0][1],))):
        yield Problem(filled.pop(0)[0], _("It is a column's heading."), harmless=True)
    is_list = all(_BULLET.match(line) for _place, line in filled)
    for place, line in filled:
        yield PinRow(place, {"pin": _BULLET.sub("", line, count=1) if is_list else line})


def _from_json(text: str) -> Iterator[PinRow]:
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
        yield PinRow(Place(number, "pin"), fields)


def _only_column(lines: Sequence[str]) -> Iterator[PinRow]:
    """A table with no header is a pin a row, unless most rows have several cells."""
    for separator in SEPARATORS:
        rows = split_rows(lines, separator, strict=False)
        filled = [sum(bool(cell.strip()) for cell in cells) for _at, cells in rows]
        if 2 * sum(count > 1 for count in filled) > len(filled):
            raise Refused(_("Name the column that holds the pins “memory”, in a header row."))
    return (PinRow(place, {"pin": ",".join(cells).rstrip(",")}) for place, cells in split_rows(lines, ","))
