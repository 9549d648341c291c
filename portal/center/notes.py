"""Your notes: the person's own pins, and the developer's, read-only."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from memory.access.actors import PERSON
from memory.actions.pins import change_pin, pin_memory, unpin
from memory.models import PinnedMemory, Store
from portal.center.access import access_own_note
from portal.center.forms import NoteChangeForm, NoteForm, plain_refusals_on
from portal.center.gate import CenterRequest, center_view, done, show, way_back
from portal.common.forms import bind


def notes_of(store: Store) -> dict[str, Any]:
    pins = list(PinnedMemory.objects.reaching(store).in_force(timezone.now()))
    shown = [pin for pin in pins if not pin.hidden]
    return {
        "own_notes": [pin for pin in shown if pin.author == PinnedMemory.Author.PERSON],
        "their_notes": [pin for pin in shown if pin.author == PinnedMemory.Author.DEVELOPER],
        "hidden_notes": len(pins) - len(shown),
    }


@center_view("GET", "POST")
def notes(request: CenterRequest, store: Store) -> HttpResponse:
    form = bind(NoteForm, request, auto_id="new_%s")
    form.fields["text"].label = _("Add a note")
    if form.is_valid():
        if store.pins.filter(author=PinnedMemory.Author.PERSON, text=form.cleaned_data["text"]).exists():
            return done(request, _("You have that note already."), "notes")
        with plain_refusals_on(form, **_wording()):
            pin = pin_memory(store, form.cleaned_data["text"], actor=PERSON)
            return done(request, _saved(pin, form), "notes")
    return show(request, "notes", form=form, **notes_of(store))


@center_view("GET", "POST")
def edit(request: CenterRequest, store: Store, pin_id: UUID) -> HttpResponse:
    pin = access_own_note(store, pin_id)
    form = bind(NoteChangeForm, request, initial={"text": pin.text, "version": pin.version})
    outdated = False
    if form.is_valid():
        with plain_refusals_on(form, **_wording()):
            change_pin(pin, **form.cleaned_data, actor=PERSON)
            return done(request, _saved(pin, form), "notes")
        outdated = form.catch_up(pin.version)
    back = way_back(request, "notes")
    return show(
        request, "dialogs/note", title=_("Edit note"), back=back, form=form, pin=pin, outdated=outdated
    )


@center_view("GET", "POST")
def delete(request: CenterRequest, store: Store, pin_id: UUID) -> HttpResponse:
    pin = access_own_note(store, pin_id)
    if request.method == "POST":
        unpin(pin, actor=PERSON)
        return done(request, _("The note is deleted."), "notes")
    back = way_back(request, "notes")
    return show(request, "dialogs/note_delete", title=_("Delete this note?"), back=back, pin=pin)


def _wording() -> dict[str, str]:
    return {
        "invalid": _("Write something first."),
        "limit_exceeded": _("There is no room for another note. Delete one first."),
    }


def _saved(pin: PinnedMemory, form: NoteForm) -> str:
    if pin.text != form.cleaned_data["text"]:
        return _("Saved, without a part that looked like a password or a card number.")
    return _("Your note is saved.")
