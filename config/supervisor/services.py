"""The three things the supervisor keeps running, and how it tells that each is getting on with its work."""

import os
import shutil
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from typing import Protocol

from django import db
from django.conf import settings

from config.postgresql.base import local_server
from config.supervisor.address import Address
from config.supervisor.processes import ProcessGroup
from config.task_queue import any_task_waiting, heartbeat
from consolidation.health import backlog
from memory.db.queue import wake_workers

# To finish what is in hand when asked to stop: well inside the 10 seconds that a container is given.
GRACE_SECONDS = 5


class Service(Protocol):
    name: str
    patience: float  # Seconds without a response before it counts as stalled.

    def start(self) -> None: ...
    def is_alive(self) -> bool: ...
    def responds(self) -> bool: ...
    def kill(self) -> None: ...


class Database:
    name = "database"
    patience = 30.0

    def start(self) -> None:
        local_server().join()

    def is_alive(self) -> bool:
        return local_server().is_running()

    def responds(self) -> bool:
        return local_server().responds()

    def kill(self) -> None:
        local_server().kill()


class Program(Service):
    """A service that is a child of the supervisor."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self.group: ProcessGroup | None = None

    def is_alive(self) -> bool:
        return self.group is not None and self.group.is_alive()

    def kill(self) -> None:
        if self.group:
            self.group.kill()


def stop_together(programs: list[Program]) -> None:
    groups = [program.group for program in programs if program.group]
    for group in groups:
        group.ask_to_stop()
    deadline = time.monotonic() + GRACE_SECONDS
    for group in groups:
        group.kill(after=max(deadline - time.monotonic(), 0))


class Web(Program):
    name = "web"
    patience = 60.0

    def __init__(self, address: Address, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        self.address = address
        # Ours rather than gunicorn's, so that requests wait through a restart instead of being refused.
        self.socket: socket.socket = address.listen()

    def start(self) -> None:
        metrics = settings.DATA_DIR / "metrics"
        shutil.rmtree(metrics, ignore_errors=True)
        metrics.mkdir()
        fd = self.socket.fileno()
        self.group = ProcessGroup(
            ["gunicorn", "--config", "python:config.gunicorn", "--bind", f"fd://{fd}"],
            {**self.environment, "PROMETHEUS_MULTIPROC_DIR": str(metrics)},
            pass_fds=[fd],
        )

    def responds(self) -> bool:
        """Any answer will do: a 503 is the database's trouble, and a restart would not cure it."""
        connection = HTTPConnection(self.address.local_host, self.address.port, timeout=3)
        try:
            connection.request("GET", "/healthz")
            connection.getresponse().read()
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()
        return True


class Workers(Program):
    name = "workers"
    patience = 30.0
    NICENESS = 5  # A person waiting for context comes before the backlog.
    _last_beat: int | None = None

    def start(self) -> None:
        heartbeat().unlink(missing_ok=True)
        self._last_beat = None
        self.group = ProcessGroup(["config", "qcluster"], self.environment)
        pid = self.group.process.pid
        os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, pid) + self.NICENESS)

    def responds(self) -> bool:
        _wake_for_due_runs()
        beat = heartbeat().stat().st_mtime_ns if heartbeat().exists() else None
        last, self._last_beat = self._last_beat, beat
        return beat != last


def _wake_for_due_runs() -> None:
    """Replace a wake-up that died with its cluster, sooner than the minutely sweep would."""
    with suppress(db.Error):
        if backlog().due and not any_task_waiting():
            wake_workers()
    # Connecting has a time limit, while a query to a server that has since frozen has none.
    db.connection.close()
