"""Does memory help? People who have it, compared with people who are held out.

The person is the unit, since it is people who are drawn: each counts once, however often they talk.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import hypot, sqrt
from statistics import fmean, stdev

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Avg, FloatField, IntegerField, Q
from django.db.models.functions import Cast

from memory.models import Pal

ENOUGH_PEOPLE = 30
RETURN_WINDOW = timedelta(days=14)
# A call that is redialled at once is not a return.
RETURN_GAP = timedelta(hours=1)
_Z = 1.96


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    measure: str
    people: tuple[int, int]
    """With memory, and held out."""
    with_memory: Estimate | None = None
    held_out: Estimate | None = None
    difference: Estimate | None = None
    """None while there is too little data."""

    @property
    def verdict(self) -> str:
        if self.difference is None:
            return "too_little_data"
        return "higher" if self.difference.low > 0 else "lower" if self.difference.high < 0 else "unclear"


def mean(values: Sequence[float]) -> Estimate:
    middle, margin = fmean(values), _Z * stdev(values) / sqrt(len(values))
    return Estimate(middle, middle - margin, middle + margin)


def share(values: Sequence[float]) -> Estimate:
    """Wilson's interval, which stays valid near 0 and 1. For averages of shares it errs wide."""
    count, part = len(values), fmean(values)
    scale = 1 + _Z**2 / count
    middle = (part + _Z**2 / (2 * count)) / scale
    margin = _Z * sqrt(part * (1 - part) / count + _Z**2 / (4 * count**2)) / scale
    return Estimate(part, max(0.0, middle - margin), min(1.0, middle + margin))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Newcombe's way of combining two intervals."""
    value = first.value - second.value
    below = hypot(first.value - first.low, second.high - second.value)
    above = hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above)


def compare(pal: Pal, now: datetime) -> list[Comparison]:
    people = list(
        pal.conversations.filter(held_out__isnull=False, store__isnull=False)
        .values("store", "held_out")
        .annotate(
            completion=Avg(Cast("completed", IntegerField()), output_field=FloatField()),
            ratings=Avg("rating"),
            length=Avg("next_position", filter=Q(next_position__gt=0, ended_at__isnull=False)),
            starts=ArrayAgg("started_at", order_by="started_at"),
        )
        .values_list("held_out", "completion", "ratings", "length", "starts")
    )
    rows = [(held_out, (*averages, _returned(starts, now))) for held_out, *averages, starts in people]
    measures = (("completed", share), ("rating", mean), ("length", mean), ("returned", share))
    return [
        _comparison(name, estimate, [(held_out, values[column]) for held_out, values in rows])
        for column, (name, estimate) in enumerate(measures)
    ]


def _returned(starts: Sequence[datetime], now: datetime) -> float | None:
    """None until the person's window has passed: counting early returns alone would flatter the rate."""
    first = starts[0]
    if now - first < RETURN_WINDOW:
        return None
    return float(any(RETURN_GAP <= start - first <= RETURN_WINDOW for start in starts))


def _comparison(
    name: str,
    estimate: Callable[[Sequence[float]], Estimate],
    rows: Sequence[tuple[bool | None, float | None]],
) -> Comparison:
    first, second = (
        [v for held_out, v in rows if v is not None and held_out is arm] for arm in (False, True)
    )
    people = (len(first), len(second))
    if min(people) < ENOUGH_PEOPLE:
        return Comparison(name, people)
    with_memory, held_out = estimate(first), estimate(second)
    return Comparison(name, people, with_memory, held_out, difference(with_memory, held_out))
