"""PDF. A page holds only words and where they stand, so its structure is worked out in steps:

fragments   the visible runs of words on each page, from PDFium
furniture   less running heads and page numbers
columns     in reading order
grids       with the rows of tables told from lines of text
paragraphs  lines joined into paragraphs and headings, across columns and pages

Only a few pages are in memory at a time.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import IO

import pypdfium2 as pdfium
from pypdfium2 import raw

from memory import limits
from memory.knowledge.reading.blocks import (
    EMPTY,
    OnScan,
    Part,
    Progress,
    Unreadable,
    damaged,
    encrypted,
    too_large,
)
from memory.knowledge.reading.contents import without_index
from memory.knowledge.reading.pdf.fragments import PageText, read_page_text, typography_of
from memory.knowledge.reading.pdf.furniture import without_furniture
from memory.knowledge.reading.pdf.outline import Bookmark
from memory.knowledge.reading.pdf.paragraphs import Flow
from memory.knowledge.reading.pdf.streams import check_streams

# PDFium keeps all that it has parsed until the document is closed.
_PAGES_PER_OPENING = 40
_SAMPLED_PAGES = 12
_MOST_BOOKMARKS = 20_000
_PAGE_LABEL = re.compile(r"(?:page|slide)? ?\d*", re.IGNORECASE)


def read_pdf(file: IO[bytes], progress: Progress, on_scan: OnScan) -> Iterator[Part]:
    check_streams(file)
    has_text = False
    try:
        for part in without_index(_read(file, progress, on_scan)):
            has_text = has_text or any(map(str.isalpha, part.text))
            yield part
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise (encrypted() if is_locked else damaged("PDF")) from None
    if not has_text:
        raise Unreadable(
            EMPTY,
            "The PDF has no text. If it is a scan, run it through text recognition (OCR), and add that.",
        )


def _read(file: IO[bytes], progress: Progress, on_scan: OnScan) -> Iterator[Part]:
    with closing(pdfium.PdfDocument(file)) as document:
        count = len(document)
        if count > limits.PDF_PAGES:
            raise too_large(f"The PDF has more than {limits.PDF_PAGES:,} pages.")
        bookmarks = _bookmarks(document)
    step = max(count // _SAMPLED_PAGES, 1)
    typography = typography_of(_pages(file, range(step // 2, count, step)))
    flow = Flow(typography, bookmarks, count)
    for page in without_furniture(_pages(file, range(count)), typography, count):
        yield from flow.read(page)
        if page.is_scan:
            on_scan(page.number)
        progress(page.number / count)
    yield from flow.end()


def _pages(file: IO[bytes], indexes: range) -> Iterator[PageText]:
    for start in range(0, len(indexes), _PAGES_PER_OPENING):
        with closing(pdfium.PdfDocument(file)) as document:
            for index in indexes[start : start + _PAGES_PER_OPENING]:
                with closing(document[index]) as page:
                    text = read_page_text(page, index + 1)
                yield text


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, list[Bookmark]]:
    by_page = defaultdict(list)
    for entry in islice(document.get_toc(), _MOST_BOOKMARKS):
        destination = entry.get_dest()
        index = destination.get_index() if destination else None
        try:
            title = entry.get_title().strip()
        except UnicodeError:
            continue
        if index is not None and not _PAGE_LABEL.fullmatch(title):
            mode, place = destination.get_view()
            top = place[1] if mode == raw.PDFDEST_VIEW_XYZ and len(place) > 1 else 0
            top = place[0] if mode == raw.PDFDEST_VIEW_FITH and place else top
            by_page[index + 1].append(Bookmark(title, entry.level, -top if top else None))
    return by_page
