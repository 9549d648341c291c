"""What the metadata of a finished call says about its conversation."""

from typing import Any

from rest_framework import serializers

from memory import limits
from memory.actions.conversations import StartRequest
from memory.api.fields import PublicId, Several, Tag
from memory.integrations.platforms import EndedCall
from memory.language.timezones import zone_names
from memory.models import Conversation


class CallDetails(serializers.Serializer):
    conversation_id = PublicId()
    participant_tag = Tag(allow_null=True)
    group_tags = Several(child=Tag(), max_length=limits.GROUPS)
    throughline_memory = serializers.ChoiceField(
        Conversation.Memory.values,
        # DRF's own message quotes the value, and a refusal is kept for the Connect page.
        error_messages={"invalid_choice": f"Use one of {', '.join(Conversation.Memory.values)}."},
    )


def tag_of(call: EndedCall) -> Any:
    return _as_text(call.metadata.get("participant_tag"))


def start_request_of_call(call: EndedCall) -> tuple[StartRequest, list[str]]:
    """And warnings about what was left out, where that is better than losing the call."""
    groups = call.metadata.get("group_tags", [])
    if isinstance(groups, str):
        # A dynamic variable cannot be a list.
        groups = [tag.strip() for tag in groups.split(",") if tag.strip()]
    details = CallDetails(
        data={
            "conversation_id": call.metadata.get("throughline_conversation_id", call.id),
            "participant_tag": tag_of(call),
            "group_tags": list(map(_as_text, groups)) if isinstance(groups, list) else [_as_text(groups)],
            "throughline_memory": call.metadata.get("throughline_memory", Conversation.Memory.ON),
        }
    )
    details.is_valid(raise_exception=True)
    given, zone, warnings = details.validated_data, call.metadata.get("timezone", ""), []
    if zone != "" and not (isinstance(zone, str) and zone in zone_names()):
        zone, warnings = "", ["The timezone was left out. Use an IANA name, such as Europe/Oslo."]
    start_request = StartRequest(
        tag=given["participant_tag"] or "",
        group_tags=given["group_tags"],
        conversation_id=given["conversation_id"],
        started_at=call.started_at,
        timezone=zone,
        memory=given["throughline_memory"],
    )
    return start_request, warnings


def _as_text(tag: Any) -> Any:
    return str(tag) if type(tag) is int else tag
