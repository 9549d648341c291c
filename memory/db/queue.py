"""Handing work to the workers. Call these in the transaction that makes the work, so both commit together."""

import logging
from collections.abc import Callable
from functools import wraps

from config.task_queue import wake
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


def queue_learning(conversation: Conversation, stores: list[Store], *, bulk: bool = False) -> None:
    """One run for each store, in place of any that is waiting or has failed."""
    conversation.runs.filter(store__in=stores, state__in=["pending", "failed"]).delete()
    ConsolidationRun.objects.bulk_create(
        ConsolidationRun(
            account_id=store.account_id,
            store=store,
            conversation=conversation,
            about=conversation.started_at,
            bulk=bulk,
        )
        for store in stores
    )
    wake_workers()


def queue_screening(store: Store) -> None:
    """Have the model check the store's held turns against its off-limits topics."""
    waiting = store.runs.filter(job=Job.SCREEN, state="pending")
    if not waiting.exists():
        store.runs.filter(job=Job.SCREEN, state="failed").delete()
        store.runs.create(account_id=store.account_id, job=Job.SCREEN, about=store.created_at)
    wake_workers()


def queue_upkeep(store: Store) -> None:
    """Have a worker renew the store's roll-ups and embed what lacks a vector."""
    Store.objects.filter(id=store.id).update(needs_upkeep=True)
    wake_workers()
