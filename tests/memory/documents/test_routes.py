import pytest
from django.test import Client

from memory import limits
from memory.models import Document
from tests.support.api import ok
from tests.support.documents import add, loaded, path_of, served, upload

# No loader runs in the tests that name it, so it is never looked up.
SITE = "https://docs.invalid/"


def names(api, **query):
    return [each["document_name"] for each in ok(api.get("/v2/documents", **query))["data"]]


def test_a_text_is_accepted_at_once_and_is_then_ready_to_search(acme):
    answer = acme.post("/v2/documents", {"text": "# Returns\n\nSend it back within 30 days.", "crawl": None})
    document = answer.json()
    assert (answer.status_code, document["status"], document["document_name"]) == (200, "started", "Returns")
    unset = ["progress", "error_message", "crawl_config", "crawled_urls", "last_crawled_at", "crawl_count"]
    assert [document[field] for field in unset] == [None] * len(unset)

    ready = loaded(acme, document)
    assert (ready["status"], ready["progress"], ready["passage_count"]) == ("ready", None, 1)
    [hit] = ok(acme.post("/v2/documents/search", {"query": "how long to send it back?"}))["data"]
    assert (hit["document_id"], hit["heading"]) == (document["document_id"], "Returns")
    actions = acme.account.audit_entries.filter(target_id=document["document_id"]).order_by("id")
    assert [entry.action for entry in actions] == ["document.added", "document.loaded"]


@pytest.mark.parametrize("tags", ["shop, prices", ["shop", "prices"], '["shop", "prices"]'])
def test_an_upload_takes_its_tags_in_any_of_a_forms_ways(acme, tags):
    document = ok(upload(acme, b"item,price\nkettle,20\n", "prices.csv", tags=tags))
    assert (document["document_name"], document["tags"]) == ("prices.csv", ["shop", "prices"])


def test_a_file_is_kept_in_pieces_and_read_whole(acme, monkeypatch):
    monkeypatch.setattr("memory.actions.documents.PIECE_BYTES", 7)
    text = "The café opens at nine, and closes at five."
    document = loaded(acme, ok(upload(acme, text.encode())))
    assert Document.objects.get().pieces.count() > 5
    assert served(document) == [text]


@pytest.mark.parametrize("excess", [1, 1_000_000])
def test_a_file_past_the_limit_is_refused_and_one_at_the_limit_is_not(acme, monkeypatch, excess):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1024**2)
    refusal = upload(acme, b"a" * (1024**2 + excess))
    assert (refusal.status_code, "1 MB" in refusal.json()["error"]) == (413, True)
    assert not Document.objects.exists()
    ok(upload(acme, b"a" * 1024**2))


def test_an_upload_may_be_larger_than_a_json_body(acme):
    assert upload(acme, b"a" * (limits.BODY_BYTES + 1)).status_code == 200
    assert acme.post("/v2/documents", {"text": "a" * limits.BODY_BYTES}).status_code == 413


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "document_url"),
        ({"text": " "}, "exactly one"),
        ({"text": "a", "document_url": SITE}, "exactly one"),
        ({"text": "a", "crawl": {}}, "crawled"),
        ({"text": "a", "tags": "shop"}, "tags"),
        ({"text": "a", "callback_url": "nowhere"}, "http"),
        ({"document_url": "file:///notes.txt"}, "http"),
        ({"document_url": "https://me:secret@docs.invalid/"}, "password"),
        ({"document_url": SITE, "crawl": {"depth": 11}}, "crawl.depth"),
        ({"document_url": SITE, "crawl": {"max_pages": 0}}, "crawl.max_pages"),
    ],
)
def test_a_bad_request_names_its_cause_in_error(acme, body, cause):
    refusal = acme.post("/v2/documents", body)
    assert refusal.status_code == 400
    assert cause in refusal.json()["error"]


def test_a_form_that_cannot_be_read_gets_a_400(acme):
    client = Client(headers={"x-api-key": acme.secret})
    assert (
        client.generic("POST", "/v2/documents", b"x", content_type="multipart/form-data").status_code == 400
    )
    assert upload(acme, b"a", tags="[oops").status_code == 400


def test_a_401_and_a_404_have_a_message(acme):
    assert "API key" in Client().get("/v2/documents").json()["message"]
    missing = acme.get("/v2/documents/d8-5c71baca86fc")
    assert (missing.status_code, missing.json()["message"]) == (404, missing.json()["error"])


