from playwright.sync_api import expect

from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.center import link_to


def test_a_person_chooses_what_goes_on_a_phone(open_page, anna):
    anna.talk("I was diagnosed with depression.", "I'm allergic to peanuts.", "I have diabetes.")
    anna.talk("I take antidepressants every morning.", "I play the oboe.")
    anna.talk("I'm going through a divorce. My wife Dana moved out.")
    anna.talk("Dana has a red bicycle.")
    anna.talk("Please forget what I said about my depression.")
    page = open_page(phone=True)
    page.goto(link_to(anna))
    page.get_by_role("button", name="Open my memories").click()

    dialog = open_dialog(page, page.get_by_role("link", name="Choose what goes"))
    dialog.get_by_role("checkbox", name="antidepressants").check()
    check_page(page)
    dialog.get_by_role("button", name="Forget the ticked ones").click()
    expect_toast(page, "Forgotten: 1 memory")
    check_page(page)
    page.get_by_role("link", name="Search what is left").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Search")
    assert "depress" not in anna.text()

    page.get_by_role("link", name="Controls").click()
    dialog = open_dialog(page, page.get_by_role("button", name="Health"))
    expect(dialog.get_by_role("heading", level=1)).to_be_focused()
    expect(dialog.locator(".notice")).to_contain_text("peanuts")
    dialog.get_by_role("listitem").filter(has_text="peanuts").get_by_label("Keep").check()
    check_page(page)
    dialog.get_by_role("button", name="Put off limits", exact=True).click()
    expect_toast(page, "off limits now")
    page.get_by_role("button", name="Dismiss").click()
    assert "peanuts" in anna.text()
    assert "diabetes" not in anna.text()

    dialog = open_dialog(page, page.get_by_role("link", name="Something else"))
    dialog.get_by_label("Topic").fill("my divorce")
    dialog.get_by_role("button", name="Continue").click()
    going = dialog.locator("#going")
    expect(going).to_contain_text("bicycle")
    keep = going.get_by_role("listitem").filter(has_text="divorce").get_by_label("Keep").first
    keep.check()
    dialog.get_by_label("told to stay away from").fill("family matters")
    dialog.get_by_role("checkbox", name="Dana", exact=True).uncheck()
    expect(going).not_to_contain_text("bicycle")
    expect(keep).to_be_checked()
    keep.uncheck()
    check_page(page)
    dialog.get_by_role("button", name="Put off limits", exact=True).click()
    expect(page.get_by_text("stay away from family matters")).to_be_visible()
    assert "divorce" not in anna.text()
    assert "family matters" in anna.text()
