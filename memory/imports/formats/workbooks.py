"""An Excel workbook's sheet as CSV, so that the readers of tables need know nothing of it."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import IO, Any

from memory import limits
from memory.errors import Refused, TooLarge
from memory.imports.formats.entries import Findings
from memory.imports.formats.fields import CELL_LINE_BREAK, positions_of
from memory.text.office import cell_text, declared_size

_MOST_ROWS, _MOST_COLUMNS = 2**20, 100
_MOST_TITLE_ROWS = 30
_TOO_LARGE = f"A workbook unpacks to at most {limits.WORKBOOK_BYTES >> 20} MB. Save the sheet as CSV."


def is_workbook(stream: IO[bytes]) -> bool:
    stream.seek(0)
    if stream.read(2) == b"PK":
        with suppress(zipfile.BadZipFile, ValueError, OSError, OverflowError, NotImplementedError):
            return "xl/workbook.xml" in zipfile.ZipFile(stream).namelist()
    return False


def sheet_as_csv(stream: IO[bytes], wanted: str, findings: Findings) -> bytes:
    """In UTF-8, with a line for each row. `wanted` is a sheet's name or number, or "" for the only table."""
    # Imported here: it takes a third of a second, and most processes never meet a workbook.
    from openpyxl import load_workbook

    try:
        # openpyxl streams the rows, but holds all the strings and styles.
        if declared_size(zipfile.ZipFile(stream).infolist()) > limits.WORKBOOK_BYTES:
            raise TooLarge(_TOO_LARGE)
        with closing(load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as workbook:
            sheets = workbook.worksheets
            return _as_csv(_named(sheets, wanted) if wanted else _only_table(sheets, findings))
    except Refused:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file, and raises nearly any.
        raise Refused("The workbook is damaged. Save it again, or save the sheet as CSV.") from None


def _named(sheets: list[Any], wanted: str) -> Any:
    by_number = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    by_name = {sheet.title.strip().casefold(): sheet for sheet in sheets}
    if (sheet := (by_number | by_name).get(wanted.strip().casefold())) is None:
        raise Refused(f"The workbook has no such sheet. It has {len(sheets)}.", field="sheet")
    return sheet


def _only_table(sheets: list[Any], findings: Findings) -> Any:
    filled, tables = [], []
    for sheet in (each for each in sheets if each.sheet_state == "visible"):
        top = [tuple(row) for row in islice(filter(None, _rows(sheet)), _MOST_TITLE_ROWS)]
        if top:
            filled.append(sheet)
        if any({"pin", "text"} & set(positions_of(row)) and len(positions_of(row)) > 1 for row in top):
            tables.append(sheet)
    if not filled:
        raise Refused("The workbook is empty.")
    if len(tables or filled) > 1:
        raise Refused(
            f"The workbook has {len(tables or filled)} sheets with a table, and one is read at a time.",
            field="sheet",
        )
    (sheet,) = tables or filled
    if len(filled) > 1:
        findings.notes[f"Only sheet {sheets.index(sheet) + 1} of the workbook is read."] = "sheet"
    return sheet


def _as_csv(sheet: Any) -> bytes:
    text, size = io.StringIO(), 0
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for row in _rows(sheet):
        # Many cells can point to one long string.
        if (size := size + sum(map(len, row))) > 2 * limits.WORKBOOK_BYTES:
            raise TooLarge(_TOO_LARGE)
        writer.writerow([CELL_LINE_BREAK.join(cell.splitlines()) for cell in row])
    return text.getvalue().encode(errors="replace")


def _rows(sheet: Any) -> Iterator[list[str]]:
    """Each is as wide as the widest so far, or empty if it is blank."""
    # Some programs declare a size that is too small, and rows would be lost.
    sheet.reset_dimensions()
    width = 0
    for cells in islice(sheet.iter_rows(max_col=_MOST_COLUMNS), _MOST_ROWS):
        filled = [at for at, cell in enumerate(cells, 1) if cell.value is not None]
        width = max([width, *filled])
        yield [cell_text(cell) for cell in cells[:width]] if filled else []
