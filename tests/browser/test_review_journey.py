import pytest
from playwright.sync_api import expect

from tests.support.api import MONDAY
from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.center import link_to
from tests.support.learner import note, observed
from tests.support.members import add_member


@pytest.mark.parametrize("phone", [False, True])
def test_support_flags_the_person_marks_and_a_developer_decides(open_page, acme, anna, learner, phone):
    said = {
        "Lives in Leeds": "I live in Leeds.",
        "Keeps bees": "I keep bees.",
        "Plays the oboe": "I play oboe.",
    }
    learner.proposes(*(note(*pair) for pair in said.items()), observed("Adds tops and bottoms", "2/5"))
    anna.talk(*said.values(), "2/5, I think", at=MONDAY)
    anna.pin("Lives in York")

    support = open_page(add_member(acme.account, "support"), phone=phone)
    support.goto(f"/console/stores/{anna.id}")
    support.get_by_label("Reason").fill("Ticket 4411")
    support.keyboard.press("Enter")
    support.get_by_label("Actions: Keeps bees").click()
    dialog = open_dialog(support, support.get_by_role("link", name="Flag for review"))
    dialog.get_by_label("What looks wrong?").fill("She says that the hives are her neighbour's")
    check_page(support)
    dialog.get_by_role("button", name="Flag it").click()
    expect_toast(support, "Flagged.")

    person = open_page(phone=phone)
    person.goto(link_to(anna))
    person.get_by_role("main").get_by_role("button").click()
    person.get_by_label("Change or forget: You play the oboe").click()
    dialog = open_dialog(person, person.get_by_role("link", name="This is wrong"))
    dialog.get_by_role("button", name="Only mark it as wrong").click()
    expect_toast(person, "Marked as wrong.")
    person.get_by_label("Change or forget: You keep bees").click()
    person.get_by_role("button", name="This is right").click()
    expect_toast(person, "Marked as right.")
    check_page(person)

    page = open_page(add_member(acme.account, "developer"), phone=phone)
    page.goto("/console/stores")
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("listitem").filter(has_text="her neighbour's")).to_contain_text("I keep bees.")
    check_page(page)
    dialog = open_dialog(page, page.get_by_role("link", name="Correct : Keeps bees"))
    dialog.get_by_label("What is true").fill("Helps a neighbour with their hives")
    dialog.get_by_role("button", name="Save").click()
    expect_toast(page, "Corrected.")
    dialog = open_dialog(page, page.get_by_role("link", name="Forget : Plays the oboe"))
    dialog.get_by_role("button", name="Forget it", exact=True).click()
    expect(page.get_by_text("No flags")).to_be_visible()

    page.get_by_role("link", name="Pin conflicts").click()
    expect(page.get_by_role("link", name="Lives in York")).to_be_visible()
    check_page(page)
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("No conflicts to review")).to_be_visible()
    page.get_by_role("link", name="Observations").click()
    expect(page.get_by_role("button", name="Confirm")).to_be_visible()
    check_page(page)
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("No observations to review")).to_be_visible()
    assert anna.fact("tops")["confirmed"]


def test_a_preset_warns_before_it_shortens_retention(open_page, acme, anna):
    anna.talk("I live in Leeds.", group_tags=["3b", "chess"])
    page = open_page(add_member(acme.account, "developer"))
    page.goto("/console/pals/guide/role")
    page.get_by_label("Preset").select_option("patient_education")
    expect(page.get_by_label("Days to keep transcripts")).to_have_value("30")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("alert").filter(has_text="from 730 to 30")).to_be_focused()
    check_page(page)
    page.get_by_role("button", name="Save, and shorten retention").click()
    expect_toast(page, "The PAL is saved.")
    page.goto(f"/console/stores/{anna.id}/context")
    expect(page.get_by_role("checkbox", name="chess")).to_be_checked()
    check_page(page)
