"""One store's passages as arrays, read in a single scan. Nothing is kept between searches."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from uuid import UUID

import numpy as np
from django.db import connection
from numpy.typing import NDArray
from psycopg.adapt import Dumper
from psycopg.pq import Format

from memory.db.prepared import fetch
from memory.providers.embedder import Vectors
from memory.search.keywords import ENTRY
from memory.text.spans import Span

HEADER = np.dtype(
    [
        # A turn's id, or the two halves of a fact's or an event's.
        ("owner", "<u8"),
        ("owner_rest", "<u8"),
        ("conversation", "<u8"),
        ("said_at", "<i8"),
        # The ordinal of the day that an event is about, or 0.
        ("about", "<i4"),
        # The block that it belongs to. A block's keywords are all in its first passage.
        ("start", "<u4"),
        ("end", "<u4"),
        ("entries", "<u2"),
        ("kind", "u1"),
        ("details", "u1"),
    ]
)

# Each aggregate sees the rows in the same order. A vector of another model counts as missing.
_SCAN = """
SELECT string_agg(header, ''), string_agg(terms, ''), string_agg(float8send(
    CASE WHEN embedder = %(embedder)s AND vector_dims(embedding) = %(dimensions)s
    THEN embedding <#> %(vector)s::halfvec ELSE 'NaN' END), '')
FROM memory_passage WHERE store_id = %(store)s AND kind = ANY(%(kinds)s)
"""


@dataclass(frozen=True)
class Corpus:
    headers: NDArray[np.void]
    entries: NDArray[np.uint32]
    """Every passage's keywords, end to end."""
    similarity: NDArray[np.float64]
    """Cosine with the query; NaN where there is no vector to compare."""


def pack_header(
    *,
    kind: int,
    owner: UUID | int,
    conversation: UUID | None,
    said_at: datetime,
    about: date | None,
    block: Span,
    terms: bytes,
    details: int,
) -> bytes:
    halves = divmod(owner.int, 1 << 64) if isinstance(owner, UUID) else (owner, 0)
    times = (int(said_at.timestamp()), about.toordinal() if about else 0)
    group = conversation_number(conversation) if conversation else halves[0]
    fields = (*halves, group, *times, *block, len(terms) // ENTRY.itemsize, kind, details)
    return np.array(fields, dtype=HEADER).tobytes()


def conversation_number(conversation: UUID) -> int:
    return conversation.int >> 64


def owner_id(header: np.void) -> UUID | int:
    owner, rest = header.item()[:2]
    return UUID(int=owner << 64 | rest) if rest else int(owner)


def read_corpus(store_id: UUID, kinds: Sequence[int], embedder: str, vector: Vectors | None) -> Corpus:
    parameters = {
        "store": store_id,
        "kinds": [int(kind) for kind in kinds],
        "embedder": embedder,
        "dimensions": 0 if vector is None else len(vector),
        "vector": None if vector is None else half_vector(vector),
    }
    headers, terms, distances = (column or b"" for column in fetch_with_vectors(_SCAN, parameters)[0])
    return Corpus(
        np.frombuffer(headers, HEADER), np.frombuffer(terms, ENTRY), -np.frombuffer(distances, ">f8")
    )


class HalfVector(bytes):
    """A binary parameter, to be cast with `::halfvec`. As text, sending it takes longer than the search."""


class _HalfVectorDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: HalfVector) -> bytes:
        return bytes(obj)


def half_vector(vector: Vectors) -> HalfVector:
    return HalfVector(struct.pack(">HH", len(vector), 0) + vector.astype(">f2").tobytes())


def fetch_with_vectors(sql: str, parameters: Mapping[str, Any]) -> list[Any]:
    connection.ensure_connection()
    connection.connection.adapters.register_dumper(HalfVector, _HalfVectorDumper)
    return fetch(sql, parameters)
