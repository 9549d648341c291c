"""Controls: pause, opt-in, downloading a copy and erasing everything."""

from django.http import HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memory.access.actors import PERSON
from memory.actions.audit import record_download
from memory.actions.erasure import count_contents, reset_store
from memory.actions.outreach import set_outreach
from memory.actions.stores import pause_store, resume_store, set_consent
from memory.db.transactions import atomic
from memory.exports.exporting import export_store
from memory.models import Store
from memory.shares import EXPORTS, SCANS
from portal.center import topics
from portal.center.download import readable_copy
from portal.center.gate import CenterRequest, center_view, done, show, way_back
from portal.center.history import history_entries, history_lines
from portal.center.notes import notes_of

HISTORY_LINES_SHOWN = 3


@center_view("GET")
def controls(request: CenterRequest, store: Store) -> HttpResponse:
    ruled_out = list(store.topics.all())
    taken = {topic.topic.casefold() for topic in ruled_out}
    by_others = history_entries(store).exclude(actor_kind__in=["person", "system"])
    return show(
        request,
        "controls",
        topics=ruled_out,
        common={name: label for name, label in topics.COMMON.items() if name.casefold() not in taken},
        history=history_lines(request, list(by_others[:HISTORY_LINES_SHOWN])),
        role=store.pal.role,
    )


# Each of these is told the state wanted, not to toggle: a second press or a stale tab changes nothing.


@center_view("POST")
def pause(request: CenterRequest, store: Store) -> HttpResponse:
    pause_store(store, actor=PERSON)
    return done(request, _("Memory is paused. Nothing was deleted."), "controls")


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


@center_view("POST")
def choose_outreach(request: CenterRequest, store: Store, on: bool) -> HttpResponse:
    set_outreach(store, on, actor=PERSON)
    said = _("%s may now get in touch first.") if on else _("%s may no longer get in touch first.")
    return done(request, said % store.pal.name, "controls")


@center_view("GET", "POST")
@SCANS.limit
def erase(request: CenterRequest, store: Store) -> HttpResponse:
    if request.method == "POST":
        counts = _erase(store, pausing="pause" in request.POST)
        went = what_was_erased(counts)
        return done(request, f"{went} {_('Memory is paused.')}" if store.paused else went, "controls")
    counts = count_contents(store, keeping_developer_pins=True)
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
    kinds = ("conversations", "facts", "events", "readings", "attempts", "themes", "pins")
    conversations, facts, events, readings, attempts, themes, pins = (counts[kind] for kind in kinds)
    phrases = [
        (conversations, ngettext("%d conversation", "%d conversations", conversations)),
        (facts, ngettext("%d thing about you", "%d things about you", facts)),
        (events, ngettext("%d timeline entry", "%d timeline entries", events)),
        (readings, ngettext("%d reading", "%d readings", readings)),
        (attempts, ngettext("%d attempt at a skill", "%d attempts at skills", attempts)),
        (themes, ngettext("%d theme", "%d themes", themes)),
        (pins, ngettext("%d note of yours", "%d notes of yours", pins)),
    ]
    return [phrase % count for count, phrase in phrases if count]


def what_was_erased(counts: dict[str, int]) -> str:
    parts = contents_in_words(counts)
    return _("Erased: %s.") % get_text_list([*parts], _("and")) if parts else _("There was nothing to erase.")


@center_view("POST")
@EXPORTS.limit
def download_json(request: CenterRequest, store: Store) -> HttpResponse:
    document = export_store(store, for_person=True, indent=2, actor=PERSON)
    return _attached(HttpResponse(document, content_type="application/json"), "json")


@center_view("POST")
@EXPORTS.limit
def download_page(request: CenterRequest, store: Store) -> HttpResponse:
    record_download(store, actor=PERSON)
    return _attached(readable_copy(request, store), "html")


def _attached(response: HttpResponse, extension: str) -> HttpResponse:
    name = f"my-memories-{timezone.localdate():%Y-%m-%d}.{extension}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
