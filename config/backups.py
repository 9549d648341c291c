"""Backing up the whole database to one file, and restoring it."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from django.db import connection

from config.errors import SetupError
from config.postgresql.base import DatabaseWrapper, client_program

# Rows that depend on the secret key, or that would sign someone in again.
LEFT_OUT = ["config_installation", "django_q_ormq", "django_session", "throughline_cache"]

# Those that migrations made, as against an extension's.
OWN_FUNCTIONS = """
SELECT oid::regprocedure::text FROM pg_proc
WHERE pronamespace = current_schema()::regnamespace AND oid NOT IN (
    SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype = 'e'
)
"""


def back_up(target: Path) -> None:
    """Write a consistent copy while the service runs. The target appears only once it is whole."""
    options = ["--format=custom", *(f"--exclude-table-data={table}" for table in LEFT_OUT)]
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, "backup")
            draft.touch(mode=0o600)
            dump = _connect("pg_dump", [*options, f"--file={draft}"], stderr=subprocess.PIPE)
            _, errors = dump.communicate()
            if dump.returncode:
                raise SetupError(f"The backup failed: {_first_line(errors)}")
            draft.replace(target)
    except OSError as error:
        raise SetupError(f"{target} cannot be written ({error.strerror}): choose another path.") from error


def restore(source: Path) -> None:
    """Replace every table with the backup's, in one transaction: a bad file changes nothing."""
    reader = [
        _program("pg_restore"),
        "--no-owner",
        "--no-privileges",
        "--no-comments",
        "--file=-",
        str(source),
    ]
    contents = subprocess.run([reader[0], "--list", source], capture_output=True)
    if b" config_installation " not in contents.stdout:
        cause = _first_line(contents.stderr) or "it has none of Throughline's tables"
        raise SetupError(f"{source} is not a Throughline backup: {cause}")
    opening = "\n".join(["BEGIN;", "SET client_min_messages = error;", *_drop_everything(), ""])
    connection.close()
    with tempfile.TemporaryFile() as errors:
        options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": errors}
        whole = False
        with suppress(BrokenPipeError), _connect("psql", options, bufsize=0, **pipes) as psql:
            script = cast(IO[bytes], psql.stdin)
            script.write(opening.encode())
            # COMMIT is sent only after the whole file has been read. Without it, psql rolls back.
            if subprocess.run(reader, stdout=script, stderr=errors).returncode == 0:
                script.write(b"COMMIT;\n")
                whole = True
        if psql.returncode or not whole:
            errors.seek(0)
            raise SetupError(f"The restore failed and nothing was changed: {_first_line(errors.read())}")


def _drop_everything() -> list[str]:
    tables = map(connection.ops.quote_name, connection.introspection.table_names())
    with connection.cursor() as cursor:
        cursor.execute(OWN_FUNCTIONS)
        functions = [f"DROP FUNCTION {signature};" for (signature,) in cursor.fetchall()]
    return [f"DROP TABLE IF EXISTS {table} CASCADE;" for table in tables] + functions


def _program(name: str) -> str:
    return client_program(name, cast(DatabaseWrapper, connection).pg_version)


def _connect(name: str, options: list[str], **pipes: Any) -> subprocess.Popen[bytes]:
    arguments, environment = connection.client.settings_to_cmd_args_env(connection.settings_dict, options)
    return subprocess.Popen([_program(name), *arguments[1:]], env=os.environ | (environment or {}), **pipes)


def _first_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().partition("\n")[0]
