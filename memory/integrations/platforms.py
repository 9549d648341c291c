"""The end-of-call payloads of voice and video platforms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memory.errors import Refused
from memory.integrations.messages import parse_timestamp, read_messages, time_after
from memory.text.phones import PhoneLine
from memory.text.transcripts import Transcript

# The last has personal data taken out, and is read only where there is no other.
_RETELL_TRANSCRIPTS = (
    "transcript_object",
    "transcript_with_tool_calls",
    "scrubbed_transcript_with_tool_calls",
)
_ELEVENLABS_EVENTS = ("post_call_transcription", "post_call_transcription_otel")


@dataclass(frozen=True)
class EndedCall:
    id: Any
    """The platform's id for the call, not yet validated."""
    transcript: Transcript
    started_at: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """What the developer attached to this call."""
    line: PhoneLine | None = None
    """Only for an inbound phone call."""
    tag_is_user_id: bool = False
    """The metadata's `participant_tag` is ElevenLabs's `user_id`, standing in for one."""


def read_call(payload: Any) -> EndedCall | None:
    """The call that a platform reports as ended, or None for any other event."""
    readers = (_read_tavus, _read_vapi, _read_retell, _read_retell_chat, _read_elevenlabs)
    calls = (read(payload) for read in readers)
    return next(filter(None, calls), None)


def _read_tavus(payload: Any) -> EndedCall | None:
    """Tavus's `application.transcription_ready`."""
    entries = dig(payload, "properties", "transcript")
    if entries is None or payload.get("event_type") not in (None, "application.transcription_ready"):
        return None
    transcript = _transcript(
        entries,
        pal=("assistant", "pal", "replica"),
        words="content",
        time=lambda entry: parse_timestamp(entry.get("timestamp")),
    )
    return EndedCall(payload.get("conversation_id"), transcript)


def _read_vapi(payload: Any) -> EndedCall | None:
    """Vapi's `end-of-call-report`."""
    report = dig(payload, "message")
    if dig(report, "type") != "end-of-call-report":
        return None
    started_at = parse_timestamp(report.get("startedAt") or dig(report, "call", "startedAt"))

    def time(entry: dict[str, Any]) -> datetime | None:
        return parse_timestamp(entry.get("time")) or time_after(started_at, entry.get("secondsFromStart"))

    entries, words = dig(report, "artifact", "messages"), "message"
    if entries is None:
        entries, words = dig(report, "artifact", "messagesOpenAIFormatted"), "content"
    transcript = _transcript(entries, pal=("bot", "assistant"), words=words, time=time)
    line = None if dig(report, "call", "type") == "outboundPhoneCall" else vapi_line(report)
    inbound = line if line and line.caller else None
    return EndedCall(dig(report, "call", "id"), transcript, started_at, _vapi_metadata(report), inbound)


def vapi_line(message: dict[str, Any]) -> PhoneLine:
    def address(party: str) -> Any:
        details = _merged(dig(message, "call", party), message.get(party))
        return details.get("number") or details.get("sipUri")

    return PhoneLine(address("customer"), address("phoneNumber"), dig(message, "call", "id"))


def _vapi_metadata(report: dict[str, Any]) -> dict[str, Any]:
    """What was set for this call. Not the assistant's own metadata, which every caller shares."""
    call = report.get("call")
    overrides = [
        dig(call, "squad", "membersOverrides"),
        *(dig(call, f"{kind}Overrides") for kind in ("workflow", "squad", "assistant")),
    ]
    return _merged(
        dig(report, "artifact", "variableValues"),
        *(dig(each, name) for each in overrides for name in ("variableValues", "metadata")),
        # Not in Vapi's schema, though one of its pages names it.
        dig(call, "metadata"),
    )


def _read_retell(payload: Any) -> EndedCall | None:
    """Retell's `call_ended`, and `call_analyzed`, which repeats it."""
    call = dig(payload, "call")
    if not isinstance(call, dict) or payload.get("event") not in ("call_ended", "call_analyzed"):
        return None
    started_at = parse_timestamp(call.get("start_timestamp"))

    def time(entry: dict[str, Any]) -> datetime | None:
        words = entry.get("words")
        return time_after(started_at, dig(words[0], "start")) if isinstance(words, list) and words else None

    entries = next(filter(None, map(call.get, _RETELL_TRANSCRIPTS)), None)
    transcript = _transcript(entries, pal=("agent",), words="content", time=time)
    metadata = _merged(call.get("retell_llm_dynamic_variables"), call.get("metadata"))
    line = PhoneLine(call.get("from_number"), call.get("to_number"), call.get("call_id"))
    inbound = line if line.caller and call.get("direction") != "outbound" else None
    return EndedCall(call.get("call_id"), transcript, started_at, metadata, inbound)


def _read_retell_chat(payload: Any) -> EndedCall | None:
    """Retell's `chat_ended`, and `chat_analyzed`, which repeats it."""
    chat = dig(payload, "chat")
    if not isinstance(chat, dict) or payload.get("event") not in ("chat_ended", "chat_analyzed"):
        return None
    transcript = _transcript(
        chat.get("message_with_tool_calls"),
        pal=("agent",),
        words="content",
        time=lambda entry: parse_timestamp(entry.get("created_timestamp")),
    )
    metadata = _merged(chat.get("retell_llm_dynamic_variables"), chat.get("metadata"))
    return EndedCall(chat.get("chat_id"), transcript, parse_timestamp(chat.get("start_timestamp")), metadata)


def _read_elevenlabs(payload: Any) -> EndedCall | None:
    """ElevenLabs's `post_call_transcription`, or its OpenTelemetry form, which has no transcript to read."""
    call = dig(payload, "data")
    if not isinstance(call, dict) or payload.get("type") not in _ELEVENLABS_EVENTS:
        return None
    started_at = parse_timestamp(dig(call, "metadata", "start_time_unix_secs"))
    transcript = _transcript(
        _without_updates(call.get("transcript")),
        pal=("agent",),
        words="message",
        time=lambda entry: time_after(started_at, entry.get("time_in_call_secs")),
    )
    given = call.get("conversation_initiation_client_data")
    user_id = call.get("user_id") or dig(given, "user_id")
    variables = _merged(dig(given, "dynamic_variables"))
    return EndedCall(
        call.get("conversation_id"),
        transcript,
        started_at,
        _merged({"participant_tag": user_id}, variables),
        _elevenlabs_line(_merged(dig(call, "metadata", "phone_call")), variables),
        tag_is_user_id="participant_tag" not in variables,
    )


def _elevenlabs_line(phone_call: dict[str, Any], variables: dict[str, Any]) -> PhoneLine | None:
    line = PhoneLine(
        phone_call.get("external_number") or variables.get("system__caller_id"),
        phone_call.get("agent_number") or variables.get("system__called_number"),
        phone_call.get("call_sid") or variables.get("system__call_sid"),
    )
    return line if (line.caller or line.call_id) and phone_call.get("direction") != "outbound" else None


def _without_updates(entries: Any) -> Any:
    """A contextual update is the developer's text, whatever its role, and may well be our own context."""
    if not isinstance(entries, list):
        return entries
    return [{} if dig(entry, "contextual_update_info") else entry for entry in entries]


def dig(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _merged(*sources: Any) -> dict[str, Any]:
    """Merge dicts. A later value overrides an earlier one unless it is blank."""
    pairs = (pair for source in sources if isinstance(source, dict) for pair in source.items())
    return {name: value for name, value in pairs if value not in (None, "")}


def _transcript(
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
