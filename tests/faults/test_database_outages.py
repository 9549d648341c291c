import signal

import pytest

from tests.support.faults import seconds_taken, skip_the_wait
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
