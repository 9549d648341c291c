import numpy as np
import pytest

from memory.access.actors import SYSTEM
from memory.actions.documents import change_document, delete_document
from memory.knowledge import index, search
from memory.knowledge.scope import Scope
from memory.models import DocumentPassage, Posting, Segment
from memory.providers.embedder import EmbedderUnavailable, LocalEmbedder, local_embedder
from tests.support.api import ok
from tests.support.knowledge import KETTLE, RETURNS, found, indexed, stage_text


@pytest.fixture
def returns(acme):
    return indexed(acme, RETURNS, "Returns policy", ["shop"])


@pytest.fixture
def kettle(acme):
    return indexed(acme, KETTLE, "Kettle", ["products"])


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the real embedder is given from now on."""
    texts, embed = [], LocalEmbedder.embed
    monkeypatch.setattr(LocalEmbedder, "embed", lambda self, more: texts.extend(more) or embed(self, more))
    return texts


def rows(count, start=0):
    return "\n\n".join(
        f"Part P{n} is kept on shelf {n % 17}, and weighs {n * 3} grams." for n in range(start, count)
    )


@pytest.mark.parametrize("strategy", ["speed", "balanced", "quality"])
def test_a_passage_is_found_by_its_meaning_or_by_a_rare_word(acme, returns, kettle, strategy):
    by_meaning = found(acme, "my package turned up smashed", strategy=strategy)[0]
    assert (by_meaning["document_id"], by_meaning["document_name"]) == (str(returns.id), "Returns policy")
    assert by_meaning["heading"] == "Returns > Damaged goods"
    assert "photograph the box" in by_meaning["text"]
    assert "heating element" in found(acme, "zx-4471", strategy=strategy)[0]["text"]


def test_a_rare_word_counts_for_more_than_a_common_one(acme):
    common = "".join(f"# Note {n}\n\nThe boiler, the boiler and boiler number {n}.\n\n" for n in range(9))
    indexed(acme, f"{common}# Other\n\nThe flue is in the attic.", embed=False)
    assert "flue" in found(acme, "boiler flue")[0]["text"]


def test_a_documents_name_tells_it_from_its_like(acme):
    for name, years in (("Toaster manual", "two"), ("Blender manual", "three"), ("Iron manual", "four")):
        indexed(acme, f"# Warranty\n\nIt is guaranteed for {years} years.", name)
    for thing, years in (("toaster", "two"), ("blender", "three"), ("iron", "four")):
        assert years in found(acme, f"How long is the {thing} guaranteed?")[0]["text"]


def test_speed_embeds_the_query_only_when_its_words_are_not_enough(acme, returns, kettle, embedded):
    assert "never expire" in found(acme, "do gift cards expire", strategy="speed")[0]["text"]
    assert embedded == []
    found(acme, "removing limescale", strategy="speed")
    found(acme, "do gift cards expire")
    assert embedded == ["removing limescale", "do gift cards expire"]


def test_quality_prefers_the_words_standing_together(acme):
    text = "# A\n\nThe alarm is off. A fire door is blue.\n\n# B\n\nThe door is off. A fire alarm is blue."
    indexed(acme, text, embed=False)
    assert [hit["heading"] for hit in found(acme, "fire alarm")] == ["A", "B"]
    assert [hit["heading"] for hit in found(acme, "fire alarm", strategy="quality")] == ["B", "A"]


def test_ids_and_tags_limit_a_search_and_add_up(acme, returns, kettle):
    def names(**fields):
        return {hit["document_name"] for hit in found(acme, "refund for a kettle", limit=10, **fields)}

    assert (
        names()
        == names(document_ids=[str(kettle.id)], document_tags=["shop"])
        == {"Returns policy", "Kettle"}
    )
    assert names(document_ids=[str(kettle.id)]) == names(document_tags=["products", "other"]) == {"Kettle"}
    assert names(document_tags=["other"]) == names(document_ids=[]) == set()
    change_document(returns, tags=["other"], actor=SYSTEM)
    assert names(document_tags=["other"]) == {"Returns policy"}


def test_another_accounts_documents_are_never_found(acme, rival, returns):
    indexed(rival, KETTLE, tags=["shop"])
    for fields in ({}, {"document_tags": ["shop"]}):
        assert "Quillhaven" not in str(found(rival, "Quillhaven depot", **fields))
    answer = ok(rival.post("/v2/documents/search", {"query": "refund", "document_ids": [str(returns.id)]}))
    assert answer["data"] == []
    assert str(returns.id) in answer["warnings"][0]


def test_a_small_document_is_found_beside_many_nearer_passages(acme, rival, kettle, monkeypatch):
    monkeypatch.setitem(search.EFFORTS, "balanced", search.Effort(segments=1, candidates=2))
    for api in (acme, rival):
        indexed(api, "".join(f"# Limescale {n}\n\nRemoving limescale.\n\n" for n in range(40)))
    assert "vinegar" in found(acme, "removing limescale", document_ids=[str(kettle.id)], limit=1)[0]["text"]


def test_words_that_are_in_two_documents_are_given_once(acme, returns):
    indexed(acme, RETURNS, "A copy")
    assert sum("Gift cards" in hit["text"] for hit in found(acme, "gift cards")) == 1


@pytest.mark.parametrize("query", ["the", "?!", "'); DROP TABLE x; --", "退货", "%s {0} \\", "refund " * 570])
def test_any_words_can_be_searched_for(acme, rival, returns, query):
    for strategy in ("speed", "quality"):
        assert all(np.isfinite(hit["score"]) for hit in found(acme, query, strategy=strategy))
        assert found(rival, query, strategy=strategy) == []


@pytest.mark.parametrize(
    "fields",
    [{"query": " "}, {"strategy": "best"}, {"limit": 0}, {"document_ids": "x"}, {"document_tags": 1}],
)
def test_a_bad_field_is_named(acme, fields):
    answer = acme.post("/v2/documents/search", {"query": "refund", **fields})
    assert (answer.status_code, list(answer.json()["fields"])) == (400, list(fields))


def test_keywords_serve_while_there_is_no_embedder(acme, returns, monkeypatch):
    def refuse(self, texts):
        raise EmbedderUnavailable

    monkeypatch.setattr(LocalEmbedder, "embed", refuse)
    answer = ok(acme.post("/v2/documents/search", {"query": "gift cards"}))
    assert answer["keywords_only"]
    assert [hit["heading"] for hit in answer["data"]] == ["Returns > Gift cards"]


@pytest.mark.parametrize("dimensions", [200, 1000, 4096])
def test_vectors_may_have_any_dimensions(acme, returns, monkeypatch, dimensions):
    embed = LocalEmbedder.embed
    turn = np.random.default_rng(0).normal(size=(384, dimensions)).astype(np.float32)

    def resized(self, texts):
        vectors = embed(self, texts) @ turn
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    monkeypatch.setattr(LocalEmbedder, "embed", resized)
    indexed(acme, KETTLE)
    assert "vinegar" in found(acme, "removing limescale")[0]["text"]
    # Its vectors are of the size before.
    assert "Gift" in found(acme, "gift cards")[0]["text"]


def test_a_new_version_is_unseen_until_it_replaces_the_old_at_once(acme, returns, traces):
    version = stage_text(returns, RETURNS.replace("Quillhaven", "Marrowgate"))
    assert "Quillhaven" in found(acme, "Marrowgate depot")[0]["text"]
    assert "Marrowgate" not in str(found(acme, "Marrowgate depot"))
    index.publish(returns, version)
    assert "Marrowgate" in found(acme, "Quillhaven depot")[0]["text"]
    assert returns.passage_count == DocumentPassage.objects.count() == 3


def test_a_search_that_a_swap_cuts_into_starts_over(acme, returns, monkeypatch):
    versions, read = [stage_text(returns, RETURNS.replace("30 days", "60 days"))], search._read_passages

    def swap_and_read(ids):
        if versions:
            index.publish(returns, versions.pop())
        return read(ids)

    monkeypatch.setattr(search, "_read_passages", swap_and_read)
    assert "60 days" in search.search_documents(Scope(acme.account.id), "refund").hits[0].text


def test_a_new_version_embeds_only_what_is_near_a_change(acme, embedded):
    document = indexed(acme, rows(300))
    first = len(embedded)
    embedded.clear()
    index.publish(
        document, stage_text(document, f"A new part has come in, and is kept by the door.\n\n{rows(300)}")
    )
    assert 0 < len(embedded) < first / 4
    assert "P299" in found(acme, "P299")[0]["text"]
    assert index.lacking_vectors(local_embedder()) == []


def test_a_deleted_document_leaves_nothing_in_the_index(acme, returns, traces):
    stage_text(returns, RETURNS)
    delete_document(returns, actor=SYSTEM)
    assert found(acme, "Quillhaven depot") == []
    assert not Segment.objects.exists()
    assert not Posting.objects.exists()
    assert traces.of("Quillhaven") == []
