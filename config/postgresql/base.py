"""Django's PostgreSQL backend, made to find or start the local server when a connection is wanted."""

import shutil
from collections.abc import Iterable
from functools import cache
from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base, client

from config.postgresql.programs import program
from config.postgresql.server import LocalServer


@cache
def local_server() -> LocalServer:
    return LocalServer(settings.DATA_DIR, settings.CACHE_DIR)


def client_program(name: str) -> str:
    """psql, pg_dump or pg_restore: the machine's own for the user's server, if it has them."""
    found = None if settings.LOCAL_DATABASE else shutil.which(name)
    return found or str(program(name, settings.CACHE_DIR))


class DatabaseClient(client.DatabaseClient):
    def runshell(self, parameters: Iterable[str]) -> None:
        self.connection.ensure_connection()
        type(self).executable_name = client_program("psql")
        super().runshell(parameters)


class DatabaseWrapper(base.DatabaseWrapper):
    client_class = DatabaseClient

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if settings.LOCAL_DATABASE:
            local_server().join()
        return super().get_new_connection(conn_params)
