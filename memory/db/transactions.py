"""Transactions and locks. The order of locks is a person's store, then its groups, then a conversation."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.models import F, Model, Q
from psycopg.errors import DeadlockDetected

from memory.errors import Missing
from memory.models import ConsolidationRun, Conversation, Store

P = ParamSpec("P")
R = TypeVar("R")
M = TypeVar("M", bound=Model)

_TRIES = 3


class Raced(Exception):
    """Something changed between reading and locking, so the transaction starts over."""


def atomic(function: Callable[P, R]) -> Callable[P, R]:
    """One transaction, run again if it loses a race. Inside another, it is simply part of that one."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        if getattr(connection, "in_action", False):
            return function(*args, **kwargs)
        for _ in range(_TRIES - 1):
            try:
                return attempt(*args, **kwargs)
            except (IntegrityError, Raced):
                continue
            except OperationalError as error:
                if not isinstance(error.__cause__, DeadlockDetected):
                    raise
        return attempt(*args, **kwargs)

    def attempt(*args: P.args, **kwargs: P.kwargs) -> R:
        with transaction.atomic():
            connection.in_action = True  # type: ignore[attr-defined]
            try:
                return function(*args, **kwargs)
            finally:
                connection.in_action = False  # type: ignore[attr-defined]

    return run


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


def lock_store(store: Store) -> Store:
    return reload(store, "memory store", lock=True)


def lock_conversation(conversation: Conversation) -> Conversation:
    """Lock the conversation, after its store."""
    store = conversation.store
    if store is not None:
        lock_store(store)
    reload(conversation, "conversation", lock=True)
    if conversation.store_id != (store.id if store else None):
        raise Raced
    return conversation


def bump_revision(*stores: Store) -> None:
    """Make any learner that is at work on these stores start over, and delete the progress it has saved."""
    ids = [store.id for store in stores]
    Store.objects.filter(id__in=ids).update(revision=F("revision") + 1)
    # A group's run holds words from the member's conversation too.
    affected = Q(store__in=ids) | Q(conversation__store__in=ids)
    ConsolidationRun.objects.filter(affected, checkpoint__isnull=False).update(checkpoint=None)
