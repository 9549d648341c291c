"""The follow-ups that are due across the account: a few on the overview, and all on a page of their own."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from memory.access.gates import Caller, Power, stores_visible_to
from memory.context.due import DueFollowUp, due_among
from memory.shares import DUE_LISTS
from portal.common.http import paginate
from portal.console.gate import console_view
from portal.console.store.gate import note_glimpses

ON_THE_OVERVIEW = 5


@console_view(get=Power.RUN)
def follow_ups(request: HttpRequest, caller: Caller) -> HttpResponse:
    page = paginate(request, _newest_first(caller))
    note_glimpses(caller, [due.store for due in page])
    return render(request, "console/follow_ups/list.html", {"page": page})


def due_summary(caller: Caller) -> dict[str, Any]:
    """Support gets only the count, since they give a reason before they read a store."""
    due = _newest_first(caller)
    shown = due[:ON_THE_OVERVIEW] if caller.power >= Power.RUN else []
    note_glimpses(caller, [each.store for each in shown])
    return {"rows": shown, "total": len(due)}


def _newest_first(caller: Caller) -> list[DueFollowUp]:
    # A playground's store has a clock of its own, and nobody to ask.
    with DUE_LISTS.place():
        return due_among(stores_visible_to(caller).filter(playground=None), timezone.now())[::-1]
