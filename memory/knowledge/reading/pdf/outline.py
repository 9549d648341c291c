"""Placing the entries of a PDF's outline (its bookmarks) among the lines of their page."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from memory.knowledge.reading.pdf.fragments import Fragment

_MOST_LINES = 4
# What a page prints before a title that the outline gives bare, or the other way round.
_LABEL = re.compile(
    r"\s*(?:(?:chapter|part|section|appendix)\s+\w{1,4}|[A-Z]?[\d.]+|[A-Z]\.?(?=\s))[.:]?\s*", re.I
)


class Bookmark(NamedTuple):
    title: str
    level: int
    y: float | None


class Placed(NamedTuple):
    bookmark: Bookmark
    lines: int
    """How many lines print its title. None do if the page words it in another way."""


def place_bookmarks(bookmarks: list[Bookmark], lines: Sequence[Fragment]) -> dict[int, list[Placed]]:
    """By the position of the line at which each starts."""
    placed: dict[int, list[Placed]] = {}
    start = 0
    for bookmark in bookmarks:
        matches = _matches(bookmark.title, lines, start)
        if matches:
            # The title may also be a line of the text, or of a list of the chapter's sections.
            at, count = min(matches, key=lambda match: (_distance(bookmark, lines[match[0]]), -match[1]))
        else:
            below = (at for at in range(start, len(lines)) if bookmark.y is None or lines[at].y >= bookmark.y)
            at, count = next(below, len(lines)), 0
        placed.setdefault(at, []).append(Placed(bookmark, count))
        start = at + count if count else start
    return placed


def _distance(bookmark: Bookmark, line: Fragment) -> tuple[float, float, bool]:
    return (-line.size, 0 if bookmark.y is None else abs(line.y - bookmark.y) // 40, not line.bold)


def _matches(title: str, lines: Sequence[Fragment], start: int) -> list[tuple[int, int]]:
    wanted = _forms(title)
    longest = max(map(len, wanted), default=0) + 20
    matches = []
    for at in range(start, len(lines)):
        text = ""
        for count, line in enumerate(lines[at : at + _MOST_LINES], 1):
            text += f" {line.text}"
            if not line.text or len(text) > 2 * longest:
                break
            if wanted & _forms(text):
                matches.append((at, count))
                break
    # "Chapter 2" above the title is part of it.
    return [match for match in matches if (match[0] - 1, match[1] + 1) not in matches]


def _forms(text: str) -> set[str]:
    label = _LABEL.match(text)
    forms = (text, text[label.end() :] if label else text)
    return {
        "".join(filter(str.isalnum, unicodedata.normalize("NFKC", form).casefold())) for form in forms
    } - {""}
