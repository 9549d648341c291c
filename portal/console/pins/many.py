"""Add many: the pins are shown as they would be saved, and are saved only when that is confirmed."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memory.access.gates import Power
from memory.actions.pin_batches import pin_many, plan_pins
from portal.common.forms import bind, refusals_on
from portal.console.gate import ConsoleRequest
from portal.console.pins.board import PinBoard, pin_view, tokens_of
from portal.console.pins.files import LARGEST_FILE, ReadPins, as_json, read_pin_file, read_pins
from portal.console.pins.forms import ManyPinsForm
from portal.console.pins.views import say_saved


@pin_view(get=Power.RUN, post=Power.RUN)
def add_many(request: ConsoleRequest, board: PinBoard) -> HttpResponse:
    form = bind(ManyPinsForm, request)
    if form.is_valid():
        with refusals_on(form):
            found = _read(form, board)
            return (_save if "confirmed" in request.POST else _confirmation)(request, board, found)
    return board.dialog(request, "many", title=_("Add many pins"), form=form)


def _read(form: ManyPinsForm, board: PinBoard) -> ReadPins:
    pasted, file, order = (form.cleaned_data[name] for name in ("pasted", "file", "date_order"))
    found = read_pins(pasted, date_order=order) if pasted or not file else ReadPins()
    if file:
        found += read_pin_file(file.read(LARGEST_FILE + 1), file.name, date_order=order)
    found.check_people(most=0 if board.is_for_everyone else 1)
    return found


def _confirmation(request: ConsoleRequest, board: PinBoard, found: ReadPins) -> HttpResponse:
    steps = plan_pins(board.owner, found.pins, board.zone, board.now)
    saving = [step.pin for step in steps if step.saves]
    afterwards = {pin.id: pin for pin in (*board.owner.pins.all(), *saving)}
    return board.dialog(
        request,
        "many_check",
        title=ngettext("Save this pin?", "Save these pins?", len(saving)) if saving else _("Nothing to save"),
        rows=[(step, not step.pin.is_in_force(board.now)) for step in steps],
        notes=found.notes,
        saving=len(saving),
        tokens=sum(map(tokens_of, saving)),
        cost=board.cost(afterwards.values()),
        as_json=as_json(found.pins, board.zone),
    )


def _save(request: ConsoleRequest, board: PinBoard, found: ReadPins) -> HttpResponse:
    left_out = request.POST.getlist("leave_out")
    rows = [pin for pin in found.pins if str(pin.place.number) not in left_out]
    count = pin_many(board.owner, rows, zone=board.zone, now=board.now, actor=board.actor)
    saved = ngettext("%d pin is saved.", "%d pins are saved.", count) % count
    say_saved(request, board, saved if count else _("There was nothing new to save."))
    return redirect(board.url)
