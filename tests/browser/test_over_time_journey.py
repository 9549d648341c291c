from playwright.sync_api import expect

from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.center import link_to
from tests.support.members import add_member
from tests.support.over_time import add_daily_readings, on, post_attempt

LONG = "Llanfair" * 12


def test_a_person_follows_a_point_to_its_words_and_forgets_it(open_page, acme, anna, traces):
    for day, time in ((1, "31:05"), (8, "44:17"), (20, "28:30")):
        anna.talk(f"I ran the 5k in {time} today.", at=on(day))
    add_daily_readings(anna, LONG, [7000 + day * 37 % 900 for day in range(400)], "w" * 40)
    post_attempt(anna, LONG, "helped", helped_by=LONG)
    page = open_page(phone=True)
    page.goto(link_to(anna))
    page.get_by_role("button", name="Open my memories").click()
    page.get_by_role("link", name="Over time").click()
    chart = page.get_by_role("group", name="Chart of 5k time")
    expect(chart.get_by_role("link")).to_have_count(3)
    page.locator("details.fold").evaluate_all("folds => folds.forEach((fold) => fold.open = true)")
    check_page(page)

    chart.get_by_role("link", name="44:17").tap()
    row = page.locator("tr:target")
    expect(row.locator("q")).to_contain_text("44:17")
    check_page(page)
    row.get_by_label("Change or forget").click()
    dialog = open_dialog(page, row.get_by_role("link", name="Forget this"))
    dialog.get_by_role("button", name="Forget", exact=True).click()
    expect_toast(page, "Forgotten")
    expect(chart.get_by_role("link")).to_have_count(2)
    assert traces.of("44:17") == []

    console = open_page(add_member(acme.account))
    console.goto(f"/console/stores/{anna.id}/over-time")
    check_page(console)
    console.get_by_role("link", name="31:05").focus()
    console.keyboard.press("Enter")
    row = console.locator("tr:target")
    row.get_by_label("Actions").click()
    dialog = open_dialog(console, row.get_by_role("link", name="Correct"))
    dialog.get_by_label("Value").fill("30:45")
    check_page(console)
    dialog.get_by_role("button", name="Save").click()
    expect(console.get_by_role("link", name="30:45")).to_be_visible()
    check_page(console)
