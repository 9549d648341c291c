"""Finding the tables in a column of lines, from the gaps that their cells leave between them."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from memory.knowledge.reading.headings import LARGER
from memory.knowledge.reading.pdf.fragments import Fragment, Line, Typography, joined

Span = tuple[float, float]

_WIDEST_ROW_STEP = 3.6
_WIDEST_LINE_STEP = 1.45
_MOST_UNDECIDED = 3


@dataclass
class Grid:
    columns: list[Span]
    rows: list[list[list[Fragment]]]
    """The lines of each cell of each row."""
    y: float


def lines_and_grids(lines: list[Line], body: Typography) -> Iterator[Fragment | Grid]:
    """Each line that is in no table comes as one fragment."""
    done = at = 0
    while at < len(lines):
        end = _table_end(lines, at, body) if _has_cells(lines[at], body) else at
        if sum(len(line) > 1 for line in lines[at:end]) < 2 or _is_code(lines[at:end]):
            at = max(at + 1, end)
            continue
        # Cells that are centred in their row can start above its first cell, and are written after it.
        while (
            at > done
            and lines[at - 1][0].order > lines[at][0].order
            and _is_near(lines[at - 1], lines[at], 1.5)
        ):
            at -= 1
        yield from map(joined, lines[done:at])
        yield _grid(lines[at:end])
        done = at = end
    yield from map(joined, lines[done:])


def _has_cells(line: Line, body: Typography) -> bool:
    is_numbered_heading = (
        len(line) == 2 and _is_section_number(line[0]) and (line[1].bold or line[1].size > body.size)
    )
    return len(line) > 1 and not is_numbered_heading


def _is_section_number(fragment: Fragment) -> bool:
    return fragment.text[1:].replace(".", "").isdigit() or fragment.text.rstrip(".").isdigit()


def _is_code(lines: list[Line]) -> bool:
    return all(each.monospaced for line in lines for each in line)


def _is_near(above: Line, below: Line, ems: float) -> bool:
    return below[0].y - above[0].y <= ems * max(above[0].size, below[0].size)


def _table_end(lines: list[Line], start: int, body: Typography) -> int:
    columns = _merged([(each.left, each.right) for each in lines[start]])
    end, last_written = start + 1, max(each.order for each in lines[start])
    for at in range(start + 1, len(lines)):
        line = lines[at]
        is_heading = line[0].size >= LARGER * max(body.size, lines[start][0].size)
        if (
            not _is_near(lines[at - 1], line, _WIDEST_ROW_STEP)
            or is_heading
            or (len(line) > 1 and not _has_cells(line, body))
        ):
            break
        widened = _merged([*columns, *((each.left, each.right) for each in line)])
        bridges = any(
            sum(left < each.right and each.left < right for left, right in columns) > 1 for each in line
        )
        if (
            bridges
            and len(line) == 1
            and line[0].order > last_written
            and not _keeps_step(lines[start : at + 1])
        ):
            break
        if not bridges:
            columns = widened
        # Lines that were left undecided are a table's own only if more of its rows follow, not a new header.
        if end < at and len(line) > 1 and all(each.bold for each in line):
            break
        is_rest_of_cell = line[0].left >= columns[0][1] and _is_near(
            lines[at - 1], line, 1.3 * _WIDEST_LINE_STEP if end == at else 1
        )
        if len(line) > 1 or line[0].order < last_written or is_rest_of_cell:
            end, last_written = at + 1, max(last_written, *(each.order for each in line))
        elif at - end >= _MOST_UNDECIDED or (line[0].text.endswith(":") and not line[0].bold):
            break
    return end


def _keeps_step(lines: list[Line]) -> bool:
    """Whether the last line is set like the rows above it: a row whose first cell overflows, or spans."""
    *steps, last = (below[0].y - above[0].y for above, below in pairwise(lines[-8:]))
    return (
        last <= 1.1 * max(steps, default=last)
        and lines[-1][0].left >= min(line[0].left for line in lines[-8:-1]) - 1
    )


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for left, right in sorted(spans):
        if merged and left < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], right))
        else:
            merged.append((left, right))
    return merged


def _columns(lines: list[Line]) -> list[Span]:
    """From the fullest lines first, so that a cell that spans or overflows does not join two columns."""
    columns: list[Span] = []
    for line in sorted(lines, key=len, reverse=True):
        for each in line:
            if sum(left < each.right and each.left < right for left, right in columns) < 2:
                columns = _merged([*columns, (each.left, each.right)])
    # A header at the left of its column, over numbers at the right, overlaps none of them.
    while len(columns) > max(map(len, lines)):
        used = [{_column_of(each, columns) for each in line} for line in lines]
        apart = [at for at in range(len(columns) - 1) if not any({at, at + 1} <= line for line in used)]
        if not apart:
            break
        at = min(apart, key=lambda at: columns[at + 1][0] - columns[at][1])
        columns[at : at + 2] = [(columns[at][0], columns[at + 1][1])]
    return columns


def _column_of(fragment: Fragment, columns: list[Span]) -> int:
    return min(bisect_right(columns, fragment.left, key=lambda span: span[1]), len(columns) - 1)


def _grid(lines: list[Line]) -> Grid:
    columns = _columns(lines)
    as_placed = [each for line in lines for each in line]
    # The order of writing tells which lines make one cell, unless the table was not written row by row.
    rows = _rows(sorted(as_placed, key=lambda each: each.order), columns)
    if len(rows) < 2 or any(max(_heights(above)) >= min(_heights(below)) for above, below in pairwise(rows)):
        rows = _rows(as_placed, columns)
    return Grid(columns, rows, lines[0][0].y)


def _heights(row: list[list[Fragment]]) -> list[float]:
    return [each.y for cell in row for each in cell]


def _rows(fragments: list[Fragment], columns: list[Span]) -> list[list[list[Fragment]]]:
    """A row starts where the writing goes back to the left, unless it only goes on with cells above."""
    rows: list[list[list[Fragment]]] = []
    before, lowest = len(columns), fragments[0].y
    for each in fragments:
        column = _column_of(each, columns)
        is_next_line = each.y - lowest <= _WIDEST_LINE_STEP * each.size
        if column < before:
            starts = not rows or column == 0 or not is_next_line
        else:
            starts = column == before == 0 and not is_next_line
        if starts:
            rows.append([[] for _column in columns])
        rows[-1][column].append(each)
        before, lowest = column, each.y if starts else max(lowest, each.y)
    return rows
