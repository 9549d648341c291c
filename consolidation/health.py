"""How far behind the workers are, why a run failed, and when it is tried again."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Min, Q
from django.utils import timezone

from memory.models import ConsolidationRun, Document
from memory.providers.errors import CAUSES as MODEL_CAUSES

CAUSES = {
    "worker_died": "The worker stopped, or ran out of time, before it had finished.",
    "disk_full": "The database's disk was full.",
    "internal_error": "Throughline hit an error of its own. The worker's log shows where.",
    **{code: cause for code, (_, cause) in MODEL_CAUSES.items()},
}

# The waits between attempts. After the last, the run shows as failed.
_QUICK = (2, 5, 15)
# A run that failed through an outage goes on being tried, since outages pass with no one's help.
_SLOW = (30, 60, 60, 120, 300, 600, 1800, *[3600] * 24)
_LONGEST_WAIT = 3600
# The waits of a run that a busy server had no room for. They come before its attempts, and use none.
_DEFERRALS = (1, 2, 5, 10, 15, 30, 30, 60)


@dataclass(frozen=True)
class Backlog:
    due: int
    running: int
    failed: int
    oldest_due_seconds: float


def backlog() -> Backlog:
    now = timezone.now()
    runs = ConsolidationRun.objects
    # A run whose lease has run out has lost its worker, and is due again.
    due = runs.filter(state__in=["pending", "running"], due_at__lte=now).aggregate(
        count=Count("id"), oldest=Min("due_at")
    )
    others = runs.filter(state__in=["running", "failed"]).aggregate(
        running=Count("id", filter=Q(state="running", due_at__gt=now)),
        failed=Count("id", filter=Q(state="failed")),
    )
    return Backlog(
        due["count"], others["running"], others["failed"], (now - (due["oldest"] or now)).total_seconds()
    )


def document_backlog() -> Backlog:
    now, documents = timezone.now(), Document.objects
    due = documents.due().aggregate(count=Count("id"), oldest=Min("due_at"))
    running, failed = documents.in_hand().count(), documents.filter(status=Document.Status.ERROR).count()
    return Backlog(due["count"], running, failed, max((now - (due["oldest"] or now)).total_seconds(), 0))


def cause_of(code: str) -> str:
    return CAUSES.get(code, "")


def next_try(code: str, attempts: int, retry_after: float | None = None) -> tuple[bool, timedelta | None]:
    """Whether the run now counts as failed, and how long until its next attempt, if it gets one."""
    outlook = MODEL_CAUSES[code][0] if code in MODEL_CAUSES else "outage" if code == "disk_full" else "reply"
    waits = {"reply": _QUICK, "outage": _QUICK + _SLOW, "setup": ()}[outlook]
    if attempts > len(waits):
        return True, None
    seconds = max(waits[attempts - 1], min(retry_after or 0, _LONGEST_WAIT))
    return attempts > len(_QUICK), timedelta(seconds=seconds)


def next_deferral(deferrals: int, retry_after: float | None = None) -> timedelta | None:
    if deferrals >= len(_DEFERRALS):
        return None
    return timedelta(seconds=max(_DEFERRALS[deferrals], min(retry_after or 0, _LONGEST_WAIT)))
