"""JSON and JSON Lines: reading its records, and those that are messages or whole conversations."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import IO, Any

import ijson

from memory import limits
from memory.errors import OverLimit, Refused, TooLarge
from memory.imports.formats import speakers
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import WORDS, bare, fields_of, name_in
from memory.imports.formats.grouping import group_conversations
from memory.imports.formats.rows import MessageRow, blank_row, owner_in, row_of, time_in
from memory.integrations.messages import DROPPED_ROLES, read_messages
from memory.text.decoding import CHUNK
from memory.text.imported import Place

JsonRecord = tuple[Place, Any]

_WRAPPERS = ("conversations", "results", "memories", "data")
_WRAPPED = re.compile(rf'"(?:{"|".join(_WRAPPERS)})"\s*:\s*\[', re.IGNORECASE)
_REMARKS = ("#", "//", "```")
_OPENING, _CLOSING = ("start_map", "start_array"), ("end_map", "end_array")
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_LONGEST_ESCAPE = 12
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)


def object_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def list_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def looks_like_json(head: str) -> bool:
    return re.match(r'\{\s*["}]|\[\s*[{\]]', "".join(_content(head))) is not None


def read_records(
    source: TextFile, part: int = 0, findings: Findings | None = None
) -> Iterator[JsonRecord | Problem]:
    """JSON records one at a time: from lines, from an array, or from an array inside an object."""
    return _from_lines(source) if _is_lines(source.head()) else _from_document(source, part, findings)


def _content(head: str) -> Iterator[str]:
    return (line for line in map(str.strip, head.split("\n")) if line and not line.startswith(_REMARKS))


def _is_lines(head: str) -> bool:
    first, second, *_ = [*islice(_content(head), 2), "", ""]
    if first.startswith("["):
        return False
    if second.startswith("{"):
        return not first.endswith("[")
    return first.endswith("}") and not _WRAPPED.search(first)


def _from_lines(source: TextFile) -> Iterator[JsonRecord | Problem]:
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        if not line or line.startswith(_REMARKS):
            continue
        try:
            record = json.loads(line.removesuffix(","), strict=False)
        except (ValueError, RecursionError):
            yield Problem(Place(number), "This line is not valid JSON, or is cut short.")
        else:
            yield Place(number), record


def _from_document(source: TextFile, part: int, findings: Findings | None) -> Iterator[JsonRecord]:
    number = 0
    with source.text() as text:
        try:
            for number, record in enumerate(_values(feed := _Feed(text)), 1):
                yield Place(number, "record", part=part), record
            if findings and feed.has_next_page:
                findings.notes[
                    "The file is one page of several: it has a next link. Import the others too."
                ] = ""
        except (ijson.JSONError, ArithmeticError, ValueError) as error:
            if isinstance(error, UnicodeError):
                raise
            where = Place(number + 1, "record", part=part)
            raise Refused(f"The JSON is not valid, or is cut short, at {where}.") from None


class _Feed:
    """Feeds ijson with UTF-8, limits a record's size and replaces lone surrogates, which ijson rejects."""

    def __init__(self, text: IO[str]) -> None:
        self.text, self.in_record, self.has_next_page = text, 0, False

    def read(self, size: int) -> bytes:
        pieces = [self._take(CHUNK) if size else ""]
        while "\\" in pieces[-1][-_LONGEST_ESCAPE:]:
            pieces.append(self._take(4 * _LONGEST_ESCAPE))
        mended = _ESCAPE.sub(lambda found: r"\u0000" if found[1] else found[0], "".join(pieces))
        return _FENCE.sub("", mended).encode(errors="replace")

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
        if depth == 1 and key == "next":
            feed.has_next_page = bool(value)
        list_depth, key = 0, value.lower() if event == "map_key" else ""
        if not wrapped:
            outer.event(event, value)
        if depth == 0:
            if not wrapped:
                yield outer.value
            outer, wrapped, feed.in_record = ijson.ObjectBuilder(), False, 0


def read_jsonl(
    records: Iterable[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    """Records that are each a message, or a whole conversation with its `messages`."""
    return group_conversations(_rows(records, options), options, findings)


def _rows(records: Iterable[JsonRecord | Problem], options: ImportOptions) -> Iterator[MessageRow | Problem]:
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        place, value = record
        try:
            fields = fields_of(value)
            if "messages" in fields:
                yield from _conversation(place, fields, options)
            elif _is_tool_use(value, fields, options):
                raise LeftOut("It is a tool call or its result.")
            else:
                yield row_of(place, _with_plain_text(fields), options)
        except Refused as refusal:
            yield Problem.of(place, refusal)


def _is_tool_use(record: dict[str, Any], fields: dict[str, Any], options: ImportOptions) -> bool:
    if "speaker" not in fields:
        return str(record.get("type")).endswith(("_call", "_call_output", "reasoning"))
    if speakers.known_role(str(fields["speaker"]), "", options) == speakers.DROPPED:
        return isinstance(fields.get("text"), dict)
    return not fields.get("text") and bool(record.get("tool_calls") or record.get("function_call"))


def _with_plain_text(fields: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(fields.get("text"), list):
        return fields
    parts = read_messages([{"role": "user", "content": fields["text"]}]).messages
    return fields | {"text": parts[0].text if parts else ""}


def _conversation(place: Place, fields: dict[str, Any], options: ImportOptions) -> list[MessageRow]:
    if fields.get("pin") in ("off", "read_only"):
        raise LeftOut("Its memory setting says to keep nothing.")
    own = {"conversation": fields.get("id"), "started": time_in(fields)}
    blank = blank_row(
        place, own | {name: value for name, value in fields.items() if value is not None}, options
    )
    if owner := owner_in(fields):
        blank = replace(blank, owner=replace(owner, may_be_title=not (owner.contact or "lastname" in fields)))
    items = fields["messages"]
    tidied = [_tidied(item, options) for item in items] if isinstance(items, list) else items
    rows = []
    for message in read_messages(tidied).messages:
        written = fields_of(items[message.index]) if isinstance(items, list) else {}
        named = owner_in(written)
        row = replace(
            blank,
            speaker=name_in(written, "speaker") or message.role,
            name=named.name if named else "",
            text=message.text,
            index=message.index,
            time=time_in(written),
            said_at=message.said_at,
        )
        rows.append(row)
    if not rows:
        raise LeftOut("It has no words of the person or the PAL.")
    return rows


def _tidied(item: Any, options: ImportOptions) -> Any:
    """The message with the API's names for things, and without its time, which the file's clock reads."""
    if not isinstance(item, dict):
        return item
    fields = fields_of(item)
    tidied = {name: value for name, value in item.items() if bare(name) not in WORDS["fields"]["time"]}
    if (speaker := name_in(fields, "speaker")) and speaker not in DROPPED_ROLES:
        # A name is given its role later, with those of the other speakers.
        is_dropped = speakers.known_role(speaker, "", options) == speakers.DROPPED
        tidied["role"] = "system" if is_dropped else "user"
        if "text" in fields:
            tidied["content"] = fields["text"]
    return tidied
