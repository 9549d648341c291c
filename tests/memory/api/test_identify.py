from datetime import timedelta

import pytest
from django.utils import timezone

from memory.actions.retention import apply_retention
from tests.support.api import Call, messages, ok, work


@pytest.fixture
def stranger(acme, anna):
    body = {"pal_id": "guide", "anonymous": True, "messages": messages("I play the oboe.")}
    return Call(acme, ok(acme.post("/v2/conversations", body)))


def identify(call, tag):
    return ok(call.api.post(f"{call.url}/identify", {"participant_tag": tag}))


def test_an_anonymous_call_is_served_and_learned_only_once_identified(anna, stranger):
    anna.talk("I live in Leeds.")
    assert (stranger.context, stranger.started["memory_store_id"]) == ("", None)
    stranger.end()
    assert (stranger.status, anna.facts("oboe")) == ("not_saved", [])
    answer = identify(stranger, "anna")
    assert (answer["memory_store_id"], answer["status"]) == (anna.id, "pending")
    assert "Leeds" in answer["conversational_context"]
    work()
    assert anna.fact("oboe")


def test_anonymous_turns_expire_after_a_day(stranger, traces):
    apply_retention(timezone.now() + timedelta(hours=23))
    assert traces.of("oboe")
    apply_retention(timezone.now() + timedelta(hours=25))
    assert traces.of("oboe") == []


def test_identifying_applies_the_stores_controls_to_the_earlier_turns(acme, anna, stranger, traces):
    anna.off_limits("oboe")
    stranger.say("I live in Leeds.")
    identify(stranger, "anna")
    assert stranger.words == ["[not kept]", "I live in Leeds."]


def test_identifying_a_paused_person_keeps_nothing(anna, stranger, traces):
    anna.set(paused=True)
    assert identify(stranger, "anna")["not_saved_because"] == "paused"
    assert traces.of("oboe") == []


def test_identifying_again_moves_the_call_and_the_first_store_forgets_it(acme, anna):
    anna.talk("I collect teapots.")
    call = anna.start()
    call.end("P: How are your teapots?", "I play the oboe.")
    identify(call, "ben")
    work()
    ben = acme.person("ben")
    assert ben.fact("oboe")
    assert "teapot" not in str(ok(acme.get(f"{ben.url}/export")))
    assert "oboe" not in str(ok(acme.get(f"{anna.url}/export")))
    assert all("oboe" not in hit["text"] for hit in anna.search("oboe"))
    assert anna.fact("teapots")
