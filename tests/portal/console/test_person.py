import io
import json
import re
from zipfile import ZipFile

import pytest

from memory.models import AuditEntry, Participant, Store
from tests.support.api import ok
from tests.support.console import Staff, words_of
from tests.support.members import count_queries


@pytest.fixture
def page(acme, anna):
    """Anna's page. Two PALs know her, and she is in a group with one of them."""
    details = {"name": "Anna Ødegård", "email": "anna@fjord.example"}
    ok(acme.put("/v2/participants", details, participant_tag="anna"))
    anna.pin("Call me Zinnia")
    anna.start(group_tags=["Chess club"])
    acme.person("anna", "tutor").off_limits("beekeeping")
    acme.person("ben").start(group_tags=["Choir"])
    return f"/console/people/{Participant.objects.get(tag='anna').id}"


@pytest.fixture
def developer(anna):
    return Staff(anna).client


@pytest.fixture
def support(anna):
    return Staff(anna, "support").client


def visits():
    return AuditEntry.objects.filter(action="store.viewed")


def paused():
    return sorted(Store.objects.filter(paused=True).values_list("participant__tag", "pal__name"))


def test_the_page_shows_stores_groups_controls_and_the_audit_trail(page, anna, developer):
    anna.set(paused=True)
    shown = words_of(developer.get(page))
    for words in (
        "anna@fjord.example",
        "guide Paused",
        "tutor Memory on",
        "Chess club",
        "beekeeping",
        "Pin added",
    ):
        assert words in shown
    assert "Choir" not in shown
    assert page in developer.get(f"/console/stores/{anna.id}").text


def test_opening_the_page_is_one_visit_to_each_of_their_stores(page, developer):
    developer.get(page)
    developer.get(page)
    assert sorted(visit.store_id for visit in visits()) == sorted(
        Store.objects.filter(participant__tag="anna").values_list("id", flat=True)
    )


def test_support_gives_one_reason_for_every_store_and_sees_no_topic(page, anna, support):
    assert support.get(page).url == support.post(f"{page}/pause").url == f"{page}/reason"
    assert "in words" in words_of(support.post(f"{page}/reason", {"reason": "..."}))
    assert not visits().exists()
    assert not paused()
    for _press in range(2):
        assert support.post(f"{page}/reason", {"reason": "Ticket 12"}).url == page
    assert [visit.reason.text for visit in visits()] == ["Ticket 12"] * 2
    shown = support.get(page).text
    assert "Hidden from support" in shown
    assert not [word for word in ("beekeeping", "Download everything", "Erase everything") if word in shown]
    assert support.get(f"/console/stores/{anna.id}/pins").status_code == 200


def test_support_pauses_with_every_pal_and_can_undo_only_their_own_pause(page, anna, support):
    anna.set(paused=True)
    support.post(f"{page}/reason", {"reason": "Ticket 12"})
    for _press in range(2):
        support.post(f"{page}/pause")
    assert paused() == [("anna", "guide"), ("anna", "tutor")]
    assert AuditEntry.objects.filter(action="store.paused", actor_kind="member").count() == 1
    shown = words_of(support.get(page))
    assert "Resume tutor" in shown
    assert "Resume guide" not in shown


def test_the_download_has_every_store_and_each_can_be_imported(page, rival, developer):
    with ZipFile(io.BytesIO(developer.post(f"{page}/download").content)) as archive:
        details, guide, tutor = (json.loads(archive.read(name)) for name in archive.namelist())
    assert details["name"] == "Anna Ødegård"
    assert tutor["store"]["off_limits"] == ["beekeeping"]
    copy = ok(rival.post("/v2/memory-stores/import", guide))["memory_store_id"]
    assert Store.objects.get(id=copy).pins.get().text == "Call me Zinnia"
    assert AuditEntry.objects.filter(action="store.exported").count() == 2


def test_erasing_everything_says_what_goes_and_leaves_nothing(page, developer, traces):
    assert "Stores 2 Conversations 1" in words_of(developer.get(f"{page}/erase"))
    assert "2 stores, 1 conversation" in developer.post(f"{page}/erase", follow=True).text
    assert developer.get(page).status_code == 404
    assert Participant.objects.get().tag == "ben"
    for word in ("Zinnia", "beekeeping", "Ødegård", "odegard", "fjord"):
        assert traces.of(word) == []


def test_someone_with_no_store_has_a_page_too(acme, support):
    ok(acme.put("/v2/participants", {"name": "Ines Prado"}, participant_tag="u-1"))
    shown = words_of(support.get(f"/console/people/{Participant.objects.get(tag='u-1').id}"))
    assert "No PAL remembers them" in shown
    assert "Pause" not in shown


def test_more_stores_take_no_more_queries(page, acme, developer):
    def queries():
        developer.get(page)
        return count_queries(developer, page)

    few = queries()
    for number in range(3):
        acme.person("anna", f"pal-{number}").start(group_tags=[f"group-{number}"])
    assert queries() <= few


def test_pausing_one_store_leads_back_to_the_person_without_javascript(page, developer):
    action = re.search(r'action="(/console/stores/[^"]+)"', developer.get(page).text)[1]
    assert developer.post(action).url == page
    assert paused() == [("anna", "guide")]
