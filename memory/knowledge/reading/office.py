"""Checking a Word, PowerPoint or Excel file's zip before a library unpacks it into memory."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from memory import limits
from memory.knowledge.reading.blocks import Unreadable, damaged, encrypted, too_large, unpacks_past
from memory.text.decoding import CHUNK
from memory.text.office import declared_size

# A cell is two elements, or three with a formula or its own string.
_MOST_SHEET_ELEMENTS = 4 * limits.SHEET_CELLS


@contextmanager
def checked_package(file: IO[bytes], kind: str) -> Iterator[None]:
    """Refuses a file that is past a limit, and turns the errors of reading a damaged one into a refusal."""
    try:
        _check_size(zipfile.ZipFile(file))
        file.seek(0)
        yield
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # The libraries have no error of their own for damage, and raise nearly any.
        raise damaged(kind) from error


def too_many_cells() -> Unreadable:
    return too_large(f"The workbook's rows span more than {limits.SHEET_CELLS:,} cells.")


def _check_size(archive: zipfile.ZipFile) -> None:
    if any(entry.flag_bits & 1 for entry in archive.infolist()):
        raise encrypted()
    if declared_size(archive.infolist()) > limits.UNPACKED_BYTES:
        raise unpacks_past(limits.UNPACKED_BYTES)
    unpacked = elements = sheet_elements = cells = 0
    for entry in archive.infolist():
        # Sheets are streamed, and pictures are not parsed. Any other part becomes a tree in memory.
        is_sheet, is_media = entry.filename.startswith("xl/worksheets/"), "/media/" in entry.filename
        # The declared size may be a lie, and reading a part whole unpacks all of it before it is cut to size.
        entry.file_size = 2 * limits.UNPACKED_BYTES
        with archive.open(entry) as part:
            size, is_markup = 0, False
            while chunk := part.read(CHUNK):
                if not size:
                    is_markup = not is_media and b"<" in chunk[:4]
                size += len(chunk)
                opened = chunk.count(b"<") - chunk.count(b"</") if is_markup else 0
                if is_sheet:
                    sheet_elements += opened
                    cells += chunk.count(b"<c ") + chunk.count(b"<c>")
                else:
                    elements += opened
                if unpacked + size > limits.UNPACKED_BYTES:
                    raise unpacks_past(limits.UNPACKED_BYTES)
                if size > limits.UNPACKED_PART_BYTES and not (is_sheet or is_media):
                    raise unpacks_past(limits.UNPACKED_PART_BYTES, "A part of the file")
                if elements > limits.MARKUP_ELEMENTS:
                    raise too_large(f"The file has more than {limits.MARKUP_ELEMENTS:,} elements.")
                if cells > limits.SHEET_CELLS or sheet_elements > _MOST_SHEET_ELEMENTS:
                    raise too_many_cells()
        unpacked += size
