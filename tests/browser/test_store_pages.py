"""The stores, the playground and the PALs: accessible, narrow enough for a phone, and deaf to markup."""

import pytest
from playwright.sync_api import expect

from memory.models import PinnedMemory
from tests.support.api import ok
from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.members import add_member
from tests.support.model_server import failure

MARKUP = '"><img class=injected src=x>' + "w" * 45


@pytest.fixture
def page(open_page, acme):
    return open_page(add_member(acme.account))


@pytest.fixture
def marked(acme):
    """A store with markup, and a word too long for a phone, in all that people can fill."""
    role = {"objective": MARKUP, "guardrails": [MARKUP], "keep": [MARKUP], "name": MARKUP}
    acme.pal("guide", **role, sections=[{"key": "identity", "title": MARKUP, "description": MARKUP}])
    memory = acme.person(MARKUP)
    ok(acme.put("/v2/participants", {"name": MARKUP}, participant_tag=MARKUP))
    memory.pin(MARKUP, key=MARKUP, hidden=True, expires_at="2099-01-01T00:00:00Z")
    memory.pin("Reads at grade 3.")
    memory.off_limits(f"quasars {MARKUP.replace('img', 'hr').replace('w', 'q')}")
    memory.talk("I live in Leeds. I have an exam tomorrow.", at="2026-01-05T10:00:00Z")
    memory.fact_id = ok(acme.post(f"{memory.url}/profile", {"text": MARKUP}))["fact_id"]
    memory.event_id = ok(acme.post(f"{memory.url}/timeline", {"kind": "thread", "text": MARKUP}))["event_id"]
    memory.call = memory.start(group_tags=[MARKUP], metadata={MARKUP: [MARKUP]})
    memory.call.end(MARKUP, f"P: {MARKUP}", "I live in York. I read at grade 8.")
    memory.page = f"/console/stores/{memory.id}"
    return memory


def check(page):
    expect(page.locator(".injected")).to_have_count(0)
    check_page(page)


def test_every_tab_of_a_store(page, marked):
    talk = f"/conversations/{marked.call.id}"
    for tab in (
        "",
        "/timeline",
        "/over-time",
        "/pins",
        "/conversations",
        talk,
        "/deliveries",
        "/context",
        "/audit",
    ):
        page.goto(marked.page + tab)
        page.locator("details.fold").evaluate_all("folds => folds.forEach((fold) => fold.open = true)")
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        check(page)
    page.goto(f"{marked.page}/context")
    page.get_by_label("What the call is about").fill(f"Where she lives {MARKUP}")
    page.keyboard.press("Enter")
    expect(page.locator(".prompt")).to_contain_text("Earlier words that bear on this call")
    check(page)
    page.get_by_role("link", name="Search").click()
    check(page)
    page.get_by_role("searchbox").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#hits")).to_contain_text(MARKUP)
    check(page)


def test_every_dialog_of_a_store(page, marked):
    def check_dialogs(tab, *paths):
        page.goto(marked.page + tab)
        for path in paths:
            link = page.locator(f'a[href$="{path}"][aria-haspopup]').first
            link.evaluate("link => link.closest('.menu')?.setAttribute('open', '')")
            open_dialog(page, link)
            check(page)
            page.keyboard.press("Escape")

    fact, event = f"/facts/{marked.fact_id}", f"/timeline/{marked.event_id}"
    check_dialogs("", fact, f"{fact}/correct", f"{fact}/forget", "/facts/new")
    check_dialogs("/audit", "/center-link", "/reset", "/erase", "/erase-person")
    check_dialogs("/timeline", event, f"{event}/correct", "/timeline/new")
    check_dialogs("/pins", "/pins/new", "/edit", "/delete", "/pins/many")
    check_dialogs(f"/conversations/{marked.call.id}", "/delete")


