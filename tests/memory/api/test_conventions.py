import json

import pytest
from django.core.management import call_command
from django.test import Client

from memory.models import Conversation, Turn
from tests.support.api import messages, ok


def post_raw(api, body, content_type="application/json"):
    return Client(headers={"x-api-key": api.secret}).generic("POST", "/v2/conversations", body, content_type)


def test_lists_are_paged(acme):
    for number in range(5):
        acme.pal(f"pal-{number}")
    page = ok(acme.get("/v2/pals", limit=2, page=3))
    assert ([pal["pal_id"] for pal in page["data"]], page["total_count"]) == (["pal-4"], 5)
    assert ok(acme.get("/v2/pals", page=2)) == {"data": [], "total_count": 5}
    for bad in ({"limit": 201}, {"limit": 0}, {"page": 0}, {"page": "two"}):
        assert acme.get("/v2/pals", **bad).json()["fields"].keys() == bad.keys()


def test_json_is_read_whatever_curl_calls_it(acme):
    body = json.dumps({"pal_id": "guide", "participant_tag": "anna"})
    assert post_raw(acme, body, "application/x-www-form-urlencoded").status_code == 201


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"pal_id": ', 400, "line 1, column 12"),
        ("[]", 400, "JSON object"),
        ('{"a": NaN}', 400, "number"),
        ('{"a": ' + "[" * 64 + "]" * 64 + "}", 400, "64"),
        ("[" * 100_000, 400, "64"),
        ('{"a": "' + "x" * 10 * 1024 * 1024 + '"}', 413, "10 MB"),
    ],
    ids=["cut short", "a list", "NaN", "too deep", "far too deep", "too large"],
)
def test_a_bad_body_is_refused_with_its_cause(acme, body, status, cause):
    answer = post_raw(acme, body)
    assert answer.status_code == status
    assert cause in answer.json()["error"]


def test_json_may_be_nested_up_to_the_limit(acme):
    body = '{"pal_id": "guide", "participant_tag": "anna", "b": {}, "a": ' + "[" * 63 + "]" * 63 + "}"
    assert post_raw(acme, body).status_code == 201


def test_unknown_routes_and_methods_answer_in_the_same_shape(acme):
    assert "trailing slash" in acme.get("/v2/pals/").json()["error"]
    assert acme.post("/v2/nothing").json()["code"] == "not_found"
    assert acme.get("/v2/memory-stores/not-an-id").json()["code"] == "not_found"
    assert acme.get("/v2/pals/a%00b").status_code == 404
    assert acme.put("/v2/pals").json()["code"] == "method_not_allowed"


def test_message_limits_are_named_and_nothing_is_half_saved(anna):
    assert "200,000" in anna.send("Hello.", "x" * 200_001).json()["error"]
    assert "10,000" in anna.send(*["ok"] * 10_001).json()["error"]
    assert not Conversation.objects.exists()
    call = anna.start()
    call.say("The last.", position=9_999)
    answer = anna.api.post(f"{call.url}/messages", {"messages": messages("One too many.")})
    assert (answer.status_code, answer.json()["code"]) == (400, "limit_exceeded")
    assert Turn.objects.count() == 1


def test_a_long_query_is_refused(anna):
    answer = anna.api.post(f"{anna.url}/search", {"query": "x" * 4001})
    assert (answer.json()["code"], "4,000" in answer.json()["error"]) == ("limit_exceeded", True)


def test_the_schema_is_valid_and_its_page_needs_no_other_host(client, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    assert "/v2/memory-stores/{memory_store_id}/context" in client.get("/v2/schema").json()["paths"]
    page = client.get("/v2/docs").content.decode()
    assert "swagger-ui-bundle.js" in page
    assert "//" not in page
