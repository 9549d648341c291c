"""Joining lines into paragraphs, list items, code and headings, which may run on into the next column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise

from memory.knowledge.reading.blocks import LONGEST_BLOCK, Block, Heading, Part
from memory.knowledge.reading.contents import CONTENTS_TITLE, contents_lines
from memory.knowledge.reading.headings import LARGER, level_of_size, reads_as_heading
from memory.knowledge.reading.pdf.columns import columns_of
from memory.knowledge.reading.pdf.fragments import Fragment, Line, PageText, Typography, joined, text_of
from memory.knowledge.reading.pdf.grids import Grid, lines_and_grids
from memory.knowledge.reading.pdf.hyphens import LineJoiner
from memory.knowledge.reading.pdf.outline import Bookmark, Placed, place_bookmarks
from memory.knowledge.reading.plain_text import LIST_MARKER
from memory.knowledge.reading.tables import Cell, Row, header_of, row_texts

_BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·➢➤►\x7f\uf000-\uf8ff]\s*")
_SENTENCE_END = re.compile(r"""[.!?:。]["'”’)\]]*(?:\^\d+)?(?:\s+|$)""")
_ENDS_SENTENCE = re.compile(r"""[.!?:。]["'”’)\]]*(?:\^\d+)?$""")
_LEADER = re.compile(r"(?: ?[.·…_]){5,} ?")
_SHORTEST_FULL_LINE = 20
_FEWEST_FILLING_LINES = 12
_MOST_HEADING_LINES = 5
_LONGEST_CARRIED = 400


@dataclass(slots=True)
class _Line:
    fragment: Fragment
    page: int
    column: int
    """Counts through the document."""
    width: float
    room: float
    """What is left between its end and the column's right edge."""


@dataclass
class _Paragraph:
    lines: list[_Line] = field(default_factory=list)
    characters: int = 0
    footnotes: list[Part] = field(default_factory=list)
    """Those that stand between its start and its end, and are given after it."""


