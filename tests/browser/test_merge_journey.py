"""Merging a guest into the person who signed up."""

from playwright.sync_api import expect

from memory.models import Participant
from tests.support.api import ok
from tests.support.browser import DESKTOP, PHONE, check_page, expect_toast
from tests.support.members import add_member
from tests.support.merging import JANUARY, MARCH, texts

MARKUP = '"><img class=injected src=x>' + "w" * 45


def check(page):
    expect(page.locator(".injected")).to_have_count(0)
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        check_page(page)


def test_a_developer_finds_the_other_tag_reads_the_preview_and_merges(open_page, acme, anna):
    guest = acme.person(f"guest {MARKUP}")
    for memory, name in ((anna, "Anna Berg"), (guest, MARKUP)):
        ok(acme.put("/v2/participants", {"name": name}, participant_tag=memory.tag))
        memory.pin(f"{name} is on the gold plan.", key="plan")
    anna.talk("I live in Leeds.", "I'm allergic to walnuts.", at=JANUARY)
    guest.talk("I live in York.", at=MARCH)
    guest.off_limits("health")
    acme.person(guest.tag, "tutor")

    page = open_page(add_member(acme.account, "developer"))
    page.goto(f"/console/people/{Participant.objects.get(tag='anna').id}")
    page.get_by_label("More for this person").click()
    page.get_by_role("link", name="Merge with another tag").click()
    expect(page.get_by_text("Search for the other tag")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_role("searchbox").press_sequentially("guest")
    expect(page.get_by_role("link", name="Preview the merge")).to_be_visible()
    check(page)
    page.get_by_role("link", name="Preview the merge").click()
    expect(page.get_by_role("row", name="Lives in Leeds")).to_contain_text("Becomes history")
    check(page)
    page.get_by_role("button", name="Merge them").click()
    expect_toast(page, "They are one person now.")
    expect(page.get_by_text(guest.tag)).to_be_visible()
    check_page(page)
    assert texts(anna.facts()) == ["Lives in York"]
