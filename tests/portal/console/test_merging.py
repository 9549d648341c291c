"""Merging two tags in the console."""

import pytest

from memory import limits
from memory.access.actors import SYSTEM
from memory.models import AuditEntry, Participant
from portal.actions.demo import remove_demo
from portal.console import merging
from tests.support.api import ok
from tests.support.console import words_of
from tests.support.members import add_member, client_for
from tests.support.merging import JANUARY, MARCH, everything, merge, texts


@pytest.fixture
def guest(acme):
    return acme.person("guest-7")


@pytest.fixture
def developer(acme):
    return client_for(add_member(acme.account, "developer"))


def page_of(tag):
    return f"/console/people/{Participant.objects.get(tag=tag).id}"


def merge_page(from_tag="guest-7", into_tag="anna"):
    return f"{page_of(into_tag)}/merge/{Participant.objects.get(tag=from_tag).id}"


def test_the_search_offers_everyone_but_the_person_themselves(acme, anna, guest, developer):
    acme.person("annabel")
    found = developer.get(f"{page_of('anna')}/merge", {"q": "ann"}).text
    assert merge_page("annabel") in found
    assert merge_page("anna") not in found
    assert "Nobody else matches" in words_of(developer.get(f"{page_of('guest-7')}/merge", {"q": "guest"}))


def test_the_preview_is_a_visit_that_shows_what_goes_and_the_merge_says_what_went(
    acme, anna, guest, developer
):
    anna.talk("I live in Leeds.", "I'm allergic to walnuts.", at=JANUARY)
    guest.talk("I live in York.", at=MARCH)
    guest.off_limits("health")
    before = everything(acme)
    shown = words_of(developer.get(merge_page()))
    assert "Lives in Leeds guide · Fact · Later: Lives in York Becomes history" in shown
    assert "may matter to their safety: Is allergic to walnuts" in shown
    assert everything(acme) == before
    visited = AuditEntry.objects.filter(action="store.viewed").values_list("store_id", flat=True)
    assert set(map(str, visited)) == {anna.id, guest.id}

    done = developer.post(merge_page(), follow=True)
    assert f"Deleted: {shown.partition('Deleted for good: ')[2].partition('.')[0]}." in done.text
    assert "Former tags guest-7" in words_of(done)
    assert "No longer kept" not in words_of(developer.get("/console/audit", {"action": "store.merged"}))
    assert texts(anna.facts()) == ["Lives in York"]


def test_a_second_press_and_old_addresses_lead_to_the_merged_person(acme, anna, guest, developer):
    merge(acme)
    for answer in (developer.post(merge_page()), developer.get(merge_page())):
        assert answer.url == page_of("anna")
    assert AuditEntry.objects.filter(action="participant.merged").count() == 1
    assert "Former tags guest-7" in words_of(developer.get(page_of("guest-7")))
    assert page_of("anna") in developer.get("/console/people", {"q": "guest"}).text
    assert developer.get(f"/console/stores/{guest.id}").status_code == 200


def test_a_merge_that_cannot_be_done_says_why_and_has_no_button(
    acme, rival, anna, guest, developer, monkeypatch
):
    monkeypatch.setattr(limits, "PINS", 1)
    anna.pin("Prefers large type.")
    guest.pin("Lives in York.")
    for answer in (developer.get(merge_page()), developer.post(merge_page())):
        assert "2 pins" in words_of(answer)
        assert "Merge them" not in words_of(answer)
    rival.person("theirs")
    assert developer.post(merge_page("theirs")).status_code == 404
    assert developer.post(merge_page("anna")).status_code == 400


def test_the_changes_are_paged_with_losses_first(acme, anna, guest, developer, monkeypatch):
    monkeypatch.setattr(merging, "CHANGES_SHOWN", 1)
    for memory, plan in ((anna, "gold"), (guest, "free")):
        memory.pin("Prefers large type.")
        memory.pin(f"On the {plan} plan.", key="plan")
    first, second = (words_of(developer.get(merge_page(), {"page": number})) for number in (1, 2))
    assert ["free plan" in first, "large type" in first, "large type" in second] == [True, False, True]


def test_demo_people_who_were_merged_are_removed_with_the_demo(acme, anna, guest):
    Participant.objects.update(is_demo=True)
    merge(acme)
    assert remove_demo(acme.account, actor=SYSTEM)[0] == 1
    assert ok(acme.get("/v2/memory-stores"))["data"] == []
    assert not Participant.objects.exists()
