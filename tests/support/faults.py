"""What the fault tests share: a caller that remembers what was acknowledged, and ways to break things."""

import itertools
import threading
import time
from collections import Counter
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import requests

from tests.support.service import eventually

numbers = itertools.count()


class Runtime:
    """Hands conversations over as a PAL's runtime would, and checks later that each was learned once."""

    def __init__(self, service, key=None):
        self.service = service
        self.key = key or service.key
        self.stores = {}  # The store of each acknowledged conversation.
        self.refusals = []

    def call(self, method, path, body=None, through=None):
        return (through or self.service).request(method, path, body, key=self.key)

    def hand_over(self, said="I am learning the cello.", *, tag=None, through=None, **fields):
        """Send a finished conversation, again and again if need be, and return its id."""
        name = f"call-{next(numbers)}"
        body = {"pal_id": "tutor", "participant_tag": tag or name, "conversation_id": name, "ended": True}
        body |= {"messages": [{"role": "user", "content": said}], **fields}
        answer = eventually(lambda: self._send(body, through), 90, "the conversation to be acknowledged")
        self.stores[name] = answer["memory_store_id"]
        return name

    def _send(self, body, through):
        try:
            response = self.call("POST", "/v2/conversations", body, through)
        except requests.RequestException:
            self.refusals.append("no answer")
            return None
        if not response.ok:
            self.refusals.append(response.status_code)
        return response.json() if response.ok else None

    @contextmanager
    def under_load(self, callers=3):
        """Keep handing conversations over, from before the block until after it."""
        done = threading.Event()

        def talk(tag):
            for _ in range(100):
                self.hand_over(tag=tag)
                if done.wait(0.5):
                    return

        threads = [threading.Thread(target=talk, args=[f"caller-{next(numbers)}"]) for _ in range(callers)]
        for thread in threads:
            thread.start()
        try:
            self.await_more(callers)
            yield
            self.await_more(callers)
        finally:
            done.set()
            for thread in threads:
                thread.join()

    def await_more(self, count):
        goal = len(self.stores) + count
        eventually(lambda: len(self.stores) >= goal, 90, "more conversations to be acknowledged")

    def status(self, name):
        return self.call("GET", f"/v2/conversations/{name}").json().get("status")

    def await_learned(self, name, seconds=90):
        eventually(lambda: self.status(name) == "consolidated", seconds, f"{name} to be consolidated")

    def assert_each_learned_once(self):
        assert self.stores
        for name in self.stores:
            self.await_learned(name)
        for store, conversations in Counter(self.stores.values()).items():
            events = self.call("GET", f"/v2/memory-stores/{store}/timeline?limit=200").json()["data"]
            assert sum(event["kind"] == "conversation" for event in events) == conversations
            assert self.service.sql(
                "SELECT state, count(*) FROM memory_consolidationrun WHERE store_id = %s GROUP BY 1", [store]
            ) == [("succeeded", conversations)]


def worker_calling(model, service):
    """The one worker that is waiting for the model's reply."""
    [worker] = [process for process in service.processes("qcluster") if _calls_of(process, model)]
    return worker


def calls_in_flight(model, service):
    return sum(_calls_of(process, model) for process in service.processes("qcluster"))


def _calls_of(process, model):
    port = urlsplit(model.url).port
    try:
        sockets = process.net_connections()
    except psutil.NoSuchProcess:
        return 0
    return sum(each.status == psutil.CONN_ESTABLISHED and each.raddr.port == port for each in sockets)


def skip_the_wait(service, *states):
    """End the leases or pauses of the runs in these states now. Another test waits in real time."""
    service.sql(
        "UPDATE memory_consolidationrun SET due_at = now() WHERE due_at > now() AND state = ANY(%s)",
        [list(states)],
    )


def seconds_taken(action):
    started = time.monotonic()
    result = action()
    return time.monotonic() - started, result
