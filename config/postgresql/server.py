"""The PostgreSQL server in a data folder, shared by every process that uses that folder.

Three file locks order them. `control` is held to start or stop the server. `running` is inherited by
the server's processes, so it is held exactly while one of them lives. `users` is shared by everyone
who has joined, and the last to leave stops the server.
"""

import atexit
import hashlib
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.pq import PGconn, Ping

from config.errors import SetupError
from config.locks import is_locked, lock
from config.postgresql.programs import open_to_all, program, server_user

DATABASE = ROLE = "throughline"
LONGEST_SOCKET_FOLDER = 85  # A socket's whole path has to fit in 104 bytes on macOS and 108 on Linux.
START_SECONDS = 120
STOP_SECONDS = 15

OPTIONS = {
    "listen_addresses": "",
    "port": "5432",
    "unix_socket_directories": ".",
    "max_connections": "200",
    "io_method": "sync",
    "jit": "off",
    "timezone": "UTC",
    # Failed statements and their errors quote what people said.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
# A search of a long history fills a few megabytes. glibc would give them back to the system each time, and
# getting them again takes as long as the scan.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(8 << 20), "MALLOC_TRIM_THRESHOLD_": str(16 << 20)}


def socket_folder(data_dir: Path) -> Path:
    """Where clients find the socket: the cluster's folder, or a short link to it."""
    cluster = data_dir / "postgresql" / "cluster"
    path = os.fsencode(cluster)
    if len(path) <= LONGEST_SOCKET_FOLDER and b"," not in path:
        return cluster
    return Path(f"/tmp/throughline-{os.geteuid()}") / hashlib.sha256(path).hexdigest()[:16]


class LocalServer:
    def __init__(self, data_dir: Path, cache_dir: Path) -> None:
        self.folder = data_dir / "postgresql"
        self.cluster = self.folder / "cluster"
        self.log = self.folder / "server.log"
        self.socket_folder = socket_folder(data_dir)
        self._cache_dir = cache_dir
        self._membership: TextIO | None = None
        self._joined_by = 0
        self._child: subprocess.Popen[bytes] | None = None

    def join(self) -> None:
        """Find or start the server, and keep it up until this process leaves or ends."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._control():
            if self._membership is None:
                self._membership = lock(self.folder / "users.lock", shared=True)
                self._joined_by = os.getpid()
                atexit.register(self.leave)
            self._link_socket()
            self._start()

    def leave(self, *, stop_for_all: bool = False) -> None:
        # A forked child inherits the membership, but it is the parent's.
        if self._membership is None or self._joined_by != os.getpid() or not self.folder.exists():
            return
        with self._control():
            self._membership.close()
            self._membership = None
            if stop_for_all or not is_locked(self.folder / "users.lock"):
                self._stop(signal.SIGINT, signal.SIGQUIT, signal.SIGKILL)

    def is_running(self) -> bool:
        if self._child:
            self._child.poll()  # Reaps it, if it has died.
        return is_locked(self.folder / "running.lock")

    def responds(self) -> bool:
        """True also while it is recovering from a crash, which must not be cut short."""
        return self._ping() in (Ping.OK, Ping.REJECT)

    def kill(self) -> None:
        with self._control():
            self._stop(signal.SIGKILL)

    def pid(self) -> int | None:
        try:
            return int((self.cluster / "postmaster.pid").read_text().partition("\n")[0])
        except (FileNotFoundError, ValueError):
            return None

    def _control(self) -> TextIO:
        return lock(self.folder / "control.lock")

    def _ping(self) -> int:
        return PGconn.ping(self._conninfo().encode())

    def _conninfo(self) -> str:
        return make_conninfo(
            host=str(self.socket_folder), port=5432, user=ROLE, dbname="postgres", connect_timeout=3
        )

    def _link_socket(self) -> None:
        if self.socket_folder == self.cluster:
            return
        links = self.socket_folder.parent
        links.mkdir(mode=0o700, exist_ok=True)
        if links.lstat().st_uid != os.geteuid():
            raise SetupError(f"{links} belongs to another user: remove it, or use a shorter data folder.")
        if not self.socket_folder.is_symlink():
            self.socket_folder.symlink_to(self.cluster)

    def _start(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        launched = False
        while self._ping() != Ping.OK:
            running = self.is_running()
            if time.monotonic() > deadline or (launched and not running):
                raise SetupError(f"The local PostgreSQL did not start: {self.log} says why.")
            if not running:
                self._launch()
                launched = True
            time.sleep(0.05)
        if not (self.cluster / "database-created").exists():
            self._create_database()

    def _launch(self) -> None:
        if not self.cluster.exists():
            self._create_cluster()
        self._hand_over(self.cluster)
        # No process of the server is left, but its old pid may by now be a zombie's or a stranger's.
        for stale in ("postmaster.pid", ".s.PGSQL.5432.lock"):
            (self.cluster / stale).unlink(missing_ok=True)
        options = [f"--{name}={value}" for name, value in OPTIONS.items()]
        with lock(self.folder / "running.lock") as running, self.log.open("ab") as log:
            self._child = self._spawn(
                "postgres", self.cluster, options, stdout=log, pass_fds=[running.fileno()]
            )

    def _create_cluster(self) -> None:
        # Made aside and renamed, so that an interrupted first start leaves no half cluster.
        draft = self.folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        self._hand_over(draft)
        options = [f"--username={ROLE}", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        with self.log.open("ab") as log:
            if self._spawn("initdb", draft, options, stdout=log).wait():
                raise SetupError(f"The local PostgreSQL could not be set up: {self.log} says why.")
        draft.rename(self.cluster)

    def _create_database(self) -> None:
        with (
            psycopg.connect(self._conninfo(), autocommit=True) as connection,
            suppress(psycopg.errors.DuplicateDatabase),
        ):
            connection.execute(f"CREATE DATABASE {DATABASE}")
        (self.cluster / "database-created").touch()

    def _hand_over(self, cluster: Path) -> None:
        """Give the files to the server's user, as a copy of the data folder may not have."""
        cluster.chmod(0o700)
        if (user := server_user()) and cluster.stat().st_uid != user.pw_uid:
            for path in (*cluster.rglob("*"), cluster):
                os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)

    def _spawn(self, name: str, cluster: Path, options: list[str], **extra: Any) -> subprocess.Popen[bytes]:
        path = str(cluster)
        if user := server_user():
            extra |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            # The data folder stays closed to that user. The server is started inside the cluster's
            # folder, and reaches it as its working directory without passing through the parents.
            if not open_to_all(cluster.parent):
                path = "/proc/self/cwd"
        return subprocess.Popen(
            [program(name, self._cache_dir), "-D", path, *options],
            cwd=cluster,
            env={"PATH": os.defpath, "LC_ALL": "C", **KEEP_FREED_MEMORY},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **extra,
        )

    def _stop(self, *signals: signal.Signals) -> None:
        """Try each signal in turn. To PostgreSQL, SIGINT is a clean stop and SIGQUIT an immediate one."""
        for number in signals:
            deadline = time.monotonic() + STOP_SECONDS
            sent = False
            while self.is_running() and time.monotonic() < deadline:
                # A server that has only just been launched has not written its pid yet.
                if not sent and (pid := self.pid()):
                    sent = True
                    with suppress(ProcessLookupError):
                        os.kill(pid, number)
                time.sleep(0.02)
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(1)
        if self.socket_folder.is_symlink():
            self.socket_folder.unlink()
