"""What every reader of an outside format produces."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Message:
    index: int
    """Its place among the messages as they were sent, dropped ones counted."""
    role: str
    """"user" or "assistant"."""
    text: str
    said_at: datetime | None = None


@dataclass(frozen=True)
class Transcript:
    messages: Sequence[Message] = ()
    length: int = 0
    """How many messages were sent, dropped ones counted."""
