"""How far behind the workers are."""

from dataclasses import dataclass

from django.db.models import Count, Min, Q
from django.utils import timezone

from memory.models import ConsolidationRun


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
