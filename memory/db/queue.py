"""Handing work to the workers. Call these in the transaction that makes the work, so both commit together."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import wraps

from django.utils import timezone

from config.task_queue import wake
from memory.db.totals import retire_runs
from memory.models import ConsolidationRun, Conversation, Store

logger = logging.getLogger(__name__)

Job = ConsolidationRun.Job


def task(function: Callable[[], None]) -> Callable[[], None]:
    """Log a task's exception and swallow it: django-q2 would save its message, which can quote a person."""

    @wraps(function)
    def guarded() -> None:
        try:
            function()
        except Exception:
            logger.exception("Task %s crashed", function.__name__)

    return guarded


def wake_workers() -> None:
    wake("consolidation.tasks.drain")


def wake_for_upkeep() -> None:
    wake("consolidation.tasks.keep_up")


def wake_for_documents() -> None:
    wake("memory.documents.worker.start_loader")


def wake_for_windows() -> None:
    wake("consolidation.tasks.keep_windows")


def queue_learning(conversation: Conversation, stores: list[Store], *, bulk: bool = False) -> None:
    """One run for each store. One that is waiting or has failed starts afresh, and keeps what it has cost."""
    # Locked, or a worker could claim one in between and go on from the transcript as it was.
    unfinished = conversation.runs.filter(store__in=stores, state__in=["pending", "failed"])
    reused = dict(unfinished.select_for_update().values_list("store_id", "id"))
    fresh = {"about": conversation.started_at, "bulk": bulk}
    if reused:
        # A run can fail after its successor was queued. It then has nothing left to do.
        retire_runs(unfinished.exclude(id__in=reused.values()))
        unfinished.requeue(changes={}, checkpoint=None, **fresh)
    ConsolidationRun.objects.bulk_create(
        ConsolidationRun(account_id=store.account_id, store=store, conversation=conversation, **fresh)
        for store in stores
        if store.id not in reused
    )
    wake_workers()


def queue_screening(store: Store) -> None:
    """Have the model check the store's held turns, and all that it holds if a topic is new."""
    _queue_once(store, Job.SCREEN)


def queue_store_check(store: Store) -> None:
    _queue_once(store, Job.CHECK)


def queue_window_lines(store: Store) -> None:
    """Have the model write for the windows of the store's live calls, after the runs that wait already."""
    _queue_once(store, Job.WINDOW, timezone.now())


def _queue_once(store: Store, job: str, about: datetime | None = None) -> None:
    runs = store.runs.filter(job=job)
    if not runs.failed().requeue() and not runs.filter(state="pending").exists():
        store.runs.create(account_id=store.account_id, job=job, about=about or store.created_at)
    wake_workers()


def queue_upkeep(store: Store) -> None:
    """Have a worker renew the store's roll-ups and themes, and embed what lacks a vector."""
    Store.objects.filter(id=store.id).update(needs_upkeep=True)
    wake_for_upkeep()
