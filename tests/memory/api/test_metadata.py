import json
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from memory.access.actors import SYSTEM
from memory.actions.retention import apply_retention
from memory.exports.exporting import export_store
from memory.models import Store
from tests.support.api import ok
from tests.support.console import Staff

TICKET = {"ticket": "Quokka-17", "tries": [1, 2.5, True, None], "größe": {"🙂": "<b>"}, "id": 2**63 - 1}


def test_metadata_comes_back_and_is_replaced_only_by_other_metadata(acme, anna):
    call = anna.start(metadata=TICKET)
    assert call.started["metadata"] == call.say("Hello.")["metadata"] == call.state["metadata"] == TICKET
    assert anna.start(conversation_id=call.id).started["metadata"] == TICKET
    anna.start(conversation_id=call.id, metadata=TICKET)
    assert anna.start(conversation_id=call.id, metadata=["won"]).state["metadata"] == ["won"]
    actions = [entry["action"] for entry in ok(acme.get(f"{anna.url}/audit"))["data"]]
    assert actions.count("conversation.metadata_replaced") == 1
    bare = anna.start()
    assert bare.state["metadata"] is None
    assert anna.start(conversation_id=bare.id, metadata={"late": 1}).state["metadata"] == {"late": 1}


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (json.dumps({"note": "é" * 1019}), "2,049 bytes"),
        ('{"a": "\\u0000"}', "NUL"),
        ('{"\\ud83d": 1}', "surrogate"),
        ('{"a": NaN}', "number"),
        ('{"a": [1e999]}', "number"),
        (str(2**64), "number"),
        ("[" * 33 + "]" * 33, "32 levels"),
    ],
    ids=lambda value: value[:12],
)
def test_what_cannot_be_kept_as_sent_is_refused(acme, anna, sent, cause):
    body = f'{{"pal_id": "guide", "participant_tag": "anna", "metadata": {sent}}}'
    answer = Client(headers={"x-api-key": acme.secret}).post("/v2/conversations", body, "application/json")
    assert answer.status_code == 400
    assert cause in answer.json()["error"]
    assert ok(acme.get("/v2/conversations"))["total_count"] == 0
    assert anna.send(metadata={"note": "é" * 1018 + "x"}).status_code == 201


def test_no_model_is_given_it(anna, model):
    call = anna.talk("I live in Leeds.", metadata=TICKET)
    later = anna.start(metadata=TICKET)
    handed = [later.context, later.use("context").content, anna.search("Quokka"), call.call_back("Hello.")]
    assert model.requests
    assert "Quokka" not in str([*handed, *(request.text for request in model.requests)])


def test_the_persons_choice_keeps_it_out_and_the_developers_does_not(acme, anna, traces):
    assert anna.start(memory="off", metadata={"a": 1}).state["metadata"] == {"a": 1}
    before = anna.start(metadata={"a": 2})
    anna.set(paused=True)
    assert anna.start(metadata=TICKET).started["metadata"] is None
    assert anna.start(metadata=TICKET, memory="read_only").started["metadata"] is None
    assert anna.start(conversation_id=before.id, metadata=TICKET).started["metadata"] == {"a": 2}
    unknown = anna.start(participant_tag=None, anonymous=True, metadata=TICKET)
    assert unknown.state["metadata"] == TICKET
    ok(acme.post(f"{unknown.url}/identify", {"participant_tag": "anna"}))
    acme.pal("clinic", memory_mode="opt_in")
    acme.person("anna", "clinic").start(metadata=TICKET)
    assert traces.of("Quokka") == []


@pytest.mark.parametrize("way", ["conversation", "reset", "store", "person"])
def test_it_goes_with_the_conversation(acme, anna, traces, way):
    call = anna.talk("I live in Leeds.", metadata=TICKET)
    assert traces.of("Quokka")
    erase = {
        "conversation": lambda: acme.delete(call.url),
        "reset": lambda: acme.post(f"{anna.url}/reset"),
        "store": lambda: acme.delete(anna.url),
        "person": lambda: acme.delete("/v2/participants", participant_tag="anna"),
    }
    ok(erase[way]())
    assert anna.start(conversation_id=call.id, metadata=TICKET).started["metadata"] is None
    assert traces.of("Quokka") == []


def test_it_expires_with_the_transcript(acme, traces):
    acme.pal("guide", transcript_days=30)
    anna = acme.person()
    calls = [anna.talk("I live in Leeds.", metadata=TICKET), anna.talk(memory="off", metadata=TICKET)]
    apply_retention(timezone.now() + timedelta(days=29))
    assert [call.state["metadata"] for call in calls] == [TICKET, TICKET]
    apply_retention(timezone.now() + timedelta(days=31))
    assert traces.of("Quokka") == []


def test_it_is_exported_and_imported_but_is_not_in_the_persons_copy(acme, anna, rival):
    call = anna.talk("I live in Leeds.", metadata=TICKET)
    export = ok(acme.get(f"{anna.url}/export"))
    broken = export | {"conversations": [export["conversations"][0] | {"metadata": "\x00"}]}
    assert list(rival.post("/v2/memory-stores/import", broken).json()["fields"]) == [
        "conversations.0.metadata"
    ]
    ok(rival.post("/v2/memory-stores/import", export))
    assert ok(rival.get(call.url))["metadata"] == TICKET
    assert b"Quokka" not in export_store(Store.objects.get(id=anna.id), for_person=True, actor=SYSTEM)


def test_the_console_shows_it_as_text(anna):
    call = anna.talk("I live in Leeds.", metadata=TICKET)
    page = Staff(anna).get(f"/conversations/{call.id}").content.decode()
    assert "Quokka-17" in page
    assert "&lt;b&gt;" in page
