"""Dropping running heads, footers and page numbers, by comparing a page's edges with its neighbours'."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from memory.knowledge.reading.headings import LARGER
from memory.knowledge.reading.pdf.fragments import Line, PageText, Typography, text_of

_NEIGHBOURS = 6
_MOST_LINES = 4
_MARGIN = 0.18
_OUTER_MARGIN = 0.075
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"[-–—\[(| ]*(?:page |p\. ?)?(\d{1,5}|[ivxl]{1,6})(?: ?(?:/|of) ?\d{1,5})?[-–—\])| ]*", re.I
)


@dataclass
class _Edge:
    """A line near the top or the bottom that stands apart from the page's text."""

    page: int
    at: int
    distance: float
    """From the top, or if negative from the bottom."""
    wording: str
    numbers: list[int]
    offsets: set[int]
    """How far each number that stands by itself is from the page's."""
    ends: set[str]
    """The words at its left and right, if it is in the outer margin and has several parts."""
    is_outer: bool
    is_large: bool
    is_sentence: bool
    is_own_number: bool


def without_furniture(pages: Iterable[PageText], body: Typography, count: int) -> Iterator[PageText]:
    waiting: deque[PageText] = deque()
    edges: deque[list[_Edge]] = deque(maxlen=2 * _NEIGHBOURS + 1)
    sideways: deque[set[str]] = deque(maxlen=2 * _NEIGHBOURS + 1)
    for page in chain(pages, [None]):
        if page:
            waiting.append(page)
            edges.append([*_edges(page, body, from_top=True), *_edges(page, body, from_top=False)])
            sideways.append({text_of(line) for lines in page.sideways for line in lines})
        while len(waiting) > (_NEIGHBOURS if page else 0):
            current = waiting.popleft()
            dropped = _furniture(
                current.number, list(chain.from_iterable(edges)), fewest=1 if count < 5 else 2
            )
            yield replace(
                current,
                lines=[line for at, line in enumerate(current.lines) if at not in dropped],
                sideways=[
                    [line for line in lines if sum(text_of(line) in texts for texts in sideways) < 3]
                    for lines in current.sideways
                ],
            )


def _edges(page: PageText, body: Typography, *, from_top: bool) -> list[_Edge]:
    height = page.bottom - page.top
    inwards = list(enumerate(page.lines))[:: 1 if from_top else -1]
    found: list[_Edge] = []
    apart = 0
    for depth, (at, line) in enumerate(inwards[:_MOST_LINES], 1):
        distance = line[0].y - (page.top if from_top else page.bottom)
        inner = inwards[depth][1] if depth < len(inwards) else None
        is_outer = abs(distance) < _OUTER_MARGIN * height
        if abs(distance) > _MARGIN * height or (inner and _in_one_table(line, inner)):
            break
        found.append(_edge(page.number, at, distance, line, body, is_outer))
        step = abs(inner[0].y - line[0].y) / min(line[0].size, body.size) if inner else 0
        if step > (1.2 if is_outer else 1.45) * body.leading or (
            not inner and (is_outer or found[-1].is_own_number)
        ):
            apart = depth
    return found[:apart]


def _in_one_table(line: Line, other: Line) -> bool:
    """A table's header is repeated on each page too, and the rows need it."""
    return (
        len(line) == len(other) > 1
        and abs(line[0].y - other[0].y) < 3 * line[0].size
        and all(one.left < two.right and two.left < one.right for one, two in zip(line, other, strict=True))
        and not any(_PAGE_NUMBER.fullmatch(each.text) and not each.text.isdigit() for each in line + other)
    )


def _edge(page: int, at: int, distance: float, line: Line, body: Typography, is_outer: bool) -> _Edge:
    text = text_of(line)
    labels = [found[1] for each in (line[0], line[-1]) if (found := _PAGE_NUMBER.fullmatch(each.text))]
    return _Edge(
        page,
        at,
        distance,
        wording=_NUMBER.sub("#", text),
        numbers=list(map(int, _NUMBER.findall(text))),
        offsets={int(label) - page for label in labels if label.isdigit()},
        ends={each.text for each in (line[0], line[-1]) if is_outer and len(line) > 1 and len(each.text) > 5},
        is_outer=is_outer,
        is_large=max(each.size for each in line) >= LARGER * body.size,
        is_sentence=len(line) == 1 and text.endswith((".", "?", "!")) and not text.isupper(),
        is_own_number=len(line) == 1 and any(label == str(page) or label.islower() for label in labels),
    )


def _furniture(page: int, edges: list[_Edge], fewest: int) -> set[int]:
    dropped = set()
    for edge in edges:
        if edge.page != page:
            continue
        level = [other for other in edges if other.page != page and abs(other.distance - edge.distance) < 3]
        same = [other for other in level if _is_same(edge, other)]
        # A title that later pages repeat is content on the first.
        is_title = edge.is_large and edge.distance > 0 and not any(other.page < page for other in same)
        repeats = edge.is_own_number or (len(same) >= fewest and not is_title)
        # A running head that names its section may be on one page alone, at the height of the others.
        others = sum(any(_is_same(one, two) for two in level if two is not one) for one in level)
        fewest_others = 2 if edge.is_outer else max(3, 0.6 * len(level))
        is_in_band = others >= fewest_others and not edge.is_large and not edge.is_sentence
        if repeats or is_in_band:
            dropped.add(edge.at)
    return dropped


def _is_same(edge: _Edge, other: _Edge) -> bool:
    """The same words, in which only a page number changes; or a page number beside any words."""
    if (edge.wording == other.wording and edge.numbers == other.numbers) or edge.ends & other.ends:
        return True
    if edge.is_sentence and "page #" not in edge.wording.lower():
        return False
    if edge.is_large and any(map(str.isalpha, edge.wording)):
        return False
    steps = {one - two for one, two in zip(edge.numbers, other.numbers, strict=False)} - {0}
    return bool(edge.offsets & other.offsets) or (
        edge.wording == other.wording and steps == {edge.page - other.page}
    )
