"""A long conversation's progress: kept across failures, and gone as soon as anything is forgotten."""

from datetime import timedelta

import pytest
from django.utils.timezone import now

from consolidation import runs
from consolidation.runs import RunCheckpoint
from memory.access.actors import SYSTEM
from memory.actions.conversations import retry_run
from memory.actions.retention import apply_retention
from memory.models import ConsolidationRun
from tests.support.api import ok, work
from tests.support.model_server import fact, failure, learned, screened
from tests.support.snapshots import snapshot
from tests.support.traces import in_database

CHATTER = "P: " + "Clouds form when damp air rises and cools. " * 12
LONG = ["I keep axolotls.", *[CHATTER] * 30, "It rained all day. " * 900, "I drive a tram."]
NOTES = {"I keep axolotls": "Keeps axolotls", "I drive a tram": "Drives a tram"}
CHECKPOINT = "memory_consolidationrun.checkpoint"


def noting(request):
    if request.kind == "screening":
        return screened(request)
    return learned(facts=[fact(note, quote) for quote, note in NOTES.items() if quote in read(request)])


def read(request):
    return "".join(turn["text"] for turn in request.data["turns"] if not turn.get("context"))


def try_again():
    ConsolidationRun.objects.filter(state="pending").update(due_at=now())
    work()


@pytest.fixture(autouse=True)
def small_window(model, settings):
    settings.MODEL_WINDOW = 8192
    model.default = noting


@pytest.fixture
def interrupted(model, anna):
    model.reply(noting)
    anna.talk("I drive a tram.")
    model.reply(noting, noting, failure(503))
    call = anna.talk(*LONG[:-1])
    assert CHECKPOINT in in_database("axolotl")
    return call


def test_each_part_is_paid_for_once_however_often_the_model_fails(model, anna):
    model.default = lambda request: noting if len(model.requests) % 2 else "Not JSON."
    call = anna.talk(*[CHATTER] * 50, *LONG)
    for _ in range(10):
        try_again()
    assert len(model.requests) > 8
    assert "".join(map(read, model.requests[::2])) == "".join(call.words)
    assert (call.status, {item["text"] for item in anna.facts()}) == ("consolidated", set(NOTES.values()))
    assert CHECKPOINT not in in_database("axolotl")


def test_a_run_that_is_retried_by_hand_goes_on_where_it_failed(model, anna):
    model.reply(noting, failure(401))
    anna.talk(*LONG)
    retry_run(ConsolidationRun.objects.get(state="failed"), actor=SYSTEM)
    work()
    assert read(model.requests[2]) == read(model.requests[1])
    assert len(anna.facts()) == 2


def test_a_run_that_is_taken_from_a_dead_worker_goes_on_where_it_stopped(model, anna, monkeypatch):
    model.reply(noting, failure(503))
    with monkeypatch.context() as patch:
        # A worker that is killed records nothing, and leaves its run under a lease.
        patch.setattr(runs, "fail", lambda *arguments: None)
        anna.talk(*LONG)
    ConsolidationRun.objects.update(due_at=now() - runs.LEASE)
    runs.revive()
    try_again()
    assert sum("I keep axolotls" in read(request) for request in model.requests) == 1
    assert len(anna.facts()) == 2


@pytest.mark.parametrize(
    "forget",
    [
        lambda anna, call: anna.talk("Please forget what I said about axolotls."),
        lambda anna, call: anna.off_limits("axolotls"),
        lambda anna, call: ok(anna.api.delete(call.url)),
        lambda anna, call: ok(anna.api.post(f"{anna.url}/reset", {})),
        lambda anna, call: ok(anna.api.delete(anna.url)),
        lambda anna, call: apply_retention(now() + timedelta(days=3650)),
    ],
    ids=["spoken", "topic", "conversation", "reset", "store", "retention"],
)
def test_forgetting_reaches_saved_progress_at_once(anna, interrupted, traces, forget):
    forget(anna, interrupted)
    assert traces.of("keeps axolotls") == []
    try_again()
    assert traces.of("keeps axolotls") == traces.of("keep axolotls") == []


@pytest.mark.parametrize(
    "change",
    [lambda anna: anna.forget("tram"), lambda anna: anna.correct("tram", "Drives a bus", "wrong")],
    ids=["deleted", "corrected"],
)
def test_progress_is_not_reused_once_memory_has_changed(model, anna, interrupted, change):
    change(anna)
    assert CHECKPOINT not in in_database("axolotl")
    try_again()
    assert sum("I keep axolotls" in read(request) for request in model.requests) == 2


def test_progress_is_not_reused_under_another_role(model, acme, anna, interrupted):
    ok(acme.patch(f"/v2/pals/{anna.pal}", {"role": "coach"}))
    try_again()
    assert sum("I keep axolotls" in read(request) for request in model.requests) == 2


def test_a_members_forgetting_reaches_the_progress_of_a_groups_run(model, acme, anna, traces):
    acme.group("class-1")
    model.default = lambda request: noting if "I keep axolotls" in request.text else failure(503)
    anna.talk(*LONG, group_tags=["class-1"])
    assert ConsolidationRun.objects.filter(checkpoint__isnull=False).count() == 2
    anna.off_limits("axolotls")
    assert traces.of("keeps axolotls") == []


def test_words_forgotten_while_the_model_reads_them_are_not_saved(model, anna, traces):
    anna.start(*LONG, ended=True)
    checkpoint, talk = RunCheckpoint(runs.claim_next()), snapshot(*LONG)
    assert checkpoint.load(talk) is None
    anna.off_limits("axolotls")
    with pytest.raises(runs.Superseded):
        checkpoint.save(talk, ["Keeps axolotls"])
    assert traces.of("keeps axolotls") == []
