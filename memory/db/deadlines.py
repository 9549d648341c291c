"""Database work for a request that must be answered in time, whatever becomes of the work."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from time import monotonic
from typing import Any, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from memory.shares import Share
from memory.threads import step_aside

R = TypeVar("R")

# After this long, the waiting thread gives its place among the quick requests to another.
QUICK_SECONDS = 0.1
CANCEL_SECONDS = 0.3


def run_by(deadline: float, work: Callable[[], R], share: Share) -> R:
    """The work's result, or TimeoutError at the deadline, which is by `time.monotonic`.

    A statement timeout would not cover a silent server or slow Python, so another thread does the work, on
    this thread's connection. Work that is late keeps that connection, and is rolled back unless it has
    begun to commit. It holds its place in the share until it stops.
    """
    lent = connections[DEFAULT_DB_ALIAS]
    if lent.in_atomic_block:
        # An open transaction cannot be left behind.
        return work()
    outcome: Future[R] = Future()
    lent.inc_thread_sharing()
    run = partial(copy_context().run, _run, work, share, lent, outcome)
    threading.Thread(target=run, name="deadline", daemon=True).start()
    del connections[DEFAULT_DB_ALIAS]
    if not wait([outcome], min(QUICK_SECONDS, deadline - monotonic())).done:
        step_aside()
        wait([outcome], deadline - monotonic())
    # Only one of `cancel` here and `set_result` there succeeds, which settles who has the connection.
    if outcome.cancel():
        with suppress(psycopg.Error):
            if raw := lent.connection:
                raw.cancel_safe(timeout=CANCEL_SECONDS)
        raise TimeoutError
    lent.dec_thread_sharing()
    connections[DEFAULT_DB_ALIAS] = lent
    return outcome.result()


def _run(work: Callable[[], R], share: Share, lent: BaseDatabaseWrapper, outcome: Future[R]) -> None:
    def unless_late(execute: Callable[..., Any], *statement: Any) -> Any:
        if outcome.cancelled():
            raise TimeoutError
        return execute(*statement)

    connections[DEFAULT_DB_ALIAS] = lent
    try:
        with share.place(), lent.execute_wrapper(unless_late):
            settle = partial(outcome.set_result, work())
    except Exception as error:
        settle = partial(outcome.set_exception, error)
    try:
        settle()
    except InvalidStateError:
        lent.close()
