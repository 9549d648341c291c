"""A phone call, from the platform's first request to the next call's follow-up."""

import json
import re
import time
from datetime import timedelta
from functools import cached_property
from itertools import count

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from consolidation.tasks import sweep
from memory.api import inbound
from memory.models import AuditEntry, Conversation, Offer, Store
from memory.shares import INBOUND_CALLS
from tests.support.api import ok, under, work
from tests.support.console import words_of
from tests.support.members import add_member, client_for
from tests.support.payloads import SECRET, signed
from tests.support.phone_calls import CALLER, ElevenLabsCall, RetellCall, RetellCallWithNoId, VapiCall
from tests.support.races import someone_waits_for_a_lock, uncommitted
from tests.support.service import eventually
from tests.support.traces import in_database

PLATFORMS = {
    VapiCall: "vapi",
    RetellCall: "retell",
    RetellCallWithNoId: "retell",
    ElevenLabsCall: "elevenlabs",
}
VARIABLES = {"memory", "participant_tag", "throughline_conversation_id"}
INTERVIEW = "I have a job interview tomorrow."

each_kind = pytest.mark.parametrize("kind", PLATFORMS)
with_commits = pytest.mark.django_db(transaction=True)
numbers = count(1)


class Line:
    """A phone number at a platform that is connected to Anna's PAL."""

    def __init__(self, api, kind, **settings):
        self.api, self.kind, self.platform = api, kind, PLATFORMS[kind]
        usual = {"secret": SECRET, "inbound": True} | ({"assistant_id": "a-1"} if kind is VapiCall else {})
        self.set(**usual | settings)

    def set(self, **settings):
        self.shown = ok(self.api.put(f"/v2/pals/guide/platforms/{self.platform}", settings))

    def post(self, payload, headers=None, url="url"):
        body = json.dumps(payload)
        headers = signed(self.platform, body) if headers is None else headers
        return Client().post(self.shown[url], body, "application/json", headers=headers)

    def ring(self, caller=CALLER, *, again=None, url="url"):
        call = again or self.kind(f"phone-{next(numbers)}", caller)
        call.reply = ok(self.post(call.request(), self.shown["inbound_headers"] or None, url))
        return call

    def hang_up(self, call, said="I keep bees on the roof.", days_ago=0):
        receipt = ok(self.post(call.report(said, int(time.time()) - days_ago * 86_400)))
        work()
        return receipt

    @cached_property
    def console(self):
        return client_for(add_member(self.api.account))

    def page(self):
        return words_of(self.console.get("/console/pals/guide/connect"))


@pytest.fixture
def anna(acme):
    give_number(acme, "anna")
    return acme.person("anna")


def give_number(api, tag, number=CALLER):
    ok(api.put("/v2/participants", {"phone": number}, participant_tag=tag))


def id_of(call):
    return call.variables["throughline_conversation_id"]


def plan_an_interview(person):
    person.talk(INTERVIEW, at=(timezone.now() - timedelta(days=4)).isoformat())


def time_out():
    Conversation.objects.update(last_activity_at=timezone.now() - timedelta(hours=1))
    sweep()


@each_kind
def test_what_a_caller_says_is_followed_up_when_they_ring_again(acme, anna, kind, traces):
    line = Line(acme, kind)
    first = line.ring()
    assert first.variables["participant_tag"] == "anna"
    assert "no memories" in first.variables["memory"]
    receipt = line.hang_up(first, INTERVIEW, days_ago=4)
    assert (receipt["conversation_id"], receipt["warnings"]) == (id_of(first), [])

    second = line.ring("sip:14155550123@trunk.example")
    assert "interview" in under("Follow up", second.variables["memory"])
    for _ in range(2):
        assert line.hang_up(second)["conversation_id"] == id_of(second)
    assert (Conversation.objects.count(), Offer.objects.count()) == (2, 1)
    assert len(anna.fact("bees")["sources"]) == 1
    assert "The caller was known" in line.page()

    ok(acme.delete("/v2/participants", participant_tag="anna"))
    assert line.hang_up(second) == {"status": "deleted"}
    assert traces.of(CALLER[1:]) == traces.of("bees") == []


@each_kind
def test_a_request_that_is_sent_again_uses_one_conversation_and_one_offer(acme, anna, kind):
    plan_an_interview(anna)
    line = Line(acme, kind)
    call = line.ring()
    first_reply = call.reply
    for _ in range(3):
        assert line.ring(again=call).reply == first_reply
    assert (Conversation.objects.count(), Offer.objects.count()) == (2, 1)


