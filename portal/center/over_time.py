"""The person's measures, skills and themes."""

from dataclasses import replace

from django.http import HttpResponse
from django.utils import timezone

from memory.models import Store
from memory.shares import SCANS
from portal.center.beliefs import Belief, add_words
from portal.center.gate import CenterRequest, center_view, show
from portal.common.over_time import over_time_page
from portal.common.tracks import Point


@center_view("GET")
@SCANS.limit
def over_time(request: CenterRequest, store: Store) -> HttpResponse:
    context = over_time_page(request, store, timezone.now())
    rows = context.get("rows", [])
    events = store.events.filter(id__in=[row.point.event.id for row in rows])
    beliefs = {event.id: Belief(event, store.pal.name, current=not event.superseded) for event in events}
    add_words(store, beliefs.values())
    entries = [
        (row, _behind(row.point, belief)) for row in rows if (belief := beliefs.get(row.point.event.id))
    ]
    return show(request, "over_time", **context, entries=entries)


def _behind(point: Point, belief: Belief) -> Belief:
    """A theme's point has only the words of its own conversation."""
    if point.conversation_id is None:
        return belief
    return replace(belief, words=[w for w in belief.words if w.conversation_id == point.conversation_id])
