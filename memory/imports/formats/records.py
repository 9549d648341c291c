"""JSON records one at a time: from lines, from an array, or from an array inside an object."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import ijson

from memory import limits
from memory.errors import OverLimit, Refused, TooLarge
from memory.imports.formats.entries import Place, Problem
from memory.imports.formats.source import CHUNK, Source

Record = tuple[Place, Any]

_WRAPPERS = ("conversations", "results", "memories", "data")
_WRAPPED = re.compile(rf'"(?:{"|".join(_WRAPPERS)})"\s*:\s*\[', re.IGNORECASE)
_REMARKS = ("#", "//", "```")
_OPENING, _CLOSING = ("start_map", "start_array"), ("end_map", "end_array")
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_LONGEST_ESCAPE = 12


def looks_like_json(head: str) -> bool:
    return re.match(r'\{\s*["}]|\[\s*[{\]]', "".join(_content(head))) is not None


def read_records(source: Source, part: int = 0) -> Iterator[Record | Problem]:
    return _from_lines(source) if _is_lines(source.head()) else _from_document(source, part)


def _content(head: str) -> Iterator[str]:
    return (line for line in map(str.strip, head.split("\n")) if line and not line.startswith(_REMARKS))


def _is_lines(head: str) -> bool:
    first, second, *_ = [*islice(_content(head), 2), "", ""]
    if first.startswith("["):
        return False
    if second.startswith("{"):
        return not first.endswith("[")
    return first.endswith("}") and not _WRAPPED.search(first)


def _from_lines(source: Source) -> Iterator[Record | Problem]:
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        if not line or line.startswith(_REMARKS):
            continue
        try:
            record = json.loads(line.removesuffix(","), strict=False)
        except (ValueError, RecursionError):
            yield Problem(Place(number), "This line is not valid JSON, or is cut short.")
        else:
            yield Place(number), record


def _from_document(source: Source, part: int) -> Iterator[Record]:
    number = 0
    with source.text() as text:
        try:
            for number, record in enumerate(_values(_Feed(text)), 1):
                yield Place(number, "record", part=part), record
        except (ijson.JSONError, ArithmeticError, ValueError) as error:
            if isinstance(error, UnicodeError):
                raise
            where = Place(number + 1, "record", part=part)
            raise Refused(f"The JSON is not valid, or is cut short, at {where}.") from None


class _Feed:
    """The text as UTF-8, with a bound on one record, and without the halves of emoji that ijson stops at."""

    def __init__(self, text: IO[str]) -> None:
        self.text, self.in_record = text, 0

    def read(self, size: int) -> bytes:
        pieces = [self._take(CHUNK) if size else ""]
        while "\\" in pieces[-1][-_LONGEST_ESCAPE:]:
            pieces.append(self._take(4 * _LONGEST_ESCAPE))
        mended = _ESCAPE.sub(lambda found: r"\u0000" if found[1] else found[0], "".join(pieces))
        return mended.encode(errors="replace")

    def _take(self, size: int) -> str:
        piece = self.text.read(size)
        self.in_record += len(piece)
        if self.in_record > limits.IMPORT_RECORD_BYTES:
            raise TooLarge(
                f"One record of the file is past the limit of {limits.IMPORT_RECORD_BYTES >> 20} MB."
            )
        return piece


def _values(feed: _Feed) -> Iterator[Any]:
    """The items of a list at the top or under a wrapper's key. An object with no such list is one itself."""
    depth, list_depth, wrapped, key = 0, 0, False, ""
    outer, item = ijson.ObjectBuilder(), ijson.ObjectBuilder()
    for event, value in ijson.basic_parse(feed, use_float=True, multiple_values=True, allow_comments=True):
        depth += (event in _OPENING) - (event in _CLOSING)
        if depth > limits.JSON_DEPTH:
            raise OverLimit(f"The JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels.")
        if list_depth and depth >= list_depth:
            item.event(event, value)
            if depth == list_depth:
                yield item.value
                item, feed.in_record = ijson.ObjectBuilder(), 0
            continue
        if event == "start_array" and (depth == 1 or (depth == 2 and key in _WRAPPERS)):
            list_depth, wrapped = depth, True
            continue
        list_depth, key = 0, value.lower() if event == "map_key" else ""
        if not wrapped:
            outer.event(event, value)
        if depth == 0:
            if not wrapped:
                yield outer.value
            outer, wrapped, feed.in_record = ijson.ObjectBuilder(), False, 0
