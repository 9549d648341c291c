"""What a platform sends while a phone is ringing, and the reply that it waits for."""

import re
from collections.abc import Mapping
from typing import Any

from memory.integrations.platforms import dig, vapi_line
from memory.models import Connection
from memory.text.phones import PhoneLine

Platform = Connection.Platform

# Between the two characters of {{, }}, {% and %}, which Liquid and the platforms' own templates act on.
_IN_TEMPLATE_MARK = re.compile(r"(?<=\{)(?=[{%])|(?<=[}%])(?=\})")


def read_ringing_line(platform: str, payload: Any) -> PhoneLine | None:
    """The call that a platform asks about before it answers, or None for any other event."""
    if not isinstance(payload, dict):
        return None
    if platform == Platform.VAPI and dig(payload, "message", "type") == "assistant-request":
        return vapi_line(payload["message"])
    if platform == Platform.RETELL and payload.get("event") == "call_inbound":
        call = payload.get("call_inbound")
        return PhoneLine(
            dig(call, "from_number"),
            dig(call, "to_number"),
            dig(call, "call_id"),
            rang_at=payload.get("event_timestamp"),
        )
    # ElevenLabs's has no type. Its other events have these fields under `data`, if at all.
    if platform == Platform.ELEVENLABS and payload.keys() & {"caller_id", "call_sid", "agent_id"}:
        call_id = payload.get("conversation_id") or payload.get("call_sid")
        return PhoneLine(payload.get("caller_id"), payload.get("called_number"), call_id)
    return None


def inbound_reply(
    platform: str,
    assistant_id: str,
    own_variables: Mapping[str, str],
    *,
    memory: str = "",
    tag: str = "",
    conversation_id: str = "",
) -> dict[str, Any]:
    """Every variable is there even if it is empty. Vapi cannot be answered without an assistant's id."""
    # The platform sends these back. A tag that had to be altered would come back as someone else's.
    ties = {
        "participant_tag": tag if tag == as_plain_text(tag) else "",
        "throughline_conversation_id": conversation_id,
    }
    variables = {**own_variables, "memory": as_plain_text(memory), **ties}
    if platform == Platform.RETELL:
        return {"call_inbound": {"dynamic_variables": variables, "metadata": ties}}
    if platform == Platform.ELEVENLABS:
        return {"type": "conversation_initiation_client_data", "dynamic_variables": variables}
    overrides = {"variableValues": variables}
    return {"assistantId": assistant_id, "assistantOverrides": overrides} if assistant_id else {}


def as_plain_text(text: str) -> str:
    return _IN_TEMPLATE_MARK.sub(" ", text)
