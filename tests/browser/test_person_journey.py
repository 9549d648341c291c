"""Finding a person, their page, and asking the audit log about them."""

from playwright.sync_api import expect

from tests.support.api import ok
from tests.support.browser import DESKTOP, PHONE, check_page, expect_toast, open_dialog
from tests.support.members import add_member

MARKUP = '"><img class=injected src=x>' + "w" * 45


def check_at_both_widths(page):
    expect(page.locator(".injected")).to_have_count(0)
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        check_page(page)


def test_support_finds_and_pauses_a_person_and_a_developer_audits_and_erases_them(open_page, acme):
    details = {"name": f"José García {MARKUP}", "email": "gabo@correo.example"}
    ok(acme.put("/v2/participants", details, participant_tag=MARKUP))
    jose = acme.person(MARKUP)
    jose.pin(MARKUP)
    jose.start(group_tags=[f"Club {MARKUP}"])
    acme.person(MARKUP, "tutor").off_limits("beekeeping")
    acme.person("ben")

    support = open_page(add_member(acme.account, "support", "sam@acme.example"))
    support.goto("/console/people")
    support.get_by_role("searchbox").press_sequentially("garcia")
    expect(support.get_by_role("link", name="ben")).to_be_hidden()
    check_at_both_widths(support)
    support.get_by_role("link", name="José García").click()
    expect(support.get_by_label("Reason")).to_be_visible()
    check_at_both_widths(support)
    support.get_by_label("Reason").fill("Ticket 12")
    support.keyboard.press("Enter")
    support.get_by_role("button", name="Pause with every PAL").click()
    expect_toast(support, "Memory is paused")
    expect(support.get_by_role("button", name="Resume")).to_have_count(2)

    page = open_page(add_member(acme.account, "developer"))
    page.goto("/console/audit")
    page.get_by_label("Person or group").fill("gabo@")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    rows = download.value.path().read_text("utf-8-sig").splitlines()[1:]
    assert rows
    assert all("José García" in row for row in rows)
    page.get_by_label("Person or group").press("Enter")
    expect(page.get_by_text("Entries about")).to_be_visible()
    expect(page.get_by_role("row", name="Store viewed").first).to_contain_text("Ticket 12")
    check_at_both_widths(page)
    page.get_by_role("link", name="José García").first.click()
    expect(page.get_by_text("beekeeping").first).to_be_visible()
    check_at_both_widths(page)
    page.get_by_label("More for this person").click()
    with page.expect_download():
        page.get_by_role("button", name="Download everything").click()
    dialog = open_dialog(page, page.get_by_role("link", name="Erase everything"))
    check_page(page)
    dialog.get_by_role("button", name="Erase the person").click()
    expect_toast(page, "2 stores")
    assert "García" not in page.content()


def test_back_from_a_store_shows_the_list_as_it_was_filtered(open_page, acme):
    for tag, pal in (("anna", "guide"), ("annabel", "tutor"), ("ben", "tutor")):
        acme.person(tag, pal)
    member = add_member(acme.account)
    for with_script in (True, False):
        page = open_page(member, java_script_enabled=with_script)
        page.goto("/console/stores")
        page.get_by_role("combobox", name="PAL").select_option("tutor")
        page.get_by_role("searchbox").fill("ann")
        page.get_by_role("searchbox").press("Enter")
        found = page.get_by_role("rowheader").get_by_role("link")
        expect(found).to_have_text(["annabel"])
        found.click()
        expect(page.get_by_role("heading", name="annabel")).to_be_visible()
        page.go_back()
        expect(found).to_have_text(["annabel"])
        expect(page.get_by_role("combobox", name="PAL")).to_have_value("tutor")
        expect(page.get_by_role("searchbox")).to_have_value("ann")
