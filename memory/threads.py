"""A web process's threads. A slow request steps aside, so that a fixed number stay for live calls."""

import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from time import monotonic
from typing import Any

from django.db import connection

# After each query, a thread waits this long to get the GIL back from one that is computing. Python's 5 ms
# gives the most throughput, but beside slow work it would add up to ten times a context's own time.
USUAL_SWITCH_SECONDS, QUICK_SWITCH_SECONDS = 0.005, 0.0003


class _Current(threading.local):
    pool: "WebThreads | None" = None
    arrived_at: float | None = None
    aside = False


_current = _Current()


class WebThreads(Executor):
    """At most `size` threads, not counting those that have stepped aside, which `memory.shares` bounds.

    A larger fixed pool would not do: each thread keeps a database connection for as long as it lives.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._changed = threading.Condition()
        self._jobs: deque[tuple[float, Future[Any], Callable[[], Any]]] = deque()
        self._threads = self._busy = self._aside = 0
        self._closed = False

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with self._changed:
            self._jobs.append((monotonic(), future, partial(function, *args, **kwargs)))
            self._staff()
            self._changed.notify()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            if wait:
                self._changed.wait_for(lambda: not (self._threads or self._aside))

    def release_thread(self) -> None:
        with self._changed:
            self._threads, self._busy, self._aside = self._threads - 1, self._busy - 1, self._aside + 1
            sys.setswitchinterval(QUICK_SWITCH_SECONDS)
            self._staff()

    def _staff(self) -> None:
        if self._threads < min(self.size, self._busy + len(self._jobs)):
            threading.Thread(target=self._serve, name="web", daemon=True).start()
            self._threads += 1

    def _serve(self) -> None:
        _current.pool = self
        while self._run_next():
            pass
        connection.close()

    def _run_next(self) -> bool:
        """Returns whether this thread is still wanted."""
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closed)
            if not self._jobs:
                self._threads -= 1
                self._changed.notify_all()
                return False
            _current.arrived_at, future, job = self._jobs.popleft()
            self._busy += 1
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)
        with self._changed:
            if not _current.aside:
                self._busy -= 1
                return True
            return self._rejoin()

    def _rejoin(self) -> bool:
        _current.aside = False
        self._aside -= 1
        if not self._aside:
            sys.setswitchinterval(USUAL_SWITCH_SECONDS)
        if self._closed:
            self._changed.notify_all()
        wanted = self._threads < self.size
        self._threads += wanted
        return wanted


def is_web_thread() -> bool:
    return _current.pool is not None


def has_stepped_aside() -> bool:
    return _current.aside


def step_aside() -> None:
    """Let another thread take this one's place for the rest of the request."""
    if _current.pool and not _current.aside:
        _current.aside = True
        _current.pool.release_thread()


def arrival() -> float:
    """When the request began to wait for a thread, by `time.monotonic`. Deadlines count from here."""
    return _current.arrived_at or monotonic()


def release_connection() -> None:
    """Before a long wait. The next query opens a new one."""
    if is_web_thread() and not connection.in_atomic_block:
        connection.close()