class Flow:
    def __init__(self, body: Typography, bookmarks: dict[int, list[Bookmark]], pages: int) -> None:
        self._body, self._bookmarks, self._pages = body, bookmarks, pages
        self._joiner = LineJoiner()
        self._open = _Paragraph()
        self._column = 0
        self._in_contents = False
        self._outline_levels: dict[tuple[float, bool], int] = {}
        self._last_table: tuple[Grid, list[Row], int] | None = None

    def read(self, page: PageText) -> Iterator[Part]:
        items: list[_Line | Grid] = []
        for column in columns_of(page.lines):
            items += self._items(column, page.number)
        lines = [item.fragment if isinstance(item, _Line) else _stand_in(item) for item in items]
        self._joiner.learn(" ".join(text_of(line) for line in page.lines))
        bookmarks = [
            each for each in self._bookmarks.get(page.number, []) if not CONTENTS_TITLE.fullmatch(each.title)
        ]
        placed = place_bookmarks(bookmarks, lines)
        footnotes = max([self._start_of_footnotes(items), *(at + 1 for at in placed if at < len(items))])
        titles_end = 0
        for at, item in enumerate(items[:footnotes]):
            for entry in placed.get(at, []):
                yield from self.end()
                yield self._bookmarked(entry, lines[at : at + entry.lines], page.number)
                titles_end = at + entry.lines
            if at >= titles_end:
                yield from self._add(item, page.number)
        yield from self._add_aside(items[footnotes:], page)
        for entry in placed.get(len(items), []) if items else ():
            yield from self.end()
            yield self._bookmarked(entry, [], page.number)

    def end(self) -> Iterator[Part]:
        """Gives the paragraph that is still open."""
        paragraph, self._open = self._open, _Paragraph()
        if paragraph.lines:
            self._last_table = self._last_table if self._is_remark(paragraph) else None
            yield from self._parts(paragraph.lines)
        yield from paragraph.footnotes

    def _items(self, column: list[Line], page: int) -> list[_Line | Grid]:
        contents = contents_lines(list(map(text_of, column)), self._pages, continued=self._in_contents)
        self._in_contents = len(contents) >= _FEWEST_FILLING_LINES and max(contents) >= len(column) - 2
        lines = [line for at, line in enumerate(column) if at not in contents]
        if not lines:
            return []
        self._column += 1
        # A few lines stick out into the margin.
        right = sorted(line[-1].right for line in lines)[-1 - len(lines) // 10]
        width = right - min(line[0].left for line in lines)
        return [
            item if isinstance(item, Grid) else _Line(item, page, self._column, width, right - item.right)
            for item in lines_and_grids(lines, self._body)
        ]

    def _start_of_footnotes(self, items: list[_Line | Grid]) -> int:
        """Small type at the foot of a page of ordinary type."""
        for at in range(len(items), 0, -1):
            item = items[at - 1]
            if not isinstance(item, _Line) or self._is_code(item.fragment):
                break
            if item.fragment.size > 0.92 * self._body.size:
                return at
        return len(items)

    def _add_aside(self, footnotes: list[_Line | Grid], page: PageText) -> Iterator[Part]:
        """Reads what is outside the page's flow, and leaves the flow's last paragraph open."""
        interrupted, table, self._open = self._open, self._last_table, _Paragraph()
        parts = [part for item in footnotes for part in self._add(item, page.number)] + list(self.end())
        parts += [Block(joined(line).text, page=page.number) for lines in page.sideways for line in lines]
        self._open, self._last_table = interrupted, table
        if interrupted.lines:
            interrupted.footnotes += parts
        else:
            yield from parts

    def _bookmarked(self, entry: Placed, lines: list[Fragment], page: int) -> Heading:
        self._last_table = None
        if not lines:
            return Heading(entry.bookmark.title, entry.bookmark.level, page)
        self._outline_levels[lines[-1].size, lines[-1].bold] = entry.bookmark.level
        return Heading(self._joined_text(lines), entry.bookmark.level, page)

    def _add(self, item: _Line | Grid, page: int) -> Iterator[Part]:
        if isinstance(item, Grid):
            yield from self.end()
            yield from self._table(item, page)
            return
        if self._open.lines and (self._open.characters > LONGEST_BLOCK or not self._continues(item)):
            yield from self.end()
        self._open.lines.append(item)
        self._open.characters += len(item.fragment.text)

    def _is_code(self, fragment: Fragment) -> bool:
        return fragment.monospaced and not self._body.monospaced and not _BULLET.match(fragment.text)

    def _continues(self, line: _Line) -> bool:
        first, last = self._open.lines[0].fragment, self._open.lines[-1]
        above, below = last.fragment, line.fragment
        # A full stop before a small letter belongs to an abbreviation or an address.
        is_unfinished = not _ENDS_SENTENCE.search(above.text[-12:]) or (
            above.text[-1] == "." and below.text[0].islower() and _is_full(last, line)
        )
        runs_on = is_unfinished and _is_full(last, line)
        in_code = self._is_code(first) and self._is_code(above)
        if in_code != self._is_code(below) and (in_code or not runs_on):
            return False
        if abs(above.size - below.size) > (
            0.25 * above.size if above.monospaced != below.monospaced else 0.6
        ):
            return False
        if above.bold != below.bold and not (runs_on and (below.bold or below.text[0].islower())):
            return False
        if not in_code and _starts_item(below, runs_on and not LIST_MARKER.match(first.text)):
            return False
        if line.column != last.column:
            is_mid_sentence = below.text[0].islower() or (
                runs_on and not above.bold and above.text[-1] != ")"
            )
            return (
                not in_code and is_unfinished and is_mid_sentence and len(above.text) >= _SHORTEST_FULL_LINE
            )
        step = (below.y - above.y) / below.size
        if in_code:
            return step < 2.2 * self._body.leading
        if step > max(self._body.leading, 1.15) * 1.22 and not (
            runs_on and below.text[0].islower() and step < 2.6
        ):
            return False
        is_indented = below.left - above.left > 0.8 * below.size and not LIST_MARKER.match(above.text)
        is_outdented = above.left - below.left > 0.8 * below.size and len(self._open.lines) > 1
        return is_unfinished or (_is_full(last, line) and not is_indented and not is_outdented)

    def _is_remark(self, paragraph: _Paragraph) -> bool:
        """Such as "continued on the next page", between two parts of a table."""
        return len(paragraph.lines) == 1 and "continued" in paragraph.lines[0].fragment.text.lower()

    def _parts(self, lines: list[_Line]) -> Iterator[Part]:
        fragments, page = [line.fragment for line in lines], lines[0].page
        if all(map(self._is_code, fragments)):
            margin = min(each.left for each in fragments)
            indented = (
                " " * round((each.left - margin) / (0.6 * each.size)) + each.text for each in fragments
            )
            yield Block("\n".join(indented), page=page)
            return
        if len(lines) <= _MOST_HEADING_LINES and (level := self._level(fragments)) is not None:
            yield Heading(self._joined_text(fragments), level, page)
            return
        text, page_starts = fragments[0].text, []
        for above, line in pairwise(lines):
            if line.page != above.page:
                page_starts.append((len(text), line.page))
            is_wrapped = _is_full(above, line) or (
                line.fragment.text[0].islower()
                and (len(above.fragment.text) >= _SHORTEST_FULL_LINE or text[-1] == "-")
            )
            text = (
                self._joiner.join(text, line.fragment.text) if is_wrapped else f"{text}\n{line.fragment.text}"
            )
        # A sentence stays whole, on the page where it starts. The rest is cited by its own page.
        start = 0
        for turn, next_page in page_starts:
            turn = max(turn, start)
            end = _SENTENCE_END.search(text, turn, turn + _LONGEST_CARRIED)
            cut = end.end() if end else max(text.rfind(" ", start, turn + 1), start)
            yield Block(_tidy(text[start:cut]), page=page)
            start, page = cut, next_page
        yield Block(_tidy(text[start:]), page=page)

    def _level(self, lines: list[Fragment]) -> float | None:
        first = lines[0]
        if _BULLET.match(first.text) or not reads_as_heading(self._joined_text(lines)):
            return None
        # Where there is an outline, bold alone is more often a label in a figure or a term in a list.
        is_bold = all(line.bold for line in lines) and not self._body.bold and len(self._outline_levels) < 2
        level = level_of_size(first.size, self._body.size, is_bold)
        if level is not None and first.size >= LARGER * self._body.size:
            return self._outline_levels.get((first.size, first.bold), level)
        return level

    def _joined_text(self, lines: list[Fragment]) -> str:
        return reduce(self._joiner.join, (line.text for line in lines), "")

    def _table(self, grid: Grid, page: int) -> Iterator[Part]:
        rows = [
            [
                Cell(_tidy(self._joined_text(cell)), bool(cell) and all(each.bold for each in cell))
                for cell in row
            ]
            for row in grid.rows
        ]
        if self._last_table and _goes_on(self._last_table[0], grid) and self._last_table[2] != page:
            is_headed = all(cell.marked for cell in rows[0] if cell.text)
            rows = rows if is_headed else self._last_table[1] + rows
        self._last_table = grid, header_of(rows), page
        yield from (Block(text, page=page) for text in row_texts(rows))


def _stand_in(grid: Grid) -> Fragment:
    return Fragment("", 0, 0, grid.y, 0, False, False, 0)


def _goes_on(before: Grid, grid: Grid) -> bool:
    pairs = zip(before.columns, grid.columns, strict=False)
    return len(before.columns) == len(grid.columns) and all(
        one[0] < two[1] and two[0] < one[1] for one, two in pairs
    )


def _is_full(line: _Line, following: _Line) -> bool:
    """Whether it was broken for want of room for the next word."""
    text = following.fragment.text
    word = (following.fragment.right - following.fragment.left) * (len(text.split()[0][:30]) + 1) / len(text)
    word = word if " " in text or text.isascii() else following.fragment.size
    is_long = line.fragment.right - line.fragment.left >= 8 * line.fragment.size
    return is_long and line.room < word + 0.1 * line.width


def _starts_item(line: Fragment, is_mid_sentence: bool) -> bool:
    """A dash or a number can also come first on a line by chance."""
    return bool(_BULLET.match(line.text) or (LIST_MARKER.match(line.text) and not is_mid_sentence))


def _tidy(text: str) -> str:
    bullet = _BULLET.match(text)
    return _LEADER.sub(" … ", f"- {text[bullet.end() :]}" if bullet else text)
