"""Inserting many rows with COPY, which takes a fraction of the time of `bulk_create`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from django.db import connections
from django.db.models import Model
from django.db.models.expressions import DatabaseDefault

T = TypeVar("T")


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def insert_all(rows: Sequence[Model]) -> None:
    """Rows of one model. Those with no id are given one, rising in the order of the rows."""
    if not rows:
        return
    connection, meta = connections["default"], rows[0]._meta
    fields = [
        field
        for field in meta.concrete_fields
        if not (field.generated or isinstance(getattr(rows[0], field.attname), DatabaseDefault))
    ]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if rows[0].pk is None:
            cursor.execute(
                "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s) ORDER BY 1",
                [meta.db_table, len(rows)],
            )
            for row, (id,) in zip(rows, cursor.fetchall(), strict=True):
                row.pk = id
        with cursor.copy(f"COPY {meta.db_table} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(
                    [each.get_db_prep_save(getattr(row, each.attname), connection) for each in fields]
                )
                row._state.adding, row._state.db = False, connection.alias