def test_the_list_is_paged_from_zero_sorted_and_filtered(acme):
    added = [add(acme, text="Hello.", document_name=f"Guide {n}", tags=[f"t{n}", "all"]) for n in range(12)]
    first = ok(acme.get("/v2/documents"))
    assert (len(first["data"]), first["total_count"], first["page"], first["limit"]) == (10, 12, 0, 10)
    assert names(acme, page=1) == ["Guide 10", "Guide 11"]
    assert names(acme, sort="descending", limit=2) == ["Guide 11", "Guide 10"]
    assert names(acme, tags="t3, t5") == ["Guide 3", "Guide 5"]
    assert names(acme, name_or_uuid="guide 1") == ["Guide 1", "Guide 10", "Guide 11"]
    assert names(acme, name_or_uuid=added[4]["document_id"]) == ["Guide 4"]
    assert names(acme, status="ready") == names(acme, name_or_uuid="%") == []
    assert len(names(acme, status="started", tags="", limit=100)) == 12
    for query in ({"page": -1}, {"limit": 0}, {"sort": "up"}, {"status": "done"}):
        assert acme.get("/v2/documents", **query).status_code == 400


def test_a_change_replaces_the_tags_and_leaves_what_it_does_not_name(acme):
    path = path_of(add(acme, text="Hello.", document_name="Guide", tags=["a", "b"]))
    changed = ok(acme.patch(path, {"tags": ["c", "c"]}))
    assert (changed["document_name"], changed["tags"]) == ("Guide", ["c"])
    changed = ok(acme.patch(path, {"document_name": "Handbook"}))
    assert (changed["document_name"], changed["tags"]) == ("Handbook", ["c"])
    assert ok(acme.patch(path, {"tags": []}))["tags"] == []


def test_only_an_admin_key_names_a_url_or_sees_a_callbacks(acme):
    runtime = acme.with_key("runtime")
    crawled = add(acme, document_url=SITE, crawl={}, callback_url=f"{SITE}hook")
    assert runtime.post("/v2/documents", {"document_url": SITE}).status_code == 403
    assert runtime.post("/v2/documents", {"text": "Hello.", "callback_url": SITE}).status_code == 403
    assert upload(runtime, b"Hello.", callback_url=SITE).status_code == 403
    assert runtime.post(f"{path_of(crawled)}/recrawl").status_code == 403
    assert runtime.post(f"{path_of(crawled)}/retry").status_code == 403
    assert (crawled["callback_url"], ok(runtime.get(path_of(crawled)))["callback_url"]) == (
        f"{SITE}hook",
        None,
    )

    ok(runtime.delete(path_of(add(runtime, text="Hello."))))
    for key in (acme.with_key("read"), acme.with_key("admin", ["guide"])):
        assert key.post("/v2/documents", {"text": "Hello."}).status_code == 403


def test_a_recrawl_needs_limits_an_ended_load_and_an_hours_gap(acme):
    single = f"{path_of(add(acme, document_url=SITE))}/recrawl"
    site = f"{path_of(add(acme, document_url=SITE, crawl={'depth': 3, 'max_pages': 7}))}/recrawl"
    assert acme.post(site).status_code == 409
    Document.objects.update(status="ready")
    assert acme.post(single).status_code == 400
    assert acme.post(single, {"crawl": {}}).status_code == 202
    assert acme.post(f"{path_of(add(acme, text='Hello.'))}/recrawl", {"crawl": {}}).status_code == 400

    again = acme.post(site, {"crawl": {"max_pages": 50}})
    assert (again.status_code, again.json()["status"]) == (202, "recrawling")
    assert again.json()["crawl_config"] == {"depth": 3, "max_pages": 50}
    Document.objects.update(status="ready")
    assert ok(acme.get(site.removesuffix("/recrawl")))["crawl_config"] == {"depth": 3, "max_pages": 7}
    too_soon = acme.post(site)
    assert (too_soon.status_code, "hour" in too_soon.json()["error"]) == (429, True)
    assert 3500 < int(too_soon["Retry-After"]) <= 3600


def test_an_account_has_only_so_many_crawls_at_once_and_in_all(acme, rival, monkeypatch):
    crawl = {"document_url": SITE, "crawl": {"depth": 1}}
    assert [acme.post("/v2/documents", crawl).status_code for _ in range(6)] == [200] * 5 + [429]
    add(acme, document_url=SITE)
    add(rival, **crawl)
    Document.objects.update(status="ready")
    monkeypatch.setattr(limits, "CRAWLED_DOCUMENTS", 6)
    assert [acme.post("/v2/documents", crawl).status_code for _ in range(2)] == [200, 429]
