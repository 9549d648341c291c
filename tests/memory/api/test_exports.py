import json

import pytest
from django.test import Client

from memory.models import Store
from tests.support.api import ok, work

IMPORT = "/v2/memory-stores/import"
FRIDAY = "2026-06-05T10:00:00Z"


def export_of(memory):
    return ok(memory.api.get(f"{memory.url}/export")) | {"exported_at": None}


@pytest.fixture
def history(acme, anna):
    """Something of every kind: history, a correction, a redaction, a roll-up, a group, pins and controls."""
    ok(
        acme.put(
            "/v2/participants", {"name": "Anna Example", "timezone": "Europe/Oslo"}, participant_tag="anna"
        )
    )
    anna.pin("Reads at grade 3.", key="level", hidden=True)
    anna.talk(
        "I work at the bakery. I collect teapots.", at="2026-01-05T10:00:00Z", conversation_id="january"
    )
    anna.talk("I play the viola. I read at grade 8.", at="2026-02-02T10:00:00Z")
    anna.talk("We finished chapter 4.", at="2026-03-02T10:00:00Z", group_tags=["3b"])
    anna.talk("I left, I work at the library now.", at="2026-05-04T10:00:00Z")
    anna.talk("I have a board meeting on Thursday.", at="2026-06-01T10:00:00Z")
    anna.start("Hello again, still here.", at=FRIDAY)
    anna.correct("viola", "Plays the violin", "wrong")
    anna.forget("teapots")
    anna.off_limits("politics")
    anna.set(consent=True, consent_given_by="parent")
    work()
    return export_of(anna)


def test_an_export_round_trips_through_another_account(anna, rival, history):
    assert rival.post(IMPORT, history).status_code == 201
    work()
    copy = rival.person("anna")
    for conversation in history["conversations"]:
        conversation["sealed_because"] = "restored" if conversation["conversation_id"] == "january" else ""
    assert export_of(copy) == history
    assert copy.text(FRIDAY) == anna.text(FRIDAY)
    assert [hit["text"] for hit in copy.search("library")] == [hit["text"] for hit in anna.search("library")]
    assert len(copy.events(kind="rollup")) == len(anna.events(kind="rollup")) > 0
    assert rival.group("3b").events("chapter") or rival.group("3b").facts("chapter")


def test_an_import_restores_an_erased_store_but_not_what_was_forgotten(acme, anna, history, traces):
    ok(acme.delete(anna.url))
    assert ok(acme.get("/v2/conversations/january"))["status"] == "deleted"
    ok(acme.post(IMPORT, history))
    assert ok(acme.get("/v2/conversations/january"))["status"] == "consolidated"
    restored = acme.person("anna")
    restored.talk("I work at the bakery. I collect teapots.", conversation_id="january")
    assert traces.of("teapot") == []
    restored.forget("library")
    assert traces.of("library") == []


def test_a_store_that_holds_memory_is_not_overwritten_but_a_reset_one_is_filled(acme, anna, history):
    refused = acme.post(IMPORT, history)
    assert (refused.status_code, refused.json()["memory_store_id"]) == (409, anna.id)
    ok(acme.post(f"{anna.url}/reset"))
    anna.off_limits("violin")
    assert ok(acme.post(IMPORT, history))["memory_store_id"] == anna.id
    assert (len(anna.facts("library")), anna.facts("violin")) == (1, [])
    assert len(ok(acme.get(f"{anna.url}/pinned"))["pinned_memories"]) == 1


def test_a_groups_export_keeps_who_contributed_what(acme, rival, history):
    document = export_of(acme.group("3b"))
    assert document["turns"] == []
    ok(rival.post(IMPORT, document))
    assert export_of(rival.group("3b"))["store"] == document["store"]
    assert "chapter 4" in rival.group("3b").text(FRIDAY)
    ok(rival.delete("/v2/participants", participant_tag="anna"))
    assert "chapter 4" not in rival.group("3b").text(FRIDAY)


def test_keys_may_come_in_any_order_and_secrets_are_masked_on_the_way_in(rival, history):
    history["turns"][-1]["text"] = "My card is 4111 1111 1111 1111."
    body = "\ufeff" + json.dumps(history, sort_keys=True, indent=2)
    ok(Client(headers={"x-api-key": rival.secret}).generic("POST", f"{IMPORT}?tag=anna-2", body))
    assert export_of(rival.person("anna-2"))["turns"][-1]["text"] == "My card is [secret]."


def test_a_damaged_export_is_refused_with_its_cause_and_nothing_is_saved(rival, history):
    fact = history["facts"][0]
    lost = [{"conversation_id": "january", "position": 9, "start": 0, "end": 4}]
    damage = {
        "version 2": history | {"version": 3},
        "format": {"hello": "world"},
        "JSON object": [history],
        "turns must be a list": history | {"turns": {}},
        "facts.0.salience": history | {"facts": [fact | {"salience": 7}]},
        "not in the export": history | {"facts": [fact | {"sources": lost}]},
        "must be listed": history | {"conversations": []},
    }
    for cause, document in damage.items():
        answer = rival.post(IMPORT, document)
        assert (answer.status_code, cause in answer.json()["error"]) == (400, True), answer.json()
    cut_short = Client(headers={"x-api-key": rival.secret}).generic("POST", IMPORT, json.dumps(history)[:-40])
    assert cut_short.json()["code"] == "invalid_json"
    assert not Store.objects.filter(account=rival.account).exists()
