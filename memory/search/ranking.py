"""Scoring passages against a query. Pure functions over arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memory.search.corpus import Corpus
from memory.search.keywords import COUNT_BITS, COUNT_MASK, key_of

Scores = NDArray[np.float64]

SATURATION = 1.2
LENGTH_PENALTY = 0.75
RELATED = 0.2


def count_keywords(corpus: Corpus, words: Sequence[str]) -> Scores:
    """How often each distinct word occurs in each passage."""
    keys = np.array(sorted({key_of(word) for word in words}), dtype=np.uint32)
    found = np.flatnonzero(np.isin(corpus.entries >> COUNT_BITS, keys))
    entries = corpus.entries[found]
    counts = np.zeros((len(corpus.ids), len(keys)))
    passage = np.searchsorted(np.cumsum(corpus.headers["entries"]), found, side="right")
    counts[passage, np.searchsorted(keys, entries >> COUNT_BITS)] = entries & COUNT_MASK
    return counts


def bm25(counts: Scores, lengths: Scores) -> Scores:
    holding = np.count_nonzero(counts, axis=0)
    rarity = np.log1p((len(counts) - holding + 0.5) / (holding + 0.5))
    norm = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths / max(lengths.mean(), 1))
    return (counts * (SATURATION + 1) / (counts + norm[:, None])) @ rarity


def standardise(scores: Scores) -> Scores:
    known = scores[~np.isnan(scores)]
    if not len(known) or not known.std():
        return np.zeros(len(scores))
    return np.nan_to_num((scores - known.mean()) / known.std())


def score(corpus: Corpus, words: Sequence[str]) -> tuple[dict[str, Scores], NDArray[np.bool_]]:
    matched = bm25(count_keywords(corpus, words), corpus.headers["length"].astype(float))
    parts = {"keywords": standardise(matched), "meaning": standardise(corpus.similarity)}
    return parts, (matched > 0) | (corpus.similarity >= RELATED)
