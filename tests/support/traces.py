"""Looking for a word everywhere that it could have been left."""

import base64
import logging
import pickle
import re
from contextlib import suppress

from django.db import connection
from django_q.signing import SignedPackage

from config.logs import JsonFormatter
from memory.access.gates import caller_for_key, conversations_visible_to, stores_visible_to
from tests.support.api import ok


class Traces(logging.Handler):
    """`traces.of("teapot")` names each table column, API answer and log that holds the word."""

    def __init__(self, api):
        super().__init__()
        self.api, self.logged = api, []
        self.setFormatter(JsonFormatter())

    def __enter__(self):
        logging.getLogger().addHandler(self)
        return self

    def __exit__(self, *error):
        logging.getLogger().removeHandler(self)

    def emit(self, record):
        self.logged += [self.format(record), record.getMessage()]

    def of(self, word):
        logs = ["the log"] if any(word.lower() in line.lower() for line in self.logged) else []
        return [*in_database(word), *self._in_answers(word), *logs]

    def _in_answers(self, word):
        api, caller = self.api, caller_for_key(self.api.key)
        answers = {"stores": api.get("/v2/memory-stores"), "pals": api.get("/v2/pals")}
        for store in stores_visible_to(caller):
            url = f"/v2/memory-stores/{store.id}"
            for route in ("", "/pinned", "/timeline", "/off-limits", "/export", "/audit"):
                answers[f"{route or '/'} of {store.id}"] = api.get(url + route)
            answers[f"/profile of {store.id}"] = api.get(f"{url}/profile", history="true")
            for at in {store.last_conversation_at or store.created_at, store.created_at}:
                answers[f"/context of {store.id} at {at}"] = api.get(
                    f"{url}/context", at=at, max_tokens=50_000
                )
            answers[f"/search of {store.id}"] = api.post(f"{url}/search", {"query": word, "limit": 100})
        for conversation in conversations_visible_to(caller):
            url = f"/v2/conversations/{conversation.public_id}"
            answers[url], answers[f"{url}/messages"] = api.get(url), api.get(f"{url}/messages")
            answers[f"{url}/window"] = api.get(f"{url}/window", before=conversation.next_position)
        return [
            f"the answer to {name}"
            for name, answer in answers.items()
            if word.lower() in str(ok(answer)).lower()
        ]


def in_database(*words):
    """Every column of every table, found by introspection, with queue rows and pickles decoded."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            names = [column.name for column in cursor.description]
            for row in cursor.fetchall():
                for name, value in zip(names, row, strict=True):
                    if any(word.lower() in reading.lower() for reading in _readings(value) for word in words):
                        found.add(f"{table}.{name}")
    return sorted(found)


def _readings(value):
    yield bytes(value).decode(errors="ignore") if isinstance(value, bytes | memoryview) else str(value)
    if isinstance(value, str) and re.fullmatch(r"[\w.:+/=-]{24,}", value):
        for decode in (SignedPackage.loads, lambda text: pickle.loads(base64.b64decode(text))):
            with suppress(Exception):
                yield repr(decode(value))
