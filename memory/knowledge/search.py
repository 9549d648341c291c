"""Searching documents by keyword and meaning. Nothing is kept between searches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any
from uuid import UUID

import numpy as np

from memory.db.prepared import fetch
from memory.knowledge.candidates import Candidates, find_candidates
from memory.knowledge.chunking import statements
from memory.knowledge.scope import Scope
from memory.knowledge.vectors import unpack_vectors
from memory.models import Strategy
from memory.providers.embedder import Vectors, search_embedder
from memory.search.keywords import keywords
from memory.search.query import UNRELATED, Embed, embed_query
from memory.search.ranking import Scores
from memory.text.cleaning import clean, one_line

MOST_WORDS = 48
# The best passage holds this share of the query, and this much more than the fourth best.
CLEAR_COVERAGE, CLEAR_LEAD = 0.6, 0.2
SENTENCE_MEANING, PASSAGE_MEANING = 1.0, 0.3
SENTENCE_WORDS, WORD_PAIRS = 0.3, 0.2
NAME_WORDS, NAMES_READ = 0.5, 10
_TRIES = 3

# Text is read last, from its own row, so nothing of a deleted document can be served.
_PASSAGES = """
SELECT passage.id, passage.document_id, document.name, digest, text, heading, page, passage.url, vectors,
    CASE WHEN embedder = %(embedder)s THEN dimensions END AS dimensions
FROM memory_documentpassage passage
JOIN memory_segment segment ON segment.id = passage.segment_id
JOIN memory_document document ON document.id = passage.document_id
WHERE passage.id = ANY(%(ids)s::bigint[]) ORDER BY passage.id
"""


@dataclass(frozen=True)
class Effort:
    segments: int
    """How many are scanned for meaning."""
    candidates: int
    """How many passages, by keyword and again by meaning, have their sentences compared with the query."""
    reread: int = 0
    """How many of the best are read again, for whether the query's words stand together in them."""
    trusts_keywords: bool = False
    """Whether the query goes unembedded when its keywords give a clear answer."""


EFFORTS: dict[str, Effort] = {
    Strategy.SPEED: Effort(segments=100, candidates=8, trusts_keywords=True),
    Strategy.BALANCED: Effort(segments=400, candidates=20),
    Strategy.QUALITY: Effort(segments=4000, candidates=100, reread=12),
}


@dataclass(frozen=True)
class PassageHit:
    passage_id: int
    document_id: UUID
    document_name: str
    digest: UUID
    text: str
    heading: str
    page: int | None
    url: str
    score: float
    coverage: float
    """The share of the query's words that it holds, weighted by their rarity."""
    similarity: float
    """The cosine of its nearest sentence, or NaN."""


@dataclass(frozen=True)
class PassageResults:
    hits: list[PassageHit]
    keywords_only: bool
    searched: int
    """How many passages the scope holds."""


def search_documents(scope: Scope, query: str, limit: int = 3, embed: Embed = embed_query) -> PassageResults:
    """Best first. Words that are in several documents are given once."""
    text, effort = one_line(clean(query)), EFFORTS[scope.strategy]
    said = keywords(text)
    # Of a very long query, the longest words: they tend to be the rarest.
    words = sorted(dict.fromkeys(said), key=len, reverse=True)[:MOST_WORDS]
    clear = effort.trusts_keywords and _clear_by_keyword(scope, words)
    vector = None if clear or not text else embed(text)
    for _ in range(_TRIES):
        found = clear or find_candidates(scope, words, vector, effort.segments)
        ids = found.best(max(effort.candidates, 2 * limit))
        rows = _read_passages(ids)
        if len(rows) == len(ids):
            break
        # A recrawl or a delete came between the two statements.
        clear = None
    hits = _ranked(rows, found, vector, said, effort, limit) if rows else []
    keywords_only = vector is None or (found.searched > 0 and not len(found.compared))
    return PassageResults(hits, keywords_only, found.searched)


def _clear_by_keyword(scope: Scope, words: Sequence[str]) -> Candidates | None:
    found = find_candidates(scope, words, None, 0)
    fourth, *_, best = np.sort(np.append(found.coverage, [0] * 4))[-4:]
    return found if best >= CLEAR_COVERAGE and best - fourth >= CLEAR_LEAD else None


def _read_passages(ids: Sequence[int]) -> list[Any]:
    parameters = {"ids": f"{{{','.join(map(str, ids))}}}", "embedder": search_embedder().name}
    return fetch(_PASSAGES, parameters, named=True) if ids else []


def _ranked(
    rows: Sequence[Any],
    found: Candidates,
    vector: Vectors | None,
    said: list[str],
    effort: Effort,
    limit: int,
) -> list[PassageHit]:
    coverage = found.coverage_of([row.id for row in rows])
    nearest, overall = _similarities(rows, vector)
    meaning = SENTENCE_MEANING * nearest + PASSAGE_MEANING * overall
    # Where there is no vector, keywords stand in for it.
    scores = coverage + np.where(np.isnan(meaning), 0.7 * coverage, meaning)
    best = np.argsort(-scores, kind="stable").tolist()
    # The name tells one product's manual from another's. It is not indexed, so a rename costs nothing.
    named = cache(lambda name: sum(found.rarity.get(word, 0) for word in set(keywords(name))))
    for place in best[:NAMES_READ]:
        scores[place] += NAME_WORDS * named(rows[place].name)
    for place in best[: effort.reread]:
        scores[place] += _togetherness(rows[place], said, found.rarity)
    hits: dict[UUID, PassageHit] = {}
    for place in np.argsort(-scores, kind="stable").tolist():
        row = rows[place]
        if row.digest not in hits and (coverage[place] > 0 or nearest[place] >= UNRELATED):
            measures = (round(float(each[place]), 4) for each in (scores, coverage, nearest))
            hits[row.digest] = PassageHit(*row[:8], *measures)
            if len(hits) == limit:
                break
    return list(hits.values())


def _similarities(rows: Sequence[Any], vector: Vectors | None) -> tuple[Scores, Scores]:
    """The cosines of each passage's nearest sentence and of its mean; NaN with no vectors to compare."""
    nearest, overall = np.full((2, len(rows)), np.nan)
    known = [place for place, row in enumerate(rows) if vector is not None and row.dimensions == len(vector)]
    if vector is not None and known:
        sentences = unpack_vectors(b"".join(rows[place].vectors for place in known), len(vector))
        sizes = np.array([len(rows[place].vectors) // len(vector) for place in known])
        firsts, cosines = np.cumsum(sizes) - sizes, sentences @ vector
        lengths = np.linalg.norm(np.add.reduceat(sentences, firsts), axis=1)
        nearest[known] = np.maximum.reduceat(cosines, firsts)
        overall[known] = np.add.reduceat(cosines, firsts) / np.maximum(lengths, 1e-9)
    return nearest, overall


def _togetherness(row: Any, said: list[str], rarity: dict[str, float]) -> float:
    """For holding the query's words in one sentence, and next to each other as they were asked."""
    heading, sentences = keywords(row.heading), [keywords(each) for each in statements(row.text)]
    in_one = max(sum(rarity.get(word, 0) for word in {*heading, *sentence}) for sentence in sentences)
    asked = set(pairwise(said))
    kept = asked.intersection(pair for words in (heading, *sentences) for pair in pairwise(words))
    return SENTENCE_WORDS * in_one + WORD_PAIRS * len(kept) / (len(asked) or 1)
