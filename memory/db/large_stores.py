"""Keeping work on a long history out of the web process."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from django.db.models import QuerySet

from memory.helper_processes import can_use_helper, in_helper
from memory.models import Store, Turn

P = ParamSpec("P")
R = TypeVar("R")

# About 300 short conversations. A smaller store is read in less time than a helper takes to start.
LARGE_STORE_TURNS = 3000


def needs_helper(turns: QuerySet[Turn]) -> bool:
    return can_use_helper() and turns.order_by()[LARGE_STORE_TURNS:].exists()


def reads_whole_store(function: Callable[Concatenate[Store, P], R]) -> Callable[Concatenate[Store, P], R]:
    """In a web request, and for a large store, the function runs in a helper process: see `in_helper`."""

    @wraps(function)
    def run(store: Store, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if needs_helper(store.turns.all()):
            return in_helper(run, store, *args, **kwargs)
        return function(store, *args, **kwargs)

    return run
