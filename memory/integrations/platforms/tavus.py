"""Tavus's `application.transcription_ready`."""

from typing import Any

from memory.integrations.moments import moment_of
from memory.integrations.platforms.call import Call, dig, transcript_of


def read(payload: Any) -> Call | None:
    entries = dig(payload, "properties", "transcript")
    if entries is None or payload.get("event_type") not in (None, "application.transcription_ready"):
        return None
    transcript = transcript_of(
        entries,
        pal=("assistant", "pal", "replica"),
        words="content",
        time=lambda entry: moment_of(entry.get("timestamp")),
    )
    return Call(payload.get("conversation_id"), transcript)
