"""The address guard is tested on its decisions, and on this test's own servers."""

import gzip
import time
from io import BytesIO

import pytest

from memory import limits
from memory.access import addresses
from memory.documents.fetching import Unavailable, canonical, fetch
from memory.knowledge.reading import Unreadable
from memory.models import DocumentPassage
from tests.support.api import ok
from tests.support.documents import add, loaded, path_of, served
from tests.support.site import answer, page, redirect


def fetched(url, file=None, **options):
    file = BytesIO() if file is None else file
    fetch(canonical(url), file, meanwhile=lambda: None, **options)
    return file.getvalue()


def test_a_page_is_saved_alone_through_its_redirects_in_its_servers_encoding(acme, site):
    body = page("Магазин открыт.", "/other").encode("koi8-r")
    site.pages = {"/": redirect("/new"), "/new": answer(body=body, content_type="text/html; charset=koi8-r")}
    document = loaded(acme, add(acme, document_url=site.url))
    assert (served(document), document["crawled_urls"]) == (["Магазин открыт."], None)
    assert site.asked == ["/", "/new"]


def test_a_files_signature_is_sent_to_its_server_and_is_not_handed_on(acme, site):
    site.pages = {
        "/a%20b.txt?sig=x%2Fy": answer(body=gzip.compress(b"We open at nine."), content_encoding="gzip")
    }
    document = loaded(acme, add(acme, document_url=f"{site.url}/a%20b.txt?sig=x%2Fy"))
    assert (served(document), document["document_name"]) == (["We open at nine."], "127.0.0.1/a b.txt")
    assert DocumentPassage.objects.get().url == f"{site.url}/a%20b.txt"


def test_a_failed_download_says_why_and_can_be_tried_again(acme, site):
    site.pages = {"/": answer(403)}
    document = loaded(acme, add(acme, document_url=site.url))
    assert (document["status"], document["error_message"]) == ("error", "file_download_failed")
    assert "login" in document["error_advice"]
    site.pages = {"/": page("We open at nine.")}
    assert ok(acme.post(f"{path_of(document)}/retry"))["error_message"] is None
    assert loaded(acme, document)["status"] == "ready"
    assert acme.post(f"{path_of(document)}/retry").status_code == 409


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (answer(500), "file_download_failed"),
        (answer(206, b"part"), "file_download_failed"),
        (redirect("/"), "file_download_failed"),
        (answer(body=b"cut short", content_length=100), "file_download_failed"),
        (answer(body=b"not gzip", content_encoding="gzip"), "file_download_failed"),
        (redirect("file:///notes.txt"), "invalid_file_url"),
        (redirect("http://[broken"), "invalid_file_url"),
        (answer(content_length=10**10), "file_size_too_large"),
    ],
)
def test_a_bad_answer_gets_its_code(site, reply, code):
    site.pages = {"/": reply}
    with pytest.raises(Unreadable) as refusal:
        fetched(site.url)
    assert refusal.value.code == code


@pytest.mark.parametrize("packed", [False, True])
def test_a_body_is_cut_off_at_the_limit_though_it_names_no_length_or_is_compressed(site, monkeypatch, packed):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1024**2)
    body, file = bytes(20 * 1024**2), BytesIO()
    site.pages["/"] = (
        answer(body=gzip.compress(body), content_encoding="gzip")
        if packed
        else answer(body=body, content_length=None)
    )
    with pytest.raises(Unreadable, match="larger than 1 MB"):
        fetched(site.url, file)
    assert file.tell() < 1.1 * 1024**2


def test_a_server_that_drips_is_hung_up_on_and_its_part_is_not_taken_for_the_whole(site):
    def drip(handler):
        answer(content_length=None)(handler)
        for _ in range(1000):
            handler.wfile.write(b"a")
            time.sleep(0.02)

    site.pages = {"/": drip}
    with pytest.raises(Unavailable):
        fetched(site.url, seconds=0.3)


def test_a_busy_server_gets_one_more_try(site):
    replies = iter([answer(429, retry_after=0), answer(body=b"here")])
    site.pages = {"/": lambda handler: next(replies)(handler), "/never": answer(503, retry_after=0)}
    assert fetched(site.url) == b"here"
    with pytest.raises(Unavailable):
        fetched(f"{site.url}/never")
    assert site.asked.count("/never") == 2


def test_a_private_address_is_refused_whatever_webhooks_may_do(acme, site, settings):
    settings.DOCUMENTS_ALLOW_PRIVATE, settings.WEBHOOKS_ALLOW_PRIVATE = False, True
    for body in ({"document_url": site.url}, {"text": "Hello.", "callback_url": site.url}):
        refusal = acme.post("/v2/documents", body).json()
        assert refusal["code"] == "private_target"
        assert "THROUGHLINE_DOCUMENTS_ALLOW_PRIVATE" in refusal["error"]


def test_a_names_addresses_are_checked_as_it_is_fetched_and_one_of_them_is_used(site, settings, monkeypatch):
    monkeypatch.setattr("memory.integrations.outgoing.resolve", lambda host: ["127.0.0.1"])
    site.pages = {"/": lambda handler: answer(body=handler.headers["Host"].encode())(handler)}
    host = f"docs.invalid:{site.server_port}"
    assert fetched(f"http://{host}") == host.encode()
    settings.DOCUMENTS_ALLOW_PRIVATE = False
    with pytest.raises(Unreadable, match="private"):
        fetched(f"http://{host}")
    assert site.asked == ["/"]


@pytest.mark.parametrize(("path", "crawl"), [("/", None), ("/robots.txt", {})])
def test_a_redirect_is_checked_like_the_first_address(acme, site, monkeypatch, settings, path, crawl):
    """The site counts as public until it has answered once."""
    settings.DOCUMENTS_ALLOW_PRIVATE = False
    monkeypatch.setattr(addresses, "is_public", lambda address: not site.asked)
    site.pages = {path: redirect("/inside"), "/inside": page("For staff only.")}
    document = loaded(acme, add(acme, document_url=site.url, crawl=crawl))
    assert (document["error_message"], site.asked) == ("invalid_file_url", [path])
