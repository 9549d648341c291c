"""A document's bytes as blocks of text. Nothing here touches the database.

Each format's library is imported when a file needs it: most processes never read a document.
"""

import io
from collections.abc import Iterator
from typing import IO

from memory.errors import Refused
from memory.knowledge.reading.blocks import (
    EMPTY,
    FAILED,
    Block,
    OnScan,
    Page,
    Part,
    Progress,
    Unreadable,
    under_headings,
)
from memory.knowledge.reading.detection import Format, detect_format
from memory.knowledge.reading.plain_text import read_csv, read_text
from memory.knowledge.reading.repeats import without_repeats
from memory.text.cleaning import without_colour_codes
from memory.text.decoding import DecodedFile

__all__ = [
    "Block",
    "Format",
    "Page",
    "Unreadable",
    "detect_format",
    "read_blocks",
    "read_page",
    "without_repeats",
]

_NO_TEXT = "The file holds no text. If its words are in pictures, run text recognition (OCR) on it first."
_NO_CONTENT = (
    "The page has no text but its navigation. If JavaScript fills it in, save it as PDF and add that."
)


def read_blocks(
    file: IO[bytes],
    name: str,
    media_type: str = "",
    progress: Progress = lambda share: None,
    on_scan: OnScan = lambda page: None,
) -> Iterator[Block]:
    """The blocks of a seekable file: at least one, or else `Unreadable`, which may also come after some.

    `name` and `media_type` only help to tell the text formats apart.
    """
    found = detect_format(file, name, media_type)
    blocks = under_headings(_parts(file, found, progress, on_scan))
    if (first := next(blocks, None)) is None:
        raise Unreadable(EMPTY, _NO_CONTENT if found is Format.HTML else _NO_TEXT)
    yield first
    yield from blocks
    progress(1)


def read_page(data: bytes, url: str, charset: str | None = None) -> Page:
    """A fetched HTML page. `charset` is the one that the server named."""
    from memory.knowledge.reading.html import read_html_page

    return read_html_page(data, url, charset)


def _parts(file: IO[bytes], found: Format, progress: Progress, on_scan: OnScan) -> Iterator[Part]:
    file.seek(0)
    match found:
        case Format.PDF:
            from memory.knowledge.reading.pdf import read_pdf

            return read_pdf(file, progress, on_scan)
        case Format.WORD:
            from memory.knowledge.reading.word import read_word

            return read_word(file, progress)
        case Format.SLIDES:
            from memory.knowledge.reading.slides import read_slides

            return read_slides(file, progress)
        case Format.WORKBOOK:
            from memory.knowledge.reading.workbooks import read_workbook

            return read_workbook(file, progress)
        case Format.HTML:
            from memory.knowledge.reading.html import read_html

            return read_html(file.read())
        case Format.MARKDOWN:
            from memory.knowledge.reading.markdown import read_markdown

            return read_markdown(_lines(DecodedFile(file), file, progress))
        case Format.CSV:
            source = DecodedFile(file)
            return read_csv(_lines(source, file, progress), source.head())
        case Format.TEXT:
            return read_text(_lines(DecodedFile(file), file, progress))


def _lines(source: DecodedFile, file: IO[bytes], progress: Progress) -> Iterator[str]:
    size = file.seek(0, io.SEEK_END)
    try:
        with source.text() as text:
            while lines := text.readlines(100_000):
                yield from (without_colour_codes(line).replace("\x00", "") for line in lines)
                progress(file.tell() / size)
    except Refused:
        raise Unreadable(FAILED, "The file's text is in no known encoding. Save it as UTF-8.") from None
