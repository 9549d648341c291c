"""A page's visible text as fragments: runs of words on one baseline, with no wide gap in them.

Places are in points. `y` grows downwards, and the page is turned so that its text is upright.
"""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import raw

from memory.knowledge.reading.blocks import too_large
from memory.knowledge.reading.plain_text import LIST_MARKER

# PDFium gives a hyphen at a line's end as \x02, with no line break after it.
_WORD = re.compile(r"[^\s\x02]+\x02?")
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmbx|sfbx|cmb10", re.IGNORECASE)
_MONOSPACED = re.compile(
    r"courier|mono(?!type)|consol|menlo|nimbusmon|typewriter|cmtt|sftt|code", re.IGNORECASE
)
# An accent that TeX sets by itself, before its letter.
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c"}
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([aeiouncAEIOUNC])")
_MOST_CHARACTERS = 200_000
_SMALLEST_TYPE = 2
_WIDEST_SPACE, _WIDEST_FIXED_SPACE = 0.5, 0.8
_NEARLY_WHITE = 248
# A scan may bear a page number, a running head or a scanner's stamp.
_MOST_WORDS_ON_SCAN = 15
_SCANNED_SHARE = 0.4

Box = tuple[float, float, float, float]


@dataclass(slots=True)
class Fragment:
    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool
    monospaced: bool
    order: int
    """Where it comes in the file. Most programs write a page in the order in which it is read."""


Line = list[Fragment]
"""The fragments on one baseline, from the left."""


@dataclass
class PageText:
    number: int
    top: float
    bottom: float
    lines: list[Line]
    sideways: list[list[Line]]
    """Text that runs in other directions than most of the page's."""
    is_scan: bool


class Typography(NamedTuple):
    """How the document sets its ordinary text."""

    size: float
    leading: float
    """From one baseline to the next, as a multiple of the size."""
    bold: bool
    monospaced: bool


class _Style(NamedTuple):
    size: float
    bold: bool
    monospaced: bool
    turns: int | None
    """Quarter turns from upright. None for slanting text, which is a watermark or a stamp."""
    invisible: bool
    white: bool


def read_page_text(page: Any, number: int) -> PageText:
    text_page = page.get_textpage()
    try:
        by_turns: dict[int, list[Fragment]] = defaultdict(list)
        words = _Words(page, text_page.raw)
        for turns, word in words.visible():
            by_turns[turns].append(word)
        is_scan = sum(map(len, by_turns.values())) <= _MOST_WORDS_ON_SCAN and words.are_among_pictures()
    finally:
        text_page.close()
    directions = sorted(by_turns, key=lambda turns: -len(by_turns[turns])) or [0]
    upright, *sideways = (lines_of(_fragments(by_turns[turns])) for turns in directions)
    left, low, right, high = page.get_bbox()
    top, bottom = sorted(_turned(x, y, directions[0])[1] for x, y in ((left, low), (right, high)))
    return PageText(number, top, bottom, upright, sideways, is_scan)


def _turned(x: float, y: float, turns: int) -> tuple[float, float]:
    return ((x, -y), (y, x), (-x, y), (-y, -x))[turns]


