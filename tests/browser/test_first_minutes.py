import json

from playwright.sync_api import expect

from memory.models import Account, Turn
from portal.models import Playground
from portal.signin.welcome import welcome
from tests.support.api import ok
from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.members import add_member


def test_a_newcomer_checks_connect_and_removes_the_demo(open_page, client):
    welcome("", demo=True)
    account = Account.objects.get()
    page = open_page(add_member(account))
    client.post(f"/v2/callbacks/retell/{account.id.hex}/tutor", "{}", "application/json")
    page.goto("/console/pals/tutor/connect")
    expect(page.get_by_text("A request was refused")).to_be_visible()
    check_page(page)

    page.goto("/console")
    expect(page.get_by_text("0 of 3 done")).to_be_visible()
    check_page(page)
    dialog = open_dialog(page, page.get_by_role("link", name="Remove the demo data"))
    expect(dialog).to_contain_text("Tansy Example")
    check_page(page)
    dialog.get_by_role("button", name="Remove the demo data").dblclick()
    expect_toast(page, "5 invented people, 5 PALs and 1 document")
    expect(page.get_by_text("holds demo data")).to_be_hidden()


def test_a_developer_sets_up_inbound_calls_and_gives_someone_a_number(acme, anna, open_page):
    for platform in ("vapi", "elevenlabs"):
        ok(acme.put(f"/v2/pals/guide/platforms/{platform}", {"secret": "a-secret-of-the-platform"}))
    ok(acme.put("/v2/pals/guide/platforms/elevenlabs", {"inbound": True}))
    page = open_page(add_member(acme.account))
    page.goto("/console/pals/guide/connect")
    dialog = open_dialog(page, page.get_by_role("link", name="Set up inbound calls from Vapi"))
    expect(dialog).to_contain_text("can be faked")
    dialog.get_by_label("Know callers by their phone number").check()
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_contain_text("Vapi needs the id")
    check_page(page)
    dialog.get_by_label("Assistant ID").fill("assistant-1")
    dialog.get_by_role("button", name="Save").click()
    expect_toast(page, "Inbound calls are on")
    expect(page.get_by_text("?assistant_id=assistant-1")).to_be_visible()
    check_page(page)

    page.goto(f"/console/people/{acme.account.participants.get().id}")
    dialog = open_dialog(page, page.get_by_role("link", name="Add the phone number"))
    dialog.get_by_label("Phone number").fill("+1 415 555 0123")
    check_page(page)
    dialog.get_by_role("button", name="Save the number").click()
    expect(page.get_by_text("+14155550123")).to_be_visible()
    check_page(page)


def test_the_first_example_in_the_api_docs_starts_a_conversation(acme, open_page):
    page = open_page()
    page.goto("/v2/docs")
    page.get_by_role("button", name="Authorize").first.click()
    page.locator(".auth-container input").first.fill(acme.secret)
    page.get_by_role("button", name="Apply credentials").first.click()
    page.locator(".close-modal").click()
    page.locator(".opblock-post .opblock-summary").first.click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/v2/conversations") as answer:
        page.get_by_role("button", name="Execute").click()
    assert answer.value.status == 201, json.dumps(answer.value.json())


def test_the_playground_keeps_what_is_typed_while_a_line_is_on_its_way(acme, anna, open_page):
    page, held = open_page(add_member(acme.account), statuses=[429]), []
    page.goto("/console/playground/guide")
    page.get_by_role("button", name="Start a call").click()
    box, call = page.get_by_label("Say something"), page.get_by_role("group", name="The call")
    expect(box).to_be_focused()
    page.route("**/say", lambda route: held.append(route), times=1)
    page.keyboard.type("I play the oboe.\nAnd the")
    held.pop().continue_()
    expect(call).to_contain_text("I play the oboe.")
    expect(box).to_have_value("And the")

    page.route("**/say", lambda route: held.append(route), times=1)
    page.keyboard.type(" viola.\nBadly.\n")
    held.pop().continue_()
    expect(call).to_contain_text("Badly.")
    assert [turn.text for turn in Turn.objects.all()] == ["I play the oboe.", "And the viola.", "Badly."]

    page.route("**/say", lambda route: route.fulfill(status=429, headers={"HX-Reswap": "none"}), times=1)
    with page.expect_response("**/say"):
        page.keyboard.type("Mostly at night.\n")
    expect(box).to_have_value("Mostly at night.")

    page.get_by_role("button", name="End the call").click()
    page.get_by_role("button", name="Jump ahead 3 days").dblclick(delay=300)
    expect(page.get_by_text("3 days from now")).to_be_visible()
    assert Playground.objects.get().days_ahead == 3