@each_kind
def test_a_report_that_sends_back_no_variables_still_finds_its_conversation(acme, anna, kind):
    line = Line(acme, kind)
    call = line.ring()
    started, call.reply = id_of(call), {}
    assert [line.hang_up(call)["conversation_id"] for _ in range(2)] == [started, started]
    assert anna.facts("bees")


def test_a_redial_that_looks_like_a_retry_still_gets_a_conversation_of_its_own(acme, anna):
    line = Line(acme, RetellCallWithNoId)
    first, second = line.ring(), line.ring()
    assert (
        line.hang_up(first)["conversation_id"] != line.hang_up(second, "I play the oboe.")["conversation_id"]
    )
    assert list(anna.api.account.conversations.values_list("turn_count", flat=True)) == [1, 1]
    assert anna.facts("oboe")


def test_anonymous_calls_with_no_id_are_one_call_only_if_they_rang_at_the_same_instant(acme, anna):
    line = Line(acme, RetellCallWithNoId)
    assert id_of(line.ring("anonymous")) != id_of(line.ring("anonymous"))
    request = line.kind("", "anonymous").request()
    replies = [ok(line.post(request | {"event_timestamp": at})) for at in (1000, 1000, 1001)]
    assert replies[0] == replies[1] != replies[2]


def test_a_sip_calls_id_may_hold_any_character(acme, anna):
    line = Line(acme, ElevenLabsCall)
    call = line.ring(again=ElevenLabsCall("a/b~c <d>"))
    started, call.reply = id_of(call), {}
    assert line.hang_up(call)["conversation_id"] == started
    assert ok(acme.get(f"/v2/conversations/{started}"))["turn_count"] == 1

    ok(acme.delete(f"/v2/conversations/{started}"))
    assert line.hang_up(call) == {"status": "deleted"}


@each_kind
@pytest.mark.parametrize(
    ("caller", "why"), [("anonymous", "no phone number"), ("+13105550188", "nobody"), (CALLER, "several")]
)
def test_a_withheld_unknown_or_shared_number_is_anonymous_until_identified(
    acme, rival, anna, kind, caller, why
):
    anna.talk("I live in Leeds.")
    give_number(acme, "ben")
    give_number(rival, "cleo", "+13105550188")
    ok(acme.post("/v2/pals/guide/pinned", {"memory": "Closed on Mondays"}))
    line = Line(acme, kind)
    call = line.ring(caller)
    assert (call.variables.keys(), call.variables["participant_tag"]) == (VARIABLES, "")
    assert "Mondays" in call.variables["memory"]
    assert "Leeds" not in call.variables["memory"]
    assert why in line.page()
    assert "Identify the caller" in line.hang_up(call)["warnings"][0]
    assert (anna.facts("bees"), Store.objects.count()) == ([], 1)

    ok(acme.post(f"/v2/conversations/{id_of(call)}/identify", {"participant_tag": "anna"}))
    work()
    assert anna.facts("bees")


@each_kind
def test_the_report_follows_a_caller_who_turned_out_to_be_someone_else(acme, anna, kind):
    ben, line = acme.person("ben"), Line(acme, kind)
    call = line.ring()
    ok(acme.post(f"/v2/conversations/{id_of(call)}/identify", {"participant_tag": "ben"}))
    line.hang_up(call)
    assert (len(ben.facts("bees")), anna.facts("bees")) == (1, [])


@pytest.mark.parametrize("caller", [CALLER, "anonymous"])
def test_an_agent_that_finds_out_who_is_calling_can_say_so_in_its_variables(acme, anna, caller):
    ben, line = acme.person("ben"), Line(acme, ElevenLabsCall)
    call = line.ring(caller)
    call.reply["dynamic_variables"]["participant_tag"] = "ben"
    line.hang_up(call)
    assert (len(ben.facts("bees")), anna.facts("bees")) == (1, [])


@pytest.mark.parametrize("kind", [VapiCall, RetellCall, ElevenLabsCall])
def test_an_outbound_call_is_not_matched_by_its_number(acme, anna, kind):
    Line(acme, kind).hang_up(kind("out-1", outbound=True))
    assert Conversation.objects.get().store is None


def test_calls_with_no_report_use_up_no_follow_up_and_a_late_report_is_learned(acme, anna):
    plan_an_interview(anna)
    line = Line(acme, VapiCall)
    calls = [line.ring() for _ in range(3)]
    time_out()
    assert "interview" in under("Follow up", line.ring().variables["memory"])
    assert line.hang_up(calls[0])["conversation_id"] == id_of(calls[0])
    assert anna.facts("bees")


