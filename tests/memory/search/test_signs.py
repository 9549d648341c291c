"""In a large store, the signs of the vectors choose those that are compared exactly."""

import numpy as np
import pytest

from memory.models import Passage
from memory.providers.embedder import search_embedder
from memory.search import corpus
from memory.search.signs import estimate_cosines

SAID = [
    "Our puppy chewed the sofa.",
    "The solicitor finally sent the contract.",
    "I have started swimming on Tuesdays.",
    "My sister lives in Lisbon.",
    "The boiler makes a knocking noise at night.",
    "I am learning to bake sourdough.",
]


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(corpus, "EXACT_UP_TO", 3)
    monkeypatch.setattr(corpus, "NEAREST", 3)


def cosines(memory, text):
    embedder = search_embedder()
    read = corpus.read_corpus(memory.id, embedder.name, turns=True)
    return corpus.read_similarity(memory.id, read, embedder.name, embedder.embed([text])[0])


@pytest.mark.parametrize("dimensions", [384, 1001])
def test_an_estimate_is_near_the_cosine(dimensions):
    query, *others = np.random.default_rng(1).normal(size=(300, dimensions)).astype(np.float32)
    vectors = np.array([query, *others]) + np.linspace(-1, 1, 300)[:, None] * query
    vectors, query = vectors[1:], query / np.linalg.norm(query)
    exact = vectors @ query / np.linalg.norm(vectors, axis=1)
    packed = b"".join(bytes(4) + np.packbits(each > 0).tobytes() for each in vectors)

    assert np.abs(estimate_cosines(packed, len(vectors), query) - exact).mean() < 0.06
    assert estimate_cosines(packed, len(vectors), query[:-20]) is None


def test_the_nearest_are_exact_and_the_rest_are_close(anna, request):
    anna.talk(*SAID)
    Passage.objects.filter(turn__text=SAID[2]).update(embedder="another")
    exact = cosines(anna, "dog")
    request.getfixturevalue("large")
    estimated = cosines(anna, "dog")

    assert np.nanargmax(estimated) == np.nanargmax(exact)
    assert np.sum(estimated == exact) == 3
    assert np.isnan(exact).any()
    np.testing.assert_allclose(estimated, exact, atol=0.2)


def test_a_large_store_finds_by_meaning_and_serves_nothing_forgotten(anna, large, traces):
    anna.talk(*SAID)
    assert "Lisbon" in anna.search("sibling living in Portugal", kinds=["turn"])[0]["text"]
    anna.forget("Lisbon")
    assert not [hit for hit in anna.search("sibling living in Portugal") if "Lisbon" in hit["text"]]
    assert traces.of("Lisbon") == []
