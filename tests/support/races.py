"""An erasure in the middle of a call's traffic, and requests that meet a lock."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from django.db import connection, transaction
from django.test import Client

from tests.support.api import messages

# Everything that has to go mentions this.
MARK = "zqrace"
ERASURES = ["reset", "conversation", "store", "person", "pal", "group reset", "group"]


class Race:
    """`connect(secret)` gives a client with `request(method, path, body)` and `close()`, for one thread."""

    def __init__(self, connect, key, number):
        self.connect, self.key = connect, key
        self.erasure = ERASURES[number % len(ERASURES)]
        self.number, self.name, self.mark = number, f"race-{number}", f"{MARK}{number}x"
        self.faults, self.requests, self.seconds = Counter(), [], 0
        self._erased = threading.Event()

    def run(self):
        with closing(self.connect(self.key)) as self._client:
            traffic = self._start_call()
            under_way = threading.Barrier(len(traffic) + 1, timeout=120)
            with ThreadPoolExecutor(len(traffic)) as pool:
                clients = [pool.submit(self._keep_sending, under_way, *each) for each in traffic]
                try:
                    under_way.wait()
                    self._erase(self.erasure)
                finally:
                    self._erased.set()
            for client in clients:
                client.result()
            if self.erasure.startswith("group"):
                self._erase("person")
        return self

    def _expect(self, method, path, body=None):
        status, answer = self._client.request(method, path, body)
        assert status < 300, (path, status, answer)
        return answer

    def _start_call(self):
        pal = self.name if self.erasure == "pal" else "guide"
        who = {"pal_id": pal, "participant_tag": self.name, "group_tags": [self.name]}
        earlier = messages("I keep bees on the roof.")
        self._expect("POST", "/v2/conversations", who | {"messages": earlier, "ended": True})
        said = messages(f"My dog is called {self.mark}.", "P: What a name.")
        start = who | {"conversation_id": self.name, "messages": said}
        started = self._expect("POST", "/v2/conversations", start)
        self.call, self.store = (
            f"/v2/conversations/{self.name}",
            f"/v2/memory-stores/{started['memory_store_id']}",
        )
        self.group = f"/v2/memory-stores/{started['group_store_ids'][0]}"
        self._expect("POST", f"{self.group}/profile", {"text": "The club keeps bees"})
        if self.number % 2:
            # Each append to an ended call sets a worker learning from it again.
            self._expect("POST", f"{self.call}/end", {})
        search = ("POST", f"{self.store}/search", {"query": "dog bees", "conversation_id": self.name})
        append = ("POST", f"{self.call}/messages", {"messages": messages(f"I walk {self.mark} every day.")})
        others = [
            ("GET", f"{self.store}/context?conversation_id={self.name}", None),
            ("POST", f"{self.call}/recall", {"message": "How are my bees on the roof?"}),
            ("POST", f"{self.group}/search", {"query": "bees", "conversation_id": self.name}),
            ("POST", "/v2/conversations", start),
        ]
        tools = [
            ("POST", "/v2/tools/memory_search", {"query": "dog"}),
            ("POST", "/v2/tools/memory_context", {}),
        ]
        turn = self.number % len(others)
        traffic = [[search], [search], [append], others[turn:] + others[:turn]]
        return [*((self.key, requests) for requests in traffic), (started["tools"]["token"], tools)]

    def _keep_sending(self, under_way, secret, requests):
        with closing(self.connect(secret)) as client:
            self._send(client, *requests[0])
            under_way.wait()
            last_round = False
            while not last_round:
                last_round = self._erased.is_set()
                for request in requests:
                    self._send(client, *request)

    def _send(self, client, method, path, body):
        gone = self._erased.is_set() and not self.erasure.startswith("group")
        status, answer = client.request(method, path, body)
        self.requests.append(status)
        route = path.partition("?")[0].rpartition("/")[2]
        # A runtime that goes on with an erased call has done nothing wrong, and is not refused.
        if status >= 500 or (status >= 400 and route in ("messages", "recall", "conversations")):
            self.faults[f"{status} from {route} during {self.erasure}"] += 1
        if gone and self.mark in str(answer):
            self.faults[f"{route} served it after {self.erasure}"] += 1

    def _erase(self, what):
        method, path = {
            "reset": ("POST", f"{self.store}/reset"),
            "conversation": ("DELETE", self.call),
            "store": ("DELETE", self.store),
            "person": ("DELETE", f"/v2/participants?participant_tag={self.name}"),
            "pal": ("DELETE", f"/v2/pals/{self.name}"),
            "group reset": ("POST", f"{self.group}/reset"),
            "group": ("DELETE", self.group),
        }[what]
        began = time.perf_counter()
        status, _ = self._client.request(method, path, None)
        self.seconds = max(self.seconds, time.perf_counter() - began)
        if status != 204:
            self.faults[f"{status} from erasing the {what}"] += 1


class InProcess:
    def __init__(self, secret):
        self.client = Client(headers={"x-api-key": secret}, raise_request_exception=False)

    def request(self, method, path, body):
        answer = self.client.generic(method, path, json.dumps(body), "application/json")
        return answer.status_code, answer.json() if answer.content else None

    def close(self):
        connection.close()


def elsewhere(pool, action):
    def run():
        try:
            return action()
        finally:
            connection.close()

    return pool.submit(run)


@contextmanager
def uncommitted(action):
    """Another connection has done this, and commits when the block ends."""
    done, may_commit = threading.Event(), threading.Event()

    @transaction.atomic
    def hold():
        try:
            action()
        finally:
            done.set()
        may_commit.wait(60)

    with ThreadPoolExecutor(2) as pool:
        holding = elsewhere(pool, hold)
        done.wait()
        try:
            yield pool
        finally:
            may_commit.set()
        holding.result()


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )
        return cursor.fetchall()
