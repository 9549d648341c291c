"""The pins of a store or of a PAL: the list, and one pin at a time."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from memory import limits
from memory.access.gates import Power, access_pin
from memory.actions.pins import change_pin, move_pin, pin_memory, unpin
from memory.db.transactions import reload
from memory.models import PinnedMemory
from portal.common.forms import bind, refusals_on
from portal.console.access import access_developer_pin
from portal.console.gate import ConsoleRequest
from portal.console.pins.board import PinBoard, pin_view, tokens_of
from portal.console.pins.forms import PinChangeForm, PinForm
from portal.console.store.gate import page_behind

DEVELOPER = PinnedMemory.Author.DEVELOPER


@pin_view(get=Power.READ)
def pins(request: ConsoleRequest, board: PinBoard) -> HttpResponse:
    return _list(request, board)


def _list(request: ConsoleRequest, board: PinBoard) -> HttpResponse:
    rows, visit = board.owner.pins.order_by(*PinnedMemory._meta.ordering or ()), board.visit
    if visit:
        overruling = Count("conflicts", filter=Q(conflicts__in=visit.store.facts.current(visit.now)))
        rows = rows.annotate(overrules=overruling)
    found: list[Any] = list(rows)
    pal_pins = board.pal_pins()
    for pin in [*found, *pal_pins]:
        pin.tokens, pin.expired = tokens_of(pin), not pin.is_in_force(board.now)
    context = {
        "board": board,
        "pins": [pin for pin in found if pin.author == DEVELOPER],
        "notes": [pin for pin in found if pin.author != DEVELOPER],
        "pal_pins": pal_pins,
        "count": len(found),
        "most": limits.PINS,
        "cost": board.cost(found),
    }
    if visit is None:
        return render(request, "console/pals/pins.html", context | {"pal": board.owner})
    visit.mask_pins(found)
    return visit.render(request, "pins", tab="pins", **context)


@pin_view(get=Power.RUN, post=Power.RUN)
def add(request: ConsoleRequest, board: PinBoard) -> HttpResponse:
    form, back = bind(PinForm, request, board=board), page_behind(request, board.url)
    if form.is_valid():
        with refusals_on(form, memory="text"):
            pin_memory(board.owner, **form.cleaned_data, actor=board.actor)
            say_saved(request, board, _("Pinned."))
            return redirect(back)
    title = _("Add a pin for everyone") if board.is_for_everyone else _("Add a pin")
    return board.dialog(request, "add", title=title, back=back, form=form)


@pin_view(get=Power.RUN, post=Power.RUN)
def edit(request: ConsoleRequest, board: PinBoard, pin_id: UUID) -> HttpResponse:
    pin = access_developer_pin(board.owner, pin_id)
    form = bind(PinChangeForm, request, board=board, pin=pin)
    if form.is_valid():
        with refusals_on(form, memory="text"):
            change_pin(pin, **form.changes(), version=form.cleaned_data["version"], actor=board.actor)
            say_saved(request, board, _("The pin is saved."))
            return redirect(board.url)
        reload(pin, "pinned memory")
    return board.dialog(request, "edit", title=_("Edit pin"), form=form, pin=pin, overtaken=form.take_in(pin))


@pin_view(post=Power.RUN)
def hide(request: ConsoleRequest, board: PinBoard, pin_id: UUID) -> HttpResponse:
    hidden = request.POST.get("hidden") == "true"
    change_pin(access_developer_pin(board.owner, pin_id), hidden=hidden, actor=board.actor)
    if board.is_for_everyone:
        messages.success(request, _("Hidden from people.") if hidden else _("People can see it now."))
    else:
        messages.success(request, _("Hidden from the person.") if hidden else _("The person can see it now."))
    return redirect(board.url)


@pin_view(post=Power.RUN)
def move(request: ConsoleRequest, board: PinBoard, pin_id: UUID) -> HttpResponse:
    step = -1 if request.POST.get("direction") == "up" else 1
    move_pin(access_developer_pin(board.owner, pin_id), by=step, actor=board.actor)
    # Answered in place, the pressed button keeps the keyboard's focus.
    return _list(request, board) if request.htmx else redirect(board.url)


@pin_view(get=Power.RUN, post=Power.RUN)
def remove(request: ConsoleRequest, board: PinBoard, pin_id: UUID) -> HttpResponse:
    pin = access_pin(board.owner, pin_id)
    if request.method == "POST":
        unpin(pin, actor=board.actor)
        messages.success(request, _("The pin is deleted."))
        return redirect(board.url)
    return board.dialog(request, "remove", title=_("Delete this pin?"), pin=pin)


def say_saved(request: HttpRequest, board: PinBoard, words: str) -> None:
    """With the cost, once that is high: a pin can be added from pages that do not show it."""
    cost = board.cost(board.owner.pins.all())
    if cost.is_high:
        words += " " + _("Pins now add about %s tokens to every call.") % f"{cost.total:,}"
    messages.success(request, words)
