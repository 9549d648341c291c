"""What `manage.py start` runs (the database, the web server and the workers), and how it keeps them up."""

import errno
import ipaddress
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from tempfile import TemporaryDirectory
from typing import Any, NoReturn, Protocol

from django import db
from django.conf import settings

from config.errors import SetupError
from config.locks import claim_data_folder
from config.postgresql.base import SUPERVISED, local_server
from config.task_queue import any_task_waiting, heartbeat
from consolidation.health import backlog
from memory.db.queue import wake_for_documents, wake_workers
from memory.models import Document

logger = logging.getLogger(__name__)

# Time to finish current work when asked to stop: well inside the 10 seconds that a container is given.
GRACE_SECONDS = 5

PROBE_SECONDS = 3
LONGEST_PAUSE = 15
STEADY_SECONDS = 30
# Seconds allowed for a first response. Long, or an overloaded machine would restart a slow starter for ever.
STARTING_PATIENCE = 300.0

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# Each process is one of several on few cores, so native libraries get no thread pools of their own.
PROCESS_DEFAULTS = {
    "MALLOC_ARENA_MAX": "2",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
}


@dataclass(frozen=True)
class Address:
    """Where the web server listens."""

    host: str
    port: int

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def local_host(self) -> str:
        """The name by which this machine reaches it."""
        return {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(self.host, self.host)

    @property
    def url_host(self) -> str:
        return f"[{self.local_host}]" if ":" in self.local_host else self.local_host

    @property
    def url(self) -> str:
        return f"http://{self.url_host}:{self.port}"

    def listen(self) -> socket.socket:
        if not 0 < self.port < 65536:
            raise SetupError(f"There is no port {self.port}: give --port a number from 1 to 65535.")
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, self.port), family=family, backlog=2048)
        except OSError as error:
            raise SetupError(self._advice(error)) from error

    def _advice(self, error: OSError) -> str:
        if error.errno == errno.EADDRINUSE:
            return f"Port {self.port} is already in use: stop what uses it, or choose another with --port."
        if error.errno == errno.EACCES:
            return f"This user may not listen on port {self.port}: choose one above 1023 with --port."
        return f"This machine cannot listen on {self.host}: give --host one of its addresses, or 0.0.0.0."


