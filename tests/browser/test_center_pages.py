import re
from datetime import timedelta

import pytest
from django.utils.timezone import now
from playwright.sync_api import expect

from memory.access.actors import Actor
from memory.actions.audit import record_view
from memory.models import Store
from tests.support.api import ok
from tests.support.browser import DESKTOP, PHONE, check_page, expect_toast, open_dialog
from tests.support.center import Visitor, link_to
from tests.support.learner import note, observed, quote
from tests.support.members import add_member

LONG = "Llanfair" * 12
UNFOLD = "document.querySelectorAll('details:not(.menu)').forEach((fold) => { fold.open = true; })"
TABS_TOO_CLOSE = """(tabs) => {
    const boxes = tabs.map((tab) => {
        const label = document.createRange();
        label.selectNode(tab.lastChild);
        return label.getBoundingClientRect();
    });
    const touches = (box, last) => last && last.top === box.top && box.left - last.right < 16;
    return boxes.filter((box, at) => box.right > innerWidth || touches(box, boxes[at - 1]));
}"""


@pytest.fixture
def enter(open_page, anna):
    def enter(**options):
        page = open_page(**options)
        page.goto(link_to(anna))
        page.get_by_role("button", name="Open my memories").click()
        page.wait_for_url(f"**/center/{anna.id}")
        return page

    return enter


@pytest.fixture
def full_life(acme, anna):
    """One of everything, with names too long for a line."""
    ok(acme.patch("/v2/pals/guide", {"name": LONG}))
    acme.person("anna", "coach")
    for hobby, days in (("oboe", 500), ("golf", 499), ("chess", 9), ("tennis", 8)):
        anna.talk(f"I play {hobby}.", at=(now() - timedelta(days=days)).isoformat())
    anna.pin(f"Reads at grade 3. {LONG}")
    anna.pin("Pays late.", hidden=True)
    anna.off_limits("zeppelins " + "=" * 90)
    call = anna.start(group_tags=[LONG])
    call.end("I read at grade 8.", f"P: {LONG}", "We finished chapter 4.", "My recital is tomorrow.")
    anna.correct("oboe", f"Plays the {LONG}", "changed")
    Visitor(anna).send("/notes", text=f"Call me {LONG}")
    staff = Actor("member", str(add_member(acme.account, "support").user_id))
    record_view(Store.objects.get(id=anna.id), actor=staff, reason=LONG)


def test_every_page_is_accessible_and_fits_a_phone(enter, anna, full_life):
    page, home = enter(phone=True), f"/center/{anna.id}"
    latest = Visitor(anna).conversations()[0]
    for path in (
        "",
        "/timeline",
        "/over-time",
        "/notes",
        "/conversations",
        latest,
        "/controls",
        "/controls/history",
    ):
        page.goto(home + path)
        page.evaluate(UNFOLD)
        check_page(page)
    page.goto(home)
    page.set_viewport_size(DESKTOP)
    page.get_by_text("Switch from").locator("..").click()
    check_page(page)
    page.get_by_role("searchbox").fill("Llanfair")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="In your conversations")).to_be_visible()
    check_page(page)


def test_every_dialog_is_accessible_and_fits_a_phone(enter, anna, full_life):
    page, home = enter(phone=True), f"/center/{anna.id}"
    places = {
        "": ["/facts/.*/wrong", "/events/.*/changed", "/facts/.*/forget", "/facts/.*/never"],
        "/notes": ["/edit", "/delete"],
        Visitor(anna).conversations()[0]: ["/delete"],
        "/controls": ["/allow", "/change", "/erase"],
    }
    for path, endings in places.items():
        page.goto(home + path)
        links = page.locator("a[aria-haspopup=dialog]").evaluate_all("all => all.map((a) => a.pathname)")
        for ending in endings:
            href = next(link for link in links if re.search(f"{ending}$", link))
            page.locator(f'a[href="{href}"]').dispatch_event("click")
            expect(page.get_by_role("dialog")).to_be_visible()
            check_page(page)
            page.keyboard.press("Escape")
    open_dialog(page, page.get_by_role("button", name="Health"))
    check_page(page)


def test_the_ways_in_and_the_empty_pages_are_accessible(open_page, anna, rival, settings, mailoutbox):
    settings.SENDS_MAIL = True
    for memory in (anna, rival.person("anna")):
        ok(memory.api.put("/v2/participants", {"email": "anna@example.com"}, participant_tag="anna"))
    page = open_page(phone=True, statuses=[410])
    for path in (link_to(anna), "/center/link/spent", "/center/away", "/center"):
        page.goto(path)
        check_page(page)
    page.get_by_label("E-mail address").fill("anna@example.com")
    page.get_by_role("button", name="Send me a code").click()
    expect(page.get_by_label("Code")).to_be_visible()
    check_page(page)
    page.get_by_label("Code").fill(re.search(r"[A-Z]{4}-[A-Z]{4}", mailoutbox[0].body)[0])
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Rival")).to_be_visible()
    check_page(page)
    page.get_by_role("button", name="Acme").click()
    expect(page.get_by_text("Nothing is remembered about you")).to_be_visible()
    check_page(page)


