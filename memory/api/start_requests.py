"""The request that starts or hands over a conversation, in its several spellings."""

from typing import Any

from rest_framework import serializers

from memory import limits
from memory.access.gates import groups_tagged
from memory.actions.conversations import StartRequest
from memory.api.fields import Count, Flag, Messages, Moment, PublicId, Several, Tag, Zone, in_zone
from memory.context.building import DEFAULT_TOKENS
from memory.errors import Refused
from memory.language.timezones import zone_named
from memory.models import Conversation, Pal


class NewConversation(serializers.Serializer):
    pal_id = PublicId()
    participant_tag = Tag(required=False, allow_null=True)
    participant_tags = Several(child=Tag(), max_length=limits.GROUPS, required=False, help_text="One tag.")
    memory_stores = Several(
        child=Tag(),
        max_length=limits.GROUPS + 1,
        required=False,
        help_text="One person's tag, and existing groups'.",
    )
    anonymous = Flag(required=False, help_text="Nothing is served or learned until the caller is identified.")
    group_tags = Several(child=Tag(), max_length=limits.GROUPS, required=False)
    conversation_id = PublicId(required=False, allow_null=True)
    started_at = Moment(required=False, allow_null=True)
    timezone = Zone(required=False, allow_null=True)
    memory = serializers.ChoiceField(Conversation.Memory.values, required=False)
    messages = Messages(required=False, allow_null=True)
    ended = Flag(required=False)
    max_tokens = Count(
        min_value=0, max_value=100_000, default=DEFAULT_TOKENS, help_text="The context's budget."
    )


def start_request_of(given: dict[str, Any], pal: Pal) -> StartRequest:
    legacy = given.get("memory_stores", [])
    known = groups_tagged(pal, legacy).values_list("group_tag", flat=True) if legacy else []
    groups = {*given.get("group_tags", ()), *known}
    tags = {given.get("participant_tag"), *given.get("participant_tags", ()), *set(legacy) - groups} - {None}
    if len(tags) > 1:
        raise Refused(
            "A conversation has one participant. Name groups in group_tags, or create their stores first.",
            field="memory_stores" if legacy else "participant_tags",
        )
    if bool(tags) == given.get("anonymous", False):
        raise Refused("Give either participant_tag or anonymous: true.", field="participant_tag")
    tag, zone = next(iter(tags), ""), given.get("timezone") or ""
    started_at = given.get("started_at")
    if started_at and started_at.tzinfo is None:
        own = pal.account.participants.filter(tag=tag).values_list("timezone", flat=True)
        started_at = in_zone(started_at, zone_named(zone or own.first() or ""))
    return StartRequest(
        tag=tag,
        group_tags=sorted(groups),
        conversation_id=given.get("conversation_id") or "",
        started_at=started_at,
        timezone=zone,
        memory=given.get("memory", Conversation.Memory.ON),
    )
