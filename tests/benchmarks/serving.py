"""What the benchmarks that go over HTTP share."""

import atexit
import json
import os
import shutil
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path

from tests.benchmarks import bench


def say(message):
    print(message, file=sys.stderr, flush=True)


def scratch_folder(name):
    """For a database with the default settings, thrown away at exit. Call it before `bench.set_up`."""
    for variable in [each for each in os.environ if each.startswith(("THROUGHLINE_", "OPENAI_"))]:
        del os.environ[variable]
    bench.FOLDER.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=bench.FOLDER))
    # Registered before the database starts, so that it runs after the database has stopped.
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def service_in(folder):
    """As it runs in use, with durable commits and the default processes, but with no rate limit to hit."""
    from django.conf import settings

    from tests.support.service import Service

    processes = str(settings.WEB_PROCESSES)
    return Service(
        folder, PGOPTIONS="", THROUGHLINE_WEB_PROCESSES=processes, THROUGHLINE_RATE_LIMIT="1000000"
    )


def grow(other, stores):
    from django.db import connection

    from memory.models import Conversation, Store
    from tests.benchmarks.copies import copy_store

    say(f"Growing to {stores:,} stores")
    Conversation.objects.filter(turn_count=0).delete()
    copy_store(other.id, range(Store.objects.count(), stores))
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


class Connection:
    """Kept alive, and light enough not to be what is measured."""

    def __init__(self, port, key=""):
        self._http = HTTPConnection("127.0.0.1", port, timeout=60)
        self._headers = {"x-api-key": key, "Content-Type": "application/json"}

    def request(self, method, path, body=None):
        status, content = self._exchange(method, path, body)
        return status, json.loads(content) if content and status < 500 else None

    def expect(self, method, path, body=None):
        try:
            status, content = self._exchange(method, path, body)
        except ConnectionError:
            # It was closed for being idle, as happens while another server warms up.
            self.close()
            status, content = self._exchange(method, path, body)
        assert status < 300, content

    def close(self):
        self._http.close()

    def _exchange(self, method, path, body):
        self._http.request(method, path, None if body is None else json.dumps(body).encode(), self._headers)
        response = self._http.getresponse()
        return response.status, response.read()
