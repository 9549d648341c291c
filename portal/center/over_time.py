"""The person's measures, skills and themes."""

from dataclasses import replace
from uuid import UUID

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from memory.access.actors import PERSON
from memory.actions.theme_mentions import forget_mention
from memory.actions.themes import dismiss_theme
from memory.models import Store
from memory.shares import SCANS
from portal.center.access import access_own_event
from portal.center.beliefs import Belief, add_words
from portal.center.forms import PLAIN_REFUSALS
from portal.center.gate import CenterRequest, center_view, done, done_forgetting, show, way_back
from portal.common.over_time import over_time_page
from portal.common.plans import forgotten_in_words
from portal.common.theme_dialogs import conversation_asked, dismissal_dialog, mention_dialog
from portal.common.tracks import Kind, Point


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


@center_view("GET", "POST")
def dismiss(request: CenterRequest, store: Store, event_id: UUID) -> HttpResponse:
    theme = access_own_event(store, event_id)
    if theme.kind != Kind.THEME:
        return done(request, str(PLAIN_REFUSALS["moved_on"]), "over_time")
    if request.method == "POST":
        dismiss_theme(theme, actor=PERSON)
        return done(request, _("Dismissed. Your own words are still there."), "over_time")
    return dismissal_dialog(request, theme, back=way_back(request, "over_time"))


@center_view("GET", "POST")
@SCANS.limit
def forget_words(request: CenterRequest, store: Store, event_id: UUID) -> HttpResponse:
    theme = access_own_event(store, event_id)
    if not (conversation_id := conversation_asked(request, theme)):
        return done(request, str(PLAIN_REFUSALS["moved_on"]), "over_time")
    if request.method == "POST":
        plan = forget_mention(theme, conversation_id, actor=PERSON)
        return done_forgetting(request, forgotten_in_words(plan), "over_time")
    return mention_dialog(
        request, theme, conversation_id, back=way_back(request, "over_time"), for_person=True
    )


def _behind(point: Point, belief: Belief) -> Belief:
    """A theme's point has only the words of its own conversation."""
    if point.conversation_id is None:
        return belief
    return replace(belief, words=[w for w in belief.words if w.conversation_id == point.conversation_id])
