"""Retell's `call_ended`, and `call_analyzed`, which repeats it."""

from datetime import datetime
from typing import Any

from memory.integrations.moments import moment_after, moment_of
from memory.integrations.platforms.call import Call, dig, merged, transcript_of

# The last has personal data taken out, and is read only where there is no other.
_TRANSCRIPTS = ("transcript_object", "transcript_with_tool_calls", "scrubbed_transcript_with_tool_calls")


def read(payload: Any) -> Call | None:
    call = dig(payload, "call")
    if not isinstance(call, dict) or payload.get("event") not in ("call_ended", "call_analyzed"):
        return None
    started_at = moment_of(call.get("start_timestamp"))

    def time(entry: dict[str, Any]) -> datetime | None:
        words = entry.get("words")
        return moment_after(started_at, dig(words[0], "start")) if isinstance(words, list) and words else None

    entries = next(filter(None, map(call.get, _TRANSCRIPTS)), None)
    transcript = transcript_of(entries, pal=("agent",), words="content", time=time)
    metadata = merged(call.get("retell_llm_dynamic_variables"), call.get("metadata"))
    return Call(call.get("call_id"), transcript, started_at, metadata)
