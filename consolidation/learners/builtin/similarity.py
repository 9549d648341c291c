"""How alike texts are in meaning, for the length of one run."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder

_MOST_REMEMBERED = 2000
_role_vectors: dict[bytes, Vectors] = {}
"""For the phrases of roles and word lists, by digest. Nothing that a person said is kept here."""


class Similarity:
    """Without an embedder everything scores 0, and the callers go by shared words alone."""

    def __init__(self) -> None:
        self._vectors: dict[bytes, Vectors] = {}
        self._available = True

    def between(self, one: str, other: str) -> float:
        first, second = self._vector(one, self._vectors), self._vector(other, self._vectors)
        return 0.0 if first is None or second is None else float(first @ second)

    def to_phrases(self, text: str, phrases: Sequence[str]) -> list[float]:
        """For phrases that come from a role or a word list."""
        if len(_role_vectors) > _MOST_REMEMBERED:
            _role_vectors.clear()
        vector = self._vector(text, self._vectors) if phrases else None
        others = [self._vector(phrase, _role_vectors) for phrase in phrases]
        return [0.0 if vector is None or other is None else float(np.dot(vector, other)) for other in others]

    def _vector(self, text: str, kept: dict[bytes, Vectors]) -> Vectors | None:
        digest = sha256(text.encode(errors="replace")).digest()
        if digest not in kept and self._available:
            try:
                kept[digest] = local_embedder().embed([text])[0]
            except EmbedderUnavailable:
                self._available = False
        return kept.get(digest)
