import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from typing import NoReturn

from django.conf import settings

from config.errors import SetupError
from config.locks import claim_data_folder
from config.postgresql.base import SUPERVISED, local_server
from config.supervisor.address import Address
from config.supervisor.processes import ProcessGroup
from config.supervisor.services import Database, Program, Service, Web, Workers, stop_together
from config.supervisor.watch import STARTING_PATIENCE, Watch

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# Each process is one of several on few cores, so native libraries get no thread pools of their own.
PROCESS_DEFAULTS = {
    "MALLOC_ARENA_MAX": "2",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
}


def supervise(address: Address | None, *, workers: bool) -> NoReturn:
    """Run the web server at the address, if there is one, and the workers, until a signal says stop."""
    for number in STOP_SIGNALS:
        # Under nohup a hang-up is ignored, and should stay so.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    with ExitStack() as stack:
        stack.enter_context(claim_data_folder(settings.DATA_DIR))
        watches = [Watch(service) for service in _start(stack, address, workers=workers)]
        while True:
            time.sleep(0.25)
            for watch in watches:
                watch.check()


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
