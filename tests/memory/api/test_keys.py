import re
from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import URLResolver

from memory.access.actors import SYSTEM
from memory.actions.keys import revoke_key
from memory.api import urls
from memory.models import ApiKey, Pal
from tests.support.api import messages, ok
from tests.support.traces import in_database

BODY = {
    "participant_tag": "anna",
    "messages": messages("Hello."),
    "message": "teapots",
    "memory": "Changed.",
    "text": "Changed.",
    "reason": "wrong",
    "kind": "plan",
    "topic": "teapots",
    "query": "teapots",
    "question": "teapots",
    "paused": True,
    "name": "Changed",
}
READS_BY_POST = ("/search", "/ask", "/recall", "/preview")


def routes(patterns=urls.urlpatterns, prefix="/v2/"):
    """Every method of every route that takes a key."""
    for pattern in patterns:
        path = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, path)
        elif (view := getattr(pattern.callback, "cls", None)) and view(
            **pattern.callback.initkwargs
        ).authentication_classes:
            yield from (
                (m.upper(), path) for m in ("get", "post", "put", "patch", "delete") if hasattr(view, m)
            )


@pytest.fixture
def targets(anna):
    """Each route that names something, filled in with Anna's ids."""
    call = anna.talk("I collect teapots. I have a board meeting on Thursday.")
    ids = {
        "memory_store_id": anna.id,
        "conversation_id": call.id,
        "pal_id": "guide",
        "platform": "retell",
        "memory_id": anna.pin("Prefers large type.")["memory_id"],
        "fact_id": anna.fact("teapots")["fact_id"],
        "item_id": anna.fact("teapots")["fact_id"],
        "event_id": anna.event("board")["event_id"],
        "webhook_id": str(anna.api.account.webhooks.create(url="https://hooks.example", events=[]).id),
        "document_id": ok(anna.api.post("/v2/documents", {"text": "We sell teapots."}))["document_id"],
        "topic_id": anna.off_limits("religion")["id"],
    }
    named = [(method, path) for method, path in routes() if "<" in path]
    assert len(named) > 30
    of_pal = ids | {
        "memory_id": ok(anna.api.post("/v2/pals/guide/pinned", {"memory": "Closed."}))["memory_id"]
    }

    def filled(path):
        return re.sub(r"<\w+:(\w+)>", lambda match: (of_pal if "/pals/" in path else ids)[match[1]], path)

    return [(method, filled(path)) for method, path in named]


def everything(anna):
    export = ok(anna.api.get(f"{anna.url}/export")) | {"exported_at": None}
    return export, [ok(anna.api.get(f"/v2/{path}")) for path in ("pals", "pals/guide/pinned", "documents")]


def test_another_accounts_key_gets_nothing_from_any_route(anna, rival, targets):
    before = everything(anna)
    for method, path in targets:
        foreign = rival.request(method, path, BODY)
        assert foreign.status_code == 404, (method, path)
        absent = re.sub(r"[0-9a-f]{8}-|call-|guide", lambda match: "0" * 8 + "-", path)
        assert foreign.json() == rival.request(method, absent, BODY).json(), (method, path)
    for method, path in (route for route in routes() if "<" not in route[1]):
        answer = rival.request(method, path, BODY, participant_tag="anna")
        assert not re.search(f"teapot|{anna.id}|guide", answer.content.decode()), (method, path)
    assert everything(anna) == before


def test_a_key_limited_to_other_pals_gets_nothing_either(anna, targets):
    limited, before = anna.api.with_key("admin", ["other"]), everything(anna)
    for method, path in targets:
        assert limited.request(method, path, BODY).status_code == 404, (method, path)
    assert (
        limited.post("/v2/conversations", {"pal_id": "guide", "participant_tag": "anna"}).status_code == 404
    )
    assert ok(limited.get("/v2/memory-stores"))["data"] == ok(limited.get("/v2/pals"))["data"] == []
    assert limited.get("/v2/participants", participant_tag="anna").status_code == 404
    assert (
        limited.put("/v2/participants", {"email": "me@example.com"}, participant_tag="anna").status_code
        == 403
    )
    ok(limited.post("/v2/conversations", {"pal_id": "other", "participant_tag": "anna"}))
    assert limited.delete("/v2/participants", participant_tag="anna").status_code == 403
    assert everything(anna)[0] == before[0]


def test_a_read_key_reads_everything_and_changes_nothing(anna, targets):
    reader, before = anna.api.with_key("read"), everything(anna)
    for method, path in targets:
        reads = (method == "GET" or path.endswith(READS_BY_POST)) and not re.search(
            "/webhooks|/approvals", path
        )
        assert reader.request(method, path, BODY).status_code == (200 if reads else 403), (method, path)
    assert reader.post("/v2/conversations", {"pal_id": "guide", "participant_tag": "anna"}).status_code == 403
    assert everything(anna) == before


def test_every_route_asks_for_a_key(db):
    for method, path in routes():
        answer = Client().generic(method, re.sub(r"<[^>]+>", "x", path))
        assert (answer.status_code, answer.json()["code"]) == (401, "unauthorized"), (method, path)


def test_a_runtime_key_cannot_manage_pals_or_erase_across_them(anna):
    runtime = anna.api.with_key("runtime")
    assert (
        runtime.post("/v2/conversations", {"pal_id": "guide", "participant_tag": "anna"}).status_code == 201
    )
    assert runtime.post("/v2/pals", {"pal_id": "new"}).status_code == 403
    assert runtime.patch("/v2/pals/guide", {"name": "New"}).status_code == 403
    assert runtime.delete("/v2/participants", participant_tag="anna").status_code == 403
    assert runtime.post("/v2/memory-stores/import", {}).status_code == 403


def test_only_an_admins_write_creates_a_pal(acme):
    body = {"pal_id": "tutro", "participant_tag": "anna"}
    assert acme.with_key("runtime").post("/v2/conversations", body).status_code == 404
    assert acme.get("/v2/memory-stores", pal_id="tutro").json() == {"data": [], "total_count": 0}
    assert not Pal.objects.exists()
    assert acme.post("/v2/conversations", body).status_code == 201
    assert ok(acme.get("/v2/pals/tutro"))["role"] == "general"


def test_a_key_works_as_a_bearer_token_until_it_is_revoked(acme):
    client = Client(headers={"authorization": f"Bearer {acme.secret}"})
    assert client.get("/v2/pals").status_code == 200
    assert ApiKey.objects.get().last_used_at
    revoke_key(acme.key, actor=SYSTEM)
    assert client.get("/v2/pals").status_code == 401


def test_createkey_prints_a_working_admin_key_that_is_stored_only_as_a_hash(db):
    out = StringIO()
    call_command("createkey", "--account", "New", stdout=out)
    (secret,) = out.getvalue().splitlines()
    answer = Client(headers={"x-api-key": secret}).post(
        "/v2/pals", {"pal_id": "x"}, content_type="application/json"
    )
    assert answer.status_code == 201
    assert in_database(secret) == []


def test_a_key_past_its_rate_limit_is_told_when_to_come_back(acme, rival, settings):
    settings.RATE_LIMIT = 2
    # Five, in case the minute turns among them.
    refused = [answer for answer in (acme.get("/v2/pals") for _ in range(5)) if answer.status_code != 200]
    assert refused[0].status_code == 429
    assert "2 requests a minute" in refused[0].json()["error"]
    assert 0 < int(refused[0]["Retry-After"]) <= 60
    assert rival.get("/v2/pals").status_code == 200
