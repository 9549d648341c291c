"""The follow-ups that are due across the account: a few on the overview, and all on a page of their own."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from memory.access.gates import Caller, Power, stores_visible_to
from memory.context.due import due_among, some_due_among
from memory.models import Store
from memory.shares import DUE_LISTS
from portal.common.http import paginate
from portal.console.gate import console_view
from portal.console.store.gate import note_glimpses

ON_THE_OVERVIEW = 5
# The overview is the page that everyone opens first, so it stops counting here.
MOST_COUNTED = 1000


@console_view(get=Power.RUN)
@DUE_LISTS.limit
def follow_ups(request: HttpRequest, caller: Caller) -> HttpResponse:
    page = paginate(request, due_among(_stores_of(caller), timezone.now())[::-1])
    note_glimpses(caller, [due.store for due in page])
    return render(request, "console/follow_ups/list.html", {"page": page})


def due_summary(caller: Caller) -> dict[str, Any]:
    """Support gets only the count, since they give a reason before they read a store."""
    due, may_be_more = some_due_among(_stores_of(caller), timezone.now(), MOST_COUNTED)
    shown = due[::-1][:ON_THE_OVERVIEW] if caller.power >= Power.RUN else []
    note_glimpses(caller, [each.store for each in shown])
    return {"rows": shown, "total": len(due), "may_be_more": may_be_more}


def _stores_of(caller: Caller) -> QuerySet[Store]:
    # A playground's store has a clock of its own, and nobody to ask.
    return stores_visible_to(caller).filter(playground=None)
