"""One store's passages as arrays. Nothing is kept between searches.

The words and the vectors are read apart, so that the query can be embedded during the first scan. In a large
store, the vectors' signs choose the few that are read whole.
"""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db import connection
from numpy.typing import NDArray
from psycopg.adapt import Dumper
from psycopg.pq import Format

from memory.db.prepared import fetch
from memory.models import Passage
from memory.providers.embedder import Vectors
from memory.search.keywords import ENTRY
from memory.search.signs import estimate_cosines
from memory.text.spans import Span

EXACT_UP_TO = 3000
NEAREST = 400
"""In a store of more passages than `EXACT_UP_TO`, this many get their exact cosine."""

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

# Within a table, each aggregate sees the rows in the same order. Constants are quicker than boolsend.
_WORDS = r"""
SELECT * FROM (
    SELECT string_agg(int8send(id), ''), string_agg(header, ''), string_agg(terms, ''),
        string_agg(CASE WHEN embedder = %(embedder)s
            THEN CASE WHEN asks THEN '\x0101' ELSE '\x0001'::bytea END
            ELSE CASE WHEN asks THEN '\x0100' ELSE '\x0000'::bytea END END, ''),
        string_agg(signs, '') FILTER (WHERE embedder = %(embedder)s)
    FROM memory_passage WHERE store_id = %(store)s AND kind >= %(least_kind)s
) passages, (
    SELECT string_agg(uuid_send(coalesce(fact_id, event_id)), ''), string_agg(int8send(turn_id), ''),
        string_agg(int4send(start), '')
    FROM memory_source WHERE store_id = %(store)s AND sentence_id IS NULL AND NOT withdrawn
) sources
"""
# A vector of another model counts as missing.
_VECTORS = """
SELECT string_agg(int8send(id), ''), string_agg(float8send(embedding <#> %(vector)s::halfvec), '')
FROM memory_passage WHERE {which} AND embedder = %(embedder)s AND vector_dims(embedding) = %(dimensions)s
"""
_ALL_VECTORS = _VECTORS.format(which="store_id = %(store)s")
_SOME_VECTORS = _VECTORS.format(which="id = ANY(%(ids)s::bigint[])")


class Citations(NamedTuple):
    """Which facts and events rest on which turns. One element for each source."""

    item: NDArray[np.uint64]
    """As the header's `owner`."""
    turn: NDArray[np.uint64]
    start: NDArray[np.uint64]


@dataclass(frozen=True)
class Corpus:
    """One element for each passage."""

    ids: NDArray[np.int64]
    headers: NDArray[np.void]
    asks: NDArray[np.bool_]
    entries: NDArray[np.uint32]
    """Every passage's keywords, end to end."""
    citations: Citations
    has_vector: NDArray[np.bool_]
    signs: bytes
    """Of those that have one, end to end."""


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


def read_corpus(store_id: UUID, embedder: str, *, turns: bool) -> Corpus:
    least_kind = Passage.Kind.USER if turns else Passage.Kind.FACT
    row = fetch(_WORDS, {"store": store_id, "least_kind": least_kind.value, "embedder": embedder})[0]
    ids, headers, terms, flags, signs, items, turn_ids, starts = (column or b"" for column in row)
    asks, has_vector = np.frombuffer(flags, np.bool_).reshape(-1, 2).T.copy()
    cited = np.frombuffer(items, ">u8")[::2], np.frombuffer(turn_ids, ">u8"), np.frombuffer(starts, ">u4")
    return Corpus(
        np.frombuffer(ids, ">i8").astype(np.int64),
        np.frombuffer(headers, HEADER),
        asks,
        np.frombuffer(terms, ENTRY),
        Citations(*(column.astype(np.uint64) for column in cited)),
        has_vector,
        signs,
    )


def read_similarity(
    store_id: UUID, corpus: Corpus, embedder: str, vector: Vectors | None
) -> NDArray[np.float64]:
    """Each passage's cosine with the vector, or NaN where there is none to compare."""
    cosines = np.full(len(corpus.ids), np.nan)
    if vector is None:
        return cosines
    given = {"embedder": embedder, "dimensions": len(vector), "vector": half_vector(vector)}
    rows = np.flatnonzero(corpus.has_vector)
    estimates = estimate_cosines(corpus.signs, len(rows), vector) if len(rows) > EXACT_UP_TO else None
    if estimates is None:
        rows, found = np.arange(len(cosines)), fetch_with_vectors(_ALL_VECTORS, {"store": store_id, **given})
    else:
        cosines[rows] = estimates
        rows = rows[np.argpartition(estimates, -NEAREST)[-NEAREST:]]
        # As text, since psycopg takes longer to send a list than PostgreSQL does to answer.
        listed = "{" + ",".join(map(str, corpus.ids[rows].tolist())) + "}"
        found = fetch_with_vectors(_SOME_VECTORS, {"ids": listed, **given})
    cosines[rows] = _cosines_of(corpus.ids[rows], *found[0])
    return cosines


def _cosines_of(wanted: NDArray[np.int64], packed_ids: bytes | None, distances: bytes) -> NDArray[np.float64]:
    """Matched by id, as passages may have come or gone since the corpus was read."""
    if not packed_ids:
        return np.full(len(wanted), np.nan)
    ids = np.frombuffer(packed_ids, ">i8").astype(np.int64)
    order = np.argsort(ids, kind="stable")
    found = order.take(np.searchsorted(ids[order], wanted), mode="clip")
    return np.where(ids[found] == wanted, -np.frombuffer(distances, ">f8")[found], np.nan)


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
