"""Requests past each limit, sent to web processes that may take only a little more memory."""

import json
from contextlib import closing
from http.client import HTTPConnection

import psutil
import pytest

HEADROOM = 400 * 1024**2
ROOM = 10 * 1024**2 - 200
CALL = {"pal_id": "tutor", "participant_tag": "limits"}


@pytest.fixture
def capped(service):
    """The store to send to. An allocation past the cap would be a 500, or the end of the process."""
    store = service.request("POST", "/v2/memory-stores", CALL).json()["memory_store_id"]
    processes = service.processes("gunicorn")
    assert processes
    for process in processes:
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + HEADROOM, psutil.RLIM_INFINITY))
    yield f"/v2/memory-stores/{store}"
    for process in processes:
        process.rlimit(psutil.RLIMIT_DATA, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))


def filled(fields, name, item):
    """A body of nearly 10 MB, in which `name` is the item over and over."""
    return f'{json.dumps(fields)[:-1]}, "{name}": [{",".join([item] * (ROOM // (len(item) + 1)))}]}}'


def test_each_limit_is_named_and_nothing_is_saved(service, capped):
    message = {"role": "user", "content": "x" * (ROOM - 100)}
    for path, body, limit in [
        ("/v2/conversations", "[" * ROOM, "64"),
        ("/v2/conversations", filled(CALL, "messages", "{}"), "10,000"),
        ("/v2/conversations", json.dumps(CALL | {"messages": [message]}), "200,000"),
        ("/v2/conversations", filled(CALL, "group_tags", '"a"'), "10"),
        ("/v2/conversations", json.dumps(CALL | {"participant_tag": "x" * ROOM}), "200"),
        ("/v2/memory-stores", filled(CALL, "pinned_memories", '"a"'), "50"),
        (f"{capped}/pinned", json.dumps({"memory": "x" * ROOM}), "2,000"),
        (f"{capped}/profile", json.dumps({"text": "x " * (ROOM // 2)}), "2,000"),
        (f"{capped}/search", json.dumps({"query": "x " * (ROOM // 2)}), "4,000"),
    ]:
        answer = service.fetch(path, "POST", data=body, headers={"x-api-key": service.key})
        assert (answer.status_code, answer.json()["code"]) == (400, "limit_exceeded"), path
        assert limit in answer.json()["error"]

    export = service.request("GET", f"{capped}/export").json()
    assert export["conversations"] == export["pins"] == export["facts"] == []


@pytest.mark.parametrize(
    ("path", "limit"),
    [("/v2/conversations", "10 MB"), ("/v2/callbacks/none", "10 MB"), ("/v2/memory-stores/import", "2 GB")],
)
def test_too_long_a_body_is_refused_before_any_of_it_is_sent(service, capped, path, limit):
    with closing(HTTPConnection("127.0.0.1", service.port, timeout=30)) as connection:
        connection.request(
            "POST", path, headers={"x-api-key": service.key, "Content-Length": str(3 * 1024**3)}
        )
        answer = connection.getresponse()
        assert answer.status == 413
        assert limit in json.load(answer)["error"]
