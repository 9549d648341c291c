"""Importing uploaded files on the workers' side, in a process that lasts for as long as there are any.

An importer holds advisory locks, which PostgreSQL lets go if it dies. The next one goes on where it stopped.
"""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

from cryptography.fernet import InvalidToken
from django.db import DatabaseError, connection
from pydantic import TypeAdapter

from config.errors import is_outage
from memory.access.actors import Actor
from memory.actions.imports import begin_import, stop_import
from memory.actions.uploads import chunks_of, count_attempt, request_of, save_upload
from memory.db.queue import task
from memory.db.transactions import atomic
from memory.errors import Refused
from memory.imports.formats.entries import ImportOptions
from memory.imports.running import run_import
from memory.models import Import, Pal

logger = logging.getLogger(__name__)

# Across all machines.
MOST_IMPORTERS = 3
# Starts in a row that saved no record, after which the file itself is taken to be what kills its importer.
MOST_ATTEMPTS = 5

_REQUEST = TypeAdapter(tuple[ImportOptions, Actor])


@atomic
def queue_upload(
    pal: Pal, file: IO[bytes], options: ImportOptions, file_name: str = "", *, actor: Actor
) -> Import:
    job = begin_import(pal, file_name, actor=actor)
    save_upload(job, file, _REQUEST.dump_json((options, actor)))
    return job


@task
def start_importer() -> None:
    """Not in the worker itself: a large file would outlast a task's time limit, and hold up learning."""
    with _claim_upload() as job:
        if job is None:
            return
    importer = subprocess.Popen(
        [sys.executable, "-P", "-m", "config", "importuploads"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
    )
    threading.Thread(target=importer.wait, daemon=True).start()


def import_uploads() -> None:
    while True:
        with _claim_upload() as job:
            if job is None:
                return
            _import(job)


def _import(job: Import) -> None:
    count_attempt(job)
    if job.attempts > MOST_ATTEMPTS:
        logger.error("Import %s was stopped, because its process kept dying.", job.id)
        stop_import(job)
        return
    try:
        options, actor = _REQUEST.validate_json(request_of(job))
        with TemporaryFile() as file, suppress(Refused):  # The job holds the cause.
            file.writelines(chunks_of(job))
            file.seek(0)
            run_import(job, file, options, actor=actor)
    except InvalidToken:
        logger.error("Import %s was stopped, because the secret key has changed since its upload.", job.id)
        stop_import(job)
    except Exception as error:
        if is_outage(error):
            raise
        logger.exception("Import %s crashed", job.id)
        stop_import(job)


@contextmanager
def _claim_upload() -> Iterator[Import | None]:
    """The oldest upload that nobody is importing, unless enough importers are at work."""
    waiting = Import.objects.filter(state=Import.State.RUNNING).exclude(encrypted_request="")
    with _first_lock("importer", map(str, range(MOST_IMPORTERS))) as place:
        ids = waiting.order_by("created_at").values_list("id", flat=True) if place else []
        with _first_lock("upload", map(str, ids)) as id:
            # Read after the lock is taken, so that it has all that the last importer saved.
            yield waiting.select_related("account", "pal__account").filter(id=id).first() if id else None


@contextmanager
def _first_lock(kind: str, names: Iterable[str]) -> Iterator[str | None]:
    taken = next((name for name in names if _advisory("pg_try_advisory_lock", kind, name)), None)
    try:
        yield taken
    finally:
        if taken:
            with suppress(DatabaseError):  # A lost connection has let it go already.
                _advisory("pg_advisory_unlock", kind, taken)


def _advisory(function: str, kind: str, name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtextextended(%s, 0))", [f"throughline {kind} {name}"])
        return bool(cursor.fetchone()[0])
