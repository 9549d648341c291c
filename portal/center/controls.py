"""Controls: pause, opt-in and erasing everything."""

from django.http import HttpResponse
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memory.access.actors import PERSON
from memory.actions.erasure import count_contents, reset_store
from memory.actions.stores import pause_store, resume_store, set_consent
from memory.db.transactions import atomic
from memory.models import Store
from portal.center import history, topics
from portal.center.gate import CenterRequest, center_view, done, show, way_back
from portal.center.notes import notes_of

LATEST_DEEDS = 3


@center_view("GET")
def controls(request: CenterRequest, store: Store) -> HttpResponse:
    ruled_out = list(store.topics.all())
    taken = {topic.topic.casefold() for topic in ruled_out}
    by_others = history.entries_of(store).exclude(actor_kind__in=["person", "system"])
    return show(
        request,
        "controls",
        topics=ruled_out,
        common={name: label for name, label in topics.COMMON.items() if name.casefold() not in taken},
        deeds=history.deeds_of(request, list(by_others[:LATEST_DEEDS])),
        role=store.pal.role,
    )


# Each of these is told the state wanted, not to toggle: a second press or a stale tab changes nothing.


@center_view("POST")
def pause(request: CenterRequest, store: Store) -> HttpResponse:
    pause_store(store, actor=PERSON)
    return done(request, _("Memory is paused. Nothing is lost."), "controls")


@center_view("POST")
def resume(request: CenterRequest, store: Store) -> HttpResponse:
    resume_store(store, actor=PERSON)
    return done(
        request, _("The pause is over.") if store.withheld_because else _("Memory is on."), "controls"
    )


@center_view("POST")
def opt_in(request: CenterRequest, store: Store) -> HttpResponse:
    set_consent(store, True, given_by="the person", actor=PERSON)
    return done(request, _("You have given your permission."), "controls")


@center_view("POST")
def opt_out(request: CenterRequest, store: Store) -> HttpResponse:
    set_consent(store, False, actor=PERSON)
    return done(request, _("You have taken your permission back."), "controls")


@center_view("GET", "POST")
def erase(request: CenterRequest, store: Store) -> HttpResponse:
    if request.method == "POST":
        counts = _erase(store, pausing="pause" in request.POST)
        went = what_was_erased(counts)
        return done(request, f"{went} {_('Memory is paused.')}" if store.paused else went, "controls")
    counts = count_contents(Store.objects.filter(id=store.id), keeping_developer_pins=True)
    notes = notes_of(store)
    return show(
        request,
        "dialogs/erase",
        title=_("Erase everything?"),
        back=way_back(request, "controls"),
        going=contents_in_words(counts),
        staying_notes=len(notes["their_notes"]) + notes["hidden_notes"],
    )


@atomic
def _erase(store: Store, *, pausing: bool) -> dict[str, int]:
    if pausing:
        pause_store(store, actor=PERSON)
    return reset_store(store, actor=PERSON)


def contents_in_words(counts: dict[str, int]) -> list[str]:
    conversations, facts, events, pins = (
        counts[kind] for kind in ("conversations", "facts", "events", "pins")
    )
    phrases = [
        (conversations, ngettext("%d conversation", "%d conversations", conversations)),
        (facts, ngettext("%d thing about you", "%d things about you", facts)),
        (events, ngettext("%d timeline entry", "%d timeline entries", events)),
        (pins, ngettext("%d note of yours", "%d notes of yours", pins)),
    ]
    return [phrase % count for count, phrase in phrases if count]


def what_was_erased(counts: dict[str, int]) -> str:
    parts = contents_in_words(counts)
    return _("Erased: %s.") % get_text_list([*parts], _("and")) if parts else _("There was nothing to erase.")
