"""The run table: order, fairness, retries, leases, and changes that arrive while a learner is thinking."""

import json
from datetime import date, timedelta

import pytest
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import OrmQ, Schedule

from config.task_queue import install_schedules
from consolidation import runs
from consolidation.pipeline import process_run
from consolidation.tasks import sweep
from memory.models import ConsolidationRun, Store
from tests.support.api import MONDAY, ok, work
from tests.support.model_server import completion, cut_off, fact, failure, learned, mention

BEES = learned(facts=[fact("Keeps bees", "I keep bees")])


def wait_out_the_back_off():
    ConsolidationRun.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(seconds=1))
    runs.revive()
    work()


def test_a_transcript_is_queued_with_a_wake_up_that_carries_nothing(anna):
    anna.start("I keep bees.", ended=True)
    assert ConsolidationRun.objects.get().state == "pending"
    assert {(task.func(), task.args(), str(task.kwargs())) for task in OrmQ.objects.all()} == {
        ("consolidation.tasks.drain", (), "{}")
    }


@pytest.mark.parametrize(
    "wrap", ["<think>Bees, then.</think>\n```json\n{}\n```", "Here you are:\n```\n{}\n```\nAnything else?"]
)
def test_a_wrapped_reply_is_read_and_its_tokens_are_recorded(anna, model, wrap):
    model.reply(wrap.format(json.dumps(BEES)))
    assert anna.talk("I keep bees.").status == "consolidated"
    assert anna.fact("bees")["sources"][0]["quote"] == "I keep bees"
    run = ConsolidationRun.objects.get()
    assert (run.learner, run.model_calls, run.changes["facts_added"]) == (model.name, 1, 1)
    assert run.input_tokens > run.output_tokens > 0


@pytest.mark.parametrize(
    "reply",
    [
        cut_off(),
        completion('{"facts": ['),
        completion(""),
        completion(None),
        failure(200),
        failure(200, code=502),
    ],
    ids=["cut off", "broken", "empty", "null", "error in a 200", "provider error in a 200"],
)
def test_a_bad_reply_is_retried_then_fails_visibly_with_the_transcript_kept(anna, model, reply):
    model.default = reply
    call = anna.talk("I keep bees.")
    for _ in range(3):
        assert call.status == "pending"
        wait_out_the_back_off()
    assert (call.status, call.words, anna.facts()) == ("failed", ["I keep bees."], [])
    assert call.state["error_code"].startswith("model_")
    assert "not yet processed" in anna.text()
    model.default = BEES
    call.reprocess()
    assert (call.status, call.state["error_code"]) == ("consolidated", None)


def test_retry_after_is_honoured_and_other_stores_carry_on(acme, anna, model):
    model.reply(failure(429, headers={"Retry-After": "300"}))
    call = anna.talk("I keep bees.")
    assert acme.person("ben").talk("I speak Welsh.").status == "consolidated"
    assert ConsolidationRun.objects.get(state="pending").due_at - timezone.now() > timedelta(seconds=290)
    assert call.status == "pending"


def test_a_run_that_failed_in_an_outage_recovers_by_itself(anna, model):
    model.default = failure(503)
    call = anna.talk("I keep bees.")
    for _ in range(4):
        wait_out_the_back_off()
    assert call.status == "failed"
    model.default = BEES
    wait_out_the_back_off()
    assert (call.status, len(anna.facts())) == ("consolidated", 1)


@pytest.mark.parametrize(
    "bad",
    [
        {"facts": [fact("Is a pilot", "I am a pilot")]},
        {"facts": [fact("Owns a yacht in Monaco", "I keep bees")]},
        {"retired": [mention("f99", "I keep bees")]},
        {"reinforced": [mention("3f2a9c", "I keep bees")]},
    ],
)
def test_an_ungrounded_change_is_dropped_and_counted_and_the_rest_apply(anna, model, bad):
    model.reply(BEES | {name: BEES[name] + items for name, items in bad.items()})
    anna.talk("I keep bees.")
    assert [found["text"] for found in anna.facts()] == ["Keeps bees"]
    assert ConsolidationRun.objects.get().changes["dropped"] == 1


