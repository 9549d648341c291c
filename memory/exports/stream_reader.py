"""Reading an export from a stream without holding it all in memory, whatever the order of its keys."""

import codecs
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import ijson

from memory import limits
from memory.errors import OverLimit, Refused, TooLarge
from memory.models import export_format
from memory.models.export_format import Export

_OPENING, _CLOSING = ("start_map", "start_array"), ("end_map", "end_array")


@contextmanager
def read_export(stream: IO[bytes]) -> Iterator[Export]:
    head: dict[str, Any] = {}
    with ExitStack() as files:
        lists: dict[str, IO[str]] = {
            name: files.enter_context(SpooledTemporaryFile(1024**2, "w+")) for name in export_format.LISTS
        }
        try:
            for key, value in _values(_Metered(stream)):
                if key in lists:
                    print(json.dumps(value), file=lists[key])
                elif key in ("format", "version", "store"):
                    head[key] = value
        except (ijson.JSONError, UnicodeDecodeError):
            raise Refused("The export is not valid JSON, or is cut short.", code="invalid_json") from None
        yield Export(head, lists)


class _Metered:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.total, self.in_record = stream, 0, 0

    def read(self, size: int) -> bytes:
        chunk = self.stream.read(size) if size else b""
        first = self.total == 0
        self.total, self.in_record = self.total + len(chunk), self.in_record + len(chunk)
        if self.total > limits.IMPORT_BYTES:
            raise TooLarge(f"An import is at most {limits.IMPORT_BYTES // 1024**3} GB.")
        if self.in_record > limits.BODY_BYTES:
            raise TooLarge(f"One record of an import is at most {limits.BODY_BYTES // 1024**2} MB.")
        return chunk.removeprefix(codecs.BOM_UTF8) if first else chunk


def _values(stream: _Metered) -> Iterator[tuple[str, Any]]:
    """Each top-level key with its value or, for the long lists, with each of its items."""
    depth, key, base, builder = 0, "", 1, ijson.ObjectBuilder()
    for event, value in ijson.basic_parse(stream, use_float=True):
        depth += (event in _OPENING) - (event in _CLOSING)
        if depth > limits.JSON_DEPTH:
            raise OverLimit(f"The JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels.")
        if depth == 1 and event == "map_key":
            key, base = value or "?", 1
        elif not key or depth == 0:
            if event not in ("start_map", "end_map"):
                raise Refused("An export is a JSON object.")
        elif key in export_format.LISTS and base == 1:
            if event != "start_array":
                raise Refused(f"{key} must be a list.", field=key)
            base = 2
        elif depth >= base:
            builder.event(event, value)
            if depth == base:
                yield key, builder.value
                builder, stream.in_record = ijson.ObjectBuilder(), 0
