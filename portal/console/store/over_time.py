"""A store's measures, skills and themes."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from memory.access.gates import Power, access_event
from memory.actions.theme_mentions import forget_mention
from memory.actions.themes import dismiss_theme
from memory.models import Source, TimelineEvent
from memory.shares import SCANS
from portal.common.over_time import over_time_page
from portal.common.plans import forgotten_in_words, say_what_went
from portal.common.theme_dialogs import conversation_asked, dismissal_dialog, mention_dialog
from portal.common.tracks import Kind, Point
from portal.console.gate import ConsoleRequest
from portal.console.store.gate import StoreVisit, page_behind, store_view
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


@store_view(get=Power.RUN, post=Power.RUN)
def dismiss(request: ConsoleRequest, visit: StoreVisit, event_id: UUID) -> HttpResponse:
    theme, back = access_event(visit.store, event_id), page_behind(request, visit.url("over_time"))
    if theme.kind != Kind.THEME:
        return redirect(back)
    if request.method == "POST":
        dismiss_theme(theme, actor=visit.actor)
        messages.success(request, _("The theme is dismissed. The transcripts are unchanged."))
        return redirect(back)
    return dismissal_dialog(request, theme, back=back)


@store_view(get=Power.RUN, post=Power.RUN)
@SCANS.limit
def forget_words(request: ConsoleRequest, visit: StoreVisit, event_id: UUID) -> HttpResponse:
    theme, back = access_event(visit.store, event_id), page_behind(request, visit.url("over_time"))
    if not (conversation_id := conversation_asked(request, theme)):
        return redirect(back)
    if request.method == "POST":
        plan = forget_mention(theme, conversation_id, actor=visit.actor)
        say_what_went(request, forgotten_in_words(plan), visit.url("store_search"))
        return redirect(back)
    return mention_dialog(request, theme, conversation_id, back=back)


def _sources(point: Point, event: TimelineEvent) -> list[Source]:
    """A theme's point has only the words of its own conversation."""
    return [s for s in event.sources.all() if point.conversation_id in (None, s.turn.conversation_id)]