def test_odd_characters_in_a_reply_are_cleaned(anna, model):
    model.reply(learned(facts=[fact("Keeps\x00 bees\ud83d<|endoftext|>", "I keep bees")]))
    anna.talk("I keep bees.")
    assert anna.fact("bees")["text"] == "Keeps bees"


def test_a_year_of_weekly_talks_costs_one_call_each_roll_ups_included(anna, model):
    for week in range(52):
        lines = [f"This is week {week} of my training.", "P: Well done. Tell me more about how it went."] * 10
        anna.start(*lines, ended=True, at=f"{date(2025, 1, 6) + timedelta(weeks=week)}T10:00:00Z")
    work()
    assert anna.events(kind="rollup")
    assert len(model.requests) == 52


def test_one_run_at_a_time_in_a_store_and_in_the_conversations_order(anna):
    late, early = (anna.start("Hello.", ended=True, at=at) for at in ("2026-06-01T10:00:00Z", MONDAY))
    first = runs.claim_next()
    assert (first.conversation.public_id, runs.claim_next()) == (early.id, None)
    process_run(first)
    assert runs.claim_next().conversation.public_id == late.id


def test_one_accounts_backlog_does_not_starve_another(acme, rival):
    for number in range(5):
        acme.person(f"person-{number}").start("Hello.", ended=True)
    rival.person().start("Hello.", ended=True)
    assert {runs.claim_next().account_id for _ in range(2)} == {acme.account.id, rival.account.id}


def test_a_dead_workers_run_is_taken_back_and_applied_once(anna):
    call = anna.start("I keep bees.", ended=True)
    stalled = runs.claim_next()
    wait_out_the_back_off()
    assert ConsolidationRun.objects.get().error_code == "worker_died"
    wait_out_the_back_off()
    process_run(stalled)
    assert (call.status, len(anna.fact("bees")["sources"])) == ("consolidated", 1)
    assert [e["action"] for e in ok(anna.api.get(f"{anna.url}/audit"))["data"]].count(
        "conversation.consolidated"
    ) == 1


def test_the_schedules_are_installed_once_and_the_sweep_renews_roll_ups(anna):
    install_schedules()
    install_schedules()
    tasks = list(Schedule.objects.values_list("func", flat=True))
    assert tasks.count("consolidation.tasks.sweep") == 1
    assert all(callable(import_string(task)) for task in tasks)
    calls = [anna.talk(f"I bought {n} teapots yesterday.", at=f"2026-0{n}-05T10:00:00Z") for n in range(1, 5)]
    assert anna.events(kind="rollup")
    ok(anna.api.delete(calls[-1].url))
    OrmQ.objects.all().delete()
    sweep()
    assert OrmQ.objects.exists()
    work()
    assert anna.events(kind="rollup") == []
    assert not Store.objects.get().needs_upkeep


def meanwhile(act, reply):
    """A reply that comes only after `act` has gone through, as if the model were slow."""

    def answer(request):

        try:
            act()
        finally:
            connection.close()
        return reply

    return answer


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("erase", ["person", "conversation", "reset"])
def test_a_run_writes_nothing_if_its_person_is_erased_while_it_waits_on_the_model(anna, model, traces, erase):
    call = anna.start("I keep bees.", ended=True)
    ways = {
        "person": lambda: anna.api.delete("/v2/participants", participant_tag="anna"),
        "conversation": lambda: anna.api.delete(call.url),
        "reset": lambda: anna.api.post(f"{anna.url}/reset"),
    }
    model.reply(meanwhile(lambda: ok(ways[erase]()), BEES))
    work()
    assert (len(model.requests), call.status, traces.of("bees")) == (1, "deleted", [])


@pytest.mark.django_db(transaction=True)
def test_a_run_starts_over_if_something_is_forgotten_while_it_waits(anna, model, traces):
    model.reply(learned(facts=[fact("Collects teapots", "I collect teapots")]))
    anna.talk("I collect teapots.", at=MONDAY)
    stale = learned(facts=[fact("Polishes teapots", "I polish my teapots")])
    model.reply(meanwhile(lambda: anna.forget("teapots"), stale), BEES)
    assert anna.talk("I polish my teapots. I keep bees.").status == "consolidated"
    assert traces.of("teapot") == []
    assert anna.fact("bees")
