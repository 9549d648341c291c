"""How pins, facts and events look in answers."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from memory.api.base import shared
from memory.context import followups
from memory.db.prepared import STORE, PreparedModels, among
from memory.models import Basis, Form, Origin, PinnedMemory, ProfileFact, Store, TimelineEvent
from memory.models import Source as SourceRow
from memory.models.learned import SERVED_TO_GROUP, EventQuerySet

_AS_SAID = ("turn__said_at", "turn__order", "start")


def facts_of(store: Store, current_at: datetime | None = None) -> QuerySet[ProfileFact]:
    facts = store.facts.current(current_at) if current_at else store.facts.all()
    return _with_sources(store, facts).order_by("-confirmed_at", "id")


def events_of(store: Store) -> EventQuerySet:
    events: Any = _with_sources(store, store.events.all())
    return events.annotate(offered=followups.offer_count()).order_by("-said_at", "kind", "id")


def listed_once(store: Store, items: QuerySet[Any]) -> QuerySet[Any]:
    """Of the rows that several members of a group have for one thing, the earliest."""
    if not store.is_group:
        return items
    same = items.model.TWIN_FIELDS
    return items.filter(id__in=items.order_by(*same, "received_at", "id").distinct(*same).values("id"))


def follow_ups_among(store: Store, ids: Sequence[UUID]) -> list[dict[str, Any]]:
    """Those that lead a context, as `Event` shows them but in two prepared queries."""
    if not ids:
        return []
    sources: dict[UUID | None, list[dict[str, Any]]] = defaultdict(list)
    for source in _SOURCES(ids=ids):
        sources[source.event_id].append(shared(Source).to_representation(source))
    events = {event.id: event for event in _EVENTS(store=store.id, ids=ids)}
    shown = shared(EventHead).to_representation
    return [
        shown(events[id]) | {"follow_up": "waiting", "sources": sources[id]} for id in ids if id in events
    ]


_EVENTS = PreparedModels(TimelineEvent, lambda: TimelineEvent.objects.filter(among("id", "ids"), store=STORE))
_SOURCES = PreparedModels(
    SourceRow,
    lambda: SourceRow.objects.shown().filter(among("event", "ids")).order_by(*_AS_SAID),
    related=["turn", "turn__conversation"],
)


def _with_sources(store: Store, items: QuerySet[Any]) -> QuerySet[Any]:
    sources = SourceRow.objects.shown().select_related("turn__conversation")
    if store.is_group:
        # In a group, source words are shown only to their speaker and to staff, so never to a key.
        items, sources = items.filter(SERVED_TO_GROUP), sources.none()
    return items.prefetch_related(Prefetch("sources", sources.order_by(*_AS_SAID)))


class Pin(serializers.Serializer):
    memory_id = serializers.UUIDField(source="id")
    memory = serializers.CharField(source="text")
    author = serializers.ChoiceField(PinnedMemory.Author.values)
    key = serializers.CharField(allow_blank=True)
    hidden = serializers.BooleanField(help_text="Hidden from the person, not from the PAL.")
    expires_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()


class Source(serializers.Serializer):
    conversation_id = serializers.CharField(source="turn.conversation.public_id")
    position = serializers.IntegerField(source="turn.position")
    role = serializers.CharField(source="turn.role")
    quote = serializers.CharField(allow_null=True, help_text="Null once the transcript has expired.")
    expired = serializers.BooleanField(source="turn.expired")


class Item(serializers.Serializer):
    basis = serializers.ChoiceField(
        Basis.values,
        help_text="The person said it, agreed when the PAL said it, or it was observed in the conversation.",
    )
    form = serializers.ChoiceField(Form.values, help_text="A `quote` holds the speaker's own words.")
    confirmed = serializers.BooleanField(
        source="confirmed_by", help_text="The person or a developer has said that it is right."
    )
    marked_wrong = serializers.BooleanField(
        help_text="The person has said that it is wrong. It is not served."
    )


class Fact(Item):
    """Needs `at` in its context."""

    fact_id = serializers.UUIDField(source="id")
    section = serializers.CharField()
    text = serializers.CharField()
    subject = serializers.CharField(allow_blank=True, help_text="Whom it is about, if not the person.")
    origin = serializers.ChoiceField(Origin.values)
    current = serializers.SerializerMethodField()
    valid_from = serializers.DateTimeField()
    valid_until = serializers.DateTimeField(allow_null=True)
    replaced_by = serializers.UUIDField(source="replaced_by_id", allow_null=True)
    conflicts_with_pin = serializers.UUIDField(
        source="contradicts_id", allow_null=True, help_text="While that pin holds, the fact is not served."
    )
    sources = Source(many=True)

    def get_current(self, fact: ProfileFact) -> bool:
        return fact.is_current(self.context["at"])


class EventHead(Item):
    event_id = serializers.UUIDField(source="id")
    kind = serializers.ChoiceField(TimelineEvent.Kind.values)
    text = serializers.CharField()
    by = serializers.CharField(help_text="`assistant` for the PAL's own commitment, else `user`.")
    origin = serializers.ChoiceField(Origin.values)
    said_at = serializers.DateTimeField()
    starts_on = serializers.DateField(allow_null=True)
    ends_on = serializers.DateField(allow_null=True)
    period = serializers.CharField(allow_blank=True, help_text="For a roll-up: week, month or year.")
    rolled_into = serializers.UUIDField(source="rolled_into_id", allow_null=True)
    superseded = serializers.BooleanField(help_text="It was corrected as changed, and stays as history.")
    ask = serializers.BooleanField(help_text="False if the person is not to be asked about it.")


class Event(EventHead):
    """Needs `at` in its context."""

    follow_up = serializers.SerializerMethodField()
    sources = Source(many=True)

    @extend_schema_field(
        serializers.ChoiceField(["waiting", "asked", "resolved", "expired"], allow_null=True)
    )
    def get_follow_up(self, event: Any) -> str | None:
        at: datetime = self.context["at"]
        state = followups.state(event, at, event.offered)
        # A client that knows nothing of `ask` or `marked_wrong` must not take it as something to raise.
        return state if (event.ask and not event.marked_wrong) or state is None else "resolved"
