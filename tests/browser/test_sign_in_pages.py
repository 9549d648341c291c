import re

import pytest
from playwright.sync_api import expect

from portal.actions.accounts import invite_member
from tests.support.browser import check_page
from tests.support.identity_provider import identity_provider
from tests.support.members import PASSWORD, authenticator_code, new_member


@pytest.fixture
def owner(transactional_db):
    return new_member(email="olive@lantern.example", password=PASSWORD)


def submit(page, button, **fields):
    """Check the page, fill its fields by name and press the button."""
    pressed = page.get_by_role("button", name=button, exact=True)
    expect(pressed).to_be_visible()
    check_page(page)
    for name, value in fields.items():
        page.locator(f"input[name={name}]").fill(value)
    pressed.click()


def test_an_owner_signs_in_by_code_and_then_requires_an_authenticator(open_page, owner, settings, mailoutbox):
    settings.SENDS_MAIL = True
    page = open_page()
    page.goto("/console/settings/security")
    page.get_by_role("link", name="E-mail me a code").click()
    submit(page, "Send the code", email=owner.user.email)
    expect(page.get_by_role("heading")).to_have_text("Check your e-mail")
    submit(page, "Sign in", code=re.search(r"^[A-Z0-9-]{6,}$", mailoutbox[0].body, re.MULTILINE)[0])

    page.get_by_role("link", name="Set up").click()
    secret = page.locator("pre").inner_text()
    submit(page, "Turn on", code=authenticator_code(secret))
    expect(page.get_by_role("heading")).to_have_text("Your recovery codes")
    check_page(page)
    page.get_by_role("link", name="I have saved them").click()
    page.get_by_role("switch").click()
    expect(page.get_by_role("switch")).to_be_checked()

    page.locator("summary", has_text=owner.user.email).click()
    page.get_by_role("button", name="Sign out").click()
    submit(page, "Sign in", login=owner.user.email, password=PASSWORD)
    expect(page.get_by_role("heading")).to_have_text("One more step")
    submit(page, "Sign in", code=authenticator_code(secret, steps_ahead=1))
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")


def test_the_policy_lets_a_newcomer_out_to_the_provider_and_back(open_page, owner, settings, monkeypatch):
    with identity_provider(settings, monkeypatch):
        page = open_page()
        page.goto(invite_member(owner, "dev@lantern.example", "developer", origin=""))
        submit(page, "Join with Keyring")
        expect(page.get_by_role("heading", level=1)).to_have_text("Overview")


def test_the_remaining_sign_in_pages_are_accessible(open_page, owner, settings):
    settings.SENDS_MAIL = True
    page = open_page(owner, statuses=[410])
    for path in ["/me/confirm", "/sign-out", "/sign-in/reset", "/sign-in/link/spent", "/join/spent"]:
        page.goto(path)
        check_page(page)
