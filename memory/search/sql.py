"""Sending vectors to PostgreSQL in binary. As text, one takes longer to write than to search with."""

import struct
from collections.abc import Mapping
from typing import Any

from django.db import connection
from psycopg.adapt import Dumper
from psycopg.pq import Format

from memory.db.prepared import fetch
from memory.providers.embedder import Vectors


class HalfVector(bytes):
    """A parameter to be cast with `::halfvec`."""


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
