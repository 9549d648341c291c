"""Telegram Desktop's JSON export, of one chat or of a whole account."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timezone
from itertools import count
from typing import Any

from memory.errors import Refused
from memory.imports.formats.entries import Entry, Findings, ImportOptions, Problem
from memory.imports.formats.fields import fields_of
from memory.imports.formats.grouping import group_conversations
from memory.imports.formats.json_files import JsonRecord, list_of, object_of
from memory.imports.formats.rows import MessageRow, row_of
from memory.imports.formats.speakers import ASSISTANT, known_role, question
from memory.text.cleaning import clean
from memory.text.imported import Place

_NOT_SPOKEN = "Notices, forwarded messages and attachments with no caption are left out."
# Telegram writes none of these, but someone who has gathered several people's chats does.
_PLACING = ("tag", "conversation", "zone", "pal")


def is_telegram(record: Any) -> bool:
    record = object_of(record)
    if isinstance(object_of(record.get("chats")).get("list"), list) or _is_message(record):
        return True
    return any(map(_is_message, list_of(record.get("messages"))))


def _is_message(item: Any) -> bool:
    item = object_of(item)
    is_ours = item.keys() >= {"id", "date", "text"} and "role" not in item
    return (
        is_ours
        and item.get("type") in ("message", "service")
        and bool(item.keys() & {"from", "actor", "action"})
    )


def read_telegram(
    records: Iterable[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    return group_conversations(_rows(records, options, findings), options, findings)


def _rows(
    records: Iterable[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[MessageRow | Problem]:
    places = (Place(number, "message") for number in count(1))
    senders: dict[str, str] = {}
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        value = object_of(record[1])
        chats = [
            chat for key in ("chats", "left_chats") for chat in list_of(object_of(value.get(key)).get("list"))
        ]
        if not chats and not is_telegram(value) and "messages" not in value:
            yield Problem(record[0], "This is not a Telegram chat: it has no messages.")
            continue
        for chat in map(object_of, chats or [value if "messages" in value else {"messages": [value]}]):
            placed = [(next(places), object_of(message)) for message in list_of(chat.get("messages"))]
            spoken = [(place, message) for place, message in placed if _words(message)]
            if len(spoken) < len(placed):
                findings.notes[_NOT_SPOKEN] = ""
            names = [_sender(message, senders) for _place, message in spoken]
            roles = {name: known_role(name, options.participant, options) for name in names}
            if len(chats) > 1 and spoken and ASSISTANT not in roles.values():
                # An account's export holds its owner's chats with everyone else too.
                findings.note_speakers(roles)
                doubt = question("The PAL is not among the speakers of this chat.", "assistant", roles)
                yield replace(Problem.of(spoken[0][0], doubt), harmless=True)
                continue
            for (place, message), name in zip(spoken, names, strict=True):
                yield _row(place, name, message, chat, options)


def _row(
    place: Place, speaker: str, message: dict[str, Any], chat: dict[str, Any], options: ImportOptions
) -> MessageRow | Problem:
    given = fields_of(chat) | fields_of(message)
    fields = {name: given[name] for name in _PLACING if name in given}
    said = {"speaker": speaker, "text": _words(message), "time": _time(message)}
    row = row_of(place, fields | said, options)
    if isinstance(row, Problem):
        return row
    unformatted = (part for part in list_of(message["text"]) or [message["text"]] if isinstance(part, str))
    return replace(row, chat=str(chat.get("id", "")), untidied=clean("\n".join(unformatted)))


def _words(message: dict[str, Any]) -> str:
    """Formatted text is a list of plain strings and of objects, such as links, that each have a `text`."""
    if message.get("type") == "service" or message.keys() & {"forwarded_from", "via_bot"}:
        return ""
    text = message.get("text")
    parts = (part.get("text") if isinstance(part, dict) else part for part in list_of(text) or [text])
    return "".join(part for part in parts if isinstance(part, str)).strip()


def _sender(message: dict[str, Any], senders: dict[str, str]) -> str:
    """Two accounts can have one name. The second is then told apart by its id."""
    account = str(message.get("from_id") or "")
    name = str(message.get("from") or account)
    return name if senders.setdefault(name, account) == account or not account else f"{name} ({account})"


def _time(message: dict[str, Any]) -> Any:
    """`date` is in the zone of the exporting computer, and `date_unixtime` shows which that was."""
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError, Refused):
        moment = datetime.fromtimestamp(int(message["date_unixtime"]), UTC)
        offset = datetime.fromisoformat(message["date"]) - moment.replace(tzinfo=None)
        return moment.astimezone(timezone(offset)).isoformat()
    return message.get("date")
