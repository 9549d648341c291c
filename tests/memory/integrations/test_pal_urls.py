"""The signed URL of a PAL, for platforms with one webhook for each agent."""

import io
import json

import pytest
from django.test import Client
from elevenlabs import ElevenLabs, GetConversationResponseModel
from retell.types import ChatResponse, WebCallResponse

from tests.support.api import Call, ok, work
from tests.support.payloads import GREETING, PAYLOADS, SAID, SECRET, signed
from tests.support.traces import in_database

ANNA = {"participant_tag": "anna"}
each_platform = pytest.mark.parametrize("platform", ["vapi", "retell", "elevenlabs"])


class Platform:
    def __init__(self, api, name):
        api.person("anna")
        self.name, self.setting = name, f"/v2/pals/guide/platforms/{name}"
        self.url = ok(api.put(self.setting, {"secret": SECRET}))["url"]

    def body(self, metadata=ANNA):
        return json.dumps(PAYLOADS[self.name](metadata))

    def post(self, body, given=None):
        given = signed(self.name, body) if given is None else given
        return Client().post(self.url, body, content_type="application/json", headers=given)

    def post_in_chunks(self, body, given=None):
        """As gunicorn hands it on: with no length, and the chunks put together."""
        given = (signed(self.name, body) if given is None else given) | {"Transfer-Encoding": "chunked"}
        environ = {"wsgi.input": io.BytesIO(body.encode()), "wsgi.input_terminated": True}
        return Client().generic("POST", self.url, headers=given, **environ)

    def report(self, metadata=ANNA):
        return self.post(self.body(metadata))


def test_the_vendors_sdks_accept_what_these_tests_send():
    WebCallResponse.model_validate(PAYLOADS["retell"](ANNA)["call"])
    ChatResponse.model_validate(PAYLOADS["retell_chat"](ANNA)["chat"])
    GetConversationResponseModel.model_validate(PAYLOADS["elevenlabs"](ANNA)["data"])
    body = json.dumps(PAYLOADS["elevenlabs"](ANNA))
    signature = signed("elevenlabs", body)["ElevenLabs-Signature"]
    assert ElevenLabs(api_key="none").webhooks.construct_event(body, signature, SECRET) == json.loads(body)


@each_platform
def test_a_signed_call_reaches_the_person_named_in_its_metadata(acme, anna, platform):
    sender = Platform(acme, platform)
    for _ in range(2):
        receipt = ok(sender.report(ANNA | {"group_tags": "class-1, class-2", "timezone": "Europe/Oslo"}))
        work()

    state = ok(acme.get("/v2/conversations/call-1"))
    assert (receipt["conversation_id"], receipt["warnings"]) == ("call-1", [])
    assert (state["memory_store_id"], len(state["group_store_ids"])) == (anna.id, 2)
    assert (state["turn_count"], state["started_at"]) == (2, "2026-03-02T16:00:00Z")
    assert len(anna.fact("bees")["sources"]) == 1
    assert in_database("zeppelin", SECRET) == []


@each_platform
def test_a_missing_wrong_stale_or_borrowed_signature_is_refused(acme, platform):
    sender = Platform(acme, platform)
    body = sender.body()
    for given in (
        {},
        signed(platform, body, secret="another-secret-entirely"),
        signed(platform, body, age=3600),
        signed(platform, body + " "),
    ):
        response = sender.post(body, given)
        assert (response.status_code, response.json()["code"]) == (401, "bad_signature")
    assert in_database("bees") == []


@pytest.mark.parametrize(("name", "form"), [("X-Vapi-Secret", "{}"), ("Authorization", "Bearer {}")])
def test_vapi_may_send_the_secret_itself(acme, name, form):
    sender = Platform(acme, "vapi")
    assert sender.post(sender.body(), {name: form.format("wrong")}).status_code == 401
    assert ok(sender.post(sender.body(), {name: form.format(SECRET)}))["status"] == "pending"


def test_a_call_with_no_tag_waits_to_be_identified(acme, anna):
    assert "participant_tag" in ok(Platform(acme, "retell").report({}))["warnings"][0]
    work()
    assert anna.facts() == []

    ok(acme.post("/v2/conversations/call-1/identify", ANNA))
    work()
    assert anna.facts("bees")


def test_a_call_that_was_started_here_is_finished_by_its_payload(acme, anna):
    call = Call(acme, ok(acme.post("/v2/conversations", {"pal_id": "guide", "anonymous": True})))
    ok(Platform(acme, "elevenlabs").report(ANNA | {"throughline_conversation_id": call.id}))
    assert (call.words, call.state["memory_store_id"]) == ([GREETING, SAID], anna.id)


