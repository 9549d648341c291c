"""Reading a list of messages as OpenAI (chat and Responses), Anthropic, LiveKit or Pipecat keeps it."""

import re
from datetime import UTC, datetime
from typing import Any

from memory import limits
from memory.errors import OverLimit, Refused
from memory.text.cleaning import clean
from memory.text.transcripts import Message, Transcript

_SPEAKERS = ("user", "assistant")
DROPPED_ROLES = ("system", "developer", "tool", "function", "unknown", "critic", "discriminator")
# Where each kind of part keeps its words. No other kind is speech: tool results sit in user messages too.
_WORDS_OF_PART = {
    "text": "text",
    "input_text": "text",
    "output_text": "text",
    "refusal": "refusal",
    "input_audio": "transcript",
    "output_audio": "transcript",
    "audio_content": "transcript",
}

_YEARS = range(1900, 2200)
# A smaller number is an offset into the call, and a greater one counts milliseconds.
_LEAST_SECONDS, _MOST_SECONDS = 10**8, 10**11

_PERCEPTION = re.compile(
    r"<(?P<closes>/?)(?:user_(?:appearance|emotions|screen|screenshare|audio_analysis)"
    r"|additional_system_instructions)(?:\s[^<>]{0,200}?)?(?P<empty>/?)>",
    re.IGNORECASE,
)
_LABEL = re.compile(r"\b(USER_SPEECH|VISUAL_SCENE):")
_EXPRESSION = re.compile(r" ?<expr\b[^<>]{0,500}>|</expr ?>")


def read_messages(items: Any) -> Transcript:
    if isinstance(items, dict):
        # LiveKit's history, or the session report that holds it.
        history = items.get("chat_history", items)
        items = history.get("items") if isinstance(history, dict) else None
    if not isinstance(items, list):
        raise Refused("messages must be a list.", field="messages")
    if len(items) > limits.MESSAGES:
        raise OverLimit(f"A conversation holds at most {limits.MESSAGES:,} messages.", field="messages")
    read = (_read(index, item) for index, item in enumerate(items))
    return Transcript([message for message in read if message], len(items))


def _read(index: int, item: Any) -> Message | None:
    role = _role(item) if isinstance(item, dict) else None
    if role in DROPPED_ROLES:
        return None
    if role not in _SPEAKERS:
        raise Refused(f"Message {index} needs a role: user, assistant, system or tool.", field="messages")
    content = _content(index, item)
    if len(content) > limits.MESSAGE_CHARACTERS:
        raise OverLimit(
            f"Message {index} is past the limit of {limits.MESSAGE_CHARACTERS:,} characters.",
            field="messages",
        )
    text = spoken_words(role, clean(content))
    return Message(index, role, text, _time(index, item)) if text else None


def _role(item: dict[str, Any]) -> Any:
    if item.get("role") is not None:
        return item["role"]
    # Calls, their output, reasoning and hand-offs have a type and no role, and new kinds keep coming.
    if isinstance(item.get("type"), str) and item["type"] != "message":
        return None if isinstance(item.get("content"), str) else "tool"
    # Pipecat: one provider's private entry, and turn events, which only their fields tell apart.
    if item.keys() >= {"llm", "message"}:
        return "tool"
    if item.keys() >= {"content", "timestamp"} and ("user_id" in item) != ("interrupted" in item):
        return "user" if "user_id" in item else "assistant"
    return None


def _content(index: int, item: dict[str, Any]) -> str:
    content = item.get("content")
    if content is None:
        if any(item.get(name) for name in ("text", "message", "parts")):
            raise Refused(f"Message {index} needs its words in content.", field="messages")
        audio = item.get("audio")
        content = item.get("refusal") or (audio.get("transcript") if isinstance(audio, dict) else None)
    parts = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, (_words(index, part) for part in parts)))


def _words(index: int, part: Any) -> str | None:
    if isinstance(part, dict) and isinstance(kind := part.get("type"), str):
        part = part.get(_WORDS_OF_PART[kind]) if kind in _WORDS_OF_PART else None
    if part is not None and not isinstance(part, str):
        raise Refused(
            f"The content of message {index} must be text, or a list of parts that each have a type.",
            field="messages",
        )
    return part


def _time(index: int, item: dict[str, Any]) -> datetime | None:
    name = next((name for name in ("timestamp", "created_at") if item.get(name) not in (None, "")), None)
    if name is None:
        return None
    if moment := parse_timestamp(item[name]):
        return moment
    raise Refused(
        f"The {name} of message {index} is not a time from 1900 to 2199. "
        "Use ISO 8601, or seconds or milliseconds since 1970.",
        field="messages",
    )


def parse_timestamp(value: Any) -> datetime | None:
    """From ISO 8601, or seconds or milliseconds since 1970. None for anything else."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
        elif isinstance(value, int | float) and value >= _LEAST_SECONDS:
            moment = datetime.fromtimestamp(value if value < _MOST_SECONDS else value / 1000, UTC)
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC) if moment.year in _YEARS else None


def time_after(start: datetime | None, seconds: Any) -> datetime | None:
    if start is None or not isinstance(seconds, int | float) or not 0 <= seconds < _LEAST_SECONDS:
        return None
    return parse_timestamp(start.timestamp() + seconds)


def spoken_words(role: str, text: str) -> str:
    """Remove Tavus's guesses at the person's looks, mood and screen, and LiveKit's stage directions."""
    text = _without_scenes(_without_perception(text))
    return (_EXPRESSION.sub("", text) if role == "assistant" else text).strip()


def _without_perception(text: str) -> str:
    kept, depth, start = [], 0, 0
    for tag in _PERCEPTION.finditer(text):
        if not depth:
            kept.append(text[start : tag.start()])
        if not tag["empty"]:
            depth = max(0, depth + (-1 if tag["closes"] else 1))
        start = tag.end()
    # An unclosed tag means that the message was cut off inside it, so the rest is not speech either.
    return _joined(kept if depth else [*kept, text[start:]])


def _without_scenes(text: str) -> str:
    first, *rest = _LABEL.split(text)
    labelled = zip(rest[::2], rest[1::2], strict=True)
    return _joined([first, *(words for label, words in labelled if label == "USER_SPEECH")])


def _joined(pieces: list[str]) -> str:
    return " ".join(filter(None, map(str.strip, pieces)))
