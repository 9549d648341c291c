from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.api import ok
from tests.support.browser import check_page, open_dialog
from tests.support.members import add_member


def test_support_gives_a_reason_traces_a_fact_cannot_edit_and_is_seen_by_the_person(open_page, acme, anna):
    anna.talk("P: How are you?", "Fine, thanks. I live in Leeds.")
    acme.person("ben")
    page = open_page(add_member(acme.account, "support"), statuses=[403])
    page.goto("/console/stores")
    page.get_by_role("searchbox").press_sequentially("ann")
    expect(page.get_by_role("link", name="ben")).to_be_hidden()
    page.get_by_role("link", name="anna").click()

    expect(page.get_by_role("heading", name="Why are you opening this store?")).to_be_visible()
    assert "Leeds" not in page.content()
    check_page(page)
    page.get_by_label("Reason").fill("Ticket 4411: asked why the PAL knows her town")
    page.keyboard.press("Enter")

    dialog = open_dialog(page, page.get_by_role("link", name="Lives in Leeds"))
    expect(dialog.get_by_role("link", name="Correct")).to_have_count(0)
    dialog.get_by_role("link", name="Conversation of").click()
    expect(page.locator(":target mark")).to_contain_text("I live in Leeds")
    check_page(page)

    page.goto(f"/console/stores/{anna.id}/facts/{anna.fact('Leeds')['fact_id']}/correct")
    expect(page.get_by_text("Your role does not allow this.")).to_be_visible()

    person = open_page(phone=True)
    person.goto(urlsplit(ok(acme.post(f"{anna.url}/center-links"))["url"]).path)
    person.get_by_role("main").get_by_role("button").click()
    person.get_by_role("link", name="Controls").click()
    visit = person.get_by_role("listitem").filter(has_text="Looked at this memory")
    expect(visit).to_have_count(1)
    expect(visit).to_contain_text("Ticket 4411: asked why the PAL knows her town")
