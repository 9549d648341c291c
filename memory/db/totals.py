"""Deleting runs and deliveries without losing them from the totals. Call these inside a transaction."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet

from memory.models import ActivityTotal, ConsolidationRun, Delivery, ProfileFact, TimelineEvent


class _Sums:
    def __init__(self) -> None:
        self._sums: dict[tuple[UUID, datetime], Counter[str]] = defaultdict(Counter)

    def add(self, account_id: UUID, at: datetime, **amounts: float) -> None:
        quarter = at.replace(minute=at.minute // 15 * 15, second=0, microsecond=0)
        self._sums[account_id, quarter].update(amounts)

    def save(self) -> None:
        keys = sorted(key for key, sums in self._sums.items() if any(sums.values()))
        rows = [ActivityTotal(account_id=account_id, at=at) for account_id, at in keys]
        ActivityTotal.objects.bulk_create(rows, ignore_conflicts=True)
        for account_id, at in keys:
            more = {name: F(name) + amount for name, amount in self._sums[account_id, at].items()}
            ActivityTotal.objects.filter(account_id=account_id, at=at).update(**more)


def retire_runs(runs: QuerySet[ConsolidationRun]) -> int:
    found = list(runs.select_for_update(skip_locked=True, of=["self"]))
    rows, sums = ConsolidationRun.objects.filter(id__in=[run.id for run in found]), _Sums()
    for run in found:
        used = {
            name: getattr(run, name) for name in ("attempts", "model_calls", "input_tokens", "output_tokens")
        }
        sums.add(run.account_id, run.started_at or run.created_at, runs=1, **used)
        sums.add(run.account_id, run.about, facts_added=run.changes.get("facts_added", 0))
    waits: QuerySet[Any, Any] = rows.started_promptly().values_list("account_id", "started_at", "created_at")
    for account_id, started, queued in waits:
        sums.add(account_id, started, waits=1, waited_seconds=(started - queued).total_seconds())
    sums.save()
    rows.delete()
    return len(found)


def retire_deliveries(deliveries: QuerySet[Delivery]) -> int:
    """The caller holds their stores' locks, since each fact and event keeps its own count."""
    locked = deliveries.select_for_update(skip_locked=True, of=["self"])
    found, sums = list(locked.annotate(account_id=F("store__account_id"))), _Sums()
    for delivery in found:
        sums.add(delivery.account_id, delivery.created_at, key_deliveries=int(delivery.key_id is not None))
    sums.save()
    for model, kind in ((ProfileFact, "fact"), (TimelineEvent, "event")):
        by_count = defaultdict(list)
        for item_id, count in Counter(i for each in found for i in set(each.ids_of(kind))).items():
            by_count[count].append(item_id)
        for count, ids in by_count.items():
            model.objects.filter(id__in=ids).update(pruned_deliveries=F("pruned_deliveries") + count)
    Delivery.objects.filter(id__in=[delivery.id for delivery in found]).delete()
    return len(found)
