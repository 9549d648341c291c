from playwright.sync_api import expect

from memory.models import WebhookDelivery
from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.holdout import run_trial
from tests.support.members import add_member


def test_a_developer_adds_a_webhook_reads_its_log_and_removes_it(acme, anna, open_page, settings):
    page = open_page(add_member(acme.account, "developer"))
    page.goto("/console/settings/webhooks")
    check_page(page)
    open_dialog(page, page.get_by_role("link", name="Add a webhook"))
    page.get_by_label("Address").fill("http://127.0.0.1:9/<b>hook</b>")
    page.get_by_role("button", name="Add the webhook").click()
    expect(page.get_by_text("private or loopback address")).to_be_visible()
    check_page(page)
    settings.WEBHOOKS_ALLOW_PRIVATE = True
    page.get_by_role("button", name="Add the webhook").click()
    expect(page.get_by_text("whsec_")).to_be_visible()
    check_page(page)
    anna.set(paused=True)
    WebhookDelivery.objects.update(state="failed", attempts=8, error_code="refused", status_code=500)
    page.get_by_role("link", name="Done").click()
    expect(page.get_by_text("1 not delivered")).to_be_visible()
    check_page(page)
    page.get_by_role("link", name="http://127.0.0.1:9/<b>hook</b>", exact=True).click()
    expect(page.get_by_text("HTTP 500")).to_be_visible()
    check_page(page)
    page.get_by_role("button", name="Send the failed ones again").click()
    expect_toast(page, "being sent again")
    page.get_by_role("button", name="Send now").click()
    expect_toast(page, "being sent now")
    page.goto("/console/settings/webhooks")
    open_dialog(page, page.get_by_role("link", name="Remove"))
    page.get_by_role("button", name="Remove the webhook").click()
    expect(page.get_by_text("No webhooks yet")).to_be_visible()


def test_the_comparison_is_shown_with_its_intervals(acme, open_page):
    run_trial(acme, people=40)
    page = open_page(add_member(acme.account, "developer"))
    page.goto("/console/pals/guide/role")
    page.get_by_role("link", name="Does memory help?").click()
    expect(page.get_by_role("row", name="Completed")).to_contain_text("75% 60% to 86%")
    check_page(page)
