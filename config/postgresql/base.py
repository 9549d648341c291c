"""Django's PostgreSQL backend, made to find or start the local server when a connection is wanted."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache
from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base, client

from config.postgresql.programs import program
from config.postgresql.server import LocalServer

# Set under `start`. Only the supervisor then starts the server, and a query fails at once while it is down.
SUPERVISED = "THROUGHLINE_SUPERVISED"


@cache
def local_server() -> LocalServer:
    return LocalServer(settings.DATA_DIR, settings.CACHE_DIR)


def client_program(name: str, server_version: int) -> str:
    """psql, pg_dump or pg_restore: for the user's own server the machine's, if it is new enough."""
    if not settings.LOCAL_DATABASE and (found := shutil.which(name)):
        printed = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
        if (version := re.search(r"\d+", printed)) and int(version[0]) >= server_version // 10_000:
            return found
    return str(program(name, settings.CACHE_DIR))


class DatabaseClient(client.DatabaseClient):
    connection: "DatabaseWrapper"

    def runshell(self, parameters: Iterable[str]) -> None:
        type(self).executable_name = client_program("psql", self.connection.pg_version)
        super().runshell(parameters)


class DatabaseWrapper(base.DatabaseWrapper):
    client_class = DatabaseClient

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if settings.LOCAL_DATABASE and SUPERVISED not in os.environ:
            local_server().join()
        return super().get_new_connection(conn_params)

    def init_connection_state(self) -> None:
        """For `memory.db.prepared`. Django's own queries have their values written in, so are exempt."""
        super().init_connection_state()
        self.connection.prepare_threshold = 1
        # Left to choose, PostgreSQL plans some of them afresh each time, which takes longer than the run.
        self.connection.execute("SET plan_cache_mode = force_generic_plan")
