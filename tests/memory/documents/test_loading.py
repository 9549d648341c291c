import os
import signal
from datetime import timedelta
from io import StringIO

import psutil
import pytest
from django.core.management import call_command
from django.utils import timezone

from memory.access.actors import SYSTEM
from memory.actions import document_loads
from memory.actions.document_loads import claim_document
from memory.actions.erasure import erase_account
from memory.documents import loading, reader_process
from memory.documents.loading import MOST_ATTEMPTS, load
from memory.documents.worker import load_documents
from memory.models import Document, DocumentPassage, Segment
from memory.providers.embedder import EmbedderUnavailable, search_embedder
from tests.support.api import ok
from tests.support.documents import add, loaded, path_of, served, upload
from tests.support.members import add_member, client_for
from tests.support.reading import Pdf, with_picture
from tests.support.site import page
from tests.support.traces import in_database

LONG = "\n\n".join(f"# Rule {number}\n\nThe quokka gets {number} leaves." for number in range(70))


def skip_the_wait():
    Document.objects.update(due_at=timezone.now() - timedelta(seconds=1))


def before(monkeypatch, owner, name, action):
    """Do something, once, just before the loader calls that function."""
    original = getattr(owner, name)

    def interrupted(*args, **kwargs):
        monkeypatch.setattr(owner, name, original)
        action()
        return original(*args, **kwargs)

    monkeypatch.setattr(owner, name, interrupted)


def readers():
    return [each for each in psutil.Process().children() if reader_process.__name__ in each.cmdline()]


