"""An append reads only the end of its conversation, and screens as if it had read it all."""

import pytest
from django.db.models.signals import post_init

from memory.models import Turn
from tests.support.api import messages


def chat(turns):
    return [f"{'P: ' * (number % 2)}That is line {number}." for number in range(turns)]


def turns_read(action):
    made = []

    def note(instance, **signal):
        made.append(instance)

    post_init.connect(note, Turn)
    try:
        action()
    finally:
        post_init.disconnect(note, Turn)
    return len(made)


def test_an_append_reads_no_more_of_a_long_conversation_than_of_a_short_one(anna):
    def costs(length):
        call = anna.start(*chat(length))
        sent, sent_again = (turns_read(lambda: call.say("One more.", position=length)) for _ in range(2))
        assert call.state["turn_count"] == length + 1
        return sent, sent_again

    assert costs(400) == costs(40)


def test_a_turn_that_arrives_late_takes_its_place_far_back(anna):
    lines = chat(100)
    call = anna.start(*lines[:40])
    call.say(*lines[41:], position=41)
    clash = anna.api.post(f"{call.url}/messages", {"messages": messages("Not so."), "position": 3})
    assert clash.json()["code"] == "position_taken"
    call.say(lines[40], position=40)
    call.say("The last.")
    assert [turn["position"] for turn in call.turns] == list(range(101))
    assert list(Turn.objects.values_list("order", flat=True)) == list(range(101))
    assert call.state["turn_count"] == 101


@pytest.mark.parametrize("stretch", [4, 10, 12, 46, 120])
def test_off_the_record_holds_however_long_it_lasts(anna, traces, stretch):
    call = anna.start(*chat(30), "Let's go off the record.", "P: Of course.", *chat(stretch))
    call.say("I am buying a zeppelin.")
    assert traces.of("zeppelin") == []
    call.say("Back on the record.", "I keep bees.")
    assert call.words[-1] == "I keep bees."


def test_a_request_still_reaches_the_start(anna, traces):
    call = anna.start("I am buying a zeppelin.", "P: Goodness.", *chat(60))
    call.say("Please forget this conversation.")
    assert traces.of("zeppelin") == []
    assert call.state["turn_count"] == 63