@pytest.mark.parametrize("reason", ["paused", "held_out"])
def test_a_paused_or_held_out_caller_gets_no_memory_and_leaves_none(acme, anna, reason):
    anna.talk("I live in Leeds.")
    if reason == "paused":
        anna.set(paused=True)
    else:
        Store.objects.update(lot=0)
        ok(acme.patch("/v2/pals/guide", {"holdout_percent": 10}))
    line = Line(acme, RetellCall)
    call = line.ring()
    assert "Leeds" not in call.variables["memory"]
    line.hang_up(call)
    assert ok(acme.get(f"/v2/conversations/{id_of(call)}"))["not_saved_because"] == reason
    assert in_database("bees") == []


def test_remembered_text_and_tags_cannot_act_as_a_template(acme):
    person = acme.person("{{customer.number}}")
    give_number(acme, person.tag)
    person.pin("Signs as {{{secret__key}}} and {%- include 'x' -%}")
    line = Line(acme, VapiCall)
    call = line.ring()
    assert "secret__key" in call.variables["memory"]
    assert not [value for value in call.variables.values() if re.search(r"\{[{%]|[%}]\}", value)]
    line.hang_up(call)
    assert person.facts("bees")


def test_a_calls_id_does_not_open_someone_elses_conversation(acme, anna):
    anna.talk("I live in Leeds.")
    give_number(acme, "ben", "+13105550188")
    line, taken = Line(acme, VapiCall), anna.start().id
    for caller in ("anonymous", "+13105550188"):
        assert line.ring(again=VapiCall(taken, caller)).variables["memory"] == ""


def test_a_call_gets_nothing_that_another_pal_remembers(acme):
    acme.pal("coach")
    elsewhere = acme.person("anna", "coach")
    elsewhere.talk("I live in Leeds.")
    give_number(acme, "anna")
    acme.pal("guide")
    line = Line(acme, VapiCall)
    for call in (line.ring(), line.ring(again=VapiCall(elsewhere.start().id))):
        assert "Leeds" not in call.variables["memory"]
        line.post(call.report("I keep bees on the roof.", int(time.time())))
    work()
    assert (elsewhere.facts("bees"), len(acme.person("anna").facts("bees"))) == ([], 1)


def test_a_key_for_some_pals_cannot_get_the_means_to_look_up_every_number(acme, anna):
    limited, route = acme.with_key("admin", ["guide"]), "/v2/pals/guide/platforms/elevenlabs"
    assert limited.put(route, {"secret": SECRET, "inbound": True}).status_code == 403
    assert ok(limited.put(route, {"secret": SECRET}))["inbound"] is False
    line = Line(acme, ElevenLabsCall)
    assert limited.put(route, {"secret": SECRET * 2}).status_code == 403
    assert ok(limited.put(route, {"variables": {"shop": ""}}))["inbound_headers"] == {}
    assert line.ring().variables["participant_tag"] == "anna"
    ok(limited.put(route, {"inbound": False}))


@each_kind
def test_a_request_that_is_not_the_platforms_is_refused(acme, anna, kind):
    line = Line(acme, kind)
    request = kind("phone-0").request()
    forged = signed(line.platform, json.dumps(request), "another-secret-entirely")
    for headers in ({}, forged, {"X-Throughline-Secret": "wrong"}, {"Authorization": "Bearer "}):
        assert line.post(request, headers).status_code == 401
    assert not Conversation.objects.exists()
    assert "A request was refused" in line.page()


def test_elevenlabss_header_is_for_admins_to_see_and_cannot_post_a_transcript(acme, anna):
    line, call = Line(acme, ElevenLabsCall), ElevenLabsCall("phone-0")
    (value,) = line.shown["inbound_headers"].values()
    assert value in line.page()
    assert value not in acme.with_key("runtime").get("/v2/pals/guide/platforms").text
    assert line.post(call.report("I keep bees.", 1), line.shown["inbound_headers"]).status_code == 401
    assert line.post(call.request(), {"Authorization": f"Bearer {SECRET}"}).status_code == 200


@pytest.mark.parametrize("kind", [VapiCall, RetellCall, ElevenLabsCall])
def test_while_it_is_off_the_call_goes_through_and_nobody_is_known(acme, anna, kind):
    anna.talk("I live in Leeds.")
    line = Line(acme, kind, inbound=False)
    call = line.ring()
    assert call.variables == dict.fromkeys(VARIABLES, "")
    assert Conversation.objects.count() == 1
    assert "inbound calls are off" in line.page()
    line.hang_up(call)
    assert anna.facts("bees") == []


