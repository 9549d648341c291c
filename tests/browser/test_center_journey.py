import json

from playwright.sync_api import expect

from tests.support.api import ok
from tests.support.browser import expect_toast, open_dialog
from tests.support.center import link_to


def choose(page, belief, action):
    page.wait_for_load_state()
    page.get_by_label(f"Change or forget: {belief}").click()
    return open_dialog(page, page.get_by_role("link", name=action))


def test_a_person_on_a_phone_corrects_forgets_rules_out_pauses_downloads_and_erases(open_page, anna):
    anna.talk("I play the viola.", "I collect teapots.", "I have diabetes.", "I live in Leeds.")
    anna.pin("On the family plan.")
    page = open_page(phone=True)
    page.goto(link_to(anna))
    page.get_by_role("button", name="Open my memories").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("remembers about you")

    dialog = choose(page, "You play the viola", "This is wrong")
    dialog.get_by_label("What is right?").fill("Plays the violin")
    dialog.get_by_role("button", name="Save").click()
    expect_toast(page, "Corrected")
    assert "violin" in anna.text()
    assert "viola" not in anna.text()

    dialog = choose(page, "You collect teapots", "Forget this")
    expect(dialog).to_contain_text("I collect teapots")
    dialog.get_by_role("button", name="Forget", exact=True).click()
    expect_toast(page, "Forgotten: 1 memory")
    expect(page.locator("body")).not_to_contain_text("teapots")
    assert "teapots" not in anna.text()

    page.get_by_role("link", name="Controls").click()
    assert "diabetes" in anna.text()
    dialog = open_dialog(page, page.get_by_role("button", name="Health"))
    expect(dialog).to_contain_text("I have diabetes")
    dialog.get_by_role("button", name="Put off limits", exact=True).click()
    expect_toast(page, "off limits now")
    assert "diabetes" not in anna.text()
    assert "Health" in anna.text()
    assert "Leeds" in anna.text()

    page.get_by_role("switch", name="Pause memory").click()
    expect_toast(page, "Memory is paused")
    expect(page.get_by_role("switch", name="Pause memory")).to_be_checked()
    assert "Leeds" not in anna.text()

    with page.expect_download() as download:
        page.get_by_role("button", name="A data file").click()
    copy = json.loads(download.value.path().read_text())
    assert {fact["text"] for fact in copy["facts"]} == {"Plays the violin", anna.fact("Leeds")["text"]}

    dialog = open_dialog(page, page.get_by_role("link", name="Erase everything"))
    dialog.get_by_role("button", name="Erase everything").click()
    expect_toast(page, "Erased: 1 conversation")
    assert ok(anna.api.get(anna.url))["paused"]
    anna.set(paused=False)
    assert [words in anna.text() for words in ("Leeds", "violin", "family plan", "Health")] == [0, 0, 1, 1]

    page.get_by_role("button", name="Sign out").click()
    expect_toast(page, "signed out")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("See what is remembered about you")
