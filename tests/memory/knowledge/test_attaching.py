from uuid import uuid4

import pytest
from django.test import Client

from memory.access.actors import SYSTEM
from memory.actions.documents import change_document, delete_document
from memory.knowledge.scope import scope_of
from memory.models import AuditEntry, Conversation
from tests.support.api import ok
from tests.support.knowledge import KETTLE, RETURNS, found, indexed, looked_up, recalled
from tests.support.traces import in_database

REFUND, DESCALE = "How many days do I have to send an item back?", "How do I descale the kettle?"


@pytest.fixture
def returns(acme):
    return indexed(acme, RETURNS, "Returns")


@pytest.fixture
def kettle(acme):
    return indexed(acme, KETTLE, "Kettle", ["products"])


def tool_names(call):
    """In each of the four forms."""
    tools = call.started["tools"]
    listing = Client().post(
        tools["mcp_url"],
        {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
        content_type="application/json",
        headers={"Authorization": f"Bearer {tools['token']}"},
    )
    forms = [[each["function"] for each in tools["openai"]], tools["openai_responses"], tools["anthropic"]]
    return [[each["name"] for each in form] for form in (*forms, ok(listing)["result"]["tools"])]


def test_a_call_draws_on_its_own_documents_and_its_pals(acme, anna, returns, kettle):
    assert recalled(anna.start(), REFUND) == []
    ok(acme.patch("/v2/pals/guide", {"document_ids": [str(returns.id)]}))
    plain, with_more = anna.start(), anna.start(document_tags=["products"])
    assert recalled(plain, REFUND)
    assert not recalled(plain, DESCALE)
    assert recalled(with_more, REFUND)
    assert recalled(with_more, DESCALE)
    assert with_more.state["document_tags"] == ["products"]


def test_a_field_that_is_left_out_stays_and_null_clears_it(acme, returns):
    given = {
        "document_ids": [str(returns.id)],
        "document_tags": ["a"],
        "document_retrieval_strategy": "speed",
    }
    assert acme.pal("shop", **given).items() >= given.items()
    assert ok(acme.patch("/v2/pals/shop", {"name": "Shop"})).items() >= given.items()
    ok(acme.patch("/v2/pals/shop", dict.fromkeys(given)))
    assert [ok(acme.get("/v2/pals/shop"))[field] for field in given] == [[], [], None]
    assert AuditEntry.objects.filter(counts__changed_document_ids=1).count() == 2
    assert acme.patch("/v2/pals/shop", {"document_retrieval_strategy": "best"}).status_code == 400


def test_the_calls_strategy_comes_before_the_pals(acme, anna):
    def strategy(**fields):
        call = anna.start(document_tags=["any"], **fields)
        return scope_of(Conversation.objects.get(public_id=call.id)).strategy

    assert strategy() == "balanced"
    ok(acme.patch("/v2/pals/guide", {"document_retrieval_strategy": "quality"}))
    assert (strategy(), strategy(document_retrieval_strategy="speed")) == ("quality", "speed")


def test_an_unknown_id_and_a_foreign_one_are_ignored_with_the_same_warning(acme, rival, anna, returns):
    strange = ["d8-5c71baca86fc", str(uuid4()), str(indexed(rival, KETTLE).id)]
    ids = [*strange, str(returns.id), str(returns.id).upper()]
    call = anna.start(document_ids=ids)
    changed = ok(acme.patch("/v2/pals/guide", {"document_ids": ids}))
    for answer in (call.started, changed, acme.pal("shop", document_ids=ids)):
        assert answer["document_ids"] == [str(returns.id)]
        assert len({text.replace(id, "") for text, id in zip(answer["warnings"], strange, strict=True)}) == 1
    assert recalled(call, DESCALE) == []
    assert "warnings" not in anna.start(document_ids=[str(returns.id)]).started


def test_a_document_that_is_tagged_during_the_call_counts(anna, returns):
    call = anna.start(document_tags=["policies"])
    assert recalled(call, REFUND) == []
    change_document(returns, tags=["policies"], actor=SYSTEM)
    assert recalled(call, REFUND)


def test_the_tool_is_offered_in_every_form_only_with_documents(acme, anna, returns):
    without = anna.start(document_ids=["d8-5c71baca86fc"])
    assert not any("knowledge_search" in names for names in tool_names(without))
    assert looked_up(without, REFUND)["results"] == []
    assert all(
        "knowledge_search" in names for names in tool_names(anna.start(document_ids=[str(returns.id)]))
    )
    ok(acme.patch("/v2/pals/guide", {"document_tags": ["shop"]}))
    assert all("knowledge_search" in names for names in tool_names(anna.start()))


def test_a_deleted_documents_id_is_left_only_in_the_audit_log(acme, anna, returns, kettle):
    ids = [str(returns.id), str(kettle.id)]
    ok(acme.patch("/v2/pals/guide", {"document_ids": ids}))
    call = anna.start(document_ids=ids)
    assert recalled(call, REFUND)
    delete_document(returns, actor=SYSTEM)
    assert in_database(ids[0]) == ["memory_auditentry.target_id"]
    assert call.state["document_ids"] == ok(acme.get("/v2/pals/guide"))["document_ids"] == ids[1:]
    assert "30 days" not in str(looked_up(call, REFUND))


def test_a_key_limited_to_some_pals_reads_and_searches_only_their_documents(acme, anna, returns, kettle):
    key = acme.with_key("admin", ["guide"])
    assert found(key, DESCALE) == found(key, DESCALE, document_tags=["products"]) == []
    ok(acme.patch("/v2/pals/guide", {"document_ids": [str(returns.id)]}))
    assert [each["document_name"] for each in ok(key.get("/v2/documents"))["data"]] == ["Returns"]
    assert [key.get(f"/v2/documents/{each.id}").status_code for each in (returns, kettle)] == [200, 404]
    assert key.delete(f"/v2/documents/{returns.id}").status_code == 403
    assert {hit["document_name"] for hit in found(key, f"{REFUND} {DESCALE}")} == {"Returns"}
    assert found(key, DESCALE, document_tags=["products"]) == []
    by_id = ok(key.post("/v2/documents/search", {"query": DESCALE, "document_ids": [str(kettle.id)]}))
    assert (by_id["data"], "There is no document" in by_id["warnings"][0]) == ([], True)

    ok(acme.patch("/v2/pals/guide", {"document_tags": ["products"]}))
    assert found(key, DESCALE, document_tags=["products"])[0]["document_name"] == "Kettle"


def test_a_limited_key_cannot_attach_its_way_to_more(acme, anna, returns, kettle):
    ok(acme.patch("/v2/pals/guide", {"document_ids": [str(returns.id)]}))
    key = acme.with_key("admin", ["guide", "new"])
    more = {"document_ids": [str(returns.id), str(kettle.id)], "document_tags": [" products "]}
    start = {"pal_id": "guide", "participant_tag": "anna", **more}
    for answer in (
        key.post("/v2/conversations", start),
        key.patch("/v2/pals/guide", more),
        key.post("/v2/pals", {"pal_id": "new", **more}),
    ):
        shown = ok(answer)
        assert (shown["document_ids"], shown["document_tags"]) == ([str(returns.id)], [])
        assert len(shown["warnings"]) == 2

    # What another key attached to a call stays when the call is started again.
    call = anna.start(**more)
    assert "warnings" not in ok(key.post("/v2/conversations", start | {"conversation_id": call.id}))
    assert recalled(call, DESCALE)
