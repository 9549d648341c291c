"""The plain rankings that search is compared with. Each scores whole turns."""

import math
from collections import Counter

import numpy as np

from memory.language.terms import content_terms
from memory.providers.embedder import search_embedder


def bm25(query, texts, k1=1.2, b=0.75):
    documents = [Counter(content_terms(text)) for text in texts]
    lengths = np.array([document.total() for document in documents])
    scores = np.zeros(len(texts))
    for term in set(content_terms(query)):
        counts = np.array([document[term] for document in documents])
        holding = np.count_nonzero(counts)
        rarity = math.log1p((len(texts) - holding + 0.5) / (holding + 0.5))
        scores += rarity * counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths / lengths.mean()))
    return scores


def rankings(query, texts):
    """For each baseline, the indexes of the texts, best first."""
    words = bm25(query, texts)
    meaning = search_embedder().embed(texts) @ search_embedder().embed([query])[0]
    hybrid = sum((scores - scores.mean()) / (scores.std() or 1) for scores in (words, meaning))
    named = {"BM25, stemmed": words, "Vectors": meaning, "Plain hybrid": hybrid}
    return {name: np.argsort(-scores, kind="stable").tolist() for name, scores in named.items()}
