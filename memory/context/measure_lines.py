"""A context's line for each series of readings. It states numbers, and never what they mean."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from memory.context import tracked_sql
from memory.context.lines import HEADINGS, ContextLine
from memory.context.phrasing import WORDS, inert, short_day
from memory.language.amounts import amount
from memory.models import Store

MOST_SERIES = 6

_LATEST = tracked_sql.latest_of_each("reading")
_OF_SERIES = f"SELECT id {tracked_sql.served('reading')} AND name = series.name"
# The first reading and the last two, of the series that were read most lately.
IDS = f"""
    SELECT ends.id
    FROM ({_LATEST} ORDER BY happened_at DESC, name LIMIT {MOST_SERIES}) AS series,
    LATERAL (
        ({_OF_SERIES} ORDER BY happened_at, said_at, id LIMIT 1)
        UNION ALL ({_OF_SERIES} ORDER BY happened_at DESC, said_at DESC, id DESC LIMIT 2)
    ) AS ends"""

_WORDS = WORDS["measures"]


def measure_lines(store: Store, rows: Sequence[Any], at: datetime) -> Iterator[ContextLine]:
    in_order = sorted(rows, key=lambda row: (row.name, row.happened_at, row.said_at, row.id))
    series = [list(readings) for _, readings in groupby(in_order, lambda row: row.name)]
    for place, readings in enumerate(sorted(series, key=lambda each: each[-1].happened_at, reverse=True)):
        yield ContextLine(
            HEADINGS["measures"], _line(readings, at), "event", readings[-1].id, store.id, place
        )


def _line(readings: Sequence[Any], at: datetime) -> str:
    def dated(row: Any) -> str:
        day = short_day(row.happened_at.astimezone(at.tzinfo).date(), at.date())
        return _WORDS["reading"].format(amount=inert(amount(row.value, row.unit)), day=day)

    first, latest = readings[0], readings[-1]
    name = inert(latest.name)
    if len(readings) == 1:
        return _WORDS["one"].format(name=name, latest=dated(latest))
    line = _WORDS["several"].format(
        name=name, first=dated(first), latest=dated(latest), direction=_direction(first, latest)
    )
    # Over a long history, the first and the latest alone would hide a recent turn.
    if len(readings) == 3 and _direction(readings[1], latest) != _direction(first, latest):
        line += _WORDS["turn"].format(before=dated(readings[1]))
    return line


def _direction(earlier: Any, later: Any) -> str:
    if amount(earlier.value, earlier.unit) == amount(later.value, later.unit):
        return _WORDS["level"]
    return _WORDS["up" if later.value > earlier.value else "down"]
