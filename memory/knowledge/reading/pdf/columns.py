"""Putting a page's lines in reading order, where it is set in columns."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from memory.knowledge.reading.pdf.fragments import Fragment, Line, lines_of

_NARROWEST_COLUMN = 70
_MOST_GUTTERS = 8
_MOST_SPLITS = 6
_FEWEST_LINES = 2


def columns_of(lines: list[Line], splits: int = _MOST_SPLITS) -> list[list[Line]]:
    """The parts of the page that are read from top to bottom, in order."""
    if not lines:
        return []
    for gutter in _gutters(lines) if splits else ():
        for start, end in _clear_stretches(lines, gutter):
            left, right = _sides(lines[start:end], gutter)
            if _are_columns(left, right):
                parts = (lines[:start], lines_of(left), lines_of(right), lines[end:])
                return [column for part in parts for column in columns_of(part, splits - 1)]
    return [lines]


def _gutters(lines: list[Line]) -> list[float]:
    """Just left of where many fragments start."""
    margin = min(line[0].left for line in lines)
    starts = Counter(
        round(each.left) for line in lines for each in line if each.left > margin + _NARROWEST_COLUMN
    )
    return sorted(start - 3 for start, count in starts.most_common(_MOST_GUTTERS) if count >= _FEWEST_LINES)


def _sides(lines: list[Line], gutter: float) -> tuple[list[Fragment], list[Fragment]]:
    fragments = [each for line in lines for each in line]
    return [each for each in fragments if each.left < gutter], [
        each for each in fragments if each.left >= gutter
    ]


def _clear_stretches(lines: list[Line], gutter: float) -> Iterator[tuple[int, int]]:
    """The runs of lines that do not cross the gutter, less what stands above or below both sides."""
    end = 0
    for crosses, run in groupby(lines, lambda line: any(each.left < gutter < each.right for each in line)):
        start, end = end, end + len(list(run))
        on_right = [at for at in range(start, end) if lines[at][-1].left >= gutter]
        if crosses or not on_right:
            continue
        last = on_right[-1] + 1
        first_on_right = min(lines[at][-1].order for at in on_right)
        # The left column can be the longer one. Text that is written later, after a gap, is under both.
        while last < end and (
            lines[last][0].order < first_on_right
            or lines[last][0].y - lines[last - 1][0].y < 1.6 * lines[last][0].size
        ):
            last += 1
        yield start, last


def _are_columns(left: list[Fragment], right: list[Fragment]) -> bool:
    """Not so for a table, which is written row by row, and whose cells are short or start afresh."""
    if min(len(left), len(right)) < _FEWEST_LINES or left[-1].y < right[0].y or right[-1].y < left[0].y:
        return False
    written = sorted([(each.order, False) for each in left] + [(each.order, True) for each in right])
    crossings = sum(one[1] != two[1] for one, two in pairwise(written))
    if crossings <= 2:
        baselines = {round(each.y) for each in left}
        is_level = all(round(each.y) in baselines for each in right)
        is_short = min(median(len(each.text.split()) for each in side) for side in (left, right)) < 3
        return not (is_level and is_short)
    # A table's cells of several lines cross less often than lines do, and more often than whole columns.
    lines = min(len({round(each.y) for each in side}) for side in (left, right))
    return (crossings <= lines / 6 or crossings >= 1.7 * lines) and _is_prose(left) and _is_prose(right)


def _is_prose(side: list[Fragment]) -> bool:
    """Most lines have several words, and many go on with the sentence of the line above."""
    lines = [line[0] for line in lines_of(side)]
    if len(lines) < 3 or median(len(line.text.split()) for line in lines) < 4:
        return False
    widths = sorted(line.right - line.left for line in lines)
    runs_on = sum(
        below.text[0].islower() and not above.text.endswith(".") for above, below in pairwise(lines)
    )
    is_unpunctuated = sum(line.text.endswith((".", "?")) for line in lines) < 0.6 * len(lines)
    return (
        median(widths) > 0.7 * widths[-1]
        and is_unpunctuated
        and (runs_on >= 0.3 * len(lines) or len(lines) > 25)
    )
