"""Only UTF-8 is read, and a program is never answered with a page."""

import errno
import json

import pytest
from django.test import Client

from memory.api import stores
from memory.models import Store
from tests.support.api import ok


def send(api, method, path, body=b"", content_type="application/json", **extra):
    client = Client(headers={"x-api-key": api.secret}, raise_request_exception=False)
    return client.generic(method, path, body, content_type, **extra)


def refusal(response):
    return response.status_code, response.json()["code"]


def start(tag, encoding):
    return json.dumps({"pal_id": "guide", "participant_tag": tag}, ensure_ascii=False).encode(encoding)


@pytest.mark.parametrize("encoding", ["latin-1", "cp437", "utf-16"])
@pytest.mark.parametrize("route", ["/v2/conversations", "/v2/memory-stores"])
def test_a_body_in_another_encoding_is_refused_and_makes_no_store(acme, route, encoding):
    answer = send(acme, "POST", route, start("Müller", encoding))
    assert refusal(answer) == (400, "invalid_encoding")
    assert "UTF-8" in answer.json()["error"]
    assert not Store.objects.exists()


def test_the_same_tags_in_utf8_are_two_people(acme):
    bodies = start("Müller", "utf-8"), start("Möller", "utf-8-sig")
    made = [ok(send(acme, "POST", "/v2/memory-stores", body)) for body in bodies]
    assert [store["participant_tag"] for store in made] == ["Müller", "Möller"]


def test_an_export_in_another_encoding_is_refused(acme):
    export = json.dumps(ok(acme.get(f"{acme.person('Müller').url}/export")), ensure_ascii=False)
    route = "/v2/memory-stores/import?pal_id=other"
    assert send(acme, "POST", route, export.encode("latin-1")).status_code == 400
    assert send(acme, "POST", route, export.encode()).status_code == 201


@pytest.mark.parametrize("tag", ["M%FCller", "M\xfcller", "M%C3ller", "M%ED%B3%BCller"])
def test_a_query_string_in_another_encoding_reaches_nobody(acme, tag):
    acme.person("M\ufffdller")
    answer = send(acme, "DELETE", "/v2/participants", QUERY_STRING=f"participant_tag={tag}")
    assert refusal(answer) == (400, "invalid_encoding")
    assert Store.objects.count() == 1


@pytest.mark.parametrize("charset", ["ascii", "latin-1"])
def test_a_declared_charset_does_not_change_how_the_query_string_is_read(acme, charset):
    route, kind = "/v2/participants?participant_tag=M%C3%BCller", f"application/json; charset={charset}"
    assert ok(send(acme, "PUT", route, b"{}", kind))["participant_tag"] == "Müller"


def test_a_path_in_another_encoding_is_refused(acme, client):
    assert refusal(send(acme, "GET", "/v2/pals/gr%FCn")) == (400, "invalid_encoding")
    assert refusal(send(acme, "GET", "/v2/pals/gr%C3%BCn")) == (404, "not_found")
    assert client.get("/console/stores?q=M%FCller").status_code == 400


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("GET", "/v2", (404, "not_found")),
        ("POST", "/v1/conversations", (404, "not_found")),
        ("GET", "/conversations", (404, "not_found")),
        ("POST", "/v2/docs", (405, "method_not_allowed")),
        ("POST", "/healthz", (405, "method_not_allowed")),
    ],
)
def test_a_wrong_address_is_answered_in_json(acme, method, path, expected):
    assert refusal(send(acme, method, path)) == expected


def test_an_unknown_host_is_answered_in_json_and_a_browser_still_gets_a_page(db, client):
    assert refusal(client.get("/v2/pals", headers={"Host": "elsewhere.example"})) == (400, "invalid")
    assert "Page not found" in client.get("/nowhere").text


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (KeyError("zeppelin"), (500, "internal_error")),
        (OSError(errno.ENOSPC, "zeppelin"), (503, "disk_full")),
        (Store.DoesNotExist("zeppelin"), (404, "not_found")),
    ],
)
def test_a_crash_is_answered_in_json_that_quotes_nothing(acme, anna, monkeypatch, error, expected):
    def crash(store):
        raise error

    monkeypatch.setattr(stores, "contents_of", crash)
    answer = send(acme, "GET", anna.url)
    assert refusal(answer) == expected
    assert "zeppelin" not in answer.text
    assert answer["X-Request-Id"]
