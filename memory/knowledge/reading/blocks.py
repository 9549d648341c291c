"""What every reader gives: blocks of text under headings, or the reason why there are none."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from memory import limits
from memory.text.cleaning import clean, one_line

UNSUPPORTED = "file_format_unsupported"
TOO_LARGE = "file_size_too_large"
EMPTY = "file_empty"
FAILED = "document_processing_failed"

LONGEST_BLOCK = 20_000
_LONGEST_HEADING = 200
# Soft hyphens, zero-width spaces, marks of direction, icon fonts' private characters, and the invisible
# "tag" letters in which instructions can be hidden. Joiners stay: Persian and emoji need them.
_INVISIBLE = re.compile(
    "[\x80-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ue000-\uf8ff\ufeff\ufffc\ufffe\uffff"
    "\U000e0000-\U000e007f]"
)
_PLAIN_FORMS = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st", "\xa0": " "}
    | dict.fromkeys("\x0b\x0c\x85\u2028\u2029", "\n")
)

Progress = Callable[[float], None]
"""Is told the share of the file that has been read, from 0 to 1."""
OnScan = Callable[[int], None]
"""Is told the number of each page that is a picture with next to no text."""


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a list item, a piece of code, or a table's row with its headers."""

    text: str
    heading: tuple[str, ...] = ()
    """The headings that it is under, outermost first."""
    page: int | None = None
    """The page or slide on which it starts, from 1."""


@dataclass(frozen=True, slots=True)
class Heading:
    """Closes the open headings of its level and deeper. One without text opens none."""

    text: str
    level: float
    page: int | None = None


Part = Block | Heading


@dataclass(frozen=True)
class Page:
    title: str
    blocks: list[Block]
    """Empty if the page holds only navigation."""
    links: list[str]
    """Absolute http(s) addresses without fragments, each once. None that is marked `nofollow`."""
    noindex: bool = False
    """The page asks crawlers not to keep it."""


class Unreadable(Exception):
    """`code` is a document's error code. `advice` says what to do, and quotes nothing from the file."""

    def __init__(self, code: str, advice: str) -> None:
        super().__init__(code, advice)
        self.code = code
        self.advice = advice

    def __str__(self) -> str:
        return self.advice


def too_large(problem: str) -> Unreadable:
    return Unreadable(TOO_LARGE, f"{problem} Split it into smaller files.")


def unpacks_past(limit: int, what: str = "The file") -> Unreadable:
    return too_large(f"{what} unpacks to more than {limit >> 20} MB.")


def damaged(kind: str) -> Unreadable:
    return Unreadable(FAILED, f"The {kind} is damaged or cut short. Save or download it again, and add that.")


def encrypted() -> Unreadable:
    return Unreadable(FAILED, "The file is encrypted. Save a copy without a password, and add that.")


def under_headings(parts: Iterable[Part]) -> Iterator[Block]:
    """The blocks, cleaned, each with its path. A heading with nothing under it becomes a block."""
    path: list[Heading] = []
    names: tuple[str, ...] = ()
    childless: Block | None = None
    characters = 0
    for part in parts:
        if (characters := characters + len(part.text)) > limits.EXTRACTED_CHARACTERS:
            raise too_large(f"The file holds more than {limits.EXTRACTED_CHARACTERS:,} characters of text.")
        text = clean(_INVISIBLE.sub("", part.text.translate(_PLAIN_FORMS))).strip()
        # A whole paragraph in a heading's style is read as a paragraph.
        if isinstance(part, Heading) and len(text) <= _LONGEST_HEADING:
            if childless and path[-1].level >= part.level:
                yield childless
                childless = None
            path = [above for above in path if above.level < part.level]
            if text := one_line(text):
                childless = Block(text, tuple(above.text for above in path), part.page)
                path.append(Heading(text, part.level))
            names = tuple(heading.text for heading in path)
        elif any(map(str.isalnum, text)):
            childless = None
            for piece in _pieces(text):
                yield Block(piece, names, part.page)
    if childless:
        yield childless


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > LONGEST_BLOCK:
        window = (start + LONGEST_BLOCK // 2, start + LONGEST_BLOCK)
        ends = (text.rfind(mark, *window) + 1 for mark in ("\n", ". ", " "))
        end = next(filter(None, ends), window[1])
        if piece := text[start:end].strip():
            yield piece
        start = end
    yield text[start:].strip()
