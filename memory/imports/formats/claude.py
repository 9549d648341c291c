"""Claude's export. A team's holds the conversations of several accounts."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from memory.errors import Refused
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import bare, name_in, text_of
from memory.imports.formats.grouping import group_conversations
from memory.imports.formats.json_files import JsonRecord, list_of, object_of
from memory.imports.formats.rows import MessageRow, Owner
from memory.text.imported import Place

_ROLES = {"human": "user", "assistant": "assistant"}
_SPEECH = ("text", "voice_note")
_PLACEHOLDER = re.compile(r"```\s*This block is not supported on your current device yet\.\s*```")


def read_claude(
    records: Iterable[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    if not (options.participant or options.people):
        raise Refused("A Claude export does not say whose it is.", field="participant")
    return group_conversations(_rows(records), options, findings)


def _rows(records: Iterable[JsonRecord | Problem]) -> Iterator[MessageRow | Problem]:
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        try:
            yield from _conversation(record[0], object_of(record[1]))
        except Refused as refusal:
            yield Problem.of(record[0], refusal)


def _conversation(place: Place, chat: dict[str, Any]) -> list[MessageRow]:
    if not isinstance(chat.get("chat_messages"), list):
        raise Refused("This is not a Claude conversation: it has no chat_messages.")
    account = name_in(object_of(chat.get("account")), "uuid")
    rows = [
        MessageRow(
            place,
            role,
            text,
            message.get("created_at"),
            conversation=name_in(chat, "uuid"),
            chat=str(place),
            started=chat.get("created_at"),
            index=index,
            owner=Owner(contact=account) if account else None,
        )
        for index, message in enumerate(_branch(list(map(object_of, chat["chat_messages"]))))
        if (role := _ROLES.get(bare(str(message.get("sender"))))) and (text := _words(message))
    ]
    if not rows:
        raise LeftOut("It has no words of the person or the PAL.")
    return rows


def _branch(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An edit starts a branch, and nothing says which was shown last. This is the one with the newest end."""
    by_id = {str(message.get("uuid")): message for message in messages}
    parents = {str(message.get("parent_message_uuid")) for message in messages}
    if parents.isdisjoint(by_id) or not all(message.get("parent_message_uuid") for message in messages[1:]):
        return messages
    leaves = [name for name in reversed(by_id) if name not in parents] or list(by_id)
    current, branch = max(leaves, key=lambda name: str(by_id[name].get("created_at"))), []
    # Each message is taken out as it is passed, so that a cycle ends.
    while (message := by_id.pop(current, None)) is not None:
        branch.append(message)
        current = str(message.get("parent_message_uuid"))
    return branch[::-1]


def _words(message: dict[str, Any]) -> str:
    """The blocks leave out thinking, tools and what Claude added to a prompt, which `text` may hold."""
    blocks = list(map(object_of, list_of(message.get("content"))))
    if not blocks:
        return _PLACEHOLDER.sub("", text_of(message.get("text"))).strip()
    spoken = (block.get("text") for block in blocks if block.get("type") in _SPEECH)
    return text_of("\n".join(text for text in spoken if isinstance(text, str) and text))
