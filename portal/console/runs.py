from contextlib import suppress
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from consolidation.health import cause_of
from memory.access.gates import Caller, Power
from memory.actions.conversations import retry_run
from memory.errors import Conflict, Missing
from memory.models import ConsolidationRun
from portal.common.http import paginate
from portal.console.access import access_run
from portal.console.gate import console_view

State = ConsolidationRun.State

FILTERS = {
    "": (gettext_lazy("All"), State.values),
    "waiting": (gettext_lazy("Waiting"), [State.PENDING, State.RUNNING]),
    "failed": (gettext_lazy("Failed"), [State.FAILED]),
    "finished": (gettext_lazy("Finished"), [State.SUCCEEDED]),
}
RETRIED_AT_ONCE = 500


@console_view(get=Power.READ)
def runs(request: HttpRequest, caller: Caller) -> HttpResponse:
    shown = request.GET["state"] if request.GET.get("state") in FILTERS else ""
    found = caller.account.runs.filter(state__in=FILTERS[shown][1]).order_by("-created_at")
    page = paginate(request, found.select_related("store__pal", "store__participant"))
    context = {
        "page": page,
        "rows": [(run, cause_of(run.error_code)) for run in page],
        "shown": shown,
        "filters": [(name, label) for name, (label, _states) in FILTERS.items()],
        "any_failed": caller.account.runs.failed().exists(),
    }
    return render(request, "console/runs.html", context)


@console_view(post=Power.RUN)
def retry(request: HttpRequest, caller: Caller, run_id: UUID) -> HttpResponse:
    run = access_run(caller, run_id, Power.RUN)
    if run.state in (State.PENDING, State.RUNNING):
        messages.success(request, _("That run is in the queue already."))
        return redirect("console:runs")
    retry_run(run, actor=caller.actor)
    return _report_retries(request, 1)


@console_view(post=Power.RUN)
def retry_all(request: HttpRequest, caller: Caller) -> HttpResponse:
    retried = 0
    for run in caller.account.runs.failed().order_by("about")[:RETRIED_AT_ONCE]:
        # Its conversation or store may have been erased since the list was read.
        with suppress(Conflict, Missing):
            retry_run(run, actor=caller.actor)
            retried += 1
    return _report_retries(request, retried)


def _report_retries(request: HttpRequest, count: int) -> HttpResponse:
    queued = ngettext("%d run is back in the queue.", "%d runs are back in the queue.", count) % count
    messages.success(request, queued if count else _("No run had failed."))
    more_failed = count == RETRIED_AT_ONCE
    return redirect(reverse("console:runs", query={"state": "failed"} if more_failed else None))
