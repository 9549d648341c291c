from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.timezone import now

from memory.models import Conversation, Import
from tests.support.api import ok
from tests.support.files import LOG, Importer, as_bytes, workbook
from tests.support.members import add_member, client_for
from tests.support.traces import in_database

IMPORTS = "/console/settings/imports"


@pytest.fixture
def developer(acme):
    acme.pal("guide")
    return client_for(add_member(acme.account, "developer"))


def send(client, content, button="import", name="anna-berg.csv", **fields):
    file = SimpleUploadedFile(name, as_bytes(content))
    return client.post(f"{IMPORTS}/new", {"file": file, "pal": "guide", button: "", **fields}, follow=True)


def test_a_preview_shows_the_files_text_as_text_and_saves_nothing(developer):
    page = send(developer, LOG.replace("teapots", "<b>teapots</b>"), "preview").text
    assert "&lt;b&gt;teapots" in page
    assert "2 people, 2 new" in page
    assert (in_database("teapots"), Import.objects.count()) == ([], 0)


def test_a_report_names_a_person_only_until_they_are_erased(acme, developer):
    report = send(developer, LOG)
    assert ">anna<" in report.text
    ok(acme.delete("/v2/participants", participant_tag="anna"))
    after = developer.get(report.redirect_chain[-1][0]).text
    assert (">anna<" in after, ">ben<" in after, "Line 2" in after) == (False, True, True)
    assert in_database("anna", "teapots") == []


def test_what_is_unclear_stays_on_the_form_and_names_the_field(developer):
    assert "See “Order of dates”" in send(developer, LOG.replace("2026-03-02", "02/03/2026")).text
    assert "Maya, Olive" in send(developer, "Maya: Hi\nOlive: Hello", participant="p1").text
    assert not Import.objects.exists()
    send(
        developer,
        "Maya: Hi\nOlive: Hello",
        participant="p1",
        person="Olive; O. Oyl",
        started_at="2 March 2026",
    )
    assert Conversation.objects.get().started_at.month == 3


def test_only_the_accounts_own_developers_import_and_see_reports(acme, rival, developer):
    report = send(developer, LOG).redirect_chain[-1][0]
    support, stranger = client_for(add_member(acme.account, "support")), client_for(add_member(rival.account))
    assert [client.get(report).status_code for client in (developer, support, stranger)] == [200, 403, 404]
    assert (send(support, LOG).status_code, stranger.post(f"{report}/stop").status_code) == (403, 404)
    send(stranger, LOG)
    assert Import.objects.count() == 1


def test_an_import_whose_process_died_shows_as_stopped_and_its_report_expires(acme, developer):
    job = acme.account.imports.create(pal=acme.account.pals.get())
    assert "Running" in developer.get(f"{IMPORTS}/{job.id}").text
    Import.objects.update(alive_at=now() - timedelta(days=31))
    assert "import the same file again" in developer.get(f"{IMPORTS}/{job.id}").text
    send(developer, LOG)
    assert developer.get(f"{IMPORTS}/{job.id}").status_code == 404


def test_the_list_says_which_file_was_imported_and_by_whom(acme, developer, tmp_path):
    send(developer, LOG, name="<b>spring.csv")
    Importer(tmp_path)(LOG)
    page = developer.get(IMPORTS).text
    email = acme.account.memberships.get(role="developer").user.email
    row = page[page.index("&lt;b&gt;spring.csv") :].partition("</tr>")[0]
    assert (email in row, "Command line" in row, "Command line" in page) == (True, False, True)


def test_a_files_name_goes_when_someone_in_it_is_erased(acme, developer):
    send(developer, LOG)
    send(developer, "Carla: Hello", name="carla.txt", participant="carla")
    assert "anna-berg.csv" in developer.get(IMPORTS).text
    ok(acme.delete("/v2/participants", participant_tag="anna"))
    page = developer.get(IMPORTS).text
    assert ("anna-berg" in page, "CSV of messages" in page, "carla.txt" in page) == (False, True, True)
    assert Import.objects.exclude(encrypted_name="").count() == 1


def test_choices_are_kept_through_a_refusal_and_never_applied_to_another_file(developer):
    chosen = {"previewed": "anna-berg.csv", "person_name": "ben", "person_tag": "", "person_left_out": "ben"}
    assert 'value="ben" checked' in send(developer, LOG, encoding="ascii", **chosen).text
    assert "2 people, 2 new" in send(developer, LOG, name="other.csv", **chosen).text
    assert not Import.objects.exists()
    send(developer, LOG, **chosen)
    assert Conversation.objects.get().store.participant.tag == "anna"


@pytest.mark.parametrize(
    "fields",
    [
        {"column_number": "9", "column_heading": "x", "column_kind": "text"},
        {"column_number": ["1", "2"], "column_heading": ["a", "b"], "column_kind": ["text", "text"]},
        {"person_name": "anna", "person_tag": "x" * 201},
        {"person_name": "anna", "person_tag": "a\0b"},
    ],
)
def test_a_choice_that_cannot_be_followed_saves_nothing(developer, fields):
    assert "Nothing was saved." in send(developer, LOG, previewed="anna-berg.csv", **fields).text
    assert not Import.objects.exists()


def test_a_preview_of_pins_shows_each_as_it_will_be_and_one_of_mem0_offers_its_agents(developer):
    pins = workbook([["First name", "Last name", "Notes", "Hidden"], ["Bo", "Ash", "Is shy", True]])
    page = send(developer, pins, "preview", name="class.xlsx").text
    assert "Bo Ash" in page
    assert "Hidden from the person. No expiry." in page
    records = [{"memory": f"Likes {agent}", "user_id": "bo", "agent_id": agent} for agent in ("art", "maths")]
    assert 'name="speaker_name" value="maths"' in send(developer, records).text
    choice = {"previewed": "anna-berg.csv", "speaker_name": "maths", "speaker_role": "assistant"}
    send(developer, records, **choice)
    assert (in_database("Likes art"), in_database("Likes maths")) == ([], ["memory_profilefact.text"])
