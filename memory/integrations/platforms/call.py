"""What the platforms' readers share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memory.errors import Refused
from memory.integrations.messages import read_messages
from memory.text.transcripts import Transcript


@dataclass(frozen=True)
class Call:
    id: Any
    """The platform's own, unchecked."""
    transcript: Transcript
    started_at: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """What the developer attached to this call."""


def dig(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def merged(*sources: Any) -> dict[str, Any]:
    """Later sources win, except with a blank."""
    pairs = (pair for source in sources if isinstance(source, dict) for pair in source.items())
    return {name: value for name, value in pairs if value not in (None, "")}


def transcript_of(
    entries: Any, *, pal: tuple[str, ...], words: str, time: Callable[[dict[str, Any]], datetime | None]
) -> Transcript:
    """`pal` names the PAL's roles. An unknown role or an unusable time must not cost the whole call."""
    entries = [] if entries is None else entries
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Refused("The transcript must be a list of objects.")

    def message(entry: dict[str, Any]) -> dict[str, Any]:
        role, said_at = entry.get("role"), time(entry)
        return {
            "role": "user" if role == "user" else "assistant" if role in pal else "system",
            "content": entry.get(words),
            "timestamp": said_at and said_at.isoformat(),
        }

    return read_messages(list(map(message, entries)))
