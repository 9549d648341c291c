"""The model's checks against off-limits topics, and what the PAL is told while they wait."""

import pytest
from django.utils import timezone

from consolidation import offlimits
from memory.actions.forgetting import retract
from memory.models import ConsolidationRun, OffLimitsTopic, Turn
from memory.text.spans import Span
from tests.support.api import ok, work
from tests.support.model_server import fact, failure, learned, minimal, screened


def flagging(*words):
    return lambda request: screened(request, *words) if request.kind == "screening" else minimal(request)


def try_again():
    ConsolidationRun.objects.filter(state="pending").update(due_at=timezone.now())
    work()


def shown(model):
    return [item["text"] for request in model.calls("screening") for item in request.data["texts"]]


@pytest.mark.parametrize("trouble", [failure(503), failure(401)], ids=["down", "failed for good"])
@pytest.mark.parametrize("max_tokens", [200, 1200])
def test_the_next_call_is_told_that_the_last_is_not_available_yet(anna, model, trouble, max_tokens):
    anna.off_limits("my old job")
    model.default = trouble
    call = anna.talk("I keep bees.")
    context = anna.start(max_tokens=max_tokens).context
    assert "not available yet" in context
    assert "bees" not in context
    assert "no memories" not in context
    model.default = minimal
    call.reprocess()
    try_again()
    context = anna.start().context
    assert ("not available" in context, "bees" in context) == (False, True)


def test_a_call_is_not_told_so_of_its_own_turns_or_while_memory_is_paused(anna, model):
    anna.off_limits("my old job")
    assert "not available" not in anna.start("I keep bees.").context
    assert "not available" in anna.text()
    anna.set(paused=True)
    assert "not available" not in anna.text()


def test_a_conversation_that_is_handed_over_is_screened_once(anna, model):
    anna.off_limits("my old job")
    work()
    anna.talk("I keep bees.")
    assert [request.kind for request in model.requests] == ["screening", "learner"]


def test_the_names_that_are_tied_to_a_topic_are_screened_for_too(anna, model):
    anna.off_limits("my old job")
    OffLimitsTopic.objects.update(names=["Grimsby"])
    anna.talk("I keep bees.")
    assert model.calls("screening")[-1].data["topics"] == ["my old job", "Grimsby"]
    assert model.calls("learner")[-1].data["off_limits"] == ["my old job", "Grimsby"]


def test_what_the_person_chose_to_keep_outlasts_the_check_and_the_next_topics(anna, model, traces):
    said = "I learned to weld in Grimsby"
    model.reply(learned(facts=[fact("Learned to weld in Grimsby", said), fact("Was in Grimsby", said)]))
    anna.talk(f"{said}. The Grimsby foreman was cruel.")
    kept = anna.fact("weld")
    anna.off_limits("my divorce")
    OffLimitsTopic.objects.update(kept_ids=[kept["fact_id"]])
    model.default = flagging("Grimsby")
    work()
    assert [(each["text"], each["sources"]) for each in anna.facts()] == [(kept["text"], kept["sources"])]
    assert traces.of("foreman") == []
    assert not any("weld" in text for text in shown(model))
    model.default = minimal
    anna.off_limits("lotteries")
    work()
    assert model.calls("screening")[-1].data["topics"] == ["lotteries"]
    assert any("weld" in text for text in shown(model))


def test_the_check_of_a_store_goes_on_from_the_page_where_it_failed(anna, model, monkeypatch, traces):
    monkeypatch.setattr(offlimits, "PAGE", 2)
    anna.talk("I keep bees.", "Grimsby was grey.", "I speak Welsh.", "I row.", "Grimsby was wet.")
    model.default = flagging("Grimsby")
    model.reply(model.default, failure(503))
    anna.off_limits("my divorce")
    work()
    assert not OffLimitsTopic.objects.get().checked
    try_again()
    assert OffLimitsTopic.objects.get().checked
    assert (shown(model).count("I keep bees."), traces.of("Grimsby")) == (1, [])


def test_a_call_that_ends_during_a_check_is_learned_between_its_pages(anna, model, monkeypatch, traces):
    monkeypatch.setattr(offlimits, "PAGE", 1)
    anna.talk("Grimsby was grey.", "I row.", "Grimsby was wet.")
    model.default = flagging("Grimsby")
    model.reply(model.default, failure(503))
    anna.off_limits("my divorce")
    work()
    anna.start("I speak Welsh.", ended=True)
    model.requests.clear()
    try_again()
    assert [request.kind for request in model.requests][:4] == [
        "screening",
        "screening",
        "learner",
        "screening",
    ]
    assert (OffLimitsTopic.objects.get().checked, traces.of("Grimsby")) == (True, [])


@pytest.mark.parametrize(("changed", "calls"), [("another turn", 1), ("the same turn", 2)])
def test_a_screening_is_repeated_only_if_its_own_words_change(anna, model, monkeypatch, changed, calls):
    anna.talk("Grimsby was grey.")
    anna.off_limits("my divorce")
    work()
    anna.start("I keep bees and I row.")
    turn = Turn.objects.get(held=changed == "the same turn")
    release, pending = offlimits._release, [turn]

    def after_a_cut(*arguments):
        while pending:
            retract(turn.conversation, {pending.pop().id: [Span(0, 7)]})
        release(*arguments)

    monkeypatch.setattr(offlimits, "_release", after_a_cut)
    work()
    assert sum("I row" in text for text in shown(model)) == calls
    assert not Turn.objects.filter(held=True).exists()


def test_a_topic_that_is_added_during_a_check_is_checked_from_the_start(anna, model, monkeypatch):
    monkeypatch.setattr(offlimits, "PAGE", 1)
    anna.talk("I keep bees.", "I speak Welsh.")
    model.reply(minimal, failure(503))
    anna.off_limits("my divorce")
    work()
    anna.off_limits("lotteries")
    try_again()
    about_bees = [request.data["topics"] for request in model.calls("screening") if "bees" in request.text]
    assert "lotteries" in about_bees[-1]
    assert len(ok(anna.api.get(f"{anna.url}/off-limits"))["data"]) == 2
    assert not OffLimitsTopic.objects.filter(checked=False).exists()
