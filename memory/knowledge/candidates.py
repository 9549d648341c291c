"""The first stage of a search: one statement that reads the index, and the passages worth a closer look."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.knowledge.index import ENTRY
from memory.knowledge.scope import Scope
from memory.knowledge.vectors import differing_signs, sketch
from memory.models.knowledge import SEGMENT_PASSAGES
from memory.providers.embedder import Vectors, search_embedder
from memory.search.corpus import fetch_with_vectors, half_vector
from memory.search.keywords import key_of
from memory.search.ranking import Scores, rarity, saturate

Ids = NDArray[np.int64]

# Segments are filtered before they are compared, so a small scope in a large table loses nothing.
# A vector of another model counts as missing. The aggregates of one SELECT see the rows in the same order.
_SCAN = """
WITH scope AS MATERIALIZED (
    SELECT id, size, CASE WHEN embedder = %(embedder)s AND dimensions = %(dimensions)s::integer
        THEN centroid <#> %(sketch)s::halfvec END AS distance
    FROM memory_segment WHERE account_id = %(account)s AND live {only}
), whole AS (
    SELECT string_agg(int8send(id), '') AS ids, sum(size) AS passages, min(id) AS first, max(id) AS last
    FROM scope
), near AS (
    SELECT string_agg(int8send(id) || int8send(size), '') AS places,
        string_agg((SELECT signs FROM memory_segment WHERE id = nearest.id), '') AS signs
    FROM (
        SELECT id, size FROM scope WHERE distance IS NOT NULL ORDER BY distance LIMIT %(segments)s::integer
    ) nearest
)
SELECT ids, passages, places, signs, ARRAY(
    SELECT (
        SELECT coalesce(string_agg(entries, ''), '') FROM memory_posting
        WHERE account_id = %(account)s AND term = wanted AND segment_id BETWEEN first AND last
    ) FROM unnest(%(terms)s::integer[]) wanted
)
FROM whole, near
"""
_ONLY = """AND document_id = ANY(%(ids)s::uuid[] || ARRAY(
    SELECT id FROM memory_document WHERE account_id = %(account)s AND tags && %(tags)s::varchar[]
))"""
_ONLY_BY_ID = "AND document_id = ANY(%(ids)s::uuid[])"


@dataclass(frozen=True)
class Candidates:
    searched: int
    rarity: dict[str, float]
    """Each word's share of the query, by how few of the passages in the scope hold it."""
    matching: Ids
    """The passages that hold any of the words, in rising order."""
    coverage: Scores
    """For each of those, its BM25 as a share of what holding every word once would score."""
    compared: Ids
    distances: NDArray[np.uint16]

    def best(self, count: int) -> list[int]:
        """That many by keyword, and that many by meaning."""
        by_keyword = self.matching[_least(-self.coverage, count)]
        return sorted({*by_keyword.tolist(), *self.compared[_least(self.distances, count)].tolist()})

    def coverage_of(self, ids: Sequence[int]) -> Scores:
        if not len(self.matching):
            return np.zeros(len(ids))
        places = np.minimum(np.searchsorted(self.matching, ids), len(self.matching) - 1)
        return np.where(self.matching[places] == ids, self.coverage[places], 0)


def find_candidates(scope: Scope, words: Sequence[str], vector: Vectors | None, segments: int) -> Candidates:
    """Keywords are sought everywhere, and meaning in that many segments, the nearest to the query."""
    sketched = None if vector is None else sketch(vector)
    only = _ONLY if scope.document_tags else _ONLY_BY_ID if scope.document_ids else ""
    parameters = {
        "account": scope.account_id,
        "ids": list(scope.document_ids),
        "tags": list(scope.document_tags),
        "terms": f"{{{','.join(str(key_of(word)) for word in words)}}}",
        "embedder": search_embedder().name,
        "dimensions": 0 if vector is None else len(vector),
        "sketch": None if sketched is None else half_vector(sketched),
        "segments": segments,
    }
    ids, total, places, signs, postings = fetch_with_vectors(_SCAN.format(only=only), parameters)[0]
    weights, matching, coverage = _cover(postings, np.frombuffer(ids or b"", ">i8"), total or 0)
    distances = np.empty(0, np.uint16) if sketched is None else differing_signs(signs or b"", sketched)
    return Candidates(
        total or 0,
        dict(zip(words, weights.tolist(), strict=True)),
        matching,
        coverage,
        _passage_ids(places or b""),
        distances,
    )


def _cover(postings: Sequence[bytes], segment_ids: Ids, total: int) -> tuple[Scores, Ids, Scores]:
    """`ranking.cover`, from an inverted index: only the passages that hold a word are ever touched."""
    entries = np.frombuffer(b"".join(postings), ENTRY)
    word_of = np.repeat(np.arange(len(postings)), [len(each) // ENTRY.itemsize for each in postings])
    # The postings also tell of the account's other documents, and of versions that are not served.
    served = np.isin(entries["passage"] // SEGMENT_PASSAGES, segment_ids.astype(np.int64))
    passages, counts, lengths = (entries[field][served] for field in ("passage", "count", "length"))
    word_of = word_of[served]
    weights = rarity(np.bincount(word_of, minlength=len(postings)), total)
    weights /= weights.sum() or 1
    if not len(passages):
        return weights, passages, np.empty(0)
    scores = weights[word_of] * saturate(counts.astype(float), lengths / lengths.mean())
    # Each word's entries are in order already, which a stable sort makes use of.
    order = np.argsort(passages, kind="stable")
    passages = passages[order]
    firsts = np.flatnonzero(np.diff(passages, prepend=-1))
    return weights, passages[firsts], np.add.reduceat(scores[order], firsts)


def _passage_ids(places: bytes) -> Ids:
    segment_ids, sizes = np.frombuffer(places, ">i8").astype(np.int64).reshape(-1, 2).T
    starts = np.cumsum(sizes) - sizes
    return np.repeat(segment_ids * SEGMENT_PASSAGES - starts, sizes) + np.arange(sizes.sum())


def _least(values: np.ndarray, count: int) -> NDArray[np.intp]:
    return np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
