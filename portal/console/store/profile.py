from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from django.db.models import Case, Q, When
from django.http import HttpRequest, HttpResponse

from memory.access.gates import Power, stores_visible_to
from memory.context.building import build_context
from memory.models import PinnedMemory, ProfileFact
from portal.common.paging import paginate
from portal.console.store.gate import Visit, store_view
from portal.console.store.item_queries import facts_of

PAGE_SIZE = 60


@dataclass(frozen=True)
class FactRow:
    fact: ProfileFact
    earlier: list[ProfileFact]
    overruled_by: PinnedMemory | None


@store_view(get=Power.READ)
def profile(request: HttpRequest, visit: Visit) -> HttpResponse:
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
        waiting=store.runs.filter(state__in=["pending", "running"], job="learn").count(),
        **_aside(visit),
    )


def fact_rows(visit: Visit, facts: Sequence[ProfileFact]) -> list[FactRow]:
    replaced: dict[UUID | None, list[ProfileFact]] = defaultdict(list)
    for old in visit.store.facts.exclude(replaced_by=None):
        replaced[old.replaced_by_id].append(old)
    pins = {pin.id: pin for pin in visit.veil(visit.store.pins.in_force(visit.now))}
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


def _aside(visit: Visit) -> dict[str, object]:
    store = visit.store
    context = build_context(store, visit.now)
    leading = store.events.in_bulk(context.follow_up_ids)
    others = stores_visible_to(visit.caller).filter(participant=store.participant).exclude(id=store.id)
    return {
        "follow_ups": [leading[event_id] for event_id in context.follow_up_ids if event_id in leading],
        "tokens": context.tokens,
        "other_stores": [] if store.is_group else list(others.order_by("pal__name")),
    }
