"""A table of any format as one text for each row, in which every value follows its column's header."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from memory import limits
from memory.knowledge.reading.blocks import too_large
from memory.text.cleaning import one_line

_TOP_ROWS = 30
_MOST_HEADER_ROWS = 3
_LONGEST_HEADER = 80
# A number, a price, a time or a date, with a short unit at most. A year can head a column.
_VALUE = re.compile(r"(?!(?:19|20)\d\d$)(?:[A-Z]{3} )?\W{0,3}\d[\d\W]*[^\W\d]{0,3}|\S+@\S+|https?://\S+")


class Cell(NamedTuple):
    text: str
    marked: bool = False
    """The file calls it a header, or sets it in bold."""
    columns: int = 1
    rows: int = 1


Row = list[Cell]
_BLANK = Cell("")


def row_texts(rows: Iterable[Row]) -> Iterator[str]:
    """One for each row, such as "Plan: Pro; Price: $20", and "" for a header or a blank row.

    There may be a title above the header, and more tables below.
    """
    grid = _spread(rows)
    top = list(islice(grid, _TOP_ROWS))
    start, end = _header_rows(top)
    if not any(map(_filled, top[end:])):
        # Nothing is under it, so it is not a header.
        start = end = 0
    yield from (_text(row, []) for row in top[:start])
    yield from [""] * (end - start)
    header, names = list(map(_texts, top[start:end])), _names(top[start:end])
    last: Row = []
    after_gap = False
    for row, following in pairwise(chain(top[end:], grid, [[]])):
        texts = _texts(row)
        if len(texts) < 2 and (after_gap or not texts):
            after_gap = True
            yield _text(row, [])
            continue
        if after_gap and last and _filled(following) and _starts_table(row, last):
            header, names = [texts], _names([row])
        if texts in header:
            yield ""
        else:
            last = row
            yield _text(row, names)
        after_gap = False


def header_of(rows: list[Row]) -> list[Row]:
    """The rows that name the columns of a table without merged cells."""
    return rows[slice(*_header_rows(rows[:_TOP_ROWS]))]


def _is_value(text: str) -> bool:
    return len(text) <= _LONGEST_HEADER and bool(_VALUE.fullmatch(text))


def _spread(rows: Iterable[Row]) -> Iterator[Row]:
    """A merged cell stands in every place that it covers. `columns` is 0 in all but its first column."""
    hanging: dict[int, Cell] = {}
    covered = 0
    for row in rows:
        placed = hanging
        covered += max(hanging, default=0) + sum(cell.columns - 1 for cell in row)
        if covered > limits.SHEET_CELLS:
            raise too_large(f"A table's merged cells span more than {limits.SHEET_CELLS:,} others.")
        at = 0
        for cell in row:
            while at in placed:
                at += 1
            text = one_line(cell.text)
            for offset in range(max(cell.columns, 1)):
                placed[at] = Cell(text, cell.marked, 0 if offset else cell.columns, cell.rows)
                at += 1
        yield [placed.get(at, _BLANK) for at in range(max(placed, default=-1) + 1)]
        hanging = {at: cell._replace(rows=cell.rows - 1) for at, cell in placed.items() if cell.rows > 1}


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell.text and cell.columns]


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in _filled(row)]


def _is_marked(row: Row) -> bool:
    return bool(_filled(row)) and all(cell.marked for cell in _filled(row))


def _header_rows(top: list[Row]) -> tuple[int, int]:
    """Where the header starts and ends. Titles and notes above it are narrower than the table."""
    width = max((len(_filled(row)) for row in top), default=0)
    start = next((at for at, row in enumerate(top) if _fills_table(row, width)), None)
    if start is None or not (_is_marked(top[start]) or _reads_as_header(top[start])):
        return 0, 0
    end = start + 1
    while end < min(start + _MOST_HEADER_ROWS, len(top) - 1) and _continues_header(top[end - 1], top[end]):
        end += 1
    return start, end


def _fills_table(row: Row, width: int) -> bool:
    count = len(_filled(row))
    # The corner above a column of labels is often blank.
    has_corner = count == 1 and width == len(row) == 2 and not row[0].text
    return has_corner or (count > 1 and (count > width / 2 or _is_marked(row)))


def _continues_header(above: Row, row: Row) -> bool:
    """Whether `above` names groups of columns, and `row` the columns in them."""
    has_groups = any(not cell.columns for cell in above) or len(_filled(above)) < len(_filled(row)) - 1
    if not has_groups or len(_filled(row)) < 2:
        return False
    shares_corner = any(not cell.columns for cell in above) and row[0].text in ("", above[0].text)
    return (_is_marked(above) and _is_marked(row)) or (shares_corner and _reads_as_header(row[1:]))


def _reads_as_header(row: Row) -> bool:
    cells = _filled(row)
    is_label_and_value = (cells[0].marked and not cells[-1].marked) or (
        cells[0].text.endswith(":") and not cells[-1].text.endswith(":")
    )
    values = sum(_is_value(cell.text) or len(cell.text) > _LONGEST_HEADER for cell in cells)
    is_sentence = len(cells) == 2 and cells[1].text.endswith(".") and len(cells[1].text.split()) > 2
    return not is_label_and_value and not is_sentence and values <= len(cells) // 8


def _starts_table(row: Row, last: Row) -> bool:
    """After a gap: a row in bold, or one with words where the table above had values."""
    if not _reads_as_header(row):
        return False
    pairs = list(zip_longest(row, last, fillvalue=_BLANK))
    changed = [bool(cell.text) for cell, above in pairs if _is_value(above.text)]
    return (_is_marked(row) and not _is_marked(last)) or any(changed)


def _names(header: list[Row]) -> list[str]:
    columns = zip_longest(*header, fillvalue=_BLANK)
    return [" ".join(dict.fromkeys(cell.text.rstrip(":") for cell in column)).strip() for column in columns]


def _text(row: Row, names: list[str]) -> str:
    cells = _filled(row)
    if len(cells) == 1 and cells[0].columns > 1:
        return cells[0].text
    if not names:
        texts = _texts(row)
        return f"{texts[0].rstrip(':')}: {texts[1]}" if len(texts) == 2 else " | ".join(texts)
    labelled = []
    for at, cell in enumerate(row):
        # A cell that reaches down from the header is no value.
        if cell.text and cell.columns and names[at : at + 1] != [cell.text]:
            name = ", ".join(dict.fromkeys(filter(None, names[at : at + cell.columns])))
            labelled.append(f"{name}: {cell.text}" if name else cell.text)
    return "; ".join(labelled)
