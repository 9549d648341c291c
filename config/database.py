"""Making a database fit to run on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django import db
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.crypto import salted_hmac

from config.errors import SetupError
from config.models import Installation

logger = logging.getLogger(__name__)

OLDEST_PGVECTOR = (0, 7)
PREPARATION_LOCK = 0x7468726F


@contextmanager
def one_machine_at_a_time() -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [PREPARATION_LOCK])
    try:
        yield
    finally:
        with suppress(db.Error), connection.cursor() as cursor:  # A lost connection has let it go already.
            cursor.execute("SELECT pg_advisory_unlock(%s)", [PREPARATION_LOCK])


def migrate() -> None:
    require_pgvector()
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    try:
        call_command("migrate", interactive=False, verbosity=0)
    except db.DatabaseError as error:
        if "permission denied" in str(error):
            raise SetupError(
                "The database user may not create tables: make it the owner of the database in DATABASE_URL."
            ) from error
        raise


def require_pgvector() -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT coalesce(installed_version, default_version) FROM pg_available_extensions "
            "WHERE name = 'vector'"
        )
        check_pgvector_version(row[0] if (row := cursor.fetchone()) else None)
        try:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except db.ProgrammingError as error:
            raise SetupError(
                "The database user may not turn pgvector on: "
                "have a superuser run CREATE EXTENSION vector in this database."
            ) from error


def check_pgvector_version(version: str | None) -> None:
    if version is None:
        raise SetupError(
            "This PostgreSQL has no pgvector: install version 0.7 or later on the server, "
            "or unset DATABASE_URL to use the local database."
        )
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_PGVECTOR:
        raise SetupError(
            f"This PostgreSQL has pgvector {version}: install version 0.7 or later on the server, "
            "then run ALTER EXTENSION vector UPDATE."
        )


def check_secret_key() -> None:
    """Machines with different keys would throw away each other's tasks and sessions."""
    known, _ = Installation.objects.get_or_create(defaults={"key_fingerprint": _fingerprint()})
    if known.key_fingerprint == _fingerprint():
        return
    if not settings.LOCAL_DATABASE:
        raise SetupError(
            "This machine's secret key is not the one this database is used with: set THROUGHLINE_SECRET_KEY "
            "to the other machines' key, or stop them all and run the changekey command to adopt this one."
        )
    # The local database has no other machine to disagree with.
    logger.warning("The secret key has changed, so everyone has to sign in again.")
    adopt_secret_key()


def note_served_url(url: str) -> None:
    Installation.objects.update(served_at=url)


def served_url() -> str:
    """For a command that prints a link: the public URL, or else where the web server last started."""
    last = Installation.objects.values_list("served_at", flat=True).first()
    return settings.PUBLIC_URL or last or "http://127.0.0.1:8000"


def adopt_secret_key() -> None:
    Installation.objects.update_or_create(defaults={"key_fingerprint": _fingerprint()})


def _fingerprint() -> str:
    return salted_hmac("config.Installation", "fingerprint", algorithm="sha256").hexdigest()
