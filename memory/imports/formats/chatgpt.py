"""ChatGPT's export. A conversation is a tree of edits, and the branch last seen is read."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from memory import limits
from memory.errors import OverLimit, Refused
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import bare, name_in, tag_for, text_of
from memory.imports.formats.json_files import JsonRecord, object_of
from memory.imports.formats.times import TimeParser
from memory.text.imported import ImportedConversation, Place
from memory.text.transcripts import Message, Transcript

_ENTITY = re.compile(r'\ue200entity\ue202\["[^"]{0,80}", ?"([^"]{1,200})"[^\ue200\ue201]{0,500}\ue201')
_CITATION = re.compile(r"\ue200[^\ue200\ue201]{0,2000}\ue201|[\ue200-\ue206]|【[\d:]{1,12}†[^【】]{0,200}】")


def read_chatgpt(
    records: Iterable[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    if not options.participant:
        raise Refused("A ChatGPT export does not say whose it is.", field="participant")
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        try:
            yield _conversation(*record, tag_for("", options))
        except Refused as refusal:
            yield Problem.of(record[0], refusal)


def _conversation(place: Place, chat: Any, tag: str) -> ImportedConversation:
    if not isinstance(chat, dict) or not isinstance(chat.get("mapping"), dict):
        raise Refused("This is not a ChatGPT conversation: it has no mapping.")
    if _is_set(chat.get("is_do_not_remember")):
        raise LeftOut("It was marked in ChatGPT as not to be remembered.")
    branch = _branch(chat["mapping"], chat.get("current_node"))
    if len(branch) > limits.MESSAGES:
        raise OverLimit(f"A conversation holds at most {limits.MESSAGES:,} messages.")
    messages = [message for index, node in enumerate(branch) if (message := _message(index, node))]
    if not messages:
        raise LeftOut("It has no words of the person or the PAL.")
    at = _time(chat.get("create_time")) or next((m.said_at for m in messages if m.said_at), None)
    source_id = name_in(chat, "conversation_id") or name_in(chat, "id")
    return ImportedConversation(place, tag, Transcript(messages, len(branch)), source_id, at)


def _branch(mapping: dict[str, Any], current: Any) -> list[dict[str, Any]]:
    """The messages from the root to the current node or, where none is named, to the newest leaf."""
    nodes = {name: object_of(node) for name, node in mapping.items()}
    if not isinstance(current, str) or current not in nodes:
        parents = {str(node.get("parent")) for node in nodes.values()}
        leaves = [name for name in reversed(nodes) if name not in parents] or list(nodes)
        current = max(leaves, key=lambda name: _age(nodes[name]), default=None)
    branch = []
    # Each node is taken out as it is passed, so that a cycle ends.
    while isinstance(current, str) and (node := nodes.pop(current, None)) is not None:
        branch.append(object_of(node.get("message")))
        current = node.get("parent")
    return [message for message in reversed(branch) if message]


def _message(index: int, message: dict[str, Any]) -> Message | None:
    role, content = bare(str(object_of(message.get("author")).get("role"))), object_of(message.get("content"))
    if (
        role not in ("user", "assistant")
        or message.get("recipient") not in (None, "all")
        or _is_set(object_of(message.get("metadata")).get("is_visually_hidden_from_conversation"))
        or content.get("content_type") not in ("text", "multimodal_text")
        or not isinstance(content.get("parts"), list)
    ):
        return None
    words = "\n".join(filter(None, map(_words, content["parts"])))
    text = text_of(_CITATION.sub("", _ENTITY.sub(r"\1", words)))
    return Message(index, role, text, _time(message.get("create_time"))) if text else None


def _words(part: Any) -> str:
    if object_of(part).get("content_type") == "audio_transcription":
        part = part.get("text")
    return part if isinstance(part, str) else ""


def _time(value: Any) -> datetime | None:
    with suppress(Refused):
        moment = TimeParser().read(value, "")
        return moment and (moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    return None


def _age(node: dict[str, Any]) -> float:
    moment = _time(object_of(node.get("message")).get("create_time"))
    return moment.timestamp() if moment else 0


def _is_set(flag: Any) -> bool:
    return str(flag).lower() in ("true", "1")
