"""One worker with many calls in flight."""

import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone
from django_q.models import OrmQ

from consolidation import dispatcher, runs
from consolidation.tasks import drain, keep_up
from memory.models import ConsolidationRun, Store
from tests.support.api import work
from tests.support.model_server import failure, minimal, screened
from tests.support.service import eventually

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def machine(settings, tmp_path, model):
    settings.DATA_DIR = tmp_path
    dispatcher._throttle.cache_clear()


@contextmanager
def working(*gates):
    def run():
        drain()
        connection.close()

    worker = threading.Thread(target=run)
    worker.start()
    try:
        yield
    finally:
        for gate in gates:
            gate.release()
        worker.join()


def hand_over(api, count):
    return [api.person(f"person-{n}").start(f"I read chapter {n}.", ended=True) for n in range(count)]


def connections_open():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")
        return cursor.fetchone()[0]


def test_thirty_two_calls_wait_at_once_and_hold_no_connections(acme, model):
    calls, gates = hand_over(acme, 34), [model.hold() for _ in range(32)]
    with working(*gates):
        gates[-1].wait()
        drain()  # The machine's other worker adds none.
        assert len(model.requests) == ConsolidationRun.objects.filter(state="running").count() == 32
        assert connections_open() < 10
    assert {call.status for call in calls} == {"consolidated"}
    assert len(model.requests) == 34


def test_a_stores_conversations_wait_for_each_other_and_for_no_one_else(acme, anna, model):
    for day in (3, 1, 2):
        anna.start(f"I read chapter {day}.", ended=True, at=f"2026-03-0{day}T10:00:00Z")
    gate = model.hold()
    with working(gate):
        gate.wait()
        other = acme.person("ben").start("I speak Welsh.", ended=True)
        eventually(lambda: other.status == "consolidated")
        assert len(model.requests) == 2
    said = [request.data["turns"][0]["text"] for request in model.requests if "Welsh" not in request.text]
    assert said == [f"I read chapter {day}." for day in (1, 2, 3)]


def test_locked_stores_hold_up_no_other_stores_runs(acme, model):
    hand_over(acme, 6)
    first = list(ConsolidationRun.objects.order_by("due_at").values_list("store_id", flat=True)[:3])
    succeeded = ConsolidationRun.objects.filter(state="succeeded")
    with ExitStack() as worker, transaction.atomic():
        list(Store.objects.filter(id__in=first).select_for_update(no_key=True))
        worker.enter_context(working())
        eventually(lambda: succeeded.count() == 3)
    assert (succeeded.count(), len(model.requests)) == (6, 6)


def test_live_turns_are_screened_while_every_place_is_taken(acme, anna, model, settings):
    settings.MODEL_CONCURRENCY = 2
    anna.off_limits("my old job")
    earlier = anna.start("I speak Welsh.")
    work()
    anna.api.post(f"{earlier.url}/end")
    hand_over(acme, 3)
    gates = [model.hold(), model.hold()]
    model.default = lambda request: screened(request, "Grimsby") if request.kind == "screening" else minimal
    with working(*gates):
        gates[-1].wait()
        assert ConsolidationRun.objects.filter(store=anna.id, state="running").exists()
        live = anna.start("I keep bees. Those Grimsby years were grey.")
        eventually(lambda: live.words == ["I keep bees. [not kept]"], 20)
        assert len(model.calls("learner")) == 2
    assert earlier.status == "consolidated"


def test_a_server_with_one_slot_uses_up_no_attempts(acme, model):
    slot, all_in = threading.Lock(), threading.Event()

    def serve(request):
        if len(model.requests) >= 6:
            all_in.set()
        if not slot.acquire(blocking=False):
            return failure(429)
        all_in.wait(20)
        slot.release()
        return minimal

    calls, model.default = hand_over(acme, 6), serve
    drain()
    assert {call.status for call in calls} == {"consolidated"}
    found = ConsolidationRun.objects.all()
    assert {run.counted_attempts for run in found} == {1}
    assert sum(run.attempts for run in found) == len(model.requests) > 6


def test_a_run_that_is_always_crowded_out_fails_in_the_end(anna):
    call = anna.start("I keep bees.", ended=True)
    for _ in range(12):
        assert call.status == "pending"
        ConsolidationRun.objects.update(due_at=timezone.now())
        runs.defer(runs.claim_next(), "model_timeout")
    assert (call.status, call.state["error_code"]) == ("failed", "model_timeout")


def kill_the_worker():
    for _ in range(2):
        ConsolidationRun.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(seconds=1))
        runs.revive()


def test_runs_that_die_together_twice_are_then_taken_one_at_a_time(acme, model):
    calls = hand_over(acme, 3)
    for _ in range(2):
        assert all(runs.claim_next() for _ in calls)
        kill_the_worker()
    gate = model.hold()
    with working(gate):
        gate.wait()
        fresh = acme.person("ben").start("I speak Welsh.", ended=True)
        eventually(lambda: fresh.status == "consolidated")
        assert len(model.requests) == 2
    assert {call.status for call in calls} == {"consolidated"}


def test_a_worker_that_dies_after_an_outage_does_not_end_the_run(anna):
    call = anna.start("I keep bees.", ended=True)
    ConsolidationRun.objects.update(attempts=9, error_code="model_unreachable")
    runs.claim_next()
    kill_the_worker()
    work()
    assert call.status == "consolidated"


def test_upkeep_has_a_task_of_its_own(anna):
    calls = [anna.talk(f"I bought {n} teapots.", at=f"2026-0{n}-05T10:00:00Z") for n in range(1, 5)]
    anna.api.delete(calls[-1].url)
    assert anna.events(kind="rollup")
    assert "consolidation.tasks.keep_up" in [task.func() for task in OrmQ.objects.all()]
    keep_up()
    assert anna.events(kind="rollup") == []
