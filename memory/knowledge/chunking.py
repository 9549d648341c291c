"""Cutting a document's blocks into passages, which are served, and those into the texts that get vectors."""

import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from uuid import UUID

from memory.knowledge.reading import Block
from memory.search.passages import pack, pieces
from memory.text.cleaning import clean, one_line, shorten
from memory.text.spans import Span

# Three passages, with a line between them, fit in 3,000 characters.
LONGEST_PASSAGE = 990
FULL_ENOUGH = 600
SHORTEST_PASSAGE = 80
HEADING_SEPARATOR = " > "
LONGEST_HEADING = 200
# The default embedder reads 128 tokens, which in a manual is about 400 characters.
LONGEST_SENTENCE = 340
SHORTEST_EMBEDDED = 100
EMBEDDED_HEADING = 60
LONGEST_ROW_NAME = 120

# A table's row is read as "Plan: Pro; Price: $20".
_LABEL = re.compile(r"[^:;]{1,80}: ")
_NEXT_CELL = re.compile(rf"; (?={_LABEL.pattern})")


@dataclass(frozen=True)
class Chunk:
    """A passage before it is saved."""

    text: str
    heading: str = ""
    page: int | None = None
    url: str = ""

    @property
    def digest(self) -> UUID:
        return UUID(bytes=hashlib.blake2b(f"{self.heading}\0{self.text}".encode(), digest_size=16).digest())


def chunks(blocks: Iterable[Block], url: str = "") -> Iterator[Chunk]:
    """A block that fits in a passage is never cut. Only a sentence's last words run over a page's end."""
    last = None
    for chunk in _cut(blocks, url):
        if last and _is_left_over(chunk, last):
            if len(last.text) + 1 + len(chunk.text) <= LONGEST_PASSAGE:
                last = replace(last, text=f"{last.text}\n{chunk.text}")
                continue
            # A table's row makes sense alone, and part of the row above would mislead.
            if not _is_row(chunk.text):
                *_, lead = pieces(last.text, Span(0, len(last.text)), LONGEST_SENTENCE)
                chunk = replace(chunk, text=f"{lead.of(last.text)}\n{chunk.text}")
        if last:
            yield last
        last = chunk
    if last:
        yield last


def _is_left_over(chunk: Chunk, before: Chunk) -> bool:
    """Too short to make sense without what comes before it."""
    if len(chunk.text) >= SHORTEST_PASSAGE or chunk.heading != before.heading:
        return False
    is_unfinished = len(before.text) >= SHORTEST_PASSAGE and not before.text.endswith((".", "?", "!"))
    ends_it = is_unfinished and chunk.text[0].islower() and chunk.page == (before.page or 0) + 1
    return chunk.page == before.page or ends_it


def _cut(blocks: Iterable[Block], url: str) -> Iterator[Chunk]:
    for (headings, page), section in groupby(blocks, lambda block: (block.heading, block.page)):
        heading = HEADING_SEPARATOR.join(shorten(clean(each), LONGEST_HEADING) for each in headings)
        for text in _joined(part for block in section for part in _parts(clean(block.text).strip())):
            yield Chunk(text, heading, page, url)


def _joined(parts: Iterable[str]) -> Iterator[str]:
    text = ""
    for part in parts:
        if text and len(text) + 1 + len(part) > LONGEST_PASSAGE:
            yield text
            text = ""
        text = f"{text}\n{part}" if text else part
        # Some cuts depend on the words alone. Otherwise one new row in a table would move every cut after
        # it, and a recrawl would have to embed them all again.
        if len(text) >= FULL_ENOUGH and zlib.crc32(part.encode()) % 4 == 0:
            yield text
            text = ""
    if text:
        yield text


def _parts(text: str) -> Iterator[str]:
    if len(text) <= LONGEST_PASSAGE:
        return filter(None, [text])
    return _parts_of_row(_NEXT_CELL.split(text)) if _is_row(text) else _parts_of_prose(text, LONGEST_PASSAGE)


def _is_row(text: str) -> bool:
    return bool(_LABEL.match(text) and _NEXT_CELL.search(text)) and "\n" not in text


def _parts_of_prose(text: str, longest: int) -> Iterator[str]:
    """They are of about one size. Each repeats the sentence before it, if that fits."""
    sentences = list(pieces(text, Span(0, len(text)), LONGEST_SENTENCE))
    fewest = len(pack(sentences, longest))
    tries = (pack(sentences, size) for size in (*range(540, longest, 75), longest))
    before = {sentence.start: earlier.start for earlier, sentence in pairwise(sentences)}
    for start, end in next(parts for parts in tries if len(parts) <= fewest):
        earlier = before.get(start, start)
        yield text[earlier if end - earlier <= longest else start : end]


def _parts_of_row(cells: list[str]) -> Iterator[str]:
    """Each opens with the first cell, which names the row, and each part of a cell follows its header."""
    name = text = shorten(cells[0], LONGEST_ROW_NAME)
    for cell in cells[name == cells[0] :]:
        header, _, value = cell.partition(": ")
        for part in _parts_of_prose(value, LONGEST_PASSAGE - len(f"{name}; {header}: ")):
            if len(f"{text}; {header}: {part}") > LONGEST_PASSAGE:
                yield text
                text = name
            text += f"; {header}: {part}"
    yield text


def statements(text: str) -> list[str]:
    """A passage's sentences, with short ones joined. A question is mostly about just one of them."""
    found: list[str] = []
    for span in pieces(text, Span(0, len(text)), LONGEST_SENTENCE):
        sentence = one_line(span.of(text))
        if found and len(found[-1]) < SHORTEST_EMBEDDED and len(found[-1] + sentence) < LONGEST_SENTENCE:
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return found


def texts_to_embed(text: str, heading: str) -> list[str]:
    """Each under the nearest heading, which says what "It costs £20" is about."""
    nearest = shorten(heading.rpartition(HEADING_SEPARATOR)[2], EMBEDDED_HEADING)
    return [f"{nearest}: {each}" if nearest else each for each in statements(text)]
