"""Excel: each visible sheet is a table under its name, with values as the sheet shows them."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal
from typing import IO, Any

from lxml import etree
from openpyxl import load_workbook
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from memory import limits
from memory.knowledge.reading.blocks import Block, Heading, Part, Progress
from memory.knowledge.reading.office import checked_package, too_many_cells
from memory.knowledge.reading.tables import Cell, Row, row_texts
from memory.text.office import cell_text

_MOST_COLUMNS = 16_384
_DEFAULT_NAME = re.compile(r"Sheet ?\d*")
# Such as 0.0%, "$"#,##0.00 and #,##0 [$€-407]: what stands before and after the digits, and the decimals.
_NUMBER_FORMAT = re.compile(r'((?:"[^"]*"|\[[^]]*]|[^#0"[])*)([#0](?:[#0,]*[#0])?)(?:\.([0#]+))?([^#0?/,]*)')
_NOT_SHOWN = re.compile(r'\[\$([^]-]*)[^]]*]|\[[^]]*]|[_*].|["\\]')


@dataclass
class _Layout:
    """What openpyxl does not tell of a sheet that it streams. Rows and columns count from 1."""

    rows: int = 0
    cells: int = 0
    """With the blank ones before the last of each row, and one for each missing row: they are all read."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    """The last row and column of a merged cell, by its first."""


def read_workbook(file: IO[bytes], progress: Progress) -> Iterator[Part]:
    with (
        checked_package(file, "workbook"),
        closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook,
    ):
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        layouts = list(map(_layout, sheets))
        if sum(layout.cells for layout in layouts) > limits.SHEET_CELLS:
            raise too_many_cells()
        for done, (sheet, layout) in enumerate(zip(sheets, layouts, strict=True)):
            name = "" if len(sheets) == 1 and _DEFAULT_NAME.fullmatch(sheet.title) else sheet.title
            for count, text in enumerate(filter(None, row_texts(_rows(sheet, layout)))):
                if count == 0:
                    yield Heading(name, 1)
                if count % 500 == 0:
                    progress((done + count / max(layout.rows, count + 1)) / len(sheets))
                yield Block(text)


def _layout(sheet: Any) -> _Layout:
    layout, is_filtered, number = _Layout(), False, 0
    tags = ("{*}row", "{*}col", "{*}mergeCell", "{*}filterColumn")
    with sheet._get_source() as source:
        for _event, element in etree.iterparse(source, tag=tags, resolve_entities=False):
            tag, is_hidden = etree.QName(element).localname, element.get("hidden") in ("1", "true")
            if tag == "row":
                before, number = number, int(element.get("r", number + 1))
                layout.rows += 1
                layout.cells += max(number - before - 1, 0) + _width(element)
                layout.hidden_rows.update([number] if is_hidden and not element.get("outlineLevel") else [])
            elif tag == "col" and is_hidden and not element.get("outlineLevel"):
                last = min(int(element.get("max")), _MOST_COLUMNS)
                layout.hidden_columns.update(range(max(int(element.get("min")), 1), last + 1))
            elif tag == "mergeCell":
                left, top, right, bottom = range_boundaries(element.get("ref"))
                if left and top and right and bottom:
                    layout.merged[top, left] = (bottom, max(left, right))
            is_filtered |= tag == "filterColumn"
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
    # Rows that a filter leaves out, like those of a folded group, are content all the same.
    if is_filtered:
        layout.hidden_rows.clear()
    return layout


def _width(row: Any) -> int:
    last = row[-1].get("r") if len(row) else None
    return max(coordinate_to_tuple(last)[1] if last else 1, len(row))


def _rows(sheet: Any, layout: _Layout) -> Iterator[Row]:
    """A run of blank rows is given as one."""
    # Some programs declare a size that is too small, and rows would be lost.
    sheet.reset_dimensions()
    merged_above: dict[int, tuple[Cell, int]] = {}
    was_blank = True
    for number, cells in enumerate(sheet.iter_rows(), 1):
        row: Row = []
        column = 1
        while column <= len(cells):
            cell, until = merged_above.get(column, (Cell(""), 0))
            if until < number:
                cell = Cell("") if column in layout.hidden_columns else _cell(cells[column - 1])
                if corner := layout.merged.get((number, column)):
                    cell = cell._replace(columns=corner[1] - column + 1)
                    merged_above[column] = (cell, corner[0])
            row.append(cell)
            column += cell.columns
        while row and not row[-1].text:
            row.pop()
        if number not in layout.hidden_rows and (row or not was_blank):
            was_blank = not row
            yield row


def _cell(cell: Any) -> Cell:
    if cell.value is None or cell.data_type == "e":
        return Cell("")
    return Cell(_as_shown(cell), bool(cell.font and cell.font.b))


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime | time) and (text := cell_text(cell)).count(":") == 2:
        return text.partition(".")[0].removesuffix(":00")
    if isinstance(value, bool) or not isinstance(value, float | int) or not abs(value) < 1e15:
        return cell_text(cell)
    # Excel keeps fifteen digits, so that 0.1 + 0.2 is 0.3.
    number = Decimal(f"{value:.15g}")
    shape = _NUMBER_FORMAT.fullmatch(
        re.sub(r"(?<=\[\$)([^]-]*)-[^]]*", r"\1", cell.number_format.split(";")[0])
    )
    if not shape:
        return f"{number:f}"
    before, after = (_NOT_SHOWN.sub(lambda found: found[1] or "", shape[at]) for at in (1, 4))
    number *= 100 if "%" in before + after else 1
    number = number.quantize(Decimal(10) ** -min(len(shape[3] or ""), 10), ROUND_HALF_UP)
    digits = f"{abs(number):,f}" if "," in shape[2] else f"{abs(number):f}".zfill(shape[2].count("0"))
    return f"{'-' if number < 0 else ''}{before}{digits}{after}".strip()
