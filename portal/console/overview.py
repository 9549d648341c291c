from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from consolidation.health import cause_of
from memory.access.gates import Caller, Power
from memory.models import ConsolidationRun
from portal.common.http import origin_of
from portal.console.activity import activity_charts
from portal.console.gate import console_view
from portal.console.quick_start import quick_start

PERIODS = {"7": 7, "30": 30, "90": 90}


@console_view(get=Power.READ)
def overview(request: HttpRequest, caller: Caller) -> HttpResponse:
    account = caller.account
    days = PERIODS.get(request.GET.get("days", ""), 30)
    failed = account.runs.filter(state=ConsolidationRun.State.FAILED)
    causes = failed.values_list("error_code").annotate(count=Count("*")).order_by("-count")
    waiting = account.runs.filter(state=ConsolidationRun.State.PENDING)
    context = {
        "days": days,
        "periods": PERIODS.values(),
        "charts": activity_charts(account, days),
        "failures": [(count, cause_of(code)) for code, count in causes],
        "queue": waiting.aggregate(length=Count("*"), oldest=Min("created_at")),
        "embedder": settings.EMBEDDER,
        "start": quick_start(account, origin_of(request)) if caller.power >= Power.ADMIN else None,
    }
    return render(request, "console/overview.html", context)
