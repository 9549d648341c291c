"""Keeping work on a long history out of the web process."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from memory.helper_processes import in_helper
from memory.models import Store
from memory.threads import is_web_thread

P = ParamSpec("P")
R = TypeVar("R")

# About 300 short conversations. A smaller store is read in less time than a helper takes to start.
LARGE_STORE_TURNS = 3000


def for_store(store: Store, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call a function that reads the whole store: in a helper process, if the store is large."""
    if is_web_thread() and store.turns.order_by()[LARGE_STORE_TURNS:].exists():
        return in_helper(function, *args, **kwargs)
    return function(*args, **kwargs)
