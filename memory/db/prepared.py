"""Queries for the hot paths, where the ORM takes several times as long to build one as to run it."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, reduce
from typing import Any, Generic, TypeVar

import psycopg
from django.contrib.postgres.fields import ArrayField
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField, DateTimeField, Expression, Field, Func, Model, QuerySet, UUIDField
from django.db.models.base import ModelState
from psycopg.pq import Format
from psycopg.rows import namedtuple_row, tuple_row
from psycopg.sql import quote

M = TypeVar("M", bound=Model)


class _LongStatementCursor(psycopg.RawCursor[Any]):
    """The usual cursor looks for the placeholders in a statement of over 4 kB anew each time."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Any:
        numbered, names = _numbered(query)
        return super().execute(numbered, [params[name] for name in names], **options)


@lru_cache(maxsize=128)
def _numbered(sql: str) -> tuple[Any, list[str]]:
    names = list(dict.fromkeys(re.findall(r"%\((\w+)\)s", sql.replace("%%", ""))))
    return sql % {name: f"${number}" for number, name in enumerate(names, 1)}, names


def fetch(sql: str, parameters: Mapping[str, Any], *, named: bool = False) -> list[Any]:
    """Run it as a prepared statement, in PostgreSQL's binary format. Django's own cursor can do neither."""
    database = connections[DEFAULT_DB_ALIAS]
    database.close_if_health_check_failed()
    database.ensure_connection()
    # Only this kind of cursor heeds the connection's `prepare_threshold`. Django's queries stay unprepared.
    kind = _LongStatementCursor if len(sql) > 4096 else psycopg.Cursor
    with database.wrap_database_errors:
        cursor: Any = kind(database.connection, row_factory=namedtuple_row if named else tuple_row)
    cursor.format = Format.BINARY
    # Inside Django's wrapper, so that errors are translated and the query is counted like any other.
    with (database.make_debug_cursor if database.queries_logged else database.make_cursor)(cursor) as wrapper:
        wrapper.execute(sql, parameters)
        return wrapper.fetchall()


class Slot(Expression):
    """Stands for a value that is given each time the query runs."""

    def __init__(self, name: str, field: type[Field] | Field) -> None:
        super().__init__(field() if isinstance(field, type) else field)
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return f"%s::{self.output_field.db_type(connection)}", [self]


def slot(name: str, field: type[Field] | Field) -> Any:
    return Slot(name, field)


STORE, AT = slot("store", UUIDField), slot("at", DateTimeField)


def among(field: str, name: str, of: type[Field] = UUIDField) -> Func:
    """`field__in`, for a list of ids that is given each time."""
    ids = Slot(name, ArrayField(of()))
    return Func(field, ids, template="%(expressions)s)", arg_joiner=" = ANY(", output_field=BooleanField())


def to_sql(rows: QuerySet[Any, Any]) -> str:
    """With its slots as named parameters and every other value written in."""
    sql, parameters = rows.query.sql_with_params()
    values = (
        f"%({each.name})s" if isinstance(each, Slot) else quote(each).replace("%", "%%")
        for each in parameters
    )
    return sql.replace("%%", "%%%%") % tuple(values)


class Prepared:
    """Decorates a function that builds a `values_list` query, and gives its rows as named tuples.

    Positional arguments go to the function, which runs once for each set of them. Keywords fill the slots,
    and `limit` stands for a slice that differs from call to call.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self._sql = lru_cache(maxsize=128)(lambda *shape: to_sql(build(*shape)))

    def __call__(self, *shape: Any, **slots: Any) -> list[Any]:
        limit = " LIMIT %(limit)s::integer" if "limit" in slots else ""
        return fetch(self._sql(*shape) + limit, slots, named=True)


class PreparedModels(Generic[M]):
    """The same for whole rows of a model, with those of the foreign keys named in `related`.

    The query's `annotations` become attributes.
    """

    def __init__(
        self,
        model: type[M],
        build: Callable[..., QuerySet[M]],
        related: Sequence[str] = (),
        *,
        annotations: Sequence[str] = (),
        lock: bool = False,
    ) -> None:
        self._model, self._related, self._annotations = model, related, annotations
        end = f" FOR NO KEY UPDATE OF {model._meta.db_table}" if lock else ""
        self._sql = lru_cache(maxsize=128)(
            lambda *shape: to_sql(build(*shape).values_list(*self._columns())) + end
        )

    def __call__(self, *shape: Any, **slots: Any) -> list[M]:
        return [self._instance(row) for row in fetch(self._sql(*shape), slots)]

    def _columns(self) -> list[str]:
        others = (f"{key}__{name}" for key in self._related for name in _names(_target(self._model, key)))
        return [*_names(self._model), *others, *self._annotations]

    def _instance(self, row: Sequence[Any]) -> M:
        end = len(_names(self._model))
        instance = from_row(self._model, row[:end])
        for key in self._related:
            model, (*path, name) = _target(self._model, key), key.split("__")
            start, end = end, end + len(_names(model))
            if row[start] is not None:
                setattr(reduce(getattr, path, instance), name, from_row(model, row[start:end]))
        for name, value in zip(self._annotations, row[end:], strict=True):
            setattr(instance, name, value)
        return instance


def from_row(model: type[M], values: Sequence[Any], names: Sequence[str] = ()) -> M:
    """As `Model.from_db`, but far quicker: it is filled in as when unpickling, with no `post_init`."""
    instance, state = model.__new__(model), ModelState()
    state.adding, state.db = False, DEFAULT_DB_ALIAS
    vars(instance).update(zip(names or _names(model), values, strict=True), _state=state)
    return instance


def insert(row: M) -> M:
    """Save a new row."""
    fields, sql = _insertion(type(row))
    database = connections[DEFAULT_DB_ALIAS]
    values = {field.attname: field.get_db_prep_save(field.pre_save(row, True), database) for field in fields}
    row.pk = fetch(sql, values)[0][0]
    row._state.adding, row._state.db = False, database.alias
    return row


@cache
def _insertion(model: type[Model]) -> tuple[list[Field], str]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    values = ", ".join(f"%({field.attname})s" for field in fields)
    return fields, f"INSERT INTO {meta.db_table} ({columns}) VALUES ({values}) RETURNING id"


@cache
def _names(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


@cache
def _target(model: Any, key: str) -> Any:
    for name in key.split("__"):
        model = model._meta.get_field(name).related_model
    return model
