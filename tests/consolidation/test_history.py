"""What runs and deliveries add up to, through failures, retries and pruning."""

from datetime import timedelta

import pytest
from django.db.models import Sum
from django.utils import timezone

from memory.actions import history
from memory.actions.retention import apply_retention
from memory.models import ActivityTotal, ConsolidationRun, Conversation, Delivery
from tests.support.api import ok, work
from tests.support.center import Visitor, words_of
from tests.support.console import Staff
from tests.support.model_server import completion, fact, failure, learned

BEES = learned(facts=[fact("Keeps bees", "I keep bees")])


def days_on(days):
    apply_retention(timezone.now() + timedelta(days=days))


def overview(staff):
    context = staff.client.get("/console").context
    return [(chart.title, chart.headline) for chart in context["charts"]], context["start"].steps_done


def fail_four_times(model):
    model.default = completion("Not JSON.", prompt_tokens=9000)
    for _ in range(4):
        ConsolidationRun.objects.filter(state="pending").update(due_at=timezone.now())
        work()


@pytest.mark.parametrize("way", ["console", "reprocess", "more turns"])
def test_a_retried_run_keeps_the_tokens_and_tries_of_its_failures(anna, model, way):
    call, staff = anna.start("I keep bees.", ended=True), Staff(anna, "owner")
    fail_four_times(model)
    retry = {
        "console": lambda: staff.client.post("/console/runs/retry"),
        "reprocess": lambda: ok(anna.api.post(f"{call.url}/reprocess")),
        "more turns": lambda: anna.send("I keep bees.", "I row.", conversation_id=call.id, ended=True),
    }
    assert call.status == "failed"
    retry[way]()
    work()
    assert call.status == "pending"
    model.default = BEES
    ConsolidationRun.objects.update(due_at=timezone.now())
    work()
    run = ConsolidationRun.objects.get()
    assert (call.status, run.attempts, run.model_calls) == ("consolidated", 6, 6)
    assert run.input_tokens > 45_000
    assert ("Model tokens", f"{run.input_tokens + run.output_tokens:,}") in overview(staff)[0]


def test_a_failed_screening_keeps_its_tokens_when_the_next_turn_queues_it_again(anna, model):
    anna.off_limits("my old job")
    work()
    call = anna.start("I keep bees.")
    fail_four_times(model)
    call.say("I row.")
    assert ConsolidationRun.objects.get(state="pending").input_tokens == 36_000


def test_old_runs_and_deliveries_go_and_the_totals_stay(anna, model, monkeypatch):
    monkeypatch.setattr(history, "BATCH", 2)
    model.reply(BEES)
    anna.talk("I keep bees.")
    for _ in range(3):
        anna.start().end("Hello there.")
    staff, page = Staff(anna, "owner"), f"/facts/{anna.fact('bees')['fact_id']}"
    before, used = overview(staff), ConsolidationRun.objects.aggregate(Sum("attempts"), Sum("input_tokens"))
    assert "Delivered 3 times" in staff.read(page)
    days_on(89)
    assert (ConsolidationRun.objects.count(), Delivery.objects.count()) == (4, 3)
    for _ in range(2):
        days_on(91)
    assert (ConsolidationRun.objects.count(), Delivery.objects.count()) == (0, 0)
    assert overview(staff) == before
    assert ActivityTotal.objects.aggregate(Sum("attempts"), Sum("input_tokens")) == used
    assert "Delivered 3 times" in staff.read(page)


def test_a_failed_run_stays_until_its_transcript_expires_and_a_waiting_one_stays(acme, anna, model):
    model.reply(failure(401))
    anna.talk("I keep bees.")
    acme.person("ben").start("I row.", ended=True)
    days_on(91)
    assert sorted(ConsolidationRun.objects.values_list("state", flat=True)) == ["failed", "pending"]
    days_on(3650)
    assert ConsolidationRun.objects.get().state == "pending"


def test_an_old_conversations_pages_do_not_claim_that_nothing_was_delivered(anna):
    anna.pin("Speaks Welsh.")
    call = anna.start()
    call.end("Hello there.")
    assert Delivery.objects.exists()
    Conversation.objects.update(received_at=timezone.now() - timedelta(days=91))
    days_on(91)
    assert "no longer kept" in Staff(anna).read(f"/conversations/{call.id}")
    assert "no longer kept" in words_of(Visitor(anna).get(f"/conversations/{Conversation.objects.get().id}"))
