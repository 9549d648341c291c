"""Who may merge, and where the old tag and the old store id lead afterwards."""

import pytest
from django.test import Client

from memory.access.actors import SYSTEM
from memory.actions import merging
from memory.actions.stores import create_practice_store
from memory.models import Pal, Participant, WebhookDelivery
from portal.models import Playground
from tests.support.api import messages, ok
from tests.support.center import Visitor, link_to
from tests.support.merging import everything, merge, preview, texts, try_merge
from tests.support.queries import statements
from tests.support.traces import in_database


def participant(api, tag):
    return api.get("/v2/participants", participant_tag=tag)


def test_only_an_admin_key_for_every_pal_merges_and_only_its_own_accounts_tags(acme, rival, anna, guest):
    rival.person("theirs")
    before = everything(acme), everything(rival)
    for key in (acme.with_key("read"), acme.with_key("runtime"), acme.with_key("admin", ["guide"])):
        assert try_merge(key).status_code == 403
    asked = {"from_tag": "guest-7", "into_tag": "anna"}
    assert acme.with_key("admin", ["guide"]).get("/v2/participants/preview-merge", **asked).status_code == 403
    assert rival.get("/v2/participants/preview-merge", **asked).status_code == 404
    for foreign, missing in (
        (("theirs", "anna"), ("nobody", "anna")),
        (("anna", "theirs"), ("anna", "nobody")),
    ):
        assert try_merge(acme, *foreign).status_code == 404
        assert try_merge(acme, *foreign).json() == try_merge(acme, *missing).json()
    for tags in (("anna", "anna"), ("", "anna"), ("guest-7", None), (7, "anna"), ("a\0b", "anna")):
        assert try_merge(acme, *tags).status_code == 400
    assert preview(acme.with_key("read"))["stores"]
    assert (everything(acme), everything(rival)) == before


def test_an_invented_person_is_not_merged_with_a_real_one(acme, anna, guest):
    Participant.objects.filter(tag="guest-7").update(is_demo=True)
    practice = create_practice_store(Pal.objects.get(), actor=SYSTEM)
    Playground.objects.create(store=practice)
    for tag in ("guest-7", practice.participant.tag):
        for tags in ((tag, "anna"), ("anna", tag)):
            assert try_merge(acme, *tags).json()["code"] == "invented_person"


def test_details_are_the_kept_tags_with_its_gaps_filled(acme, anna, guest):
    ok(
        acme.put(
            "/v2/participants", {"name": "Guestling", "timezone": "Europe/Oslo"}, participant_tag="guest-7"
        )
    )
    ok(acme.put("/v2/participants", {"name": "Anna", "email": "anna@example.com"}, participant_tag="anna"))
    assert preview(acme)["dropped_details"] == {"name": "Guestling"}
    details = merge(acme)["details"]
    assert details == {"name": "Anna", "email": "anna@example.com", "phone": "", "timezone": "Europe/Oslo"}
    assert ok(participant(acme, "guest-7")) == {
        "participant_tag": "anna",
        "former_tags": ["guest-7"],
        **details,
    }
    assert in_database("Guestling") == []


def test_the_old_tag_leads_to_the_merged_person_on_every_route(acme, anna, guest):
    anna.talk("I collect teapots.")
    merge(acme)
    for who in (
        {"participant_tag": "guest-7"},
        {"participant_tags": ["guest-7"]},
        {"memory_stores": ["guest-7"]},
    ):
        started = ok(acme.post("/v2/conversations", {"pal_id": "guide", **who}))
        assert started["memory_store_id"] == anna.id
        assert "teapots" in started["conversational_context"]
    anonymous = ok(acme.post("/v2/conversations", {"pal_id": "guide", "anonymous": True}))["conversation_id"]
    identified = ok(acme.post(f"/v2/conversations/{anonymous}/identify", {"participant_tag": "guest-7"}))
    assert identified["memory_store_id"] == acme.person("guest-7").id == anna.id
    assert acme.person("guest-7", "tutor").id == acme.person("anna", "tutor").id
    listed = ok(acme.get("/v2/memory-stores", participant_tag="guest-7"))["data"]
    assert [store["participant_tag"] for store in listed] == ["anna", "anna"]
    ok(acme.put("/v2/participants", {"timezone": "Asia/Tokyo"}, participant_tag="guest-7"))
    assert ok(participant(acme, "anna"))["timezone"] == "Asia/Tokyo"
    assert guest.start(at="2026-03-02T09:00:00").state["started_at"] == "2026-03-02T00:00:00Z"
    assert ok(acme.get("/v2/participants/preview-delete", participant_tag="guest-7"))["stores"] == 2
    limited = acme.with_key("runtime", ["guide"])
    assert (
        limited.put("/v2/participants", {"email": "x@example.com"}, participant_tag="guest-7").status_code
        == 403
    )


def test_an_old_tag_costs_a_call_no_more_queries_than_any_other(acme, anna, guest):
    def queries(memory):
        with statements() as seen:
            memory.start()
        return len(seen)

    ordinary = queries(anna)
    merge(acme)
    assert queries(guest) == queries(anna) == ordinary


