"""A pin for everyone, from the PAL's page to a call's deliveries."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.members import add_member


@pytest.mark.parametrize("phone", [False, True])
def test_a_developer_pins_for_everyone_and_finds_the_pin_from_a_call(open_page, acme, anna, phone):
    page = open_page(add_member(acme.account), phone=phone)
    page.goto("/console/pals/guide/role")
    page.get_by_role("link", name="Pins").click()
    expect(page.locator("#pins")).to_contain_text("No pins for everyone yet")
    dialog = open_dialog(page, page.get_by_role("link", name="Add many"))
    table = (
        b"memory;hidden;expires\nOffer the discount;WAHR;4/5/2099\nClosed on Mondays;;\nOld news;;1/1/2020"
    )
    dialog.get_by_label("Or upload a file").set_input_files(
        {"name": "pins.csv", "mimeType": "text/csv", "buffer": table}
    )
    dialog.get_by_role("button", name="Continue").click()
    expect(dialog).to_contain_text("could have the day or the month first")
    dialog.get_by_label("Order of dates").select_option("Day first")
    dialog.get_by_role("button", name="Continue").click()
    expect(dialog).to_contain_text("Until 4 May 2099")
    check_page(page)
    dialog.get_by_role("button", name="Save").click()
    expect_toast(page, "2 pins are saved.")
    check_page(page)

    call = anna.start("Hello.")
    page.get_by_label("Actions: Offer the discount").click()
    dialog = open_dialog(page, page.get_by_role("link", name="Edit"))
    dialog.get_by_label("Text").fill("Offer free delivery")
    dialog.get_by_role("button", name="Save").click()
    expect_toast(page, "The pin is saved.")
    expect(page.locator("#pins li").first).to_contain_text("Hidden from people")
    page.goto(f"/console/stores/{anna.id}/pins")
    check_page(page)
    page.goto(f"/console/stores/{anna.id}/conversations/{call.id}")
    expect(page.locator(".delivery li").first).to_contain_text("Changed since")
    check_page(page)
    page.get_by_role("link", name="Offer free delivery").click()
    expect(page.locator("#pins li:target")).to_contain_text("Offer free delivery")
