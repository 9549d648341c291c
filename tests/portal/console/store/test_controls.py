import html
import re

from django.test import Client

from memory.models import Participant, Store
from tests.support.api import ok
from tests.support.console import Staff


def test_pausing_and_resuming_reach_the_context(anna, developer):
    anna.talk("I live in Leeds.")
    developer.do("/pause")
    assert "Leeds" not in anna.text()
    assert "Memory is paused" in developer.read()
    developer.do("/resume")
    assert "Leeds" in anna.text()


def test_a_reset_is_previewed_and_keeps_the_pins(anna, developer):
    anna.pin("Call me Zinnia")
    anna.talk("I live in Leeds.")
    assert "Conversations 1 Facts 1" in developer.read("/reset")
    assert anna.facts()
    developer.do("/reset")
    assert not anna.facts()
    assert "Zinnia" in anna.text()


def test_erasing_a_store_leaves_the_persons_others_and_erasing_the_person_does_not(acme, anna, developer):
    coached, tutored, ben = acme.person("anna", "coach"), acme.person("anna", "tutor"), acme.person("ben")
    developer.do("/erase")
    assert {str(store.id) for store in Store.objects.all()} == {coached.id, tutored.id, ben.id}
    elsewhere = Staff(coached)
    assert "coach, tutor" in elsewhere.read("/erase-person")
    assert "Stores 2" in elsewhere.read("/erase-person")
    elsewhere.do("/erase-person")
    assert str(Store.objects.get().id) == ben.id
    assert Participant.objects.get().tag == "ben"


def test_a_center_link_is_made_only_on_request_and_lets_the_person_in(acme, anna, developer):
    assert "/center/link/" not in developer.read("/center-link")
    link = re.search(r"http://testserver(/center/link/[\w-]+)", developer.post("/center-link").text)[1]
    assert anna.id in Client().post(link).url
    assert Staff(acme.group("class")).post("/center-link").status_code == 400


def test_an_export_can_be_imported(anna, rival, developer):
    anna.talk("I live in Leeds.")
    exported = developer.post("/export")
    assert exported["Content-Disposition"] == f'attachment; filename="store-{anna.id}.json"'
    ok(rival.post("/v2/memory-stores/import", exported.json()))
    assert "Leeds" in rival.person("anna").text()
    assert "Store exported" in developer.read("/audit")


def test_an_opt_in_can_be_recorded(acme):
    acme.pal("asks", memory_mode="opt_in")
    developer = Staff(acme.person("ben", "asks"))
    assert "Not opted in" in developer.read()
    developer.do("/opt-in", given_by="a parent")
    assert "Memory on" in developer.read()


def test_the_context_tab_shows_the_apis_text_and_delivers_nothing(anna, developer):
    anna.pin("Use <b> and & freely")
    anna.talk("I live in Leeds. I have a job interview on Thursday.", at="2026-03-02T10:00:00Z")
    for day, budget in (("2026-03-03", 1200), ("2026-03-07", 1200), ("2026-03-07", 0)):
        shown = re.search(r"<pre>(.*)</pre>", developer.get("/context", day=day, budget=budget).text, re.S)[1]
        assert not Store.objects.get().deliveries.exists()
        assert html.unescape(re.sub("</?b>", "", shown)) == anna.text(f"{day}T12:00:00Z", max_tokens=budget)
        Store.objects.get().deliveries.all().delete()
    assert "No room in the budget" in developer.read("/context", budget=0)


def test_a_bad_date_or_budget_is_named(developer):
    assert "valid date" in developer.read("/context", day="soon")
    assert "less than or equal" in developer.read("/context", day="9999-12-31")
    assert "whole number" in developer.read("/context", budget="lots")


def test_search_shows_the_apis_hits_with_the_parts_of_their_scores(anna, developer):
    anna.talk("I keep bees on my roof.", "P: How many hives?", "I also love olives.")
    response = developer.post("/search", q="bees")
    assert not Store.objects.get().deliveries.exists()
    hits = response.context["results"].hits
    assert [hit.text for hit in hits] == [hit["text"] for hit in anna.search("bees", limit=20)]
    assert f"<span>{hits[0].parts['keywords']:.2f}</span>" in response.text
    assert {hit.kind for hit in developer.post("/search", q="bees", kind="fact").context["results"].hits} == {
        "fact"
    }
