"""Reading an export from a stream with flat memory, whatever the order of its keys."""

import codecs
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar

import ijson
from pydantic import BaseModel, ValidationError

from memory import limits
from memory.errors import OverLimit, Refused, TooLarge
from memory.exports import document

R = TypeVar("R", bound=BaseModel)

_OPENING, _CLOSING = ("start_map", "start_array"), ("end_map", "end_array")


class Export:
    """The document's head, and its lists spooled one record a line."""

    def __init__(self, head: dict[str, Any], lists: dict[str, IO[str]]) -> None:
        if head.get("format") != document.FORMAT:
            raise Refused(
                f'This is not a store export: its "format" should be "{document.FORMAT}".', field="format"
            )
        if head.get("version") not in document.READABLE_VERSIONS:
            raise Refused(f"This release reads exports up to version {document.VERSION}.", field="version")
        self.store = _validated(document.Store, json.dumps(head.get("store")), "store")
        self._lists = lists

    def each(self, name: str, shape: type[R]) -> Iterator[R]:
        self._lists[name].seek(0)
        for index, line in enumerate(self._lists[name]):
            yield _validated(shape, line, f"{name}.{index}")


@contextmanager
def read_export(stream: IO[bytes]) -> Iterator[Export]:
    head: dict[str, Any] = {}
    with ExitStack() as files:
        lists: dict[str, IO[str]] = {
            name: files.enter_context(SpooledTemporaryFile(1024**2, "w+")) for name in document.LISTS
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
        elif key in document.LISTS and base == 1:
            if event != "start_array":
                raise Refused(f"{key} must be a list.", field=key)
            base = 2
        elif depth >= base:
            builder.event(event, value)
            if depth == base:
                yield key, builder.value
                builder, stream.in_record = ijson.ObjectBuilder(), 0


def _validated(shape: type[R], text: str, where: str) -> R:
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        path = ".".join([where, *map(str, first["loc"])])
        raise Refused(f"{path}: {first['msg']}.", field=path) from None
