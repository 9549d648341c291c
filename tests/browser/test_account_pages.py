"""The console's account pages, and the parts that all pages share."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from memory.access.actors import SYSTEM
from memory.actions.audit import record_view
from memory.actions.keys import create_key
from memory.models import Store
from portal.actions.accounts import change_branding, invite_member
from portal.actions.users import actor_of
from tests.support.api import Api
from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.members import add_authenticator, add_member, new_member

MARKUP = '"><img src=x class=injected>' + "w" * 50
KEYS, MEMBERS = "/console/settings/keys", "/console/settings/members"


@pytest.fixture
def owner(transactional_db):
    return new_member(email="olive@lantern.example")


@pytest.fixture
def busy_owner(transactional_db):
    """The owner of an account where every field that people can fill holds markup and a long word."""
    api = Api(MARKUP)
    owner = add_member(api.account, email=f"{'o' * 60}@lantern.example")
    new_member(f"{MARKUP} 2", email=owner.user.email)
    add_authenticator(owner.user)
    api.pal("tutor", name=MARKUP)
    person = api.person(MARKUP, pal="tutor")
    person.talk("I am vegetarian.")
    api.account.runs.update(state="failed", error_code="model_key_refused")
    person.talk("My dog is called Biscuit.")
    record_view(Store.objects.get(), actor=actor_of(owner.user), reason=MARKUP)
    create_key(api.account, name=MARKUP, level="read", pal_ids=[MARKUP], actor=SYSTEM)
    invite_member(owner, f"{'n' * 60}@lantern.example", "support", origin="")
    change_branding(api.account, name=MARKUP, accent="#ffe600", logo=None, actor=SYSTEM)
    return owner


def test_every_account_page_is_accessible_and_shows_markup_as_text(open_page, busy_owner):
    page = open_page(busy_owner)
    key = busy_owner.account.keys.get(name=MARKUP)
    settings = ["keys", "keys/new", f"keys/{key.id}/revoke", "members", f"members/{busy_owner.id}/role"]
    settings += [f"members/{busy_owner.id}/remove", "branding", "security", "account", "account/delete"]
    for path in ["", "/follow-ups", "/runs", "/audit", *(f"/settings/{each}" for each in settings)]:
        assert page.goto(f"/console{path}").ok
        assert not page.locator(".injected").count(), path
        check_page(page)


def test_empty_lists_and_error_pages_are_accessible(open_page, owner):
    page = open_page(owner, statuses=[404])
    for path in ["/console", "/console/runs", "/console/audit?since=1200-01-01", KEYS, "/nowhere"]:
        page.goto(path)
        check_page(page)
    expect(page.get_by_role("heading")).to_have_text("Page not found")


@pytest.mark.parametrize(
    ("style", "complaint"),
    [
        ("color: #222", "dark:\ncolor-contrast"),
        ("color: #ddd", "light:\ncolor-contrast"),
        ("width: 500px", "sideways"),
    ],
)
def test_the_page_check_catches_a_fault(open_page, style, complaint):
    page = open_page()
    page.goto("/sign-in")
    page.get_by_role("heading").evaluate("(heading, style) => heading.style.cssText = style", style)
    with pytest.raises(AssertionError, match=complaint):
        check_page(page)


def test_a_menu_and_a_dialog_work_by_keyboard(open_page, owner):
    member = add_member(owner.account, "support", email="sam@lantern.example")
    page = open_page(owner)
    page.goto(MEMBERS)
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_focused()

    menu, dialog = page.get_by_label("Actions for sam@lantern.example"), page.get_by_role("dialog")
    menu.focus()
    for key in ("Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(dialog.get_by_role("radio", name="Support", checked=True)).to_be_focused()
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(menu).to_be_focused()

    for key in ("Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(dialog).to_be_visible()
    for key in ("ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    expect_toast(page, "The role is changed.")
    member.refresh_from_db()
    assert member.role == "developer"


def test_a_dialogs_form_works_without_javascript(open_page, owner):
    page = open_page(owner, java_script_enabled=False)
    page.goto(KEYS)
    page.get_by_role("link", name="Create a key").click()
    page.get_by_label("Name").fill("Plain")
    page.get_by_role("button", name="Create the key").click()
    expect(page.locator("pre")).to_contain_text("tl_")
    page.get_by_role("link", name="Done").click()
    expect(page.get_by_role("row", name="Plain")).to_be_visible()


def test_a_new_key_is_copied_and_leaves_nothing_in_the_browser(open_page, owner):
    page = open_page(owner, permissions=["clipboard-read", "clipboard-write"])
    page.goto(KEYS)
    dialog = open_dialog(page, page.get_by_role("link", name="Create a key"))
    dialog.get_by_label("Name").fill("Runtime")
    dialog.get_by_role("button", name="Create the key").click()
    dialog.get_by_role("button", name="Copy the key").click()
    expect(dialog.get_by_role("status")).to_have_text("Copied")
    secret = page.evaluate("navigator.clipboard.readText()")
    assert secret == dialog.locator("pre").inner_text()

    page.keyboard.press("Escape")
    expect(page.get_by_role("row", name="Runtime")).to_be_visible()
    assert secret not in page.content() + page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_an_expired_login_goes_to_sign_in_as_a_whole_page(open_page, owner, live_server):
    page = open_page(owner)
    page.goto(KEYS)
    Session.objects.all().delete()
    page.get_by_role("link", name="Create a key").click()
    expect(page).to_have_url(f"{live_server.url}/sign-in?next={KEYS}")


def test_a_refusal_during_an_htmx_request_is_shown_in_the_dialog(open_page, owner):
    page = open_page(owner, statuses=[403])
    page.goto(KEYS)
    owner.account.memberships.update(role="support")
    dialog = open_dialog(page, page.get_by_role("link", name="Create a key"))
    expect(dialog).to_contain_text("Your role does not allow this.")
    check_page(page)


def test_the_browser_tells_the_server_its_time_zone(open_page, owner):
    page = open_page(owner, timezone_id="Asia/Tokyo")
    page.goto("/console")
    page.get_by_role("link", name="Audit").click()
    assert page.locator("time").first.get_attribute("datetime").endswith("+09:00")


def test_the_api_reference_loads_from_this_server_alone(open_page, live_server):
    page, fetched = open_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto("/v2/docs")
    expect(page.get_by_text("/v2/pals", exact=True).first).to_be_visible()
    assert all(url.startswith((live_server.url, "data:")) for url in fetched)