def test_a_long_section_is_read_page_by_page_with_large_text(enter, anna):
    anna.talk("I collect teapots.")
    for number in range(4):
        anna.correct("Collects", f"Collects {number + 2} teapots", "changed")
    store, section = Store.objects.get(id=anna.id), anna.fact("Collects")["section"]
    for number in range(45):
        store.facts.create(text=f"Owns hat {number}", section=section, confirmed_at=now(), valid_from=now())
    page = enter(phone=True)
    page.get_by_role("link", name="See all 46").click()
    check_page(page)
    for number in (2, 3):
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_text(f"Page {number}")).to_be_visible()
    page.get_by_role("link", name="Everything behind this").click()
    expect(page.get_by_text("You collect teapots", exact=True)).to_be_visible()
    check_page(page)
    page.set_viewport_size(DESKTOP)
    check_page(page)

    page.set_viewport_size(PHONE)
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert page.locator(".center-nav a").evaluate_all(TABS_TOO_CLOSE) == []


def test_a_belief_is_changed_by_keyboard_alone(enter, anna):
    anna.talk("I live in Leeds.")
    page = enter()
    menu = page.get_by_label("Change or forget")
    for _ in range(12):
        page.keyboard.press("Tab")
        if menu.evaluate("menu => menu === document.activeElement"):
            break
    for key in ("Enter", "ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("What is true now?")).to_be_focused()
    page.keyboard.press("Escape")
    expect(menu).to_be_focused()
    for key in ("Enter", "ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("What is true now?")).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("Lives in York")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_toast(page, "Updated")
    assert "York" in anna.text()


def test_forgetting_works_without_javascript(enter, anna):
    anna.talk("I collect teapots.")
    page = enter(java_script_enabled=False)
    page.get_by_label("Change or forget").click()
    page.get_by_role("link", name="Forget this").click()
    page.get_by_role("button", name="Forget", exact=True).click()
    expect_toast(page, "Forgotten")
    assert not anna.facts()


def test_search_results_stay_after_a_change_and_the_words_stay_out_of_the_address(enter, anna):
    anna.talk("I play chess.", "I play golf.")
    page = enter()
    page.get_by_role("searchbox").fill("plays")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search")
    page.get_by_label("Change or forget: You play golf").click()
    dialog = open_dialog(page, page.get_by_role("link", name="Forget this"))
    dialog.get_by_role("button", name="Forget", exact=True).click()
    expect_toast(page, "Forgotten")
    expect(dialog).to_be_hidden()
    expect(page.locator("#results")).to_contain_text("You play chess")
    expect(page.locator("#results")).not_to_contain_text("golf")
    assert "plays" not in page.url + str(page.context.cookies())


def test_an_open_fold_stays_open_after_a_change(enter, anna):
    anna.talk("I live in Leeds.")
    anna.correct("Leeds", "Lives in York", "changed")
    page = enter()
    page.get_by_text("What it was before").click()
    page.get_by_role("button", name="Pause").click()
    expect_toast(page, "paused")
    expect(page.get_by_text("You live in Leeds")).to_be_visible()


def test_an_idle_page_warns_stays_for_a_key_press_and_then_closes(enter, anna):
    anna.talk("I collect teapots.")
    page = enter()
    page.clock.install()
    page.reload()
    page.clock.fast_forward("14:10")
    expect(page.get_by_role("alert")).to_contain_text("Still there?")
    with page.expect_response("**/center/still-here"):
        page.keyboard.press("Shift")
    page.clock.fast_forward("10:00")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("body")).to_contain_text("teapots")
    page.clock.fast_forward("05:10")
    page.wait_for_url("**/center/away*")
    expect(page.locator("body")).not_to_contain_text("teapots")


def test_an_observation_is_confirmed_or_removed_with_one_press(enter, open_page, acme, anna, learner):
    ok(acme.put("/v2/participants", {"name": "Anna Lindqvist"}, participant_tag="anna"))
    learner.proposes(
        quote("My left knee gets kind of cranky on downhills.", asked="Any injuries?", section="constraints"),
        quote("Big audition tomorrow, wish me luck.", kind="thread", follow_up=True),
        note("Has a weak grip", "Your grip is weak.", "It is.", basis="agreed"),
        observed("Adds numerators and denominators", "2/5"),
        observed("Guesses at times tables", "Maybe 7?"),
    )
    knee = ("P: Any injuries?", "My left knee gets kind of cranky on downhills.")
    anna.talk(
        *knee, "P: Your grip is weak.", "It is.", "2/5", "Maybe 7?", "Big audition tomorrow, wish me luck."
    )
    console = open_page(add_member(acme.account, "developer"))
    console.goto(f"/console/stores/{anna.id}")
    check_page(console)
    page = enter(phone=True)
    check_page(page)

    console.locator("li", has_text="Adds numerators").get_by_role("button", name="Confirm").click()
    expect_toast(console, "Confirmed")
    page.locator(".belief", has_text="Guesses").get_by_role("button", name="No, remove it").click()
    expect_toast(page, "Removed")
    expect(page.get_by_text("at times tables")).to_have_count(0)
    page.get_by_role("button", name="That’s right").click()
    expect(page.get_by_text("You marked it as right")).to_be_visible()
