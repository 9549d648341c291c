"""Plain text and CSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise

from memory import limits
from memory.knowledge.reading.blocks import FAILED, LONGEST_BLOCK, Block, Heading, Part, Unreadable
from memory.knowledge.reading.contents import CONTENTS_TITLE, contents_lines
from memory.knowledge.reading.tables import Cell, Row, row_texts

LIST_MARKER = re.compile(r"(?:[-–*+•◦▪▫■□●○‣⁃∙·➢➤►✓✔\uf000-\uf8ff]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)])\s")

_RULE = re.compile(r"([=\-~^*#+_])\1{2,}")
SHORTEST_WRAPPED = 50
_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*\n', re.IGNORECASE)
_LAST_LINE = "\x00"

csv.field_size_limit(max(csv.field_size_limit(), limits.BODY_BYTES))


def read_text(lines: Iterable[str]) -> Iterator[Part]:
    """Paragraphs and list items. An underlined line is a heading, and each kind of underline a level."""
    underlines: list[str] = []
    for paragraph in _without_contents(_paragraphs(lines)):
        if len(paragraph) > 2 and _RULE.fullmatch(paragraph[0].strip()):
            paragraph = paragraph[1:]
        if len(paragraph) > 1 and (rule := _RULE.fullmatch(paragraph[1].strip())):
            if rule[1] not in underlines:
                underlines.append(rule[1])
            yield Heading(paragraph[0], underlines.index(rule[1]))
            paragraph = paragraph[2:]
        yield from map(Block, _unwrapped(paragraph))


def _paragraphs(lines: Iterable[str]) -> Iterator[list[str]]:
    paragraph: list[str] = []
    size = 0
    for line in lines:
        if line := line.rstrip():
            paragraph.append(line)
            size += len(line)
        if paragraph and (not line or size > LONGEST_BLOCK):
            yield paragraph
            paragraph, size = [], 0
    yield paragraph


def _without_contents(paragraphs: Iterable[list[str]]) -> Iterator[list[str]]:
    continued = False
    for paragraph, following in pairwise(chain(paragraphs, [[]])):
        is_title = bool(paragraph) and len(paragraph) < 3 and CONTENTS_TITLE.fullmatch(paragraph[0])
        if is_title and contents_lines(following, 0, continued=True):
            continued = True
            continue
        contents = contents_lines(paragraph, 0, continued=continued)
        continued = bool(contents)
        yield [line for at, line in enumerate(paragraph) if at not in contents]


def _unwrapped(lines: list[str]) -> Iterator[str]:
    """A line that was broken for its length is joined to the next. Other line breaks stay."""
    text = before = ""
    for line in map(str.strip, lines):
        if LIST_MARKER.match(line) or (before.endswith((".", "?", "!")) and len(before) > 200):
            yield text
            text = line
        elif len(before) >= SHORTEST_WRAPPED and "\t" not in before and "   " not in before:
            text += ("" if before[-1] == "-" and before[-2].isalpha() else " ") + line
        else:
            text += "\n" + line
        before = line
    yield text


def separator_of(head: str) -> tuple[str, float]:
    """The separator that cuts the most rows into the same number of cells, and the share of such rows."""
    if named := _SEPARATOR_LINE.match(head):
        return named[1], 1
    best = (0.0, 0, ",")
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            rows = csv.reader(head.splitlines(keepends=True), delimiter=separator, skipinitialspace=True)
            widths = [len(row) for row in islice(filter(None, rows), 200)]
            for _width, count in Counter(width for width in widths if width > 1).most_common(1):
                # Where it is a draw, the commas are those of decimals or of prose.
                best = max(best, (count / len(widths), separator != ",", separator))
    return best[2], best[0]


def read_csv(lines: Iterable[str], head: str) -> Iterator[Part]:
    separator, share = separator_of(head)
    rows = _rows(lines, separator if share else "\x1f", skip=1 if _SEPARATOR_LINE.match(head) else 0)
    return map(Block, row_texts(rows))


def _rows(lines: Iterable[str], separator: str, skip: int) -> Iterator[Row]:
    # A quote that is never closed swallows the rest of the file, and so this last line too.
    lines = chain(islice(lines, skip, None), [_LAST_LINE])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    with suppress(csv.Error):
        for cells in reader:
            if cells == [_LAST_LINE]:
                return
            if cells and cells[-1].endswith(_LAST_LINE):
                break
            yield [Cell(cell) for cell in cells]
            start = reader.line_num + 1
    raise Unreadable(
        FAILED, f"A quote in the row at line {start + skip} is not closed. Close it, and add the file again."
    )
