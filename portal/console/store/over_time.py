"""A store's measures, skills and themes."""

from django.http import HttpRequest, HttpResponse

from memory.access.gates import Power
from memory.models import Source, TimelineEvent
from memory.shares import SCANS
from portal.common.over_time import over_time_page
from portal.common.tracks import Point
from portal.console.store.gate import StoreVisit, store_view
from portal.console.store.learned import events_of


@store_view(get=Power.READ)
@SCANS.limit
def over_time(request: HttpRequest, visit: StoreVisit) -> HttpResponse:
    context = over_time_page(request, visit.store, visit.now)
    rows = context.get("rows", [])
    events = events_of(visit.store).in_bulk([row.point.event.id for row in rows])
    entries = [
        (row, {"item": event, "sources": _sources(row.point, event)})
        for row in rows
        if (event := events.get(row.point.event.id))
    ]
    return visit.render(request, "over_time", **context, entries=entries)


def _sources(point: Point, event: TimelineEvent) -> list[Source]:
    """A theme's point has only the words of its own conversation."""
    return [s for s in event.sources.all() if point.conversation_id in (None, s.turn.conversation_id)]
