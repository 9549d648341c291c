import io
import json
import logging

import pytest
from django.http import HttpResponse
from django.urls import path

from config.logs import JsonFormatter
from config.task_queue import hide_error_message

pytestmark = pytest.mark.urls("tests.config.test_logs")


def crash(request, token):
    try:
        int(token)
    except ValueError as error:
        raise RuntimeError(token) from error


urlpatterns = [
    path("door/<token>", lambda request, token: HttpResponse()),
    path("crash/<token>", crash),
]


@pytest.fixture
def lines():
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(JsonFormatter())
    logging.getLogger().addHandler(handler)
    yield lambda: [json.loads(line) for line in handler.stream.getvalue().splitlines()]
    logging.getLogger().removeHandler(handler)


def test_a_request_is_logged_by_its_route_under_the_id_in_its_answer(client, lines):
    response = client.get("/door/marmalade?tag=marmalade")
    [line] = lines()
    assert (line["method"], line["route"], line["status"]) == ("GET", "/door/<token>", 200)
    assert line["request_id"] == response["X-Request-Id"]
    assert "marmalade" not in str(line)


def test_a_proxys_request_id_is_kept_but_words_are_not(client):
    given = "0f8fad5b-d9cb-469f-a165-70867728950e"
    assert client.get("/door/1", headers={"X-Request-Id": given})["X-Request-Id"] == given
    assert "anna" not in client.get("/door/1", headers={"X-Request-Id": "anna" * 5})["X-Request-Id"]


def test_a_crash_is_logged_with_its_types_and_frames_but_not_its_message(client, lines):
    client.raise_request_exception = False
    assert client.get("/crash/marmalade").status_code == 500
    failure, request = lines()
    assert [each["type"] for each in failure["exceptions"]] == [
        "builtins.RuntimeError",
        "builtins.ValueError",
    ]
    assert failure["exceptions"][0]["frames"][-1].endswith(" in crash")
    assert failure["request_id"] == request["request_id"]
    assert "marmalade" not in str(lines())


def test_a_librarys_line_gives_its_place_and_not_what_it_quotes(lines):
    logging.getLogger("some.library").warning("could not parse marmalade")
    logging.getLogger("gunicorn.error").error("Error handling request %s %s", "GET", "/door/marmalade")
    unknown, known = lines()
    assert "test_logs" in unknown["message"]
    assert known["message"].startswith("Error handling request GET")
    assert "marmalade" not in str(lines())


def test_a_failed_task_keeps_its_frames_and_loses_its_message(lines):
    trace = 'marmalade : Traceback:\n  File "/app/tasks.py", line 7, in drain\nValueError: marmalade\n'
    task = {"func": "tasks.drain", "success": False, "result": trace}
    hide_error_message(task)
    assert task["result"] == "/app/tasks.py:7 in drain"
    assert lines()[0]["frames"] == [task["result"]]
