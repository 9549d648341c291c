"""Vapi's `end-of-call-report`."""

from datetime import datetime
from typing import Any

from memory.integrations.moments import moment_after, moment_of
from memory.integrations.platforms.call import Call, dig, merged, transcript_of


def read(payload: Any) -> Call | None:
    report = dig(payload, "message")
    if dig(report, "type") != "end-of-call-report":
        return None
    started_at = moment_of(report.get("startedAt") or dig(report, "call", "startedAt"))

    def time(entry: dict[str, Any]) -> datetime | None:
        return moment_of(entry.get("time")) or moment_after(started_at, entry.get("secondsFromStart"))

    entries, words = dig(report, "artifact", "messages"), "message"
    if entries is None:
        entries, words = dig(report, "artifact", "messagesOpenAIFormatted"), "content"
    # Not the assistant's own metadata, which every caller shares.
    overrides = dig(report, "call", "assistantOverrides")
    metadata = merged(
        dig(overrides, "variableValues"), dig(overrides, "metadata"), dig(report, "call", "metadata")
    )
    transcript = transcript_of(entries, pal=("bot", "assistant"), words=words, time=time)
    return Call(dig(report, "call", "id"), transcript, started_at, metadata)
