"""Queries that send and receive PostgreSQL's binary format, which Django's own cursor cannot."""

import struct
from collections.abc import Mapping
from typing import Any

import psycopg
from django.db import connection
from psycopg.adapt import Dumper
from psycopg.pq import Format

from memory.providers.embedder import Vectors


class HalfVector(bytes):
    """A parameter to be cast with `::halfvec`. As text it would take longer to write than to search with."""


class _HalfVectorDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: HalfVector) -> bytes:
        return bytes(obj)


def half_vector(vector: Vectors) -> HalfVector:
    return HalfVector(struct.pack(">HH", len(vector), 0) + vector.astype(">f2").tobytes())


def fetch_binary(sql: str, parameters: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as wrapper:
        # Inside Django's wrapper, so that errors are translated and the query is counted like any other.
        wrapper.cursor = psycopg.Cursor(connection.connection)
        wrapper.cursor.format = Format.BINARY
        wrapper.cursor.adapters.register_dumper(HalfVector, _HalfVectorDumper)
        wrapper.execute(sql, parameters)
        return wrapper.fetchall()
