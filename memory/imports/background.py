"""Importing an upload after its request has been answered.

The workers may be on other machines, and a raw file may not pass through the database, so this is a thread of
the web process. If that dies the import shows as stopped, and the same file again carries on from there.
"""

import logging
import os
import threading
from contextlib import suppress
from typing import IO

from django.db import connection

from memory.access.actors import Actor
from memory.errors import Refused
from memory.imports.formats.entries import Options
from memory.imports.running import run_import
from memory.models import Import

logger = logging.getLogger(__name__)


def import_in_background(job: Import, stream: IO[bytes], options: Options, *, actor: Actor) -> None:
    """Closes the stream when it is done."""

    def work() -> None:
        try:
            with stream, suppress(Refused):  # The job holds the cause.
                run_import(job, stream, options, actor=actor)
        except Exception:
            logger.exception("Import %s crashed", job.id)
        finally:
            connection.close()

    threading.Thread(target=work, name=f"import-{job.id}", daemon=True).start()


def kept_open(upload: IO[bytes]) -> IO[bytes]:
    """A handle of our own. Django deletes its temporary file with the request, and the bytes go with this."""
    return os.fdopen(os.dup(upload.fileno()), "rb")