def test_it_is_off_at_first_and_vapi_needs_an_assistant(acme, anna):
    route = "/v2/pals/guide/platforms/vapi"
    assert "secret" in acme.put(route, {"inbound": True}).json()["fields"]
    assert "assistant_id" in acme.put(route, {"secret": SECRET, "inbound": True}).json()["fields"]
    shown = ok(acme.put(route, {"secret": SECRET}))
    request = json.dumps(VapiCall("phone-0").request())
    reply = Client().post(shown["url"], request, "application/json", headers={"X-Vapi-Secret": SECRET})
    assert (shown["inbound"], ok(reply)) == (False, {"status": "ignored"})

    for wrong in ({}, {"assistant_id": "a b"}, {"variables": {"memory": ""}}, {"variables": {"a\x00": ""}}):
        assert acme.put(route, wrong).status_code == 400
    assert acme.with_key("runtime").put(route, {"inbound": False}).status_code == 403
    ok(acme.put(route, {"inbound": True, "assistant_id": "a-1"}))
    assert ok(acme.put(route, {"secret": SECRET * 2}))["inbound"]
    assert AuditEntry.objects.filter(action="pal.inbound_turned_on").count() == 1


def test_the_connect_page_turns_it_on_with_the_agents_own_variables(acme, anna):
    line = Line(acme, ElevenLabsCall, inbound=False)
    assert "caller ID can be faked and phones are shared" in line.page()
    form = "/console/pals/guide/inbound/elevenlabs"
    assert "name=value" in line.console.post(form, {"inbound": "on", "variables": "shop"}).text
    assert not line.ring().variables["participant_tag"]
    line.console.post(form, {"inbound": "on", "variables": "shop = Bees & Co\r\n\r\nplan="})
    assert (
        line.ring().variables.items() >= {"shop": "Bees & Co", "plan": "", "participant_tag": "anna"}.items()
    )


def lock_table(name):
    return lambda: connection.cursor().execute(f"LOCK TABLE {name}")


def assert_goes_through_bare(line, **options):
    call = line.ring(**options)
    assert call.variables.keys() >= VARIABLES
    assert (call.variables["memory"], call.variables["participant_tag"]) == ("", "")
    return call


@with_commits
@pytest.mark.parametrize(
    ("kind", "table"),
    [
        (VapiCall, "memory_pal"),
        (RetellCall, "memory_store"),
        (RetellCallWithNoId, "memory_profilefact"),
        (ElevenLabsCall, "memory_delivery"),
    ],
)
def test_a_call_does_not_wait_for_a_locked_table_and_is_learned_from_later(
    acme, anna, kind, table, monkeypatch
):
    plan_an_interview(anna)
    line = Line(acme, kind, variables={"shop": "Bees & Co"})
    line.ring("anonymous")
    monkeypatch.setattr(inbound, "MEMORY_SECONDS", 1)
    with uncommitted(lock_table(table)):
        call = assert_goes_through_bare(line)
        eventually(lambda: not someone_waits_for_a_lock(), 10)
    assert call.variables["shop"] == "Bees & Co"
    assert not Offer.objects.exists()

    assert line.hang_up(call)["conversation_id"] == id_of(call)
    assert anna.facts("bees")
    assert Conversation.objects.filter(store=anna.id).count() == 2


@with_commits
def test_a_receipt_that_cannot_be_written_does_not_cost_the_context(acme, anna):
    anna.talk("I live in Leeds.")
    line = Line(acme, RetellCall)
    with uncommitted(lock_table("memory_callbackreceipt")):
        assert "Leeds" in line.ring().variables["memory"]


@with_commits
def test_a_call_goes_through_a_crash_a_full_share_and_a_changed_key(
    acme, anna, monkeypatch, settings, traces
):
    line = Line(acme, VapiCall, variables={"shop": "Bees & Co"})
    with monkeypatch.context() as patch:
        patch.setattr("memory.actions.deliveries.build_context", lambda *_, **__: int(CALLER + "x"))
        assert_goes_through_bare(line)
    assert "Memory failed" in line.page()
    assert "the log" not in traces.of(CALLER[1:])

    with monkeypatch.context() as patch:
        patch.setattr(INBOUND_CALLS, "running", 0)
        patch.setattr(INBOUND_CALLS, "waiting", 0)
        assert_goes_through_bare(line)
        patch.setattr(inbound, "_last_read", {})
        assert assert_goes_through_bare(line, url="inbound_url").reply["assistantId"] == "a-1"
        assert line.post(VapiCall("phone-0").request()).json()["code"] == "no_assistant"

    settings.SECRET_KEY = "changed" * 8
    assert assert_goes_through_bare(line).variables["shop"] == ""
    assert not Conversation.objects.exists()


def test_a_key_past_its_rate_limit_does_not_hold_up_a_call(acme, anna, settings):
    line = Line(acme, RetellCall)
    settings.RATE_LIMIT = 0
    assert line.ring().variables["participant_tag"] == "anna"
