from playwright.sync_api import expect

from memory.access.actors import SYSTEM
from memory.actions.keys import ensure_account
from portal.actions.users import first_owner_link
from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.members import PASSWORD


def test_an_owner_invites_a_member_and_revokes_a_key(open_page, client):
    account = ensure_account("Lantern Tutors", actor=SYSTEM)
    owner = open_page()
    owner.goto(first_owner_link(account))
    check_page(owner)
    owner.get_by_role("button", name="Open the console").click()
    owner.get_by_role("link", name="Choose an e-mail address and a password").click()
    owner.get_by_label("E-mail address").fill("olive@lantern.example")
    owner.get_by_label("Choose a password").fill(PASSWORD)
    owner.get_by_role("button", name="Save").click()
    expect_toast(owner, "From now on")

    owner.get_by_role("link", name="Settings").click()
    owner.get_by_role("link", name="Members").click()
    dialog = open_dialog(owner, owner.get_by_role("link", name="Invite a member"))
    dialog.get_by_label("E-mail address").fill("olive@lantern.example")
    dialog.get_by_role("button", name="Make an invitation link").click()
    expect(dialog).to_contain_text("already a member")
    expect(dialog.get_by_label("E-mail address")).to_be_focused()
    check_page(owner)
    dialog.get_by_label("E-mail address").fill("dev@lantern.example")
    dialog.get_by_role("button", name="Make an invitation link").click()
    link = dialog.locator("pre").inner_text()
    dialog.get_by_role("link", name="Done").click()
    expect(owner.get_by_role("button", name="Withdraw dev@lantern.example")).to_be_visible()

    developer = open_page()
    developer.goto(link)
    check_page(developer)
    developer.get_by_label("Choose a password").fill(PASSWORD)
    developer.get_by_role("button", name="Join").click()
    dialog = open_dialog(developer, developer.get_by_role("link", name="Create a key"))
    dialog.get_by_label("Name").fill("Staging runtime")
    dialog.get_by_role("button", name="Create the key").click()
    secret = dialog.locator("pre").inner_text()
    check_page(developer)
    dialog.get_by_role("link", name="Done").click()
    expect(developer.get_by_text("1 of 3 done")).to_be_visible()
    assert secret not in developer.content()
    assert client.get("/v2/pals", headers={"x-api-key": secret}).status_code == 200

    owner.get_by_role("link", name="API keys").click()
    dialog = open_dialog(owner, owner.get_by_role("link", name="Revoke Staging runtime"))
    dialog.get_by_role("button", name="Revoke the key").click()
    expect_toast(owner, "The key is revoked.")
    assert client.get("/v2/pals", headers={"x-api-key": secret}).status_code == 401

    owner.get_by_role("link", name="Audit").click()
    expect(owner.get_by_role("row", name="Key revoked")).to_contain_text("olive@lantern.example")
    expect(owner.get_by_role("row", name="Member joined").first).to_contain_text("dev@lantern.example")
