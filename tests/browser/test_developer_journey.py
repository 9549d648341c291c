import os
import subprocess
import sys
from urllib.parse import urlencode

import pytest
from django.conf import settings
from django.db import connection
from playwright.sync_api import expect

from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.members import new_member
from tests.support.service import CHECKOUT

WORKER_START_MILLISECONDS = 120_000


@pytest.fixture
def workers(transactional_db):
    """A real `qcluster`, on the test's database."""
    database = connection.settings_dict
    url = f"postgres://{database['USER']}@/{database['NAME']}?{urlencode({'host': database['HOST']})}"
    variables = {
        "DJANGO_SETTINGS_MODULE": "config.settings",
        "DATABASE_URL": url,
        "THROUGHLINE_SECRET_KEY": settings.SECRET_KEY,
        "THROUGHLINE_WORKERS": "1",
    }
    with subprocess.Popen(
        [sys.executable, CHECKOUT / "manage.py", "qcluster"], env=os.environ | variables
    ) as cluster:
        yield
        cluster.terminate()


def act_on(page, item, action):
    page.wait_for_load_state()
    page.get_by_label(f"Actions: {item}").click()
    return open_dialog(page, page.get_by_role("link", name=action, exact=True))


def test_a_developer_builds_a_pal_tries_it_and_edits_its_memory(workers, open_page, client):
    page = open_page(new_member(role="developer"))
    page.goto("/console/pals")
    page.get_by_role("link", name="Create a PAL").click()
    page.get_by_role("link", name="General").click()
    page.get_by_label("Name", exact=True).fill("Juniper")
    page.get_by_label("ID", exact=True).fill("juniper")
    page.keyboard.press("Enter")
    expect_toast(page, "The PAL is created.")

    page.get_by_role("link", name="Settings").click()
    dialog = open_dialog(page, page.get_by_role("link", name="Create a key"))
    dialog.get_by_label("Name").fill("Staging")
    dialog.get_by_role("button", name="Create the key").click()
    key = {"x-api-key": dialog.locator("pre").inner_text()}

    page.goto("/console/playground")
    page.get_by_role("link", name="Juniper").click()
    page.wait_for_load_state()
    page.get_by_role("button", name="Start a call").press("Enter")
    expect(page.get_by_label("Say something")).to_be_focused()
    dialog = open_dialog(page, page.get_by_role("link", name="Add a pin"))
    dialog.get_by_label("Text").fill("Keep it brief.")
    dialog.get_by_role("button", name="Pin it").click()
    expect_toast(page, "Pinned.")

    call, memory = page.get_by_role("group", name="The call"), page.get_by_role("region", name="Memory")
    page.get_by_label("Say something").focus()
    for line in ("I play the viola. I collect teapots.", "I have a job interview tomorrow."):
        page.keyboard.type(line + "\n")
        expect(call).to_contain_text(line)
        expect(page.get_by_label("Say something")).to_be_focused()
    page.get_by_role("button", name="End the call").click()
    expect(memory).to_contain_text("Up to date", timeout=WORKER_START_MILLISECONDS)
    expect(memory).to_contain_text("Plays the viola")
    expect(memory).to_contain_text("Coming up")
    expect(call.locator("mark").first).to_contain_text("viola")
    check_page(page)

    page.get_by_role("button", name="Jump ahead 3 days").click()
    expect(memory).to_contain_text("Follow-up due")
    page.get_by_role("button", name="Start the next call").click()
    expect(call).to_contain_text("Follow-up: Job interview")
    expect(call.locator("pre")).to_contain_text("Keep it brief.")
    check_page(page)

    page.get_by_role("link", name="Open the store").click()
    expect(page.get_by_text("Playground, not a real person")).to_be_visible()
    store_id = page.url.rpartition("/")[2]

    def context():
        return client.get(f"/v2/memory-stores/{store_id}/context", headers=key).json()["text"]

    dialog = act_on(page, "Plays the viola", "Correct")
    dialog.get_by_label("What is true").fill("Plays the violin")
    dialog.get_by_role("button", name="Save").click()
    expect_toast(page, "Corrected.")
    assert "violin" in context()
    assert "viola" not in context()

    assert "teapots" in context()
    dialog = act_on(page, "Collects teapots", "Forget")
    expect(dialog).to_contain_text("I collect teapots")
    dialog.get_by_role("button", name="Forget it", exact=True).click()
    expect_toast(page, "Forgotten: 1 memory")
    assert "teapots" not in context() + page.content()

    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert "violin" not in context()
    assert "Keep it brief." in context()
