"""The callback URL of one conversation."""

import pytest
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.errors import Refused
from memory.integrations.platforms import read_call
from tests.support.api import MONDAY, ok, work
from tests.support.payloads import GREETING, PAYLOADS, SAID, retell, tavus

each_platform = pytest.mark.parametrize("platform", PAYLOADS)


def post(call, payload):
    return Client().post(call.started["callback_url"], payload, content_type="application/json")


@each_platform
def test_a_payload_is_learned_once_and_only_what_was_said_is_kept(anna, traces, platform):
    call = anna.start(at=MONDAY)
    for _ in range(2):
        ok(post(call, PAYLOADS[platform]()))
        work()

    assert [(turn["role"], turn["content"], turn["said_at"]) for turn in call.turns] == [
        ("assistant", GREETING, "2026-03-02T16:00:01Z"),
        ("user", SAID, "2026-03-02T16:00:04Z"),
    ]
    assert call.status == "consolidated"
    assert len(anna.fact("bees")["sources"]) == len(anna.events(kind="conversation")) == 1
    assert traces.of("zeppelin") == []


@pytest.mark.parametrize(
    "event",
    [
        {"event_type": "system.replica_joined", "properties": {"replica_id": "r1"}},
        {"event_type": "application.perception_analysis", "properties": {"analysis": "Looks tired."}},
        {"message": {"type": "status-update", "status": "in-progress"}},
        {"event": "call_started", "call": {"call_id": "call-1"}},
        {"type": "post_call_audio", "data": {"full_audio": "AAAA"}},
        [],
    ],
)
def test_other_events_get_a_200_and_change_nothing(anna, event):
    call = anna.start()
    assert ok(post(call, event)) == {"status": "ignored"}
    assert (call.status, call.turns) == ("active", [])


def test_turns_sent_live_are_not_saved_twice(anna):
    call = anna.start(f"P: {GREETING}", SAID, at=MONDAY)
    ok(post(call, tavus()))
    assert call.words == [GREETING, SAID]


def test_a_late_payload_does_not_bring_back_an_erased_conversation(acme, anna, traces):
    call = anna.start()
    ok(acme.delete(call.url))
    assert ok(post(call, tavus())) == {"status": "deleted"}
    assert traces.of("bees") == []


def test_a_payload_about_someone_else_is_refused(anna):
    call = anna.start()
    assert post(call, retell({"participant_tag": "ben"})).status_code == 409
    assert call.turns == []


def test_an_altered_token_or_the_tools_token_lets_nothing_in(anna):
    call, other = anna.start(), anna.start()
    base, _, token = call.started["callback_url"].rpartition("/")
    borrowed = other.started["callback_url"].rpartition("/")[2][:64] + token[64:]
    for wrong in (token[:-1], borrowed, call.started["tools"]["token"], "é"):
        assert Client().post(f"{base}/{wrong}", tavus(), content_type="application/json").status_code == 404
    assert call.turns == other.turns == []


def test_the_token_stays_out_of_the_log(anna, traces):
    call = anna.start()
    token = call.started["callback_url"].rpartition("/")[2]
    ok(post(call, tavus() | {"webhook_url": call.started["callback_url"]}))
    assert post(call, "{").status_code == 400
    assert any("callbacks" in line for line in traces.logged)
    assert traces.of(token[64:]) == []


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@each_platform
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(place=st.integers(0, 1000), value=JSON)
def test_a_payload_with_any_value_anywhere_is_read_or_refused(platform, place, value):
    payload = PAYLOADS[platform]({"participant_tag": "anna"})
    found = list(places(payload))
    holder, key = found[place % len(found)]
    holder[key] = value
    try:
        call = read_call(payload)
    except Refused as refusal:
        outcome = refusal.message.endswith(".")
    else:
        outcome = call is None or all(message.text for message in call.transcript.messages)
    assert outcome
