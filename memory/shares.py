"""How many slow requests of each kind a web process takes on. The rest wait briefly, or get a 429.

Put a share on a view, under the decorator that checks who is calling:

    @center_view("GET", "POST")
    @SCANS.limit
    def forget(request, store, fact_id): ...
"""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import wraps
from math import inf
from time import monotonic
from typing import ParamSpec, TypeVar

from django.http import HttpRequest, StreamingHttpResponse

from memory.errors import Busy
from memory.threads import arrival, is_web_thread, release_connection, step_aside

P = ParamSpec("P")
R = TypeVar("R")

KEEP_CONNECTION_SECONDS = 0.5


@dataclass(eq=False)
class _Ticket:
    key: Hashable
    resting: bool = False
    thread: int = field(default_factory=threading.get_ident)
    admitted: threading.Event = field(default_factory=threading.Event)


@dataclass
class _Closing:
    chunks: Iterator[bytes]
    close: Callable[[], None]

    def __iter__(self) -> Iterator[bytes]:
        return self.chunks


@dataclass(eq=False)
class Share:
    """Requests with one key, such as a store's id, run `each` at a time and fill half the line at most."""

    running: int
    waiting: int
    wait_seconds: float
    refusal: str
    retry_after: int = 5
    each: int = 1
    _tickets: list[_Ticket] = field(default_factory=list, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    @contextmanager
    def place(self, key: Hashable = None, *, deadline: float = inf) -> Iterator[None]:
        """Raises Busy, before the block has begun. Enter it outside any transaction."""
        ticket = self._join(key)
        try:
            step_aside()
            self._await(ticket, min(deadline, arrival() + self.wait_seconds))
            yield
        finally:
            with self._lock:
                self._tickets.remove(ticket)
                self._admit()

    def limit(self, view: Callable[P, R]) -> Callable[P, R]:
        """For a view or an endpoint's method. The key is the first id in the URL."""

        @wraps(view)
        def limited(*args: P.args, **kwargs: P.kwargs) -> R:
            match = next(filter(None, (getattr(each, "resolver_match", None) for each in args)))
            with ExitStack() as held:
                held.enter_context(self.place(next(map(str, match.kwargs.values()), None)))
                response = view(*args, **kwargs)
                if isinstance(response, StreamingHttpResponse) and is_web_thread():
                    # Its work is done as it is sent. The server closes it, even if the reader has gone.
                    response.streaming_content = _Closing(iter(response), held.pop_all().close)
                return response

        return limited

    @contextmanager
    def resting(self) -> Iterator[None]:
        """While this request only waits, as for the model, the next in line may run."""
        self._rest(True)
        try:
            release_connection()
            yield
        finally:
            self._rest(False)

    def holds(self, key: Hashable) -> bool:
        with self._lock:
            return any(ticket.key == key for ticket in self._tickets)

    def busy(self) -> Busy:
        return Busy(f"{self.refusal} Try again in {self.retry_after} seconds.", self.retry_after)

    def _join(self, key: Hashable) -> _Ticket:
        ticket = _Ticket(key)
        with self._lock:
            alike = sum(key is not None and other.key == key for other in self._tickets)
            if len(self._tickets) >= self.running + self.waiting or alike > self.waiting // 2:
                raise self.busy()
            self._tickets.append(ticket)
            self._admit()
        return ticket

    def _rest(self, resting: bool) -> None:
        with self._lock:
            for ticket in self._tickets:
                if ticket.thread == threading.get_ident():
                    ticket.resting = resting
            self._admit()

    def _admit(self) -> None:
        keys = [ticket.key for ticket in self._tickets if ticket.admitted.is_set() and not ticket.resting]
        for ticket in self._tickets:
            its_turn = ticket.key is None or keys.count(ticket.key) < self.each
            if len(keys) < self.running and its_turn and not ticket.admitted.is_set():
                ticket.admitted.set()
                keys.append(ticket.key)

    def _await(self, ticket: _Ticket, deadline: float) -> None:
        # Those in a long line must not use up the database's connections.
        keep = KEEP_CONNECTION_SECONDS if len(self._tickets) <= self.running + 1 else 0
        if ticket.admitted.wait(min(keep, deadline - monotonic())):
            return
        release_connection()
        if not ticket.admitted.wait(deadline - monotonic()):
            raise self.busy()


# `ask`, and the playground's replies.
MODEL_CALLS = Share(8, 8, 5, "Too many requests are waiting for the language model.")
# Whatever may read a whole store: previews, forgetting, correcting, a new topic, erasing.
# Two for each store, so that an erasure need not wait for the end of a long scan.
SCANS = Share(4, 32, 30, "The service is busy with other changes to memory, so nothing was done.", each=2)
EXPORTS = Share(2, 16, 20, "Too many downloads are being prepared.", retry_after=10)
IMPORTS = Share(2, 8, 20, "Too many imports are under way, so this one was not started.", retry_after=10)
# Each reads all that is due in an account.
DUE_LISTS = Share(2, 16, 20, "Too many lists of follow-ups are being made.")
# Writes that found their store locked, or hold a spoken request. `atomic` sends them here.
LOCK_WAITS = Share(6, 32, 30, "This memory is busy with a long change.", retry_after=2)
# A caller is listening to the ringing tone. A call that finds no place goes through with no context.
INBOUND_CALLS = Share(8, 32, 4, "Too many inbound calls were waiting for their memory.", retry_after=2)
# A form that is sent again while its first sending is still being worked on.
SECOND_PRESSES = Share(4, 4, 30, "Your first press is still being worked on.")
# A large body takes as long to arrive as its sender likes, and a form's is read before any view is called.
LARGE_BODIES = Share(12, 12, 10, "Too many large requests are arriving.", retry_after=10)
LARGE_BODY_BYTES = 2 * 1024 * 1024


def place_for_body(request: HttpRequest) -> AbstractContextManager[None]:
    length = request.META.get("CONTENT_LENGTH") or ""
    large = length.isdecimal() and float(length) > LARGE_BODY_BYTES
    return LARGE_BODIES.place() if large else nullcontext()