@pytest.mark.parametrize(
    ("content", "name", "code", "advice"),
    [
        (b"", "empty.txt", "file_empty", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "scan.png", "file_format_unsupported", "OCR"),
        (b"PK\x03\x04" + bytes(50), "cut.docx", "document_processing_failed", "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_ends_in_an_error_with_advice(acme, content, name, code, advice):
    document = loaded(acme, ok(upload(acme, content, name)))
    assert (document["status"], document["error_message"], document["progress"]) == ("error", code, None)
    assert advice in document["error_advice"]
    assert readers() == []


def test_progress_only_rises_and_nothing_is_served_before_the_end(acme, monkeypatch):
    monkeypatch.setattr(loading, "REPORT_SECONDS", 0)
    document, seen, embed = add(acme, text=LONG), [], loading.embed_segment

    def watching(*arguments):
        now = ok(acme.get(path_of(document)))
        assert (now["status"], served(document)) == ("processing", [])
        seen.append(now["progress"])
        return embed(*arguments)

    monkeypatch.setattr(loading, "embed_segment", watching)
    assert loaded(acme, document)["passage_count"] == 70
    assert 0 < seen[0] < seen[1] < seen[2] < 100


def test_a_reader_that_is_killed_is_replaced(acme, monkeypatch):
    before(monkeypatch, reader_process, "send_handle", lambda: readers()[0].kill())
    assert loaded(acme, add(acme, text="We open at nine."))["status"] == "ready"


def test_a_file_that_always_kills_its_reader_fails_alone(acme, monkeypatch):
    send, deaths = reader_process._send, []

    def crashing(pipe, **request):
        if request["name"] == "fatal.txt":
            deaths.append(os.kill(readers()[0].pid, signal.SIGSEGV))
        send(pipe, **request)

    monkeypatch.setattr(reader_process, "_send", crashing)
    fatal, sound = ok(upload(acme, b"Hello.", "fatal.txt")), add(acme, text="We open at nine.")
    assert loaded(acme, fatal)["error_message"] == "document_processing_failed"
    assert (len(deaths), loaded(acme, sound)["status"]) == (MOST_ATTEMPTS, "ready")


@pytest.mark.parametrize(
    ("limit", "value", "advice"),
    [
        ("CPU_SECONDS", 0.01, "too long"),
        ("SILENCE_SECONDS", 0, "too long"),
        ("MEMORY_BYTES", 100 * 1024**2, "memory"),
    ],
)
def test_a_reader_is_held_to_its_limits(acme, monkeypatch, limit, value, advice):
    monkeypatch.setattr(reader_process, limit, value)
    document = loaded(acme, ok(upload(acme, b"<html><p>" + "é 🙂 ".encode() * 2_500_000, "large.html")))
    assert (document["status"], readers()) == ("error", [])
    assert advice in document["error_advice"]


def test_a_document_waits_out_a_short_outage_of_the_embedder_and_can_be_retried_after_a_long_one(
    acme, monkeypatch
):
    def away(texts):
        raise EmbedderUnavailable("The server could not be reached.")

    document = add(acme, text="We open at nine.")
    with monkeypatch.context() as outage:
        outage.setattr(loading, "EMBEDDER_WAITS", (60,))
        outage.setattr(search_embedder(), "embed", away)
        assert loaded(acme, document)["status"] == "processing"
        skip_the_wait()
        assert loaded(acme, document)["error_message"] == "embedding_failed"
    assert not DocumentPassage.objects.exists()
    ok(acme.post(f"{path_of(document)}/retry"))
    assert loaded(acme, document)["status"] == "ready"


def test_a_loader_whose_lease_ran_out_adds_nothing_and_its_vectors_are_not_made_again(
    acme, monkeypatch, embedded
):
    document = add(acme, text=LONG)
    before(monkeypatch, document_loads, "finish", lambda: (skip_the_wait(), load_documents()))
    load_documents()
    assert len(served(document)) == DocumentPassage.objects.count() == len(embedded) == 70
    assert acme.account.audit_entries.filter(action="document.loaded").count() == 1


def test_a_document_in_hand_is_left_alone_and_accounts_take_turns(acme, rival):
    first, second, other = (add(api, text="Hello.")["document_id"] for api in (acme, acme, rival))
    add(acme, document_url="https://docs.invalid/")
    assert [str(claim_document(urls=False).document.id) for _ in range(3)] == [first, other, second]
    assert claim_document(urls=False) is None
    health = acme.get("/readyz").json()["documents"]
    assert (health["due"], health["running"], health["failed"]) == (1, 3, 0)


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (loading, "_pieces_of"),
        (document_loads, "stage_passages"),
        (loading, "embed_segment"),
        (document_loads, "finish"),
    ],
)
def test_a_document_deleted_at_any_step_of_its_loading_leaves_nothing(acme, monkeypatch, traces, owner, step):
    path = path_of(add(acme, text=LONG, document_name="Quokkas", tags=["quokka"]))

    def delete():
        ok(acme.delete(path))
        assert in_database("quokka") == []

    before(monkeypatch, owner, step, delete)
    load(claim_document())
    assert (acme.get(path).status_code, Segment.objects.count(), readers()) == (404, 0, [])
    assert traces.of("quokka") == []


def test_a_deleted_document_is_gone_from_every_table_and_answer(acme, traces):
    document = loaded(
        acme, add(acme, text=LONG, document_name="Quokkas", callback_url="https://quokka.invalid/")
    )
    acme.pal("guide", document_ids=[document["document_id"]])
    ok(acme.delete(path_of(document)))
    assert ok(acme.post("/v2/documents/search", {"query": "quokka"}))["data"] == []
    assert acme.delete(path_of(document)).status_code == 404
    assert in_database(document["document_id"]) == ["memory_auditentry.target_id"]
    assert traces.of("quokka") == []


def test_deleting_an_account_takes_its_documents_and_no_others(acme, rival):
    add(rival, text="The quokka is fed at nine.")
    kept = loaded(acme, add(acme, text="We open at nine."))
    add(rival, text="The quokka sleeps at ten.")
    lease, account_id = claim_document(), str(rival.account.id)
    erase_account(rival.account, actor=SYSTEM)
    load(lease)
    assert in_database("quokka", account_id) == []
    assert served(kept) == ["We open at nine."]


def test_reembed_gives_documents_the_vectors_that_they_lack(acme, embedded):
    loaded(acme, add(acme, text="We open at nine."))
    Segment.objects.update(embedder="an earlier model")
    embedded.clear()
    for options in ([], [], ["--all"]):
        call_command("reembed", *options, stdout=StringIO())
    assert embedded.count("We open at nine.") == 2
    assert not ok(acme.post("/v2/documents/search", {"query": "opening hours"}))["keywords_only"]


def test_the_scanned_pages_of_a_pdf_that_has_text_too_are_named_in_a_warning(acme, site):
    pdf = Pdf().lines("Refunds take a week.").turn()
    with_picture(pdf).lines("Scanned at the depot", y=20).turn().turn()
    with_picture(pdf).drawString(72, 700, "Repairs take a month.", mode=3)
    with_picture(pdf.turn())
    site.pages = {"/": page("Welcome.", "/terms.pdf"), "/terms.pdf": pdf.bytes()}
    uploaded = loaded(acme, ok(upload(acme, site.pages["/terms.pdf"], "terms.pdf")))
    [warning] = uploaded["warnings"]
    assert (uploaded["status"], ": 2, 5. " in warning, "OCR" in warning) == ("ready", True, True)
    crawled = loaded(acme, add(acme, document_url=site.url, crawl={"depth": None}))
    assert crawled["warnings"] == [f"{site.url}/terms.pdf: {warning}"]
    console = client_for(add_member(acme.account, "developer"))
    assert warning in console.get(f"/console/knowledge/{uploaded['document_id']}").text
