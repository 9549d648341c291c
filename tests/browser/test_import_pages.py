import pytest
from playwright.sync_api import expect

from memory.imports.uploads import import_uploads
from memory.models import Conversation
from memory.shares import IMPORTS
from tests.support.api import Api
from tests.support.browser import check_page
from tests.support.files import as_bytes, chat
from tests.support.members import add_member


@pytest.fixture
def page(open_page):
    acme = Api("Acme")
    acme.pal("guide")
    page = open_page(add_member(acme.account))
    page.goto("/console/settings/imports")
    page.get_by_role("link", name="Import a file").click()
    return page


def choose(page, content):
    file = {"name": "upload", "mimeType": "text/plain", "buffer": as_bytes(content)}
    page.get_by_label("File", exact=True).set_input_files(file)
    page.get_by_label("Participant tag").fill("p1")


def test_a_file_is_chosen_once_then_previewed_put_right_and_imported(page):
    choose(page, "Maya: How was the weekend?\nOlive: I went sailing.")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#result")).to_contain_text("The speakers are: Maya, Olive.")
    page.get_by_label("Who is Olive").select_option(label="The person")
    page.get_by_role("button", name="Apply changes").click()
    expect(page.locator("#result")).to_contain_text("Person: I went sailing.")
    check_page(page)
    assert not Conversation.objects.exists()

    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("row", name="Line 1")).to_contain_text("Imported")
    check_page(page)
    page.get_by_role("link", name="Imports").click()
    expect(page.get_by_role("row", name="upload")).to_contain_text("1 imported")
    check_page(page)


def test_columns_people_and_dates_are_chosen_in_the_preview(page):
    rows = ["Pia,client,I keep quail.", "Pia,coach,Lovely.", "Quin,client,I have epilepsy."]
    table = "Kunde,Rolle,Gesagt,Date\n" + "".join(f"{row},03/04/2026 09:00\n" for row in rows)
    choose(page, table)
    page.get_by_label("Participant tag").clear()
    page.get_by_role("button", name="Preview").click()
    for column, kind in [("1. Kunde", "Name"), ("2. Rolle", "Speaker or role"), ("3. Gesagt", "Words")]:
        page.get_by_label(column).select_option(label=kind)
    page.get_by_role("button", name="Apply changes").click()
    expect(page.locator("#result")).to_contain_text("the day or the month first")
    page.get_by_role("link", name="Change how dates are read").click()
    page.get_by_label("Order of dates").select_option(label="Day first")
    page.get_by_role("button", name="Apply changes").click()
    expect(page.locator("#result")).to_contain_text("2 people, 2 new")
    page.get_by_label("Tag for Pia").fill("p-17")
    page.get_by_label("Leave out Quin").check()
    page.get_by_role("button", name="Apply changes").click()
    expect(page.locator("#result")).to_contain_text("1 person, 1 new")
    check_page(page)

    page.get_by_role("button", name="Import").click()
    expect(page.locator("#import")).to_contain_text("2 of 2 records")
    talk = Conversation.objects.get()
    assert (talk.store.participant.tag, talk.started_at.month, talk.turn_count) == ("p-17", 4, 2)


def test_a_large_file_is_imported_after_its_request_while_the_page_follows(page):
    # Past the size that Django keeps in memory, so that it is read from Django's temporary file.
    choose(page, [chat(str(n), f"I fed {n} hens.", title="x" * 200_000) for n in range(20)])
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#import")).to_contain_text("Waiting for a worker")
    check_page(page)
    import_uploads()
    expect(page.locator("#import")).to_contain_text("20 of 20 records")
    expect(page.get_by_text("Finished")).to_be_visible()
    assert Conversation.objects.count() == 20


def test_a_busy_service_says_so_and_keeps_the_chosen_file_for_another_try(open_page, monkeypatch):
    acme = Api("Acme")
    acme.pal("guide")
    page = open_page(add_member(acme.account), statuses=[429])
    page.goto("/console/settings/imports/new")
    choose(page, [chat(str(n), f"I fed {n} hens.", title="x" * 2000) for n in range(20)])
    with monkeypatch.context() as patch:
        patch.setattr(IMPORTS, "running", 0)
        patch.setattr(IMPORTS, "waiting", 0)
        page.get_by_role("button", name="Import").click()
        expect(page.get_by_role("alert")).to_contain_text("Too many imports")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#import")).to_contain_text("Waiting for a worker")
