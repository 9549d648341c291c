"""The overview: the queue, and charts of activity by day in the reader's zone."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Aggregate, Count, F, IntegerField, Min, Q, QuerySet, Sum
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, TruncDate
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from consolidation.health import cause_of
from memory.access.gates import Caller, Power
from memory.models import Account, Audit, ConsolidationRun
from portal.actions.demo import has_demo
from portal.common.charts import Chart, Series, whole_number
from portal.common.http import origin_of
from portal.common.times import describe_day
from portal.console.follow_ups import due_summary
from portal.console.gate import console_view
from portal.console.quick_start import quick_start

PERIODS = {"7": 7, "30": 30, "90": 90}
CORRECTIONS = [Audit.FACT_CORRECTED, Audit.EVENT_CORRECTED]
DELETIONS = [
    Audit.FACT_FORGOTTEN,
    Audit.EVENT_FORGOTTEN,
    Audit.SUBJECT_FORGOTTEN,
    Audit.CONVERSATION_ERASED,
    Audit.STORE_RESET,
    Audit.STORE_ERASED,
]


@console_view(get=Power.READ)
def overview(request: HttpRequest, caller: Caller) -> HttpResponse:
    account = caller.account
    days = PERIODS.get(request.GET.get("days", ""), 30)
    failed = account.runs.failed()
    causes = failed.values_list("error_code").annotate(count=Count("*")).order_by("-count")
    waiting = account.runs.filter(state=ConsolidationRun.State.PENDING)
    context = {
        "days": days,
        "periods": PERIODS.values(),
        "charts": activity_charts(account, days),
        "due": due_summary(caller),
        "failures": [(count, cause_of(code)) for code, count in causes],
        "queue": waiting.aggregate(length=Count("*"), oldest=Min("created_at")),
        "has_demo": has_demo(account),
        "embedder": settings.EMBEDDER,
        "start": quick_start(account, origin_of(request)) if caller.power >= Power.ADMIN else None,
    }
    return render(request, "console/overview.html", context)


def activity_charts(account: Account, length: int) -> list[Chart]:
    days = [timezone.localdate() - timedelta(days=back) for back in reversed(range(length))]
    labels = [describe_day(day) for day in days]
    # Counted on the day they took place. None is received before that, and `received_at` has the index.
    received = account.conversations.filter(received_at__gte=_start_of(days[0]))
    talks = _by_day(received, "started_at", days, count=Count("*"))
    worked = account.runs.filter(started_at__gte=_start_of(days[0]))
    learned = _by_day(worked, "about", days, facts=Sum(Cast(KT("changes__facts_added"), IntegerField())))
    edits = _by_day(
        account.audit_entries.filter(action__in=CORRECTIONS + DELETIONS),
        "at",
        days,
        corrections=Count("id", filter=Q(action__in=CORRECTIONS)),
        deletions=Count("id", filter=Q(action__in=DELETIONS)),
    )
    tokens = {"sent": Sum("input_tokens"), "received": Sum("output_tokens")}
    delays = {"waited": Sum(F("started_at") - F("created_at")), "count": Count("id")}
    runs = learned | _by_day(account.runs.all(), "started_at", days, **tokens)
    runs |= _by_day(account.runs.started_promptly(), "started_at", days, **delays)
    others = {"facts": Sum("facts_added"), "waited": Sum("waited_seconds"), "count": Sum("waits")}
    for name, pruned in _by_day(account.activity_totals.all(), "at", days, **tokens, **others).items():
        runs[name] = [sum(pair) for pair in zip(runs[name], pruned, strict=True)]
    corrections = [Series(_("Corrections"), edits["corrections"]), Series(_("Deletions"), edits["deletions"])]
    return [
        _total(_("Conversations"), labels, [Series(_("Conversations"), talks["count"])]),
        _total(_("Facts learned"), labels, [Series(_("Facts"), runs["facts"])]),
        _total(_("Corrections and deletions"), labels, corrections),
        _delay(labels, runs["waited"], runs["count"]),
        _total(
            _("Model tokens"), labels, [Series(_("In"), runs["sent"]), Series(_("Out"), runs["received"])]
        ),
    ]


def seconds_in_words(seconds: float) -> str:
    if seconds < 90:
        return _("%s s") % number_format(round(seconds, 1), decimal_pos=1 if seconds < 10 else 0)
    return _("%s min") % whole_number(seconds / 60)


def _total(title: str, labels: list[str], series: list[Series]) -> Chart:
    return Chart(title, whole_number(sum(sum(each.values) for each in series)), "", labels, series)


def _delay(labels: list[str], waited: Sequence[float], waits: Sequence[float]) -> Chart:
    means = [total / count if count else 0 for total, count in zip(waited, waits, strict=True)]
    headline = seconds_in_words(sum(waited) / max(sum(waits), 1))
    return Chart(
        _("Queue delay"), headline, _("on average"), labels, [Series(_("Delay"), means)], seconds_in_words
    )


def _by_day(
    rows: QuerySet[Any], field: str, days: list[date], **measures: Aggregate
) -> dict[str, list[float]]:
    """Each measure's value on each of the days. A duration comes as seconds."""
    recent = rows.filter(**{f"{field}__gte": _start_of(days[0])})
    grouped = recent.values(day=TruncDate(field)).annotate(**measures)
    found = {row["day"]: row for row in grouped}
    return {name: [_number(found.get(day, {}).get(name)) for day in days] for name in measures}


def _start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


def _number(value: float | timedelta | None) -> float:
    return max(value.total_seconds(), 0) if isinstance(value, timedelta) else float(value or 0)
