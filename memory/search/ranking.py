"""Scoring a store's blocks against a query. Pure functions over arrays.

Keywords and meaning are scaled so that a store's best matches score about 1, whatever its size or embedder.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.search.corpus import Corpus
from memory.search.keywords import COUNT_BITS, COUNT_MASK, key_of
from memory.search.periods import Period

Scores = NDArray[np.float64]
Rows = NDArray[np.intp]

# BM25's k1 and b. Both are low, because saying a thing once in a long turn is as good as saying it twice.
SATURATION = 0.6
LENGTH_PENALTY = 0.3
_DAY = 86_400
_ORDINAL_OF_1970 = 719_163


@dataclass(frozen=True)
class Weights:
    meaning: float = 1.0
    keywords: float = 0.8
    all_words: float = 1.5
    details: float = 0.3
    conversation: float = 1.6
    repetition: float = 0.35
    date: float = 0.8
    stand_in: float = 0.7


@dataclass(frozen=True)
class Ranking:
    """One element for each block."""

    headers: NDArray[np.void]
    parts: dict[str, Scores]
    total: Scores
    similarity: Scores
    """The cosine of its nearest sentence, or NaN."""
    coverage: Scores
    """The share of the query's words that it holds, weighted by their rarity."""


WEIGHTS = Weights()


def rank(
    corpus: Corpus,
    words: Sequence[str],
    period: Period | None,
    *,
    utc_offset: float = 0,
    weights: Weights = WEIGHTS,
) -> Ranking:
    """The corpus must not be empty."""
    block_of, members = _numbered(corpus.headers["owner"] * 2**20 + corpus.headers["start"])
    headers = corpus.headers.take(members)
    conversation_of, _ = _numbered(headers["conversation"])

    coverage = cover(*count_keywords(corpus, words, block_of, len(headers)))
    matched = coverage / (coverage.max() or 1)
    similarity = _best(corpus.similarity, block_of, len(headers))
    # Where there is no vector, keywords stand in for it.
    unknown = np.isnan(corpus.similarity)
    nearness = np.where(unknown, weights.stand_in * matched[block_of], _scaled(corpus.similarity, similarity))

    parts = {
        "meaning": weights.meaning * _best(nearness, block_of, len(headers)),
        "keywords": weights.keywords * matched + weights.all_words * np.minimum(coverage, 1) ** 3,
    }
    # Details lift a sentence only as far as it is relevant, or every date and price would rise.
    relevance = np.clip(2.5 * (nearness + parts["keywords"][block_of]), 0, 1)
    detailed = weights.meaning * nearness + weights.details * corpus.headers["details"] * relevance
    parts["details"] = _best(detailed, block_of, len(headers)) - parts["meaning"]
    own = parts["meaning"] + parts["keywords"] + parts["details"]
    parts["repetition"] = -weights.repetition * said_before(
        own, conversation_of * 4 + headers["kind"], headers["owner_rest"] == 0
    )
    parts["conversation"] = (
        weights.conversation * _topic(nearness, conversation_of[block_of])[conversation_of]
    )
    if period:
        parts["date"] = weights.date * closeness(headers, period, utc_offset)
    return Ranking(headers, parts, np.sum(list(parts.values()), axis=0), similarity, coverage)


def count_keywords(
    corpus: Corpus, words: Sequence[str], block_of: Rows, blocks: int
) -> tuple[Scores, Scores]:
    """How often each distinct word occurs in each block, and how many distinct words each block has."""
    keys = np.array(sorted({key_of(word) for word in words}), dtype=np.uint32)
    hashes = corpus.entries >> COUNT_BITS
    found = np.flatnonzero(np.isin(hashes, keys))
    sizes = corpus.headers["entries"]
    rows = block_of[np.searchsorted(np.cumsum(sizes, dtype=np.intp), found, side="right")]
    counts = np.zeros((blocks, len(keys)))
    counts[rows, np.searchsorted(keys, hashes[found])] = corpus.entries[found] & COUNT_MASK
    return counts, np.bincount(block_of, sizes).astype(float)


def cover(counts: Scores, lengths: Scores) -> Scores:
    """BM25 with this store's own word frequencies, as a share of what holding every word once would score."""
    weights = rarity(np.count_nonzero(counts, axis=0), len(counts))
    found = saturate(counts, (lengths / (lengths.mean() or 1))[:, None])
    return (found * weights).sum(axis=1) / (weights.sum() or 1)


def rarity(holding: Rows, total: int) -> Scores:
    """BM25's weight for each word, from how many of all the texts hold it."""
    return np.log1p((total - holding + 0.5) / (holding + 0.5))


def saturate(counts: Scores, relative_lengths: Scores) -> Scores:
    """What BM25 makes of a word's count: 1 for once in a text of the usual length."""
    norm = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative_lengths)
    return counts * (SATURATION + 1) / (counts + norm)


def said_before(scores: Scores, groups: Rows, is_turn: NDArray[np.bool_]) -> Scores:
    """How much of each turn's score the same speaker had already reached earlier in the conversation.

    A subject is brought up once, with its facts, and then referred to many times.
    """
    order = np.argsort(groups, kind="stable")
    own = np.maximum(scores[order], 0)
    # Each group is raised above those before it, so that one running maximum serves them all.
    floor = groups[order] * (own.max() + 1)
    earlier = np.concatenate([[0], np.maximum.accumulate(own + floor)[:-1]]) - floor
    repeated = np.empty(len(scores))
    repeated[order] = np.clip(earlier, 0, own)
    return repeated * is_turn


def closeness(headers: NDArray[np.void], period: Period, utc_offset: float) -> Scores:
    """1 for what was said in the period or is about a day in it, falling away to either side."""
    days = np.stack([(headers["said_at"] + utc_offset) // _DAY + _ORDINAL_OF_1970, headers["about"]])
    outside = np.abs(days - np.clip(days, period.first.toordinal(), period.last.toordinal())).min(axis=0)
    return np.exp(-0.5 * np.minimum(outside / period.slack, 10) ** 2)


def _scaled(similarity: Scores, of_blocks: Scores) -> Scores:
    """0 for the store's average block and 1 for its best few."""
    known = of_blocks[~np.isnan(of_blocks)]
    if not len(known):
        return similarity
    few = 3 if len(known) > 30 else 1
    spread = np.partition(known, -few)[-few:].mean() - known.mean()
    # When nothing stands out, small differences must not be blown up.
    return (similarity - known.mean()) / max(spread, 0.1)


def _topic(nearness: Scores, conversation_of: Rows) -> Scores:
    """How far each conversation as a whole is about the query. A very short one counts for less."""
    return np.bincount(conversation_of, nearness) / (np.bincount(conversation_of) + 2)


def _best(scores: Scores, block_of: Rows, blocks: int) -> Scores:
    best = np.full(blocks, -np.inf)
    # Several times as fast as fmax.at, which would pass over the NaNs itself.
    np.maximum.at(best, block_of, np.where(np.isnan(scores), -np.inf, scores))
    return np.where(np.isneginf(best), np.nan, best)


def _numbered(keys: NDArray[np.uint64]) -> tuple[Rows, Rows]:
    """Each key's rank among the distinct keys, and one row for each distinct key."""
    distinct, numbers = np.unique(keys, return_inverse=True)
    members = np.empty(len(distinct), dtype=np.intp)
    members[numbers] = np.arange(len(keys))
    return numbers, members