class ProcessGroup:
    """A Python module run with all its descendants, none of which outlives us.

    The group's leader is a shell that waits on a pipe from this process. When the pipe closes,
    which it does even if we are killed, the shell kills the group.
    """

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str], **options: Any) -> None:
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "read line; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        # -P: a package named `config` in the working directory must not stand in for ours.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            process_group=self._leader.pid,
            **options,
        )

    def is_alive(self) -> bool:
        return self.process.poll() is None

    def ask_to_stop(self) -> None:
        self.process.terminate()

    def kill(self, *, after: float = 0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(after)
        # Until the leader is reaped, the group's id cannot have gone to anyone else.
        if self._leader.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader.pid, signal.SIGKILL)
            self._leader.communicate()
        self.process.wait()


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
        self._metrics: TemporaryDirectory[str] | None = None
        # The supervisor owns the socket, so that requests wait through a restart instead of being refused.
        self.socket: socket.socket = address.listen()

    def start(self) -> None:
        environment = dict(self.environment)
        if self._metrics:
            self._metrics.cleanup()
        if settings.METRICS_TOKEN:
            # The counts are mapped files. On a full disk, counting a request would kill the process.
            self._metrics = TemporaryDirectory(prefix="throughline-metrics-", dir=settings.MEMORY_DIR)
            environment["PROMETHEUS_MULTIPROC_DIR"] = self._metrics.name
        fd = self.socket.fileno()
        self.group = ProcessGroup(
            ["gunicorn", "--config", "python:config.gunicorn", "--bind", f"fd://{fd}"],
            environment,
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
        _wake_for_due_work()
        beat = heartbeat().stat().st_mtime_ns if heartbeat().exists() else None
        last, self._last_beat = self._last_beat, beat
        return beat != last


def _wake_for_due_work() -> None:
    """Replace a wake-up that died with its cluster or its loader, sooner than the minutely sweep would."""
    with suppress(db.Error):
        if backlog().due and not any_task_waiting():
            wake_workers()
        if Document.objects.due().exists() and not any_task_waiting():
            wake_for_documents()
    # Reconnect each time: connecting has a time limit, but a query to a frozen server would hang.
    db.connection.close()


class Watchdog:
    """Restarts one service when it dies or stalls, pausing longer each time if it keeps failing."""

    def __init__(self, service: Service, clock: Callable[[], float] = time.monotonic) -> None:
        self.service = service
        self._clock = clock
        self._pause = 0.0
        self._restart_at: float | None = None
        self._started_at = self._probed_at = clock()
        self._silent_since: float | None = None
        self._patience = STARTING_PATIENCE

    def check(self) -> None:
        if self._restart_at is None and (trouble := self._trouble()):
            logger.error("The %s service %s and is being restarted.", self.service.name, trouble)
            self.service.kill()
            self._plan_restart()
        if self._restart_at is not None and self._clock() >= self._restart_at:
            self._restart()

    def _trouble(self) -> str | None:
        if not self.service.is_alive():
            return "died"
        now = self._clock()
        if now - self._probed_at < PROBE_SECONDS:
            return None
        self._probed_at = now
        if self.service.responds():
            self._silent_since = None
            self._patience = self.service.patience
        elif self._silent_since is None:
            self._silent_since = now
        elif now - self._silent_since >= self._patience:
            return "stalled"
        return None

    def _plan_restart(self) -> None:
        steady = self._clock() - self._started_at >= STEADY_SECONDS
        self._pause = 0 if steady else min(max(self._pause * 2, 0.5), LONGEST_PAUSE)
        self._restart_at = self._clock() + self._pause

    def _restart(self) -> None:
        self._restart_at = self._silent_since = None
        self._started_at = self._clock()
        self._patience = STARTING_PATIENCE
        try:
            self.service.start()
        except (SetupError, OSError) as error:
            logger.error("The %s service could not be started: %s", self.service.name, error)
            self._plan_restart()


def supervise(address: Address | None, *, workers: bool) -> NoReturn:
    """Run the web server at the address, if there is one, and the workers, until a signal says stop."""
    for number in STOP_SIGNALS:
        # Under nohup a hang-up is ignored, and should stay so.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    with ExitStack() as stack:
        stack.enter_context(claim_data_folder(settings.DATA_DIR))
        watchdogs = [Watchdog(service) for service in _start(stack, address, workers=workers)]
        while True:
            time.sleep(0.25)
            for watchdog in watchdogs:
                watchdog.check()


def _stop(number: int, frame: object) -> NoReturn:
    # A second Ctrl-C would cut the shutdown short and leave processes behind.
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    sys.exit(0)


def _start(stack: ExitStack, address: Address | None, *, workers: bool) -> list[Service]:
    services: list[Service] = []
    if address:
        address.listen().close()  # Say that the port is taken now, not after the downloads.
    if settings.LOCAL_DATABASE:
        os.environ[SUPERVISED] = "1"
        stack.callback(local_server().leave, stop_for_all=True)
        services.append(Database())
        services[-1].start()
    environment = child_environment(address)
    welcome = _prepare(environment, address)
    web = Web(address, environment) if address else None
    programs: list[Program] = [each for each in (Workers(environment) if workers else None, web) if each]
    stack.callback(stop_together, programs)
    for program in programs:
        program.start()
    if web:
        _await_answer(web)
    print(welcome or "Throughline's workers are running.", "Ctrl-C stops it all.", sep="\n\n", flush=True)
    return [*services, *programs]


def child_environment(address: Address | None) -> dict[str, str]:
    environment = PROCESS_DEFAULTS | dict(os.environ)
    if settings.IN_CHECKOUT:
        paths = [str(settings.BASE_DIR), os.environ.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    if address:
        named = os.environ.get("THROUGHLINE_ALLOWED_HOSTS", "")
        # On a network, and told no name, we cannot know what others call this machine.
        any_name = not (address.is_loopback or settings.PUBLIC_URL or named)
        environment["THROUGHLINE_ALLOWED_HOSTS"] = "*" if any_name else f"{named} {address.url_host}"
    return environment


def _prepare(environment: dict[str, str], address: Address | None) -> str:
    """Run `prepare` as a child, so that the supervisor does not carry all that it loads."""
    arguments = ["config", "prepare"]
    if address:
        arguments += ["--welcome", settings.PUBLIC_URL or address.url]
    group = ProcessGroup(arguments, environment, stdout=subprocess.PIPE, text=True)
    try:
        welcome, _ = group.process.communicate()
    finally:
        group.kill()
    if group.process.returncode:
        sys.exit(1)
    return welcome.rstrip()


def _await_answer(web: Web) -> None:
    deadline = time.monotonic() + STARTING_PATIENCE
    while not web.responds():
        if not web.is_alive() or time.monotonic() > deadline:
            raise SetupError("The web server did not start: the lines above say why.")
        time.sleep(0.1)
