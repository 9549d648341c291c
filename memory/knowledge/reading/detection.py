"""Telling a file's format. Its first bytes overrule its name and media type, which are often wrong."""

import csv
import re
import zipfile
from enum import StrEnum
from pathlib import PurePosixPath
from statistics import mean
from typing import IO

from memory.errors import Refused
from memory.knowledge.reading.blocks import EMPTY, UNSUPPORTED, Unreadable, damaged, encrypted, too_large
from memory.knowledge.reading.plain_text import separator_of
from memory.text.decoding import CHUNK, DecodedFile


class Format(StrEnum):
    PDF = "pdf"
    WORD = "docx"
    SLIDES = "pptx"
    WORKBOOK = "xlsx"
    CSV = "csv"
    HTML = "html"
    MARKDOWN = "md"
    TEXT = "txt"


_BY_LABEL = {
    **dict.fromkeys([".csv", ".tsv", "text/csv", "text/tab-separated-values"], Format.CSV),
    **dict.fromkeys([".html", ".htm", ".xhtml", "text/html", "application/xhtml+xml"], Format.HTML),
    **dict.fromkeys([".md", ".markdown", ".mdx", "text/markdown", "text/x-markdown"], Format.MARKDOWN),
}
_BY_FOLDER = {"word": Format.WORD, "ppt": Format.SLIDES, "xl": Format.WORKBOOK}
_MOST_PARTS = 20_000

_PDF = re.compile(rb"\s*%PDF-|.{0,1024}?%PDF-\d\.\d\s*[\r\n](?:%[^\r\n]*\s+)*\d+ \d+ obj", re.DOTALL)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|BM....\x00{4}|RIFF....WEBP|....ftyp(?:hei|avi|mif)"
    rb"|(?:<[?!][^>]*>\s*){0,5}<svg[\s>]",
    re.DOTALL,
)
_ARCHIVE = re.compile(
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\x00 ]", re.DOTALL
)
_UNPACK = "This is an archive. Unpack it, and add the documents that are in it."
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x19\ufffd]")

_HTML_DOCUMENT = re.compile(
    r"\s*(?:(?:<\?xml[^>]*>|<!--(?:(?!-->).)*-->)\s*)*<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S
)
_HTML_FRAGMENT = re.compile(r"\s*<(?:h[1-6]|p|div|table|ul|ol|article|section|main|meta|title)[\s>]", re.I)
_HTML_TAG = re.compile(r"</(?:[abip]|h[1-6]|div|span|td|li|title|script)>|<(?:br|p|li) ?/?>", re.I)
_MARKDOWN = re.compile(r"(?:\A|\n\n)#{1,6} +\S|^#{2,6} +\S|^```|^\|? ?:?-{3,}:? ?\|[-:| ]+$", re.MULTILINE)


def detect_format(file: IO[bytes], name: str = "", media_type: str = "") -> Format:
    """Raises `Unreadable` for a file in any other format."""
    file.seek(0)
    head = file.read(2048)
    suffix = PurePosixPath(name.lower()).suffix
    if not head:
        raise Unreadable(EMPTY, "The file is empty. Check that it was saved in full, and add it again.")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _office_format(file)
    if head.startswith(_OLD_OFFICE):
        raise _old_office_error(file)
    if _IMAGE.match(head):
        raise Unreadable(
            UNSUPPORTED, "This is an image. Run it through text recognition (OCR), and add the text."
        )
    if _ARCHIVE.match(head):
        raise Unreadable(UNSUPPORTED, _UNPACK)
    if _PDF.match(head):
        return Format.PDF
    if head.startswith((b"{\\rtf", b"%!PS")):
        raise Unreadable(UNSUPPORTED, "RTF and PostScript are not read. Save the file as .docx or PDF.")
    if (text := _text_head(file)) is not None:
        return _text_format(
            text, _BY_LABEL.get(suffix) or _BY_LABEL.get(media_type.split(";")[0].strip().lower())
        )
    if suffix in (".pdf", ".docx", ".pptx", ".xlsx"):
        raise damaged("file")
    raise Unreadable(
        UNSUPPORTED, "This is not a document. Add PDF, Word, PowerPoint, Excel, CSV, HTML, Markdown or text."
    )


def _office_format(file: IO[bytes]) -> Format:
    # zipfile builds an object for each entry before it can say how many there are.
    if _occurrences(file, b"PK\x01\x02") > _MOST_PARTS:
        raise too_large(f"The file has more than {_MOST_PARTS:,} parts.")
    try:
        names = zipfile.ZipFile(file).namelist()
    except (zipfile.BadZipFile, ValueError, OSError, OverflowError, NotImplementedError):
        raise damaged("file") from None
    folders = {name.partition("/")[0] for name in names}
    if "xl/workbook.bin" in names or folders & {"mimetype", "Index"}:
        raise Unreadable(UNSUPPORTED, "This format is not read. Save the file as .docx, .pptx, .xlsx or PDF.")
    for folder, found in _BY_FOLDER.items():
        if folder in folders:
            return found
    raise Unreadable(UNSUPPORTED, _UNPACK)


def _old_office_error(file: IO[bytes]) -> Unreadable:
    # A new file with a password is wrapped in the old container.
    if _occurrences(file, "EncryptedPackage".encode("utf-16-le")):
        return encrypted()
    return Unreadable(
        UNSUPPORTED, "This is an old Office file (.doc, .xls or .ppt). Save it as .docx, .xlsx, .pptx or PDF."
    )


def _occurrences(file: IO[bytes], wanted: bytes) -> int:
    file.seek(0)
    count, tail = 0, b""
    while chunk := file.read(CHUNK):
        count += (tail + chunk).count(wanted)
        tail = chunk[1 - len(wanted) :]
    return count


def _text_head(file: IO[bytes]) -> str | None:
    try:
        head = DecodedFile(file).head()
    except Refused:
        return None
    return head if len(_NOT_TEXT.findall(head)) <= len(head) / 50 + 2 else None


def _text_format(head: str, labelled: Format | None) -> Format:
    if _HTML_DOCUMENT.match(head):
        return Format.HTML
    if labelled is Format.HTML and (_HTML_TAG.search(head) or head.lstrip().startswith("<")):
        return labelled
    if labelled in (Format.CSV, Format.MARKDOWN):
        return labelled
    if _MARKDOWN.search(head):
        return Format.MARKDOWN
    if _HTML_FRAGMENT.match(head) and _HTML_TAG.search(head):
        return Format.HTML
    return Format.CSV if _is_table(head) else Format.TEXT


def _is_table(head: str) -> bool:
    """Lines of prose can have one comma each too, but a space follows it."""
    separator, share = separator_of(head)
    lines = [line for line in head.splitlines() if line.strip()][:200]
    if share < 0.8 or len(lines) < 3:
        return False
    names = next(csv.reader(lines[:1], delimiter=separator))
    is_prose = separator in ",;" and any(name.startswith(" ") for name in names)
    return not is_prose and mean(map(len, names)) < 40 and sum(map(bool, names)) > 1