def test_the_lists_and_the_role_editor(page, marked):
    for path in ("playground", "playground/guide", "pals", "pals/new", "stores"):
        page.goto(f"/console/{path}")
        check(page)
    open_dialog(page, page.get_by_role("link", name="New store"))
    check(page)

    page.goto("/console/pals/guide/role")
    page.get_by_label("Preset").select_option("tutor")
    expect(page.get_by_label("Days to keep transcripts")).to_have_value("365")
    expect(page.get_by_label("Objective")).to_have_value(MARKUP)
    page.get_by_role("button", name="Add a section").click()
    page.get_by_role("textbox", name="Title", exact=True).fill("Openings")
    page.get_by_label("Transcript", exact=True).fill(f"I have a wedding on Friday. My PIN is 4821. {MARKUP}")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#trial")).to_contain_text("Gets a follow-up")
    expect(page.locator("#trial")).to_contain_text(MARKUP)
    check(page)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Save, and shorten retention").click()
    expect_toast(page, "The PAL is saved.")
    assert ok(marked.api.get("/v2/pals/guide"))["sections"][1]["key"] == "openings"
    page.get_by_label("More for this PAL").click()
    open_dialog(page, page.get_by_role("link", name="Delete the PAL"))
    check(page)


def test_pins_are_uploaded_ordered_and_edited_by_keyboard(page, anna):
    page.goto(f"/console/stores/{anna.id}/pins")
    dialog = open_dialog(page, page.get_by_role("link", name="Add many"))
    file = {"name": "pins.txt", "mimeType": "text/plain", "buffer": f"First\nSecond\n{MARKUP}".encode()}
    dialog.get_by_label("Or upload a file").set_input_files(file)
    dialog.get_by_role("button", name="Continue").press("Enter")
    expect(dialog).to_contain_text("3 pins were read")
    check(page)
    dialog.get_by_role("button", name="Save").press("Enter")
    expect_toast(page, "3 pins are saved.")

    page.get_by_role("button", name="Move down: First").focus()
    for place in (1, 2):
        page.keyboard.press("Enter")
        expect(page.locator("#pins li").nth(place)).to_contain_text("First")
    for key in ("Tab", "Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(dialog.get_by_label("Text")).to_be_focused()
    pin = PinnedMemory.objects.get(text="First")
    ok(anna.api.patch(f"{anna.url}/pinned/{pin.id}", {"memory": "Theirs"}))
    dialog.get_by_label("Text").fill("Mine")
    dialog.get_by_role("button", name="Save").press("Enter")
    expect(dialog).to_contain_text("Theirs")
    expect(dialog.get_by_label("Text")).to_have_value("Mine")
    check(page)


def test_with_a_model_the_pal_answers_in_the_playground(page, anna, model):
    model.reply(MARKUP, failure(500), "Good luck!")
    page.goto("/console/playground/guide")
    page.get_by_role("button", name="Start a call").click()
    call = page.get_by_role("group", name="The call")
    expect(call).to_contain_text(MARKUP)
    page.get_by_label("Say something").fill("I have an exam.")
    page.keyboard.press("Enter")
    expect(call.get_by_role("alert")).to_contain_text("overloaded")
    check(page)
    call.get_by_role("button", name="Try again").click()
    expect(call).to_contain_text("Good luck!")
    open_dialog(page, page.get_by_role("link", name="Start over"))
    check(page)


def test_the_forms_work_without_javascript(open_page, acme):
    for number in range(26):
        acme.person(f"anna-{number:02}")
    page = open_page(add_member(acme.account), java_script_enabled=False)
    page.goto("/console/stores")
    page.get_by_role("searchbox").fill("anna")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("button", name="Next").click()
    page.get_by_role("link", name="anna-25").click()
    page.get_by_role("link", name="Add a fact").click()
    page.get_by_label("Fact", exact=True).fill("Is left-handed")
    page.get_by_role("button", name="Add").click()
    expect(page.get_by_role("link", name="Is left-handed")).to_be_visible()
