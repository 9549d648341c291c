import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from memory import limits
from memory.access.gates import Power, access_pin
from memory.actions.pins import change_pin, order_pins, pin_memory, unpin
from memory.context.lines import pin_line
from memory.db.transactions import atomic, lock_store, reload
from memory.errors import OverLimit
from memory.models import PinnedMemory
from memory.text.token_count import count_tokens
from portal.common.forms import DayField, TextAreaField, VersionedForm, bind, refusals_on
from portal.console.access import access_developer_pin
from portal.console.gate import ConsoleRequest
from portal.console.store.gate import StoreVisit, page_behind, store_view
from portal.console.store.pin_files import LARGEST_FILE, NewPin, read_pin_file, read_pins

DEVELOPER = PinnedMemory.Author.DEVELOPER


class PinForm(forms.Form):
    text = TextAreaField(
        4,
        label=gettext_lazy("Text"),
        help_text=gettext_lazy("The PAL gets these exact words, ahead of anything it has learned."),
        max_length=limits.PIN_CHARACTERS,
    )
    expires_at = forms.DateTimeField(
        label=gettext_lazy("Expires"),
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
    )
    hidden = forms.BooleanField(
        label=gettext_lazy("Hide it from the person"),
        help_text=gettext_lazy("They are told only how many pins are hidden."),
        required=False,
    )

    def clean_expires_at(self) -> Any:
        if moment := self.cleaned_data["expires_at"]:
            DayField().run_validators(moment.date())
        return moment


class PinChangeForm(VersionedForm, PinForm):
    pass


class ManyPinsForm(forms.Form):
    pasted = TextAreaField(
        7, label=gettext_lazy("Paste pins, one a line"), required=False, max_length=LARGEST_FILE
    )
    file = forms.FileField(
        label=gettext_lazy("Or upload a file"),
        help_text=gettext_lazy(
            "Text, JSON, or CSV with the column “memory” and optionally “key”, “hidden” and “expires_at”."
        ),
        required=False,
        widget=forms.FileInput({"accept": ".txt,.md,.csv,.tsv,.json"}),
    )

    def read(self) -> list[NewPin]:
        pasted, file = self.cleaned_data["pasted"], self.cleaned_data["file"]
        uploaded = read_pin_file(file.read(LARGEST_FILE + 1), file.name) if file else []
        return [*(read_pins(pasted) if pasted or not file else []), *uploaded]


