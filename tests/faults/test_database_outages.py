import signal
from contextlib import suppress
from uuid import uuid4

import psutil
import pytest
import requests

from tests.support.faults import seconds_taken, skip_the_wait
from tests.support.phone_calls import CALLER, VapiCall
from tests.support.service import eventually, is_alive


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["stopped", "killed"])
def test_postgresql_going_down_under_load_is_restarted_and_loses_nothing(service, runtime, number):
    with runtime.under_load():
        postmaster = service.processes("bin/postgres")[0]
        postmaster.send_signal(number)
        eventually(lambda: postmaster not in service.processes())
        eventually(service.is_healthy)
    assert set(runtime.refusals) <= {503}
    skip_the_wait(service, "running", "pending")
    runtime.assert_each_learned_once()


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGINT], ids=["frozen", "stopped"])
def test_a_phone_call_is_put_through_while_the_database_is_away(service, runtime, number):
    runtime.hand_over(tag="ringer")
    runtime.assert_each_learned_once()
    runtime.call("PUT", "/v2/participants?participant_tag=ringer", {"phone": CALLER})
    settings = {"secret": "a-secret-of-the-platform", "inbound": True, "assistant_id": "assistant-1"}
    url = runtime.call("PUT", "/v2/pals/tutor/platforms/vapi", settings).json()["inbound_url"]

    def ring():
        request = VapiCall(uuid4().hex).request()
        reply = requests.post(url, json=request, headers={"X-Vapi-Secret": settings["secret"]}, timeout=30)
        assert reply.json()["assistantId"] == "assistant-1"
        return reply.json()["assistantOverrides"]["variableValues"]["memory"]

    eventually(lambda: "cello" in ring())
    postmaster = service.processes("bin/postgres")[0]
    database = [postmaster, *(postmaster.children() if number == signal.SIGSTOP else ())]
    service.process.suspend()
    try:
        for process in database:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        eventually(lambda: number == signal.SIGSTOP or not is_alive(postmaster))
        seconds, memory = seconds_taken(ring)
    finally:
        for process in (*database, service.process):
            with suppress(psutil.NoSuchProcess):
                process.resume()
    assert (memory, seconds < 7.5) == ("", True)
    eventually(lambda: "cello" in ring())
    eventually(lambda: runtime.call("DELETE", "/v2/participants?participant_tag=ringer").ok)


def test_while_the_database_is_away_every_door_says_503_at_once(service, runtime):
    postmaster = service.processes("bin/postgres")[0]
    service.process.suspend()  # Or it would bring the database straight back.
    try:
        postmaster.send_signal(signal.SIGINT)
        eventually(lambda: not is_alive(postmaster))
        seconds, answer = seconds_taken(lambda: runtime.call("GET", "/v2/memory-stores"))
        others = [
            service.fetch(path, cookies={"sessionid": "x" * 32})
            for path in ("/healthz", "/readyz", "/console")
        ]
    finally:
        service.process.resume()
    assert (answer.status_code, answer.json()["code"]) == (503, "database_unavailable")
    assert answer.headers["Retry-After"]
    assert seconds < 5
    assert [each.status_code for each in others] == [503, 503, 503]
    runtime.hand_over()
    runtime.assert_each_learned_once()
