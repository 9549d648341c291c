"""Roughly what a dismissed theme was about, so that the dismissal outlasts the theme's words.

A gist has one bit for each dimension of the mean of the sentences' vectors. That can tell gardening from
debt, and holds no word, name or number.
"""

import numpy as np

from memory.providers.embedder import Vectors


def gist_of(vectors: Vectors) -> str:
    return np.packbits(vectors.mean(axis=0) > 0).tobytes().hex()


def vector_of(gist: str) -> Vectors:
    """The best guess at the direction of that mean: each number has its sign, and the usual size."""
    signs = np.unpackbits(np.frombuffer(bytes.fromhex(gist), np.uint8)) * 2.0 - 1
    return (signs * np.sqrt(2 / np.pi / len(signs))).astype(np.float32)
