"""A web process's threads. A slow request steps aside, so that a fixed number stay for live calls."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

T = TypeVar("T")

# After each query, a thread waits this long to get the GIL back from one that is computing. Python's 5 ms
# gives the most throughput, but beside slow work it would add up to ten times a context's own time.
USUAL_SWITCH_SECONDS, QUICK_SWITCH_SECONDS = 0.005, 0.0003
LONGEST_TURN_SECONDS = 5


class _Job(NamedTuple):
    call: Callable[[], Any]
    arrived_at: float
    future: Future[Any]


class _Current(threading.local):
    pool: "WebThreads | None" = None
    arrived_at: float | None = None
    aside = False


_current = _Current()
_turn = threading.Lock()


class WebThreads(Executor):
    """At most `size` threads, not counting those that have stepped aside, which `memory.shares` bounds.

    A larger fixed pool would not do: each thread keeps a database connection for as long as it lives.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._lock = threading.Lock()
        self._jobs: deque[_Job] = deque()
        # Each idle thread's inbox. The last to finish gets the next job, since its connection is warm.
        self._idle: deque[SimpleQueue[_Job | None]] = deque()
        self._members: set[threading.Thread] = set()
        self._aside: set[threading.Thread] = set()
        # Left by threads that stepped aside. A new one would cost a context several times its own time.
        self._warm: list[BaseDatabaseWrapper] = []
        self._closed = False

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        job = _Job(partial(function, *args, **kwargs), monotonic(), Future())
        with self._lock:
            self._jobs.append(job)
            self._assign()
        return job.future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._closed = True
            self._assign()
        while wait and (threads := self._members | self._aside):
            threads.pop().join()
        while self._warm:
            self._warm.pop().close()

    def release_thread(self) -> None:
        with self._lock:
            if connection.connection and not connection.in_atomic_block:
                connection.inc_thread_sharing()
                self._warm.append(connections[DEFAULT_DB_ALIAS])
                del connections[DEFAULT_DB_ALIAS]
            self._members.remove(threading.current_thread())
            self._aside.add(threading.current_thread())
            sys.setswitchinterval(QUICK_SWITCH_SECONDS)
            self._assign()

    def _assign(self) -> None:
        while self._jobs and (self._idle or len(self._members) < self.size):
            inbox = self._idle.pop() if self._idle else self._start_thread()
            inbox.put(self._jobs.popleft())
        while self._closed and self._idle:
            self._idle.pop().put(None)

    def _start_thread(self) -> "SimpleQueue[_Job | None]":
        inbox: SimpleQueue[_Job | None] = SimpleQueue()
        thread = threading.Thread(target=self._serve, args=[inbox], name="web", daemon=True)
        thread.start()
        self._members.add(thread)
        return inbox

    def _serve(self, inbox: "SimpleQueue[_Job | None]") -> None:
        _current.pool = self
        while self._run(inbox.get()) and self._take_place(inbox):
            pass
        connection.close()
        with self._lock:
            self._members.discard(threading.current_thread())

    def _run(self, job: _Job | None) -> bool:
        if job is None:
            return False
        _current.arrived_at = job.arrived_at
        try:
            self._take_warm_connection()
            job.future.set_result(job.call())
        except BaseException as error:
            job.future.set_exception(error)
        if _current.aside:
            # It left one behind for the threads that live calls use.
            connection.close()
        return True

    def _take_warm_connection(self) -> None:
        if self._warm and connection.connection is None:
            with suppress(IndexError):
                connections[DEFAULT_DB_ALIAS] = self._warm.pop()

    def _take_place(self, inbox: "SimpleQueue[_Job | None]") -> bool:
        """Go back among the idle threads. False if this one stepped aside, and its place has been filled."""
        with self._lock:
            if _current.aside:
                _current.aside = False
                self._aside.remove(threading.current_thread())
                if not self._aside:
                    sys.setswitchinterval(USUAL_SWITCH_SECONDS)
                if len(self._members) >= self.size:
                    return False
                self._members.add(threading.current_thread())
                self._idle.appendleft(inbox)
            else:
                self._idle.append(inbox)
            self._assign()
        return True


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


@contextmanager
def taking_turns() -> Iterator[None]:
    """For a slow request's short spells of computing. In a burst, a context then shares the GIL with one."""
    # Not for ever: whoever has the turn may be waiting for the database, or for a remote embedder.
    has_turn = _current.aside and _turn.acquire(timeout=LONGEST_TURN_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            _turn.release()


def release_connection() -> None:
    """Before a long wait. The next query opens a new one."""
    if is_web_thread() and not connection.in_atomic_block:
        connection.close()


def in_background(function: Callable[..., T], /, *args: Any) -> Future[T]:
    """Compute on a thread of its own while the caller waits for the database, which it must not use."""
    executor = ThreadPoolExecutor(1)
    try:
        return executor.submit(function, *args)
    finally:
        executor.shutdown(wait=False)


def awaited(value: T | Future[T]) -> T:
    return value.result() if isinstance(value, Future) else value
