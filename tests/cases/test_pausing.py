"""Pause, consent and the memory modes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.api import MONDAY, ok


def test_a_paused_store_serves_only_the_developers_pins_and_loses_nothing(anna):
    anna.pin("Prefers large type.")
    anna.talk("I live in Leeds.", at=MONDAY)
    anna.set(paused=True)
    assert "Prefers large type." in anna.start().context
    assert "Leeds" not in anna.start().context + anna.text()
    assert anna.search("Leeds") == []
    assert anna.api.post(f"{anna.url}/profile", {"text": "Keeps bees"}).json()["code"] == "paused"
    anna.set(paused=False)
    assert "Leeds" in anna.text()


@pytest.mark.parametrize("line", ["I collect teapots.", "so my teapot shop is closing"])
def test_a_call_during_a_pause_keeps_nothing_however_it_is_sent_again(anna, traces, line):
    anna.set(paused=True)
    call, during = anna.start(), timezone.now().isoformat()
    call.call_back(line)
    anna.set(paused=False)
    call.call_back(line)
    call.say(line)
    anna.talk(line, conversation_id=call.id)
    anna.talk(line, at=during)
    assert (call.status, call.state["not_saved_because"]) == ("not_saved", "paused")
    assert traces.of("teapot") == []
    assert anna.talk("I speak Welsh.").status == "consolidated"


def test_a_call_that_a_pause_interrupts_keeps_only_what_came_before(anna, traces):
    call, began = anna.start("I speak Welsh."), (timezone.now() - timedelta(minutes=1)).isoformat()
    anna.set(paused=True)
    anna.set(paused=False)
    call.end("I speak Welsh.", "I collect teapots.")
    anna.talk("I collect teapots.", at=began)
    assert traces.of("teapot") == []
    assert anna.fact("Welsh")
    assert anna.talk("I play the oboe.", at=MONDAY).status == "consolidated"


def test_an_opt_in_pal_keeps_nothing_from_before_consent(acme, traces):
    acme.pal("guide", memory_mode="opt_in")
    anna = acme.person()
    early = anna.talk("I collect teapots.")
    assert early.state["not_saved_because"] == "no_consent"
    store = anna.set(consent=True, consent_given_by="parent")
    assert (store["consent"], store["consent_given_by"]) == (True, "parent")
    early.call_back("I collect teapots.")
    anna.talk("I collect teapots.", at=MONDAY)
    anna.talk("I speak Welsh.")
    assert traces.of("teapot") == []
    assert "Welsh" in anna.text()
    anna.set(consent=False)
    assert "Welsh" not in anna.text()
    assert {"consent.given", "consent.withdrawn"} <= {
        e["action"] for e in ok(acme.get(f"{anna.url}/audit"))["data"]
    }


def test_a_pal_with_memory_off_neither_serves_nor_keeps(acme, anna, traces):
    anna.talk("I speak Welsh.")
    ok(acme.patch("/v2/pals/guide", {"memory_mode": "off"}))
    assert anna.start().context == ""
    assert anna.talk("I collect teapots.").status == "not_saved"
    assert traces.of("teapot") == []


@pytest.mark.parametrize(("memory", "recalls"), [("read_only", True), ("off", False)])
def test_one_conversation_can_be_left_out(anna, traces, memory, recalls):
    anna.talk("I speak Welsh.")
    call = anna.start("I collect teapots.", memory=memory)
    assert ("Welsh" in call.context) == recalls
    assert bool(anna.search("Welsh", conversation_id=call.id)) == recalls
    call.end()
    anna.talk("I collect teapots.", conversation_id=call.id, memory="on")
    assert (call.status, traces.of("teapot")) == ("not_saved", [])
