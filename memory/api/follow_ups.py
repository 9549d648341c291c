"""What is due across an account."""

from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import access_store, stores_visible_to
from memory.actions.audit import record_reads
from memory.api.base import Endpoint, Paging, documented, one_page, page_of
from memory.api.fields import Moment, PublicId
from memory.context.due import due_among, due_in
from memory.models import Basis, Form, TimelineEvent
from memory.shares import DUE_LISTS


class FollowUpFilter(Paging):
    pal_id = PublicId(required=False)
    memory_store_id = serializers.UUIDField(required=False, help_text="As a `follow_up_due` webhook gave it.")
    at = Moment(
        required=False,
        help_text="The time to answer for, such as 2026-03-06T10:00:00Z. With no offset, it is read on each "
        "person's own clock. Default: now.",
    )


class DueFollowUp(serializers.Serializer):
    memory_store_id = serializers.UUIDField(source="store.id")
    pal_id = serializers.CharField(source="store.pal.public_id")
    participant_tag = serializers.CharField(source="store.participant.tag")
    event_id = serializers.UUIDField(source="event.id")
    kind = serializers.ChoiceField(TimelineEvent.Kind.values, source="event.kind")
    text = serializers.CharField(source="event.text")
    by = serializers.CharField(
        source="event.by", help_text="`assistant` for the PAL's own commitment, else `user`."
    )
    basis = serializers.ChoiceField(Basis.values, source="event.basis")
    form = serializers.ChoiceField(Form.values, source="event.form")
    said_at = serializers.DateTimeField(
        source="event.said_at", help_text='What the "tomorrow" of a `quote` is counted from.'
    )
    due_on = serializers.DateField(help_text="The day on which it came due, in the person's time zone.")
    may_reach_out = serializers.BooleanField(source="store.outreach", help_text="The store's `outreach`.")


class FollowUpList(Endpoint):
    @documented(
        "List the follow-ups that are due, longest due first",
        query=FollowUpFilter,
        answers={200: page_of(DueFollowUp)},
    )
    @DUE_LISTS.limit
    def get(self, request: Request) -> Response:
        given = self.query(FollowUpFilter)
        at, pal_id = given.get("at") or timezone.now(), given.get("pal_id")
        if "memory_store_id" in given:
            store = access_store(self.caller, given["memory_store_id"])
            due = due_in(store, at) if pal_id in (None, store.pal.public_id) else []
        else:
            stores = stores_visible_to(self.caller)
            due = due_among(stores.filter(pal__public_id=pal_id) if pal_id else stores, at)
        page, total = one_page(due, given)
        record_reads({each.store.id for each in page}, actor=self.caller.actor)
        return Response({"data": DueFollowUp(page, many=True).data, "total_count": total})
