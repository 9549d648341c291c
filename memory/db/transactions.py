"""Transactions and locks. The order of locks is a person's store, then its groups, then a conversation."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial, wraps
from time import monotonic
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.models import F, Model, Q, QuerySet, UUIDField
from psycopg.errors import DeadlockDetected, LockNotAvailable

from memory.db.prepared import PreparedModels, slot
from memory.errors import Missing
from memory.models import ConsolidationRun, Conversation, Store, WindowLine
from memory.shares import LOCK_WAITS
from memory.threads import arrival, has_stepped_aside, is_web_thread

P = ParamSpec("P")
R = TypeVar("R")
M = TypeVar("M", bound=Model)

_TRIES = 3
HURRIED_LOCK_SECONDS = 0.1
SLOW_REQUEST_LOCK_SECONDS = 60
SHARED_CONNECTION_LOCK_SECONDS = 0.2

# For a thread that shares its connection: what to do between tries at a lock, in place of waiting on it.
between_lock_tries: ContextVar[Callable[[], None] | None] = ContextVar("between_lock_tries", default=None)


class Raced(Exception):
    """Something changed between reading and locking, so the transaction starts over."""


class _Locked(Exception):
    """Someone else holds a lock for longer than this thread may wait."""


class _Action(threading.local):
    running = False
    # Whether it is on one of the threads that live calls need.
    hurried = False
    # Names the store that it last went to lock.
    wanted: Hashable = None


_action = _Action()


def atomic(function: Callable[P, R]) -> Callable[P, R]:
    """One transaction, run again if it loses a race. Inside another, it is simply part of that one.

    A web request that meets a lock which is not soon let go starts over in `LOCK_WAITS`, and may raise Busy.
    """

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        work = partial(function, *args, **kwargs)
        if _action.running:
            return work()
        if connection.in_atomic_block:
            return _retrying(work, lock_seconds=None)
        while stand_by := between_lock_tries.get():
            with suppress(_Locked):
                return _retrying(work, SHARED_CONNECTION_LOCK_SECONDS)
            stand_by()
        if not is_web_thread():
            return _retrying(work, lock_seconds=None)
        try:
            if has_stepped_aside():
                return _retrying(work, SLOW_REQUEST_LOCK_SECONDS)
            with suppress(_Locked):
                return _retrying(work, HURRIED_LOCK_SECONDS)
            with LOCK_WAITS.place(_action.wanted):
                return _retrying(work, max(arrival() + LOCK_WAITS.wait_seconds - monotonic(), 1))
        except _Locked:
            raise LOCK_WAITS.busy() from None

    return run


def _retrying(work: Callable[[], R], lock_seconds: float | None) -> R:
    for _ in range(_TRIES - 1):
        try:
            return _attempt(work, lock_seconds)
        except (IntegrityError, Raced):
            continue
        except OperationalError as error:
            if not isinstance(error.__cause__, DeadlockDetected):
                raise
    return _attempt(work, lock_seconds)


def _attempt(work: Callable[[], R], lock_seconds: float | None) -> R:
    try:
        with transaction.atomic():
            if lock_seconds:
                with connection.cursor() as cursor:
                    cursor.execute(f"SET LOCAL lock_timeout = {lock_seconds * 1000:.0f}")
            _action.running, _action.wanted = True, None
            _action.hurried = lock_seconds == HURRIED_LOCK_SECONDS
            try:
                return work()
            finally:
                _action.running = _action.hurried = False
    except OperationalError as error:
        if lock_seconds and isinstance(error.__cause__, LockNotAvailable):
            raise _Locked from None
        raise


def about_to_lock(store_key: Hashable) -> None:
    """If requests are in line for this store already, a hurried one joins them without trying the lock."""
    _action.wanted = store_key
    if _action.hurried and LOCK_WAITS.holds(store_key):
        raise _Locked


def about_to_be_slow() -> None:
    """For an action that finds out only halfway. A hurried one starts over, out of the way of live calls."""
    if _action.hurried:
        raise _Locked


@contextmanager
def snapshot() -> Iterator[None]:
    """Queries in the block all see the database as it was at the first, and hold up no writer."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def reload(row: M, what: str, *, lock: bool = False) -> M:
    """Bring the row's own columns up to date, in place."""
    rows = type(row)._default_manager.filter(pk=row.pk).order_by()
    # NO KEY: a reader that records a delivery must not wait for a writer.
    values = list((rows.select_for_update(no_key=True) if lock else rows).values())
    if not values:
        raise Missing(what)
    for name, value in values[0].items():
        setattr(row, name, value)
    return row


def _lock(row: M, what: str) -> M:
    """`reload` with a lock, prepared: nearly every write and every step of a run begins with it."""
    found = _locking(type(row))(id=row.pk)
    if not found:
        raise Missing(what)
    for field in row._meta.concrete_fields:
        setattr(row, field.attname, getattr(found[0], field.attname))
    return row


@cache
def _locking(model: Any) -> PreparedModels[Any]:
    return PreparedModels(model, lambda: model.objects.filter(id=slot("id", UUIDField)).order_by(), lock=True)


def lock_store(store: Store) -> Store:
    """If the store has been merged into another since it was read, the object becomes that other store."""
    about_to_lock(store.id)
    try:
        return _lock(store, "memory store")
    except Missing:
        if not follow_merge(store):
            raise
    return lock_store(store)


def follow_merge(store: Store) -> bool:
    """If the store has been merged into another, make the object that other store, and say so."""
    merged = Store.objects.known_by(store.id).exclude(id=store.id).values().first()
    for name, value in (merged or {}).items():
        setattr(store, name, value)
    return merged is not None


def mark_merging(store: Store) -> None:
    """Until this transaction ends, `store_id_after_merge` waits for it."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [store.id.int >> 65])


def store_id_after_merge(store_id: UUID) -> UUID | None:
    """The end of a merge locks a store as an erasure does. This waits for the one, and not for the other."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock_shared(%s)", [store_id.int >> 65])
    return Store.objects.known_by(store_id).values_list("id", flat=True).first()


def lock_rows(rows: QuerySet[Any], *order: str, deleting: bool = False) -> list[Any]:
    """Gives their ids. With `deleting`, the lock also holds off every new row that would point to them."""
    locked = rows.select_for_update(of=["self"], no_key=not deleting)
    return list(locked.order_by(*order, "pk").values_list("pk", flat=True))


def lock_conversation(conversation: Conversation) -> Conversation:
    """Lock the conversation, after its store."""
    store = conversation.store
    if store is not None:
        # Set again, since following a merge changes the store's id.
        conversation.store = lock_store(store)
    _lock(conversation, "conversation")
    if conversation.store_id != (store.id if store else None):
        raise Raced
    return conversation


def bump_revision(*stores: Store) -> None:
    """Make any learner that is at work on these stores start over, and delete the words that it has saved."""
    ids = [store.id for store in stores]
    Store.objects.filter(id__in=ids).update(revision=F("revision") + 1)
    # A group's run holds words from the member's conversation too.
    affected = Q(store__in=ids) | Q(conversation__store__in=ids)
    ConsolidationRun.objects.filter(affected, checkpoint__isnull=False).update(checkpoint=None)
    WindowLine.objects.filter(store__in=ids).drop_written()