def test_metadata_can_turn_memory_off_and_a_bad_zone_does_not_lose_the_call(acme):
    receipt = ok(Platform(acme, "vapi").report(ANNA | {"throughline_memory": "off", "timezone": "Mars"}))
    assert receipt["status"] == "not_saved"
    assert "timezone" in receipt["warnings"][0]
    assert in_database("bees") == []


def test_a_changed_secret_key_asks_for_the_secret_again(acme, settings):
    sender = Platform(acme, "retell")
    settings.SECRET_KEY = "changed" * 8
    assert sender.report().status_code == 503
    statuses = {each["platform"]: each["status"] for each in ok(acme.get("/v2/pals/guide/platforms"))["data"]}
    assert statuses == {"retell": "secret_unreadable", "vapi": "not_connected", "elevenlabs": "not_connected"}

    ok(acme.put(sender.setting, {"secret": SECRET}))
    assert ok(sender.report())["status"] == "pending"


def test_only_an_admin_key_connects_and_disconnects(acme):
    sender, runtime = Platform(acme, "retell"), acme.with_key("runtime")
    assert runtime.put(sender.setting, {"secret": SECRET}).status_code == 403
    assert runtime.delete(sender.setting).status_code == 403
    assert acme.put(sender.setting, {"secret": "short"}).status_code == 400

    ok(acme.delete(sender.setting))
    assert sender.report().status_code == 404


@pytest.mark.parametrize(
    "path",
    [
        "call.squadOverrides.metadata",
        "call.squadOverrides.variableValues",
        "call.squad.membersOverrides.variableValues",
        "call.workflowOverrides.variableValues",
        "artifact.variableValues",
    ],
)
def test_a_vapi_squad_or_workflow_names_the_caller_and_turns_memory_off(acme, anna, path):
    payload = PAYLOADS["vapi"]()
    place = payload["message"]
    for name in path.split("."):
        place = place.setdefault(name, {})
    place |= ANNA | {"throughline_memory": "off"}
    assert ok(Platform(acme, "vapi").post(json.dumps(payload)))["status"] == "not_saved"
    assert ok(acme.get("/v2/conversations/call-1"))["memory_store_id"] == anna.id
    assert in_database("bees") == []


def test_metadata_turns_memory_off_for_a_call_that_was_started_here_too(acme, anna):
    call = anna.start()
    metadata = ANNA | {"throughline_conversation_id": call.id, "throughline_memory": "off"}
    assert ok(Platform(acme, "retell").report(metadata))["status"] == "not_saved"
    assert in_database("bees") == []


def test_a_retell_chat_is_learned_like_a_call(acme, anna):
    ok(Platform(acme, "retell").post(json.dumps(PAYLOADS["retell_chat"](ANNA))))
    work()
    assert anna.facts("bees")


@pytest.mark.parametrize("send", [Platform.post, Platform.post_in_chunks])
@pytest.mark.parametrize("size", [100, 11 * 1024**2])
def test_a_recording_gets_the_200_that_keeps_the_webhook_on(acme, send, size):
    body = json.dumps({"type": "post_call_audio", "data": {"full_audio": "A" * size}})
    assert ok(send(Platform(acme, "elevenlabs"), body)) == {"status": "ignored"}


def test_a_transcript_in_chunks_is_held_to_its_signature_and_the_size_limit(acme):
    sender = Platform(acme, "elevenlabs")
    assert sender.post_in_chunks(sender.body(), {}).status_code == 401
    assert sender.post_in_chunks(sender.body(ANNA | {"notes": "A" * 11 * 1024**2})).status_code == 413
    assert in_database("bees") == []
    assert ok(sender.post_in_chunks(sender.body()))["status"] == "pending"


@pytest.mark.parametrize("kind", ["post_call_transcription", "post_call_transcription_otel"])
def test_an_event_with_no_transcript_is_warned_of_and_is_no_call(acme, kind, caplog):
    payload = PAYLOADS["elevenlabs"](ANNA) | {"type": kind}
    del payload["data"]["transcript"]
    receipt = ok(Platform(acme, "elevenlabs").post(json.dumps(payload)))
    assert receipt["status"] == "ignored"
    assert "no transcript" in receipt["warnings"][0]
    assert "no transcript" in caplog.text
    assert acme.get("/v2/conversations/call-1").status_code == 404


def test_an_event_with_no_transcript_still_ends_a_call_whose_turns_came_live(acme, anna):
    call = anna.start(SAID)
    payload = PAYLOADS["vapi"](ANNA | {"throughline_conversation_id": call.id})
    del payload["message"]["artifact"]
    receipt = ok(Platform(acme, "vapi").post(json.dumps(payload)))
    assert (receipt["status"], len(receipt["warnings"])) == ("pending", 1)
