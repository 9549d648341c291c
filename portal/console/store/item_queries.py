"""Facts and events as staff see them: with their sources, even in a group."""

from datetime import datetime
from typing import Any

from django.db.models import Prefetch, QuerySet

from memory.context import followups
from memory.models import ProfileFact, Source, Store, TimelineEvent


def facts_of(store: Store) -> QuerySet[ProfileFact]:
    return store.facts.select_related("contradicts").prefetch_related(_sources())


def events_of(store: Store) -> QuerySet[TimelineEvent]:
    return store.events.annotate(offered=followups.offer_count()).prefetch_related(_sources())


def standing_of(event: Any, at: datetime) -> str:
    """Its follow-up's state, where "waiting" is split into "due" and "ahead"."""
    state = followups.state(event, at, event.offered) or ""
    if state != "waiting":
        return state
    return "due" if followups.is_due(event, at, event.offered) else "ahead"


def _sources() -> Prefetch:
    """The person's own words first, and the latest of those first."""
    sources = Source.objects.filter(withdrawn=False).select_related("turn__conversation")
    return Prefetch("sources", sources.order_by("-turn__role", "-turn__said_at", "turn__order", "start"))
