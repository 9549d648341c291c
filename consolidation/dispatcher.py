"""Keeping many model calls in flight from one worker process.

Each run has a thread, which spends nearly all its time waiting on the model. It works only while it holds
one of a few database connections, so those also bound the CPU and memory that the threads use at once.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from queue import LifoQueue

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from config.task_queue import restart_time_limit
from consolidation import runs
from consolidation.pipeline import process_run
from consolidation.throttle import Throttle
from memory.db.transactions import between_lock_tries
from memory.models import ConsolidationRun
from memory.providers.chat import around_each_call

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
# It stays for a back-off this short. The supervisor and the sweep see to longer ones.
STAY_SECONDS = 20


class ConnectionPool:
    """Django's own pool is for a whole process, and cannot keep connections back for one kind of work."""

    def __init__(self, size: int) -> None:
        self._free: LifoQueue[BaseDatabaseWrapper] = LifoQueue()
        for _ in range(size):
            database = connections.create_connection(DEFAULT_DB_ALIAS)
            database.inc_thread_sharing()
            self._free.put(database)

    def take(self) -> None:
        """Wait for a connection, and make it this thread's."""
        connections[DEFAULT_DB_ALIAS] = self._free.get()

    def give_back(self) -> None:
        database = connections[DEFAULT_DB_ALIAS]
        del connections[DEFAULT_DB_ALIAS]
        try:
            database.close_if_unusable_or_obsolete()
        finally:
            self._free.put(database)

    def close(self) -> None:
        while not self._free.empty():
            self._free.get().close()


class RunThread(threading.Thread):
    def __init__(self, dispatcher: "Dispatcher", run: ConsolidationRun) -> None:
        super().__init__(name="run", daemon=True)
        self.claimed = run
        self.is_screening = run.job == ConsolidationRun.Job.SCREEN
        self.is_suspect = runs.is_suspect(run)
        self.needs_model = True
        self.finished = False
        self.working_since: float | None = None
        self._dispatcher = dispatcher
        self._pool = dispatcher.screening if self.is_screening else dispatcher.reading

    def run(self) -> None:
        around_each_call.set(self._waiting_on_model)
        between_lock_tries.set(self._stand_by)
        self._take_connection()
        try:
            process_run(self.claimed, done_with_model=self._make_way)
        except Exception:
            logger.exception("Run %s was cut short", self.claimed.id)
        finally:
            try:
                self._give_connection_back()
            finally:
                self.needs_model, self.finished = False, True
                self._dispatcher.changed.set()

    @contextmanager
    def _waiting_on_model(self) -> Iterator[None]:
        self._give_connection_back()
        try:
            with self._dispatcher.throttle.watching():
                yield
        finally:
            self._take_connection()

    def _stand_by(self) -> None:
        """Its store is locked, and other stores' runs need the connection."""
        self._give_connection_back()
        time.sleep(POLL_SECONDS)
        self._take_connection()

    def _make_way(self) -> None:
        """Let the next run's call go out while this one saves and embeds."""
        self.needs_model = False
        self._dispatcher.changed.set()
        if not self.is_screening:
            self._give_connection_back()
            self._pool = self._dispatcher.saving
            self._take_connection()

    def _take_connection(self) -> None:
        self._pool.take()
        self.working_since = time.monotonic()

    def _give_connection_back(self) -> None:
        self.working_since = None
        self._pool.give_back()


class Dispatcher:
    def __init__(self) -> None:
        self.throttle = _throttle(settings.MODEL_CONCURRENCY, settings.MODEL_TIMEOUT)
        # Apart, so that neither live turns nor the next calls queue behind a wave of replies being saved.
        self.screening, self.reading, self.saving = (ConnectionPool(2) for _ in range(3))
        self.changed = threading.Event()
        self._threads: list[RunThread] = []

    def work_until_idle(self) -> None:
        try:
            with runs.leased(lambda: [thread.claimed for thread in self._threads]):
                while self._round():
                    self.changed.wait(POLL_SECONDS)
                    self.changed.clear()
        finally:
            for pool in (self.screening, self.reading, self.saving):
                pool.close()

    def _round(self) -> bool:
        """Start what there is room for. Says whether there is reason to go on."""
        self._threads = [thread for thread in self._threads if not thread.finished]
        # The task lasts as long as there is work, so its time limit is for a run that is stuck.
        now = time.monotonic()
        restart_time_limit(used=max((now - (each.working_since or now) for each in self._threads), default=0))
        try:
            while self._start_one():
                pass
            if self._threads or self.throttle.is_paused:
                return True
            wait = runs.seconds_until_next()
            return wait is not None and wait <= STAY_SECONDS
        except Exception:
            if not self._threads:
                raise
            # The calls in flight are paid for, and the database may be back by the time they return.
            logger.exception("No run could be claimed")
            connection.close()
            time.sleep(POLL_SECONDS)
            return True

    def _start_one(self) -> bool:
        screening = sum(each.needs_model and each.is_screening for each in self._threads)
        learning = sum(each.needs_model for each in self._threads) - screening
        # If saving is slower than the model, replies must not pile up in memory.
        piled_up = sum(not each.needs_model for each in self._threads) >= self.throttle.ceiling
        suspects = not any(each.is_suspect for each in self._threads)
        run = None
        if self.throttle.admits_screening(learning, screening):
            run = runs.claim(screening=True, suspects=suspects)
        if run is None and not piled_up and self.throttle.admits_learning(learning, screening):
            run = runs.claim(screening=False, suspects=suspects)
        if run:
            thread = RunThread(self, run)
            thread.start()
            self._threads.append(thread)
        return run is not None


# What it has found out about the server outlasts a spell of work.
_throttle = cache(Throttle)
