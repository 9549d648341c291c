"""What the importer and the Knowledge Base both need of an Office file."""

import warnings
import zipfile
from datetime import datetime, time
from typing import Any

# They are about styles and extensions, and some would put a cell's value in the log.
warnings.filterwarnings("ignore", module="openpyxl")


def declared_size(entries: list[zipfile.ZipInfo]) -> int:
    """What the entries unpack to. Python unpacks other methods than these without a bound on memory."""
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise zipfile.BadZipFile
    return sum(entry.file_size for entry in entries)


def cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, float | int) and not isinstance(value, bool) and value == int(value):
        # The id 007 is stored as 7, with the format 000.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(digits)
    return "" if value is None else str(value)
