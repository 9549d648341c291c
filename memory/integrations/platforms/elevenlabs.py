"""ElevenLabs's `post_call_transcription`."""

from typing import Any

from memory.integrations.moments import moment_after, moment_of
from memory.integrations.platforms.call import Call, dig, merged, transcript_of


def read(payload: Any) -> Call | None:
    call = dig(payload, "data")
    if not isinstance(call, dict) or payload.get("type") != "post_call_transcription":
        return None
    started_at = moment_of(dig(call, "metadata", "start_time_unix_secs"))
    transcript = transcript_of(
        _without_updates(call.get("transcript")),
        pal=("agent",),
        words="message",
        time=lambda entry: moment_after(started_at, entry.get("time_in_call_secs")),
    )
    given = call.get("conversation_initiation_client_data")
    user_id = call.get("user_id") or dig(given, "user_id")
    metadata = merged({"participant_tag": user_id}, dig(given, "dynamic_variables"))
    return Call(call.get("conversation_id"), transcript, started_at, metadata)


def _without_updates(entries: Any) -> Any:
    """A contextual update is the developer's text, whatever its role, and may well be our own context."""
    if not isinstance(entries, list):
        return entries
    return [{} if dig(entry, "contextual_update_info") else entry for entry in entries]
