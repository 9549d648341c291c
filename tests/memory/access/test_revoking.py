"""Revoking a key ends what it was handed."""

from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db.models import F
from django.test import Client

from consolidation.tasks import sweep
from memory.models import Conversation
from tests.support.api import messages, ok, work
from tests.support.members import add_member, client_for


@pytest.fixture
def runtime(acme, anna):
    anna.talk("I keep bees on the roof.")
    return acme.with_key("runtime")


@pytest.fixture
def call(runtime):
    return runtime.person("anna").start()


def revoke(api, *flags):
    call_command("revokekey", api.key.prefix, *flags)


def post(url, body, token=""):
    return Client().post(url, body, "application/json", headers={"Authorization": f"Bearer {token}"})


def search(call, token=None):
    return post("/v2/tools/memory_search", {"query": "bees"}, token or call.started["tools"]["token"])


def deliver(call, said="I play the oboe.", **more):
    properties = {"transcript": messages(said)}
    payload = {"event_type": "application.transcription_ready", "properties": properties, **more}
    answer = post(call.started["callback_url"], payload)
    work()
    return answer


def test_a_token_is_refused_at_once_and_another_keys_for_the_same_call_is_not(anna, runtime, call):
    token, same_call = call.started["tools"]["token"], anna.start(conversation_id=call.id)
    assert ok(search(call))["results"]
    revoke(runtime)
    assert search(call).status_code == 401
    assert post("/v2/tools/memory_forget", {"subject": "bees"}, token).status_code == 401
    assert post("/v2/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"}, token).status_code == 401
    assert ok(search(same_call))["results"]


def test_a_token_cannot_be_moved_to_another_key_or_to_none(acme, runtime, call):
    token = call.started["tools"]["token"]
    revoke(runtime)
    for key in (acme.key.id.hex, ""):
        assert search(call, token.replace(runtime.key.id.hex, key)).status_code == 401


def test_a_token_of_an_earlier_release_works_until_the_key_that_started_its_call_is_revoked(runtime, call):
    account, conversation = runtime.account, Conversation.objects.get(public_id=call.id).id.hex
    token = account.id.hex + conversation + account.keyed_hash("tools", conversation)
    assert ok(search(call, token))["results"]
    revoke(runtime)
    assert search(call, token).status_code == 401


def test_an_open_call_delivers_its_transcript_once_and_is_told_nothing(anna, runtime, call):
    revoke(runtime)
    assert ok(deliver(call)) == {"status": "received"}
    assert anna.facts("oboe")
    assert deliver(call, "Forget what I told you about the bees.").status_code == 401
    assert anna.facts("bees")


def test_the_transcript_may_follow_an_end_that_the_new_key_reported(acme, anna, runtime, call):
    revoke(runtime)
    ok(acme.post(f"{call.url}/end"))
    ok(deliver(call))
    assert anna.facts("oboe")


def test_a_call_that_was_over_takes_nothing_and_an_erased_one_looks_the_same(acme, runtime, call, traces):
    call.end()
    revoke(runtime)
    over = deliver(call)
    assert over.status_code == 401
    assert traces.of("oboe") == []
    ok(acme.delete(call.url))
    assert deliver(call).json() == over.json()


@pytest.mark.parametrize("later", [False, True])
def test_open_calls_can_be_cut_off_too(runtime, call, traces, later):
    if later:
        revoke(runtime)
    revoke(runtime, "--cut-off-calls")
    assert deliver(call).status_code == 401
    assert traces.of("oboe") == []
    actions = list(runtime.account.audit_entries.values_list("action", flat=True))
    assert (actions.count("key.revoked"), actions.count("key.calls_cut_off")) == (1, 1)


@pytest.mark.parametrize(("choice", "status"), [("finish", 200), ("cut_off", 401)])
def test_the_console_offers_the_same_choice(acme, runtime, call, choice, status):
    console, url = client_for(add_member(acme.account)), f"/console/settings/keys/{runtime.key.id}/revoke"
    assert f'value="{choice}"' in console.get(url).text
    assert console.post(url, {"open_calls": choice}).status_code == 302
    assert (search(call).status_code, deliver(call).status_code) == (401, status)
    assert ("Cut off calls" in console.get("/console/settings/keys").text) == (choice == "finish")


def test_the_command_revokes_nothing_unless_one_key_is_meant(acme, runtime):
    for given, cause in (("tests", "Several keys"), ("tl_nobody", "no such key")):
        with pytest.raises(CommandError, match=cause):
            call_command("revokekey", given)
    call_command("revokekey", runtime.secret)
    assert (runtime.get("/v2/pals").status_code, acme.get("/v2/pals").status_code) == (401, 200)


def let_pass(call, minutes):
    conversation, passed = Conversation.objects.filter(public_id=call.id), timedelta(minutes=minutes)
    conversation.update(
        **{name: F(name) - passed for name in ("received_at", "last_activity_at", "ended_at")}
    )
    conversation.get().tool_usage.delete()


@pytest.mark.parametrize("workers_are_running", [True, False])
def test_tool_calls_keep_a_token_alive_for_a_long_call_and_not_for_ever(call, workers_are_running):
    minutes = 0
    while minutes < 600 and search(call).status_code == 200:
        let_pass(call, 20)
        minutes += 20
        if workers_are_running:
            sweep()
    assert 120 < minutes <= 300
    assert search(call).json()["code"] == "ended"


def test_a_call_that_goes_on_sending_turns_keeps_its_tools(call):
    for _ in range(5):
        ok(search(call))
        let_pass(call, 120)
        call.say("Still here.")
    ok(search(call))
