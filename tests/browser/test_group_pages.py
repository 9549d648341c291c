"""A group's learning setting and its approval list."""

import pytest

from tests.support.api import MONDAY
from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.members import add_member

CLASS = {"group_tags": ["3b"], "at": MONDAY}


@pytest.mark.parametrize("phone", [False, True])
def test_staff_set_a_group_to_wait_and_approve_an_item(open_page, acme, anna, phone):
    group, page = acme.group("3b"), open_page(add_member(acme.account), phone=phone)
    anna.talk("We have a spelling test on Friday.", **CLASS)
    page.goto(f"/console/stores/{group.id}")
    page.get_by_role("link", name="Approvals").click()
    open_dialog(page, page.get_by_role("link", name="Change the learning"))
    check_page(page)
    page.get_by_role("radio", name="Wait for approval").check()
    page.get_by_role("button", name="Save").click()
    expect_toast(page, "The setting is saved.")
    anna.talk("We finished chapter 4.", **CLASS)
    acme.person("ben").talk("They moved it to next Tuesday.", "We finished chapter 4.", **CLASS)
    page.reload()
    check_page(page)
    assert not group.events("chapter")
    page.get_by_role("button", name="Finished chapter 4").first.click()
    expect_toast(page, "Approved.")
    assert group.events("chapter")
