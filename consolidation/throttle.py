"""How many runs may wait on the model at once. It falls when the server is overrun, and climbs back."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from memory.providers.errors import ModelError

logger = logging.getLogger(__name__)

OVERLOAD_CODES = ("model_rate_limited", "model_server_error", "model_timeout")
LONGEST_PAUSE = 30


class CrowdedOut(ModelError):
    """An overload that our other calls may have caused, so it says nothing about this run."""


@dataclass(eq=False)
class _Call:
    began: float
    alone: bool


class Throttle:
    """It starts at the ceiling: from one, a burst would spend its first minute finding that there is room."""

    def __init__(self, ceiling: int, timeout: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.ceiling = self.limit = ceiling
        self._timeout, self._clock = timeout, clock
        self._lock = threading.Lock()
        self._calls: set[_Call] = set()
        self._fell_at = self._paused_until = -1.0
        # How long the model takes with no queue of ours before it.
        self._unqueued_seconds = timeout
        # A server may go on working through calls that we have given up on.
        self._backed_up = False

    @property
    def is_paused(self) -> bool:
        return self._clock() < self._paused_until

    def admits_learning(self, learning: int, screening: int) -> bool:
        """Given how many runs of each kind are with the model."""
        return not self.is_paused and learning < self.limit and self._has_room(learning + screening)

    def admits_screening(self, learning: int, screening: int) -> bool:
        """Screening has places that learning never takes, and may borrow half of learning's."""
        may_borrow = screening < self._screening_share + self.limit // 2
        return screening < self._screening_share or (may_borrow and self._has_room(learning + screening))

    @property
    def _screening_share(self) -> int:
        return max(self.limit // 4, 1)

    def _has_room(self, taken: int) -> bool:
        return taken < self.limit + self._screening_share

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Goes around each call. Raises CrowdedOut in place of an overload that others had a part in."""
        with self._lock:
            call = _Call(self._clock(), alone=not self._calls)
            self._calls.add(call)
        try:
            yield
        except ModelError as error:
            if error.code in OVERLOAD_CODES and self._fall(call, error):
                raise CrowdedOut(error.code, retry_after=error.retry_after) from None
            raise
        else:
            self._climb(call)
        finally:
            with self._lock:
                self._calls.remove(call)

    def _fall(self, call: _Call, error: ModelError) -> bool:
        """Says whether other calls may be to blame."""
        with self._lock:
            others, before = len(self._calls) - 1, self.limit
            # A server that refuses a call is coping with the rest. One that times out may be queueing them.
            coping = 0 if error.code == "model_timeout" else others
            self.limit = min(self.limit, max(self.limit // 2, coping, 1))
            self._fell_at = self._clock()
            if self.limit == 1 and not others:
                self._paused_until = self._fell_at + min(error.retry_after or 1, LONGEST_PAUSE)
            self._backed_up = self._backed_up or not call.alone or others > 0
            if self.limit < before:
                logger.info("Calls in flight are limited to %d after %s", self.limit, error.code)
            return self._backed_up

    def _climb(self, call: _Call) -> None:
        with self._lock:
            took, self._backed_up = self._clock() - call.began, False
            if call.alone:
                self._unqueued_seconds = took
            # A server with few slots queues calls without refusing any, which shows only in their time.
            queued = took > 1.5 * self._unqueued_seconds
            if queued and took > self._timeout / 2:
                self.limit = max(self.limit - 1, 1)
            elif call.began >= self._fell_at and not (queued and took > self._timeout / 4):
                self.limit = min(self.limit + 1, self.ceiling)