class _Words:
    def __init__(self, page: Any, text_page: Any) -> None:
        self._page, self._text_page = page, text_page
        self._styles: dict[bytes, _Style] = {}

    def visible(self) -> Iterator[tuple[int, Fragment]]:
        count = raw.FPDFText_CountChars(self._text_page)
        if count > _MOST_CHARACTERS:
            raise too_large(f"A page of the PDF has more than {_MOST_CHARACTERS:,} characters.")
        codes = (raw.FPDFText_GetUnicode(self._text_page, at) for at in range(count))
        text = "".join(chr(code) if 0 < code <= 0x10FFFF else "\ufffe" for code in codes)
        left, low, right, high = self._page.get_bbox()
        x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
        for word in _WORD.finditer(text):
            first, last = word.start(), word.end() - 1
            if first == last and unicodedata.combining(word[0]):
                continue
            style = self._style(first)
            raw.FPDFText_GetCharOrigin(self._text_page, first, x, y)
            is_on_page = left - 5 <= x.value <= right + 5 and low - 5 <= y.value <= high + 5
            if style.turns is None or not is_on_page or self._is_hidden(style, x.value, y.value):
                continue
            start, baseline = _turned(x.value, y.value, style.turns)
            raw.FPDFText_GetLooseCharBox(self._text_page, last, box)
            ends = [
                _turned(*corner, style.turns)[0] for corner in ((box.left, box.top), (box.right, box.bottom))
            ]
            span = min(start, *ends), max(start, *ends)
            # A bitmap font's stated size means nothing.
            size = (
                style.size if style.size >= _SMALLEST_TYPE else round(2 * (span[1] - span[0]) / len(word[0]))
            )
            if size >= _SMALLEST_TYPE:
                spelling = self._spelling(word, style)
                yield (
                    style.turns,
                    Fragment(spelling, *span, baseline, size, style.bold, style.monospaced, first),
                )

    def are_among_pictures(self) -> bool:
        """Whether pictures fill much of the page, with no text laid over them by OCR."""
        pictures, _colours = self._backgrounds
        is_filled = sum(map(_area, pictures)) >= _SCANNED_SHARE * _area(self._page.get_bbox())
        return is_filled and not any(style.invisible for style in self._styles.values())

    def _spelling(self, word: re.Match[str], style: _Style) -> str:
        """With a mark before raised digits: a price of 20 with footnote 1 is not 201."""
        text, end = word[0], len(word[0])
        while (
            end > 1
            and text[end - 1].isdigit()
            and self._style(word.start() + end - 1).size < 0.85 * style.size
        ):
            end -= 1
        if end < len(text) and not text[end - 1].isupper():
            text = f"{text[:end]}^{text[end:]}"
        if not text.isascii():
            text = _LOOSE_ACCENT.sub(
                lambda pair: unicodedata.normalize("NFC", pair[2] + _ACCENTS[pair[1]]), text
            )
        return text.replace("\x02", "-")

    def _style(self, at: int) -> _Style:
        text_object = raw.FPDFText_GetTextObject(self._text_page, at)
        if (key := bytes(text_object)) not in self._styles:
            self._styles[key] = self._read_style(at, text_object)
        return self._styles[key]

    def _read_style(self, at: int, text_object: Any) -> _Style:
        matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(200)
        red, green, blue, alpha = (ctypes.c_uint(value) for value in (0, 0, 0, 255))
        raw.FPDFText_GetMatrix(self._text_page, at, matrix)
        raw.FPDFText_GetFontInfo(self._text_page, at, name, len(name), None)
        raw.FPDFText_GetFillColor(self._text_page, at, red, green, blue, alpha)
        stated = raw.FPDFText_GetFontSize(self._text_page, at)
        font, mode = name.value.decode("latin-1"), raw.FPDFTextObj_GetTextRenderMode(text_object)
        turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2) + (2 if stated < 0 else 0)
        is_outlined = mode in (raw.FPDF_TEXTRENDERMODE_STROKE, raw.FPDF_TEXTRENDERMODE_FILL_STROKE)
        return _Style(
            size=round(abs(stated) * math.hypot(matrix.c, matrix.d), 1),
            bold=bool(_BOLD.search(font)) or is_outlined,
            monospaced=bool(_MONOSPACED.search(font.replace("Unicode", ""))),
            turns=round(turns) % 4 if abs(turns - round(turns)) < 0.15 else None,
            invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or (alpha.value == 0 and not is_outlined),
            white=min(red.value, green.value, blue.value) >= _NEARLY_WHITE and not is_outlined,
        )

    def _is_hidden(self, style: _Style, x: float, y: float) -> bool:
        """Invisible text on a picture is what OCR made of a scan. White text shows on any colour."""
        if not style.invisible and not style.white:
            return False
        pictures, colours = self._backgrounds
        behind = pictures if style.invisible else pictures + colours
        return not any(left - 2 <= x <= right and low - 2 <= y <= high for left, low, right, high in behind)

    @cached_property
    def _backgrounds(self) -> tuple[list[Box], list[Box]]:
        pictures, colours = [], []
        for each in self._page.get_objects():
            if each.type == raw.FPDF_PAGEOBJ_IMAGE:
                pictures.append(_bounds_on_page(each))
            elif each.type == raw.FPDF_PAGEOBJ_SHADING or (
                each.type == raw.FPDF_PAGEOBJ_PATH and _is_coloured(each)
            ):
                colours.append(_bounds_on_page(each))
        return pictures, colours


def _area(box: Box) -> float:
    left, low, right, high = box
    return (right - left) * (high - low)


def _bounds_on_page(page_object: Any) -> Box:
    box = page_object.get_bounds()
    while page_object := page_object.container:
        box = page_object.get_matrix().on_rect(*box)
    return box


def _is_coloured(path: Any) -> bool:
    red, green, blue, alpha = (ctypes.c_uint() for _part in range(4))
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path.raw, fill, stroke)
    is_plain = raw.FPDFPageObj_GetFillColor(path.raw, red, green, blue, alpha)
    return bool(fill.value) and (not is_plain or min(red.value, green.value, blue.value) < _NEARLY_WHITE)