@store_view(get=Power.READ)
def pins(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    return _list(request, visit)


def _list(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    overruling = Count("conflicts", filter=Q(conflicts__in=visit.store.facts.current(visit.now)))
    found: list[Any] = list(
        visit.store.pins.annotate(overrules=overruling).order_by(*PinnedMemory._meta.ordering or ())
    )
    for pin in found:
        pin.tokens = count_tokens(pin_line(pin).text)
        pin.expired = bool(pin.expires_at and pin.expires_at <= visit.now)
    visit.mask_pins(found)
    return visit.render(
        request,
        "pins",
        tab="pins",
        pins=[pin for pin in found if pin.author == DEVELOPER],
        notes=[pin for pin in found if pin.author != DEVELOPER],
        count=len(found),
        most=limits.PINS,
        tokens=sum(pin.tokens for pin in found if not pin.expired),
    )


@store_view(get=Power.RUN, post=Power.RUN)
def add(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    form, back = bind(PinForm, request), page_behind(request, visit.url("pins"))
    if form.is_valid():
        with refusals_on(form, memory="text"):
            pin_memory(visit.store, **form.cleaned_data, actor=visit.actor)
            messages.success(request, _("Pinned."))
            return redirect(back)
    return visit.render(request, "pin_add", title=_("Add a pin"), back=back, form=form)


@store_view(get=Power.RUN, post=Power.RUN)
def edit(request: ConsoleRequest, visit: StoreVisit, pin_id: UUID) -> HttpResponse:
    pin, back = access_developer_pin(visit.store, pin_id), visit.url("pins")
    form = bind(
        PinChangeForm, request, initial={name: getattr(pin, name) for name in PinChangeForm.base_fields}
    )
    if form.is_valid():
        with refusals_on(form, memory="text"):
            change_pin(pin, **form.cleaned_data, actor=visit.actor)
            messages.success(request, _("The pin is saved."))
            return redirect(back)
        reload(pin, "pinned memory")
    theirs = pin.text if form.catch_up(pin.version) else ""
    return visit.render(request, "correct", title=_("Edit pin"), back=back, form=form, theirs=theirs)


@store_view(post=Power.RUN)
def hide(request: ConsoleRequest, visit: StoreVisit, pin_id: UUID) -> HttpResponse:
    hidden = request.POST.get("hidden") == "true"
    change_pin(access_developer_pin(visit.store, pin_id), hidden=hidden, actor=visit.actor)
    messages.success(request, _("Hidden from the person.") if hidden else _("The person can see it now."))
    return redirect(visit.url("pins"))


@store_view(post=Power.RUN)
def move(request: ConsoleRequest, visit: StoreVisit, pin_id: UUID) -> HttpResponse:
    _move(visit, pin_id, -1 if request.POST.get("direction") == "up" else 1)
    # Answered in place, the pressed button keeps the keyboard's focus.
    return _list(request, visit) if request.htmx else redirect(visit.url("pins"))


@store_view(get=Power.RUN, post=Power.RUN)
def remove(request: ConsoleRequest, visit: StoreVisit, pin_id: UUID) -> HttpResponse:
    pin, back = access_pin(visit.store, pin_id), visit.url("pins")
    if request.method == "POST":
        unpin(pin, actor=visit.actor)
        messages.success(request, _("The pin is deleted."))
        return redirect(back)
    return visit.render(request, "pin_remove", title=_("Delete this pin?"), back=back, pin=pin)


@store_view(get=Power.RUN, post=Power.RUN)
def add_many(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    """The pins are shown as they were read, and saved only when that is confirmed."""
    form, back = bind(ManyPinsForm, request), visit.url("pins")
    if form.is_valid():
        with refusals_on(form):
            found = form.read()
            if "confirmed" in request.POST:
                _pin_all(visit, found)
                count = len(found)
                messages.success(request, ngettext("%d pin is saved.", "%d pins are saved.", count) % count)
                return redirect(back)
            return _confirmation(request, visit, found)
    return visit.render(request, "pin_many", title=_("Add many pins"), back=back, form=form)


def _confirmation(request: ConsoleRequest, visit: StoreVisit, found: Sequence[NewPin]) -> HttpResponse:
    keys = _make_sure_of_room(visit, found)
    return visit.render(
        request,
        "pin_many_check",
        title=ngettext("Save this pin?", "Save these pins?", len(found)),
        back=visit.url("pins"),
        rows=[(pin, pin.key in keys) for pin in found],
        tokens=sum(count_tokens(pin.memory) for pin in found),
        as_json=json.dumps([asdict(pin) for pin in found], default=str, ensure_ascii=False),
    )


def _make_sure_of_room(visit: StoreVisit, found: Sequence[NewPin]) -> set[str]:
    """Gives the keys in use. A pin with one of those takes the place of the old one."""
    held = list(visit.store.pins.values_list("key", flat=True))
    keys = set(held) - {""}
    counts = {"new": sum(pin.key not in keys for pin in found), "room": limits.PINS - len(held)}
    if counts["new"] > counts["room"]:
        raise OverLimit(_("These are %(new)d new pins, and the store has room for %(room)d.") % counts)
    return keys


@atomic
def _pin_all(visit: StoreVisit, found: Sequence[NewPin]) -> None:
    store = lock_store(visit.store)
    _make_sure_of_room(visit, found)
    for pin in found:
        pin_memory(
            store, pin.memory, key=pin.key, hidden=pin.hidden, expires_at=pin.expires_at, actor=visit.actor
        )


@atomic
def _move(visit: StoreVisit, pin_id: UUID, step: int) -> None:
    order = list(lock_store(visit.store).pins.filter(author=DEVELOPER))
    place = order.index(access_developer_pin(visit.store, pin_id))
    if 0 <= place + step < len(order):
        order.insert(place + step, order.pop(place))
        order_pins(visit.store, order, actor=visit.actor)
