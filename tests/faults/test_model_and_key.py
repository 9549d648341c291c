import pytest

from tests.support.faults import skip_the_wait, worker_calling
from tests.support.model_server import HANG_UP, failure, minimal
from tests.support.service import eventually, kill


def error_codes(service, store):
    rows = service.sql("SELECT error_code FROM memory_consolidationrun WHERE store_id = %s", [store])
    return [code for (code,) in rows if code]


@pytest.mark.parametrize(
    "trouble",
    [HANG_UP, failure(503), failure(429, headers={"Retry-After": "1"})],
    ids=["down", "overloaded", "rate-limiting"],
)
def test_a_run_waits_out_a_failing_model_and_is_then_learned_once(service, runtime, model, trouble):
    model.default = trouble
    name = runtime.hand_over()
    eventually(lambda: error_codes(service, runtime.stores[name]))
    assert runtime.status(name) == "pending"
    assert runtime.call("GET", f"/v2/memory-stores/{runtime.stores[name]}/context").status_code == 200
    model.default = minimal
    skip_the_wait(service, "pending")
    runtime.assert_each_learned_once()


def test_a_slow_model_holds_up_its_own_store_and_no_other(runtime, model):
    gate = model.hold()
    slow = runtime.hand_over(tag="patient")
    gate.wait()
    behind = runtime.hand_over(tag="patient")
    runtime.await_learned(runtime.hand_over(), seconds=25)
    assert runtime.status(slow) == runtime.status(behind) == "pending"
    gate.release()
    runtime.assert_each_learned_once()


def test_a_conversation_that_kills_its_worker_every_time_fails_alone(service, runtime, model):
    crashes = []

    def crash_on_poison(request):
        if "hemlock" not in request.text:
            return minimal
        crashes.append(worker_calling(model, service))
        kill(crashes[-1])
        skip_the_wait(service, "running")
        return HANG_UP

    def has_failed():
        skip_the_wait(service, "pending")
        return runtime.status(poison) == "failed"

    model.default = crash_on_poison
    poison = runtime.hand_over("I grow hemlock.", tag="gardener")
    eventually(has_failed, 120)
    assert 2 <= len(crashes) <= 10
    runtime.await_learned(runtime.hand_over(tag="gardener"))
    runtime.await_learned(runtime.hand_over())

    model.default = minimal
    assert runtime.call("POST", f"/v2/conversations/{poison}/reprocess").status_code == 202
    runtime.await_learned(poison)


def test_after_a_change_of_secret_key_keys_callbacks_erasures_and_waiting_runs_hold(service, runtime):
    erased = runtime.hand_over(tag="private")
    runtime.await_learned(erased)
    assert runtime.call("DELETE", f"/v2/conversations/{erased}").status_code == 204
    del runtime.stores[erased]
    live = {"pal_id": "tutor", "participant_tag": "live"}
    callback = (
        runtime.call("POST", "/v2/conversations", live).json()["callback_url"].removeprefix(service.url)
    )
    for process in service.processes("qcluster"):
        process.suspend()
    runtime.hand_over()  # Its wake-up is signed with the old key.

    service.stop()
    service.environment["THROUGHLINE_SECRET_KEY"] = "another key, long enough to be a real one " * 2
    service.start()

    assert "The secret key has changed" in service.log
    runtime.assert_each_learned_once()
    again = {"pal_id": "tutor", "participant_tag": "private", "conversation_id": erased}
    assert runtime.call("POST", "/v2/conversations", again).json()["status"] == "deleted"
    payload = {"properties": {"transcript": [{"role": "user", "content": "Hello."}]}}
    assert service.fetch(callback, "POST", json=payload).json()["status"] == "pending"
