import pytest
from playwright.sync_api import expect

from tests.support.api import Api, ok
from tests.support.browser import check_page
from tests.support.center import link_to
from tests.support.members import add_member


@pytest.mark.parametrize("phone", [False, True])
def test_a_person_turns_outreach_on_and_the_console_shows_it(open_page, phone):
    api = Api("Acme")
    api.pal("guide", name="Ada & Co")
    anna = api.person()
    ok(api.post(f"{anna.url}/timeline", {"kind": "thread", "text": "Is waiting to hear about the flat"}))

    center = open_page(phone=phone)
    center.goto(link_to(anna))
    center.get_by_role("button", name="Open my memories").click()
    center.wait_for_url(f"**/center/{anna.id}")
    center.goto(f"/center/{anna.id}/controls")
    switch = center.get_by_role("switch", name="Let Ada & Co get in touch first")
    switch.click()
    expect(switch).to_be_checked()
    check_page(center)

    console = open_page(add_member(api.account), phone=phone)
    console.goto("/console")
    expect(console.get_by_role("region", name="Follow-ups due")).to_contain_text("May reach out")
    check_page(console)
    console.get_by_role("link", name="See all that are due").click()
    console.wait_for_url("**/follow-ups")
    expect(console.get_by_role("link", name="Is waiting to hear about the flat")).to_be_visible()
    check_page(console)