def _gap(before: Fragment, word: Fragment) -> float:
    """In ems. Arabic and Hebrew run leftwards."""
    leftwards = any(unicodedata.bidirectional(each.text[0]) in ("R", "AL") for each in (before, word))
    gap = max(word.left - before.right, before.left - word.right) if leftwards else word.left - before.right
    return gap / min(before.size, word.size)


def _fragments(words: list[Fragment]) -> Iterator[Fragment]:
    run: list[Fragment] = []
    for word in words:
        if run and (
            abs(word.y - run[-1].y) > 0.55 * max(word.size, run[-1].size) or _gap(run[-1], word) < -1
        ):
            yield from _split_at_gaps(run)
            run = []
        run.append(word)
    if run:
        yield from _split_at_gaps(run)


def _split_at_gaps(run: list[Fragment]) -> Iterator[Fragment]:
    gaps = [_gap(before, word) for before, word in pairwise(run)]
    # A justified line of words has wide spaces too, but all alike.
    spaces = sorted(gap for gap in gaps if 0.1 < gap < 1.6)
    may_be_justified = len(spaces) > 2 and sum(word.text[0].isalpha() for word in run) > len(run) / 2
    widest_space = max(_WIDEST_SPACE, 1.6 * spaces[len(spaces) // 4] if may_be_justified else 0)
    start = 0
    for at, gap in enumerate(gaps):
        before, word = run[at], run[at + 1]
        if at == 0 and LIST_MARKER.fullmatch(f"{before.text} "):
            widest = 3.5
        elif before.monospaced or word.monospaced:
            widest = max(_WIDEST_FIXED_SPACE, 0 if before.monospaced == word.monospaced else widest_space)
        else:
            widest = widest_space * (1.5 if before.text.endswith((".", "?", "!")) else 1)
        if gap > widest:
            yield joined(run[start : at + 1])
            start = at + 1
    yield joined(run[start:])


def joined(pieces: list[Fragment]) -> Fragment:
    """One fragment, in the type that most of the pieces have."""
    if len(pieces) == 1:
        return pieces[0]
    text = pieces[0].text
    for before, piece in pairwise(pieces):
        is_raised = piece.text.isdigit() and piece.size < 0.85 * before.size and piece.y < before.y
        text += ("^" if is_raised else "" if abs(_gap(before, piece)) < 0.03 else " ") + piece.text
    worded = [piece for piece in pieces if any(map(str.isalpha, piece.text))] or pieces
    sizes: Counter[float] = Counter()
    # Code within a sentence is often set smaller.
    for piece in [piece for piece in worded if not piece.monospaced] or worded:
        sizes[piece.size] += len(piece.text)
    size = max(sizes, key=sizes.__getitem__)
    return Fragment(
        text,
        min(piece.left for piece in pieces),
        max(piece.right for piece in pieces),
        next(piece.y for piece in pieces if piece.size == size),
        size,
        all(piece.bold for piece in worded),
        all(piece.monospaced for piece in worded),
        pieces[0].order,
    )


def lines_of(fragments: Iterable[Fragment]) -> list[Line]:
    lines: list[Line] = []
    for fragment in sorted(fragments, key=lambda fragment: fragment.y):
        if lines and fragment.y - lines[-1][0].y <= 0.4 * min(fragment.size, lines[-1][0].size):
            lines[-1].append(fragment)
        else:
            lines.append([fragment])
    return list(map(_closed_up, lines))


def _closed_up(fragments: list[Fragment]) -> Line:
    """Fragments that touch are one, though they were written apart."""
    line: Line = []
    for fragment in sorted(fragments, key=lambda fragment: fragment.left):
        if line and -0.2 < _gap(line[-1], fragment) < _WIDEST_SPACE:
            line[-1] = joined([line[-1], fragment])
        else:
            line.append(fragment)
    return line


def text_of(line: Line) -> str:
    return "\t".join(fragment.text for fragment in line)


def typography_of(pages: Iterable[PageText]) -> Typography:
    types: Counter[tuple[float, bool, bool]] = Counter()
    steps: dict[float, Counter[float]] = defaultdict(Counter)
    for page in pages:
        fragments = sorted((each for line in page.lines for each in line), key=lambda each: each.order)
        for each in fragments:
            # Code and tables can outweigh the prose of a manual, but they are not its body.
            weight = (0.2 if each.monospaced else 1) * (1 if len(each.text) > 50 else 0.3)
            types[each.size, each.bold, each.monospaced] += math.ceil(weight * len(each.text))
        for above, below in pairwise(fragments):
            step = round((below.y - above.y) / below.size, 1)
            if above.size == below.size and 0.9 <= step <= 2.6 and below.text[0].islower():
                steps[below.size][step] += 1
    size, bold, monospaced = max(types, key=types.__getitem__, default=(10, False, False))
    return Typography(size, max(steps[size], key=steps[size].__getitem__, default=1.2), bold, monospaced)
