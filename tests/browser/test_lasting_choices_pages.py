from playwright.sync_api import expect

from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.center import link_to
from tests.support.members import add_member


def test_a_name_is_corrected_elsewhere_and_a_question_is_stopped_on_a_phone(open_page, acme, anna):
    anna.talk("I have a dog called Rex.", "My dog Rex is a labrador.")
    anna.talk("I'm taking Rex to the vet tomorrow.")
    page = open_page(phone=True)
    page.goto(link_to(anna))
    page.get_by_role("button", name="Open my memories").click()
    page.get_by_role("button", name="Don’t ask").click()
    expect_toast(page, "told not to ask")
    expect(page.get_by_role("button", name="Allow asking")).to_be_visible()
    check_page(page)

    page.get_by_label("Change or forget: You have a dog called Rex").click()
    dialog = open_dialog(page, page.get_by_role("link", name="This is wrong"))
    dialog.get_by_label("What is right?").fill("Has a dog called Max")
    dialog.get_by_role("button", name="Save").click()
    page.get_by_role("checkbox", name="labrador").check()
    check_page(page)
    page.get_by_role("button", name="Change the ticked ones").click()
    expect_toast(page, "Changed in 1 more place")
    assert "Max" in anna.fact("labrador")["text"]
    assert "Rex" in anna.event("vet")["text"]

    console = open_page(add_member(acme.account, "developer"))
    console.goto(f"/console/stores/{anna.id}/facts/{anna.fact('called')['fact_id']}/related-corrections")
    console.get_by_role("button", name="Change them all").click()
    expect_toast(console, "Changed in 1 more place")
    console.goto(f"/console/stores/{anna.id}/timeline")
    console.get_by_label(f"Actions: {anna.event('vet')['text']}").click()
    console.get_by_role("button", name="Allow asking").click()
    expect_toast(console, "may ask again")
    assert anna.event("Max")["ask"]
