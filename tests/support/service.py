"""The real `manage.py start`, on a free loopback port and a data folder of its own.

with Service(tmp_path, THROUGHLINE_MODEL="scripted") as service:
    service.request("POST", "/v2/conversations", {...})
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil
import psycopg
import requests

from config.postgresql.server import DATABASE, ROLE, socket_folder

CHECKOUT = Path(__file__).resolve().parents[2]
READY_SECONDS = 180


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=60, what=None):
    """Wait for the condition to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what or condition}."
        time.sleep(0.1)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Service:
    """Keywords are environment variables. Unless they say so, it has no demo data and one web process."""

    def __init__(self, folder, *arguments, command=(sys.executable, CHECKOUT / "manage.py"), **variables):
        self.folder = Path(folder).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command, self.arguments = command, arguments
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("THROUGHLINE_", "OPENAI_", "DJANGO_", "DATABASE_URL"))
        }
        self.environment = inherited | {
            "THROUGHLINE_DATA_DIR": str(self.data_dir),
            "THROUGHLINE_CACHE_DIR": str(CHECKOUT / ".cache"),
            "THROUGHLINE_DEMO": "0",
            "THROUGHLINE_WEB_PROCESSES": "1",
            **variables,
        }
        self.process = None
        self._log = self.folder / "service.log"
        self._log.touch()
        self._log_before_launch = 0
        self._seen = set()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *error):
        self.close()

    def start(self):
        self.launch()
        return self.await_ready()

    def launch(self):
        self._log_before_launch = len(self.log)
        with self._log.open("ab") as log:
            self.process = psutil.Popen(
                [*self.command, "start", "--port", str(self.port), *self.arguments],
                env=self.environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def await_ready(self):
        def ready():
            assert self.process.poll() is None, f"start exited:\n{self.log}"
            return "Ctrl-C" in self.log[self._log_before_launch :]

        eventually(ready, READY_SECONDS, "the service to start")
        self.processes()
        return self

    def stop(self, number=signal.SIGTERM):
        """Signal the supervisor alone, and return its exit status."""
        self.processes()
        self.process.send_signal(number)
        return self.process.wait(60)

    def close(self):
        """Stop it, and kill whatever a failed test has left."""
        try:
            if self.process and self.process.poll() is None:
                self.stop()
        finally:
            kill(*self.processes())

    @property
    def log(self):
        """All that it has printed, over every start."""
        return self._log.read_text(errors="replace")

    def manage(self, *arguments, **variables):
        return subprocess.run(
            [*self.command, *arguments],
            env=self.environment | variables,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=READY_SECONDS,
        )

    def create_key(self, account):
        result = self.manage("createkey", "--account", account)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    @cached_property
    def key(self):
        return self.create_key("acme")

    def request(self, method, path, body=None, *, key=None, timeout=30):
        """An API call, with the key of the account "acme" unless another is given."""
        return self.fetch(path, method, json=body, headers={"x-api-key": key or self.key}, timeout=timeout)

    def fetch(self, path, method="GET", timeout=30, **options):
        """A request with no key."""
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, timeout=timeout, allow_redirects=False, **options)

    def upload(self, content, account="acme", button="import", **fields):
        """Sign in to the console as the account's owner, and send a file from its Imports page."""
        link = self.manage("signinlink", "--account", account, "--url", self.url).stdout.strip()
        with requests.Session() as session:
            session.trust_env = False

            def submit(url, data, **options):
                session.get(url, timeout=60)
                token = {"csrfmiddlewaretoken": session.cookies["csrftoken"]}
                return session.post(url, token | data, timeout=READY_SECONDS, **options)

            submit(link, {})
            return submit(
                f"{self.url}/console/settings/imports/new", {button: "", **fields}, files={"file": content}
            )

    def is_healthy(self):
        try:
            return self.fetch("/healthz", timeout=2).status_code == 200
        except requests.RequestException:
            return False

    @property
    def database_url(self):
        local = f"postgres://{ROLE}@/{DATABASE}?host={socket_folder(self.data_dir)}"
        return self.environment.get("DATABASE_URL", local)

    def sql(self, query, parameters=None):
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            cursor = connection.execute(query, parameters)
            return cursor.fetchall() if cursor.description else None

    def processes(self, word=""):
        """Its living processes that have the word in their command line, oldest first."""
        found = []
        if self.process:
            self._seen.add(self.process)
        for known in list(self._seen):
            with suppress(psutil.NoSuchProcess):
                self._seen.update(known.children(recursive=True))
        for process in sorted(filter(is_alive, self._seen), key=lambda each: (each.create_time(), each.pid)):
            with suppress(psutil.NoSuchProcess):
                if not word or any(word in part for part in process.cmdline()):
                    found.append(process)
        return found
