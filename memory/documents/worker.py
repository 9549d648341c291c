"""The loaders: processes at the workers' priority that load documents for as long as any are due.

They are not the workers themselves, which a long document would keep from runs, screening and webhooks.
Starting one takes longer than loading a small document, so those go to a thread of a worker.
"""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TextIO

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from config.locks import try_lock
from memory.actions.document_loads import LEASE, Lease, LeaseLost, claim_document, renew, waiting
from memory.db.queue import task
from memory.documents.loading import load

logger = logging.getLogger(__name__)

# For each of a machine's loaders, whether it fetches URLs. Slow sites can then never hold up an upload.
FETCHES = (False, True, True)
SMALL_BYTES = 20_000
# How long a small document waits for the thread that is at work already, before a loader is started for it.
SMALL_WAIT = timedelta(seconds=10)
POLL_SECONDS = 0.25


@task
def start_loader() -> None:
    """Start one more, if there is a document for it and its place is free."""
    small = waiting(urls=False, most_bytes=SMALL_BYTES)
    left_to_thread = small.filter(due_at__gt=timezone.now() - SMALL_WAIT)
    if small.exists() and (lock := try_lock(settings.DATA_DIR / "loader-small.lock")):
        threading.Thread(target=_load_small, args=[lock], daemon=True).start()
        left_to_thread = small
    for place, fetches in enumerate(FETCHES):
        wanted = waiting(urls=fetches).exclude(id__in=left_to_thread.values("id")).exists()
        if wanted and (lock := try_lock(settings.DATA_DIR / f"loader-{place}.lock")):
            # The loader inherits the lock, and so has its place from before it has started until it ends.
            with lock:
                loader = subprocess.Popen(
                    [sys.executable, "-P", "-m", "config", "loaddocuments", "--linger=10"]
                    + ([] if fetches else ["--no-urls"]),
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                    stdin=subprocess.DEVNULL,
                    pass_fds=[lock.fileno()],
                )
            threading.Thread(target=loader.wait, daemon=True).start()
            return


def _load_small(lock: TextIO) -> None:
    try:
        with lock:
            load_documents(urls=False, most_bytes=SMALL_BYTES)
    except Exception:
        logger.exception("Loading small documents crashed")
    finally:
        connection.close()


def load_documents(*, urls: bool = True, most_bytes: int | None = None, linger: float = 0) -> None:
    """Until none has been due for `linger` seconds. Starting a loader takes longer than most documents do."""
    idle_since = time.monotonic()
    while True:
        if lease := claim_document(urls=urls, most_bytes=most_bytes):
            with _renewing(lease):
                load(lease)
            idle_since = time.monotonic()
        elif time.monotonic() - idle_since >= linger:
            return
        else:
            time.sleep(POLL_SECONDS)


@contextmanager
def _renewing(lease: Lease) -> Iterator[None]:
    """From a thread, since one step, such as a request to a slow server, can outlast the lease."""
    done = threading.Event()

    def keep_renewing() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            with suppress(Error, LeaseLost):
                renew(lease)
            connection.close()

    threading.Thread(target=keep_renewing, daemon=True).start()
    try:
        yield
    finally:
        done.set()
