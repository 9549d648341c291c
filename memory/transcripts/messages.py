"""Reading a list of chat messages."""

from datetime import UTC, datetime
from typing import Any

from memory import limits
from memory.errors import OverLimit, Refused
from memory.text.cleaning import clean
from memory.transcripts.model import Message, Transcript

_SPEAKERS = ("user", "assistant")
_DROPPED = ("system", "developer", "tool", "function")


def read_messages(items: Any) -> Transcript:
    if not isinstance(items, list):
        raise Refused("messages must be a list.", field="messages")
    if len(items) > limits.MESSAGES:
        raise OverLimit(f"A conversation holds at most {limits.MESSAGES:,} messages.", field="messages")
    read = (_read(index, item) for index, item in enumerate(items))
    return Transcript([message for message in read if message], len(items))


def _read(index: int, item: Any) -> Message | None:
    if not isinstance(item, dict) or item.get("role") not in (*_SPEAKERS, *_DROPPED):
        raise Refused(f"Message {index} needs a role: user, assistant, system or tool.", field="messages")
    if item["role"] in _DROPPED:
        return None
    content = item.get("content") or ""
    if not isinstance(content, str):
        raise Refused(f"The content of message {index} must be text.", field="messages")
    if len(content) > limits.MESSAGE_CHARACTERS:
        raise OverLimit(
            f"Message {index} is past the limit of {limits.MESSAGE_CHARACTERS:,} characters.",
            field="messages",
        )
    text = clean(content).strip()
    return Message(index, item["role"], text, _time(index, item.get("timestamp"))) if text else None


def _time(index: int, value: Any) -> datetime | None:
    if value is None:
        return None
    try:
        moment = (
            datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)
        )
    except (TypeError, ValueError, OverflowError, OSError):
        raise Refused(f"The timestamp of message {index} is not a time.", field="messages") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
