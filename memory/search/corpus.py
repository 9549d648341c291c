"""One store's passages as arrays, read in a single scan. Nothing is kept between searches."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.providers.embedder import Vectors
from memory.search.keywords import ENTRY
from memory.search.sql import fetch_binary, half_vector

HEADER = np.dtype(
    [
        ("owner", "<i8"),
        ("conversation", "<i8"),
        ("said_at", "<i8"),
        ("entries", "<u2"),
        ("length", "<u2"),
        ("kind", "u1"),
    ]
)

# Each aggregate sees the rows in the same order. Vectors of another model count as missing.
_SCAN = """
SELECT string_agg(int8send(id), ''), string_agg(header, ''), string_agg(terms, ''),
       string_agg(float8send(
           CASE WHEN embedder = %(embedder)s AND vector_dims(embedding) = %(dimensions)s
           THEN embedding <#> %(vector)s::halfvec ELSE 'NaN' END), '')
FROM memory_passage WHERE store_id = %(store)s AND kind = ANY(%(kinds)s)
"""


@dataclass(frozen=True)
class Corpus:
    ids: NDArray[np.int64]
    headers: NDArray[np.void]
    entries: NDArray[np.uint32]
    """Every passage's keywords, end to end."""
    similarity: NDArray[np.float64]
    """Cosine with the query; NaN where there is no vector to compare."""


def number_of(id: UUID | int | None) -> int:
    """Turns keep their ids, and UUIDs become negative numbers, so that the two never meet."""
    return -(id.int >> 65) - 1 if isinstance(id, UUID) else id or 0


def pack_header(
    *, kind: int, owner: UUID | int, conversation: UUID | None, said_at: datetime, terms: bytes, length: int
) -> bytes:
    fields = (number_of(owner), number_of(conversation or owner), int(said_at.timestamp()))
    return np.array((*fields, len(terms) // ENTRY.itemsize, length, kind), dtype=HEADER).tobytes()


def read_corpus(store_id: UUID, kinds: Sequence[int], embedder: str, vector: Vectors | None) -> Corpus:
    parameters = {
        "store": store_id,
        "kinds": [int(kind) for kind in kinds],
        "embedder": embedder,
        "dimensions": 0 if vector is None else len(vector),
        "vector": None if vector is None else half_vector(vector),
    }
    ids, headers, terms, distances = (column or b"" for column in fetch_binary(_SCAN, parameters)[0])
    return Corpus(
        ids=np.frombuffer(ids, ">i8"),
        headers=np.frombuffer(headers, HEADER),
        entries=np.frombuffer(terms, ENTRY),
        similarity=-np.frombuffer(distances, ">f8"),
    )
