"""Which conversations a list holds. Ids are looked up first, so that PostgreSQL can walk one index."""

from datetime import UTC, tzinfo
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from memory.access.gates import Caller, pals_visible_to, participants_visible_to
from memory.api.base import Paging
from memory.api.fields import Moment, PublicId, Tag, Until, in_zone
from memory.language.timezones import zone_named
from memory.models import Conversation
from memory.models.tenancy import person_with_tag


class ConversationFilter(Paging):
    pal_id = PublicId(required=False)
    participant_tag = Tag(required=False)
    status = serializers.ChoiceField(Conversation.Status.values, required=False)
    since = Moment(required=False, help_text="The earliest start.")
    until = Until(required=False, help_text="The latest start. A date alone covers its whole day.")


def conversations_matching(caller: Caller, given: dict[str, Any]) -> QuerySet[Conversation]:
    """The latest start first."""
    pals = pals_visible_to(caller)
    if "pal_id" in given:
        pals = pals.filter(public_id=given["pal_id"])
    zone: tzinfo = UTC
    if "participant_tag" in given:
        people = participants_visible_to(caller)
        person = people.filter(id=person_with_tag(caller.account, given["participant_tag"])).first()
        if person is None:
            return Conversation.objects.none()
        stores = list(person.stores.filter(pal__in=pals).order_by("-last_conversation_at"))
        zone = zone_named(person.timezone or next((each.timezone for each in stores if each.timezone), ""))
        found = Conversation.objects.filter(store__in=stores)
    elif "pal_id" in given or caller.pal_ids is not None:
        found = Conversation.objects.filter(pal__in=list(pals.values_list("id", flat=True)))
    else:
        found = caller.account.conversations.all()
    if "status" in given:
        found = found.filter(account=caller.account, status=given["status"])
    for name, bound in (("since", "started_at__gte"), ("until", "started_at__lte")):
        if name in given:
            found = found.filter(**{bound: in_zone(given[name], zone)})
    return found.order_by("-started_at", "id")
