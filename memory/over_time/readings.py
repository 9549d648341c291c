"""A store's readings, as series."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from memory.models import Origin, Store, TimelineEvent
from memory.over_time.catalogue import key_of
from memory.over_time.series import Reading, Series, plain_name, sort_into_series

Kind = TimelineEvent.Kind


class Measured(NamedTuple):
    name: str
    unit: str
    readings: Sequence[Any]
    """Oldest first. Each has `id`, `value` and `happened_at`."""


def measures_of(store: Store) -> list[Measured]:
    """By name."""
    readings = store.events.served(Kind.READING).order_by("name", "happened_at", "said_at", "id")
    rows = readings.values_list("id", "name", "unit", "value", "happened_at", named=True)
    return [Measured(*key, list(own)) for key, own in groupby(rows, lambda row: (row.name, row.unit))]


def series_named(store: Store, name: str) -> list[Series]:
    """Without their readings. There are several if the thing was measured in units that do not convert."""
    held = store.events.served(Kind.READING).order_by("name").values_list("name", "unit").distinct()
    found, key = (Series(plain_name(*each), each[1]) for each in held), key_of(name)
    return [series for series in found if key_of(series.name) == key]


def settle_readings(store: Store) -> None:
    rows = _rows(store)
    # One that is marked as wrong is in no series, and keeps only its own words.
    settled = {row.id: (row.given_name, row.given_value, row.given_unit) for row in rows}
    for series in _series(rows):
        settled |= {id: (series.name, value, series.unit) for id, value in series.values().items()}
    changed = [
        TimelineEvent(id=row.id, **dict(zip(("name", "value", "unit"), settled[row.id], strict=True)))
        for row in rows
        if settled[row.id] != (row.name, row.value, row.unit)
    ]
    TimelineEvent.objects.bulk_update(changed, ["name", "value", "unit"], 200)


def _rows(store: Store) -> list[Any]:
    given = ("id", "happened_at", "given_name", "given_value", "given_unit", "origin", "marked_wrong")
    readings = store.events.filter(kind=Kind.READING)
    return list(readings.values_list(*given, "conversation_id", "name", "value", "unit", named=True))


def _series(rows: Sequence[Any]) -> list[Series]:
    return sort_into_series(
        Reading(
            row.id,
            row.happened_at,
            row.given_name or row.name,
            row.given_value,
            row.given_unit,
            row.origin == Origin.STATED or (row.origin == Origin.CORRECTED and not row.conversation_id),
        )
        for row in rows
        if not row.marked_wrong
    )
