"""JSON records that are each a message, or a whole conversation with its `messages`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from memory.errors import Refused
from memory.imports.formats import speakers
from memory.imports.formats.entries import Entry, Findings, LeftOut, Options, Place, Problem
from memory.imports.formats.fields import WORDS, bare, fields_of, name_in
from memory.imports.formats.records import Record
from memory.imports.formats.rows import Row, gather, row_of, time_in, whose
from memory.integrations.messages import read_messages


def read_jsonl(records: Iterable[Record | Problem], options: Options, findings: Findings) -> Iterator[Entry]:
    return gather(_rows(records, options), options, findings)


def _rows(records: Iterable[Record | Problem], options: Options) -> Iterator[Row | Problem]:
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


def _is_tool_use(record: dict[str, Any], fields: dict[str, Any], options: Options) -> bool:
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


def _conversation(place: Place, fields: dict[str, Any], options: Options) -> list[Row]:
    if fields.get("pin") in ("off", "read_only"):
        raise LeftOut("Its memory setting says to keep nothing.")
    own = {"conversation": fields.get("id"), "started": time_in(fields)}
    blank = whose(place, own | {name: value for name, value in fields.items() if value is not None}, options)
    items = fields["messages"]
    tidied = [_tidied(item, options) for item in items] if isinstance(items, list) else items
    rows = [
        replace(
            blank,
            speaker=message.role,
            text=message.text,
            index=message.index,
            time=time_in(fields_of(items[message.index])) if isinstance(items, list) else None,
            said_at=message.said_at,
        )
        for message in read_messages(tidied).messages
    ]
    if not rows:
        raise LeftOut("It has no words of the person or the PAL.")
    return rows


def _tidied(item: Any, options: Options) -> Any:
    """The message with the API's names for things, and without its time, which the file's clock reads."""
    if not isinstance(item, dict):
        return item
    fields = fields_of(item)
    tidied = {name: value for name, value in item.items() if bare(name) not in WORDS["fields"]["time"]}
    if role := speakers.known_role(name_in(fields, "speaker"), "", options):
        tidied["role"] = "system" if role == speakers.DROPPED else role
        if "text" in fields:
            tidied["content"] = fields["text"]
    return tidied
