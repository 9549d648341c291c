"""A passage's vectors at three levels of detail, so that a search reads little of each.

A passage keeps a vector for each sentence, at a byte for each dimension. Their mean, brought to one size
whatever the embedder, is its sketch. A segment keeps the signs of its passages' sketches, and their centroid.
"""

import numpy as np
from numpy.typing import NDArray

from memory.models.knowledge import SKETCH_DIMENSIONS
from memory.providers.embedder import Vectors


def pack_vectors(vectors: Vectors) -> bytes:
    return np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8).tobytes()


def unpack_vectors(packed: bytes, dimensions: int) -> Vectors:
    return unit(np.frombuffer(packed, np.int8).reshape(-1, dimensions).astype(np.float32))


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def sketch(vector: Vectors) -> Vectors:
    """A longer vector is folded onto itself, which roughly keeps angles. A shorter one is padded."""
    padded = np.concatenate([vector, np.zeros(-len(vector) % SKETCH_DIMENSIONS, np.float32)])
    return unit(padded.reshape(-1, SKETCH_DIMENSIONS).sum(axis=0))


def pack_signs(sketches: Vectors) -> bytes:
    return np.packbits(sketches > 0).tobytes()


def differing_signs(packed: bytes, sketched: Vectors) -> NDArray[np.uint16]:
    """For each passage. The fewer, the smaller its angle to the sketch."""
    wanted = np.frombuffer(pack_signs(sketched), np.uint64)
    signs = np.frombuffer(packed, np.uint64).reshape(-1, len(wanted))
    differing = np.zeros(len(signs), np.uint16)
    # By columns: NumPy is slow along rows as short as these.
    for column, word in zip(signs.T, wanted, strict=True):
        differing += np.bitwise_count(column ^ word)
    return differing
