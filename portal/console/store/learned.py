"""A store's profile and timeline. Staff see each item's sources, even in a group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db.models import Case, Prefetch, Q, QuerySet, When
from django.db.models.functions import TruncDate
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy

from memory.access.gates import Power, stores_visible_to
from memory.context import followups
from memory.context.building import build_context
from memory.models import PinnedMemory, ProfileFact, Source, Store, TimelineEvent
from memory.models.learned import EventQuerySet
from portal.common.http import paginate
from portal.console.store.context import usual_groups
from portal.console.store.gate import StoreVisit, store_view

PAGE_SIZE = 60

Kind = TimelineEvent.Kind
TIMELINE_FILTERS = {
    "": (gettext_lazy("All"), ~Q(kind=Kind.ROLLUP)),
    "follow-ups": (gettext_lazy("Follow-ups"), ~Q(follow_up="")),
    "summaries": (gettext_lazy("Summaries"), Q(kind=Kind.CONVERSATION)),
    "roll-ups": (gettext_lazy("Roll-ups"), Q(kind=Kind.ROLLUP)),
}


@dataclass(frozen=True)
class FactRow:
    fact: ProfileFact
    earlier: list[ProfileFact]
    overruled_by: PinnedMemory | None


@store_view(get=Power.READ)
def profile(request: HttpRequest, visit: StoreVisit) -> HttpResponse:
    store, role, now = visit.store, visit.store.pal.role, visit.now
    current = Q(id__in=store.facts.current(now))
    overruled = current & ~Q(id__in=store.facts.unopposed(now))
    filters = {"": current, "history": ~current, "conflicts": overruled}
    shown = request.GET["show"] if request.GET.get("show") in filters else ""
    place = Case(
        *(When(section=s.key, then=n) for n, s in enumerate(role.sections)), default=len(role.sections)
    )
    facts = facts_of(store).filter(filters[shown]).order_by(place, "section", "-confirmed_at", "id")
    page = paginate(request, facts, PAGE_SIZE)
    by_section = groupby(fact_rows(visit, page.rows), lambda row: row.fact.section)
    return visit.render(
        request,
        "profile",
        page=page,
        shown=shown,
        sections=[(role.section(key), list(rows)) for key, rows in by_section],
        conflicts=store.facts.filter(overruled).count(),
        waiting=store.runs.unfinished().filter(job="learn").count(),
        **_aside(visit),
    )


def fact_rows(visit: StoreVisit, facts: Sequence[ProfileFact]) -> list[FactRow]:
    replaced: dict[UUID | None, list[ProfileFact]] = defaultdict(list)
    for old in visit.store.facts.exclude(replaced_by=None):
        replaced[old.replaced_by_id].append(old)
    pins = {pin.id: pin for pin in visit.mask_pins(visit.store.pins.in_force(visit.now))}
    return [
        FactRow(
            fact, _earlier(fact, replaced), pins.get(fact.contradicts_id) if fact.contradicts_id else None
        )
        for fact in facts
    ]


def _earlier(fact: ProfileFact, replaced: dict[UUID | None, list[ProfileFact]]) -> list[ProfileFact]:
    chain = [fact]
    for version in chain:
        chain += [old for old in replaced[version.id] if old not in chain]
    return sorted(chain[1:], key=lambda old: old.valid_from, reverse=True)


def _aside(visit: StoreVisit) -> dict[str, object]:
    store = visit.store
    context = build_context(store, visit.now, groups=usual_groups(store))
    leading = store.events.in_bulk(context.follow_up_ids)
    others = stores_visible_to(visit.caller).filter(participant=store.participant).exclude(id=store.id)
    return {
        "follow_ups": [leading[event_id] for event_id in context.follow_up_ids if event_id in leading],
        "tokens": context.tokens,
        "other_stores": [] if store.is_group else list(others.order_by("pal__name")),
    }


@store_view(get=Power.READ)
def timeline(request: HttpRequest, visit: StoreVisit) -> HttpResponse:
    shown = request.GET["show"] if request.GET.get("show") in TIMELINE_FILTERS else ""
    events = events_of(visit.store).without_tracked().filter(TIMELINE_FILTERS[shown][1])
    events = events.select_related("conversation")
    # Within a day, a conversation's summary leads what was said in it.
    order = (
        TruncDate("said_at").desc(),
        "-conversation__started_at",
        Case(When(kind=Kind.CONVERSATION, then=0), default=1),
        "said_at",
        "id",
    )
    page = paginate(request, events.order_by(*order), 40)
    return visit.render(
        request,
        "timeline",
        page=page,
        shown=shown,
        filters=[(name, label) for name, (label, _condition) in TIMELINE_FILTERS.items()],
        rows=[(event, standing_of(event, visit.now)) for event in page],
    )


def facts_of(store: Store) -> QuerySet[ProfileFact]:
    return store.facts.select_related("contradicts").prefetch_related(_sources(), "flags__member")


def events_of(store: Store) -> EventQuerySet:
    return store.events.annotate(offered=followups.offer_count()).prefetch_related(
        _sources(), "flags__member"
    )


def standing_of(event: Any, at: datetime) -> str:
    """Its follow-up's state, where "waiting" is split into "due" and "ahead"."""
    state = followups.state(event, at, event.offered) or ""
    if state != "waiting":
        return state
    if event.marked_wrong:
        return ""
    if not event.ask:
        return "ahead" if event.ends_on and event.ends_on >= at.date() else ""
    return "due" if followups.is_due(event, at, event.offered) else "ahead"


def _sources() -> Prefetch:
    """The person's own words first, and the latest of those first."""
    sources = Source.objects.shown().select_related("turn__conversation")
    return Prefetch("sources", sources.order_by("-turn__role", "-turn__said_at", "turn__order", "start"))