def test_an_open_call_goes_on_with_its_ids_its_token_and_its_callback(acme, anna, guest):
    anna.talk("I collect teapots.")
    call = guest.start("I play the violin.")
    merge(acme)
    assert call.say("My dog is called Quillon.")["memory_store_id"] == anna.id
    assert "teapots" in str(ok(call.use("search", query="teapots")))
    assert "teapots" in str(guest.search("teapots", conversation_id=call.id))
    assert guest.start(conversation_id=call.id).started["memory_store_id"] == anna.id
    said = messages("I play the violin.", "My dog is called Quillon.", "I live in York.")
    for tag, status in (("someone-else", 409), ("guest-7", 200)):
        ended = {"call_id": "c1", "metadata": {"participant_tag": tag}, "transcript_object": said}
        payload = {"event": "call_ended", "call": ended}
        assert Client().post(call.started["callback_url"], payload, "application/json").status_code == status
    call.end()
    assert len(anna.facts()) == 4


def test_the_old_store_id_leads_to_the_merged_store_for_its_own_account_only(acme, rival, anna, guest):
    merge(acme)
    assert ok(acme.get(guest.url))["memory_store_id"] == anna.id
    assert (
        rival.get(guest.url).status_code
        == acme.with_key("admin", ["other"]).get(guest.url).status_code
        == 404
    )
    assert ok(acme.get("/v2/memory-stores"))["total_count"] == 1


def test_a_center_link_and_a_visit_outlast_the_merge_and_the_history_has_both_sides(acme, anna, guest):
    anna.talk("I collect teapots.")
    guest.pin("Prefers large type.")
    visitor, link = Visitor(guest), link_to(guest)
    merge(acme)
    assert "teapots" in visitor.read()
    assert Client().post(link).url == f"/center/{anna.id}"
    history = visitor.read("/controls/history")
    assert all(line in history for line in ("Added a note", "Brought together"))


def test_a_merge_is_audited_without_tags_and_announced_to_webhooks_that_ask(acme, anna, guest, settings):
    settings.WEBHOOKS_ALLOW_PRIVATE = True
    for events in ({}, {"events": ["merged"]}):
        ok(acme.post("/v2/webhooks", {"url": "http://127.0.0.1:8624/hook", **events}))
    guest.pin("Prefers large type.")
    merge(acme)
    entries = ok(acme.get(f"{anna.url}/audit"))["data"]
    assert (entries[0]["action"], entries[0]["target_id"]) == ("store.merged", guest.id)
    assert (entries[0]["actor_id"], entries[0]["counts"]) == (str(acme.key.id), {"pins": 1})
    assert "pin.added" in [entry["action"] for entry in entries]
    ids = {"action": "store.merged", "memory_store_id": anna.id, "from_memory_store_id": guest.id}
    assert [(each.webhook.events, each.data) for each in WebhookDelivery.objects.all()] == [(["merged"], ids)]
    assert {column.partition(".")[0] for column in in_database("guest-7")} == {"memory_participant"}


def test_merging_again_changes_nothing_and_a_chain_leads_to_its_end(acme, anna, guest):
    guest.talk("I collect teapots.")
    assert not merge(acme)["already_merged"]
    before = everything(acme)
    assert merge(acme)["already_merged"]
    assert merge(acme, "anna", "guest-7")["already_merged"]
    assert everything(acme) == before

    newest = acme.person("anna-2")
    assert try_merge(acme, "guest-7", "anna-2").json()["code"] == "already_merged"
    merge(acme, "anna", "anna-2")
    acme.person("phone").talk("I play the violin.")
    assert merge(acme, "phone", "guest-7")["into_tag"] == "anna-2"
    assert {acme.person(tag).id for tag in ("guest-7", "anna", "phone")} == {newest.id}
    assert texts(guest.facts()) == ["Collects teapots", "Plays the violin"]


@pytest.mark.parametrize("by", ["anna", "guest-7", "the store", "the old store id"])
def test_erasing_the_person_takes_both_sides_and_frees_the_old_tag(acme, anna, guest, traces, by):
    anna.talk("I collect teapots.")
    guest.talk("I am buying a zeppelin.")
    merge(acme)
    store = {"the store": anna, "the old store id": guest}.get(by)
    ok(acme.delete(store.url) if store else acme.delete("/v2/participants", participant_tag=by))
    assert traces.of("teapot") == traces.of("zeppelin") == traces.of("guest-7") == []
    assert acme.get(guest.url).status_code == participant(acme, "guest-7").status_code == 404
    assert acme.person("guest-7").id != acme.person("anna").id


def test_a_merge_that_fails_at_its_last_step_leaves_nothing_done(acme, anna, guest, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError

    anna.talk("I live in Leeds.", "I'm allergic to walnuts.")
    guest.talk("I live in York.")
    guest.off_limits("health")
    acme.person("guest-7", "tutor").pin("Prefers large type.")
    before = everything(acme)
    monkeypatch.setattr(merging, "record", fail)
    with pytest.raises(RuntimeError):
        try_merge(acme)
    assert everything(acme) == before


def test_an_export_carries_the_former_tags(acme, rival, anna, guest):
    guest.talk("I collect teapots.")
    merge(acme)
    export = ok(acme.get(f"{anna.url}/export"))
    restored = ok(rival.post("/v2/memory-stores/import", export))
    assert rival.person("guest-7").id == restored["memory_store_id"]


@pytest.mark.parametrize("obstacle", ["taken", "another tag", "limited key"])
def test_an_import_never_leads_someone_elses_tag_to_its_person(acme, rival, anna, guest, obstacle):
    merge(acme)
    export = ok(acme.get(f"{anna.url}/export"))
    if obstacle == "taken":
        rival.person("guest-7")
    importer = rival.with_key("admin", ["guide"]) if obstacle == "limited key" else rival
    restored = ok(
        importer.post(
            "/v2/memory-stores/import", export, **({"tag": "bea"} if obstacle == "another tag" else {})
        )
    )
    assert rival.person("guest-7").id != restored["memory_store_id"]
