"""Estimating cosines from the signs of vectors, which take a sixteenth of the room."""

import numpy as np
from numpy.typing import NDArray

from memory.providers.embedder import Vectors

# PostgreSQL sends a bit string's length before its bits.
_LENGTH_BYTES = 4
# How finely each of the query's own numbers is weighed.
_QUERY_BITS = 2


def estimate_cosines(packed: bytes, count: int, vector: Vectors) -> NDArray[np.float64] | None:
    """With each of `count` unit vectors, to within about 0.05. None unless all are as long as this one."""
    size = -(-len(vector) // 8)
    if not count or len(packed) != count * (_LENGTH_BYTES + size):
        return None
    columns = _words(np.frombuffer(packed, np.uint8).reshape(count, -1)[:, _LENGTH_BYTES:]).T.copy()
    differing = columns ^ _words(np.packbits(vector[None] > 0, axis=1)).T
    sizes = np.abs(vector)
    step = float(np.sort(sizes)[len(sizes) * 19 // 20]) / (2**_QUERY_BITS - 1) or 1.0
    levels = np.minimum(np.rint(sizes / step), 2**_QUERY_BITS - 1).astype(np.uint8)
    against = np.zeros(count)
    for bit in range(_QUERY_BITS):
        counted = _words(np.packbits(levels[None] >> bit & 1, axis=1)).T
        against += 2**bit * np.bitwise_count(differing & counted).sum(axis=0, dtype=np.uint16)
    # Scaled so that the query's own signs would give 1.
    return 1 - 2 * against / max(int(levels.sum()), 1)


def _words(rows: NDArray[np.uint8]) -> NDArray[np.uint64]:
    padded = np.zeros((len(rows), -(-rows.shape[1] // 8) * 8), np.uint8)
    padded[:, : rows.shape[1]] = rows
    return padded.view(np.uint64)
