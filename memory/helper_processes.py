"""Long computing for a web request, done in another process so that it cannot hold the GIL against contexts.

Helpers start when they are needed, which takes a second or two, and end after a while with nothing to do.
"""

import io
import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from multiprocessing.reduction import DupFd
from typing import IO, Any, Concatenate, ParamSpec, TypeVar

import django
from django.db import Error, connection

from memory.errors import Busy
from memory.threads import is_web_thread, release_connection

P = ParamSpec("P")
R = TypeVar("R")

MOST_HELPERS = 4
IDLE_SECONDS = 120
# Less than the workers': someone is waiting for a helper, and it may hold a store's lock.
NICENESS = 2
# Less than this is read in less time than a helper takes to start.
LARGE_FILE_BYTES = 256 * 1024


@dataclass
class _DatabaseFailure:
    """Pickling an error drops its cause, which tells a full disk from an outage or a race."""

    error: Error
    cause: BaseException | None


class _Helpers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None
        self._jobs = 0
        self._timer: threading.Timer | None = None

    def run(self, function: Callable[..., R], *args: Any, **kwargs: Any) -> R:
        with self._lock:
            self._jobs += 1
            # Spawned, because neither threads nor an ONNX session survive a fork.
            pool = self._pool = self._pool or ProcessPoolExecutor(
                MOST_HELPERS, multiprocessing.get_context("spawn"), _start_helper
            )
        try:
            result = pool.submit(_call, function, *args, **kwargs).result()
        except BrokenProcessPool:
            with self._lock:
                self._pool = None if self._pool is pool else self._pool
            raise Interrupted("The process that was doing this was stopped. Try again.") from None
        finally:
            self._finish_job()
        if isinstance(result, _DatabaseFailure):
            raise result.error from result.cause
        return result

    def _finish_job(self) -> None:
        with self._lock:
            self._jobs -= 1
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(IDLE_SECONDS, self._end_if_idle)
            self._timer.daemon = True
            self._timer.start()

    def _end_if_idle(self) -> None:
        with self._lock:
            if self._pool and not self._jobs:
                self._pool.shutdown(wait=False)
                self._pool = None


class Interrupted(Busy):
    status = 503
    code = "interrupted"


_helpers = _Helpers()


def can_use_helper() -> bool:
    """A helper has a connection of its own, so it cannot be part of the caller's transaction."""
    return is_web_thread() and not connection.in_atomic_block


def in_helper(function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call it inside a share. The function, its arguments and its result are pickled, so rows are copies."""
    release_connection()
    return _helpers.run(function, *args, **kwargs)


def read_in_helper(
    function: Callable[Concatenate[IO[bytes], P], R], file: IO[bytes], *args: P.args, **kwargs: P.kwargs
) -> R:
    """Call `function(file, ...)` from the start of the file: in a helper, if the file is large."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if size < LARGE_FILE_BYTES or not can_use_helper():
        return function(file, *args, **kwargs)
    if isinstance(file, io.BytesIO):
        return in_helper(function, file, *args, **kwargs)
    # By its descriptor: a temporary file with no name cannot be left behind on the disk.
    return in_helper(partial(_call_with_file, function, DupFd(file.fileno()), *args, **kwargs))


def _call_with_file(function: Callable[..., R], descriptor: Any, *args: Any, **kwargs: Any) -> R:
    with os.fdopen(descriptor.detach(), "rb") as file:
        file.seek(0)
        return function(file, *args, **kwargs)


def _call(function: Callable[..., R], *args: Any, **kwargs: Any) -> R | _DatabaseFailure:
    try:
        return function(*args, **kwargs)
    except Error as error:
        return _DatabaseFailure(error, error.__cause__)
    finally:
        connection.close()


def _start_helper() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.nice(NICENESS)
    django.setup()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
