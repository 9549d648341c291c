"""Roughly what a dismissed theme was about, so that the dismissal outlasts the theme's words.

A gist has one bit for each dimension of the mean of the sentences' vectors. That can tell gardening from
debt, and holds no word, name or number.
"""

import numpy as np

from memory.providers.embedder import Vectors

_SAME_SUBJECT = 0.45


def gist_of(vectors: Vectors) -> str:
    return np.packbits(vectors.mean(axis=0) > 0).tobytes().hex()


def has_gist(vectors: Vectors, gist: str) -> bool:
    return bool(gist) and likeness(vectors, gist) >= _SAME_SUBJECT


def likeness(vectors: Vectors, gist: str) -> float:
    """The cosine between the sentences' mean and the gist."""
    signs, mean = np.unpackbits(np.frombuffer(bytes.fromhex(gist), np.uint8)) * 2.0 - 1, vectors.mean(axis=0)
    return float(signs @ mean / (np.linalg.norm(signs) * np.linalg.norm(mean)))
