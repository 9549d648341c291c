"""Sorting a store's readings into series. The result depends only on the readings, never on their order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any

from memory.language.amounts import amount
from memory.language.quantities import UNITS, unit_named
from memory.over_time.catalogue import Key, key_of, measure_like, measure_named
from memory.over_time.conversion import converted


@dataclass(frozen=True)
class Reading:
    """As it was given."""

    id: Any
    at: datetime
    name: str
    value: float
    unit: str
    posted: bool = False
    """A program's name for a series is exact, and a value of its own with no unit is in the series' unit."""


@dataclass
class Series:
    name: str
    """This and the unit are those of its earliest reading that gives them."""
    unit: str
    readings: list[Reading] = field(default_factory=list)

    def value_of(self, value: float, unit: str) -> float | None:
        """In the series' unit. None if it cannot be."""
        if unit == self.unit or not unit or not self.unit:
            return value
        known = measure_named(self.name)
        return converted(value, unit, self.unit, grams_per_mole=known.grams_per_mole if known else None)

    def takes(self, unit: str) -> bool:
        """Even with no unit so far, a count of steps takes no kilograms."""
        named = unit_named(unit)
        if self.unit or not (known := measure_like(self.name)) or not (named in UNITS or named[:1] == "/"):
            return self.value_of(1, unit) is not None
        usual = ("/10" if each == "/" else each for each in known.units)
        return any(converted(1, unit, each) is not None for each in usual)

    def values(self) -> dict[Any, float]:
        """By the reading's id."""
        sure = {r.id: self.value_of(r.value, r.unit) or 0.0 for r in self.readings if r.unit or r.posted}
        with_units = sorted((each for each in self.readings if each.unit), key=lambda each: each.at)
        found = dict(sure)
        for reading in (each for each in self.readings if each.id not in sure):
            after = bisect_left(with_units, reading.at, key=lambda each: each.at)
            around = with_units[max(after - 1, 0) : after + 1]
            near = min(around, key=lambda other: abs(other.at - reading.at), default=None)
            found[reading.id] = self._likeliest(reading, near, sure[near.id]) if near else reading.value
        return found

    def _likeliest(self, reading: Reading, near: Reading, expected: float) -> float:
        """A bare "188" is in the unit of the nearest reading, unless another fits far better."""
        usual = self.value_of(reading.value, near.unit) or 0.0
        full_marks = near.unit.removeprefix("/")
        if abs(usual - expected) <= 0.3 * abs(expected) or (
            full_marks.isdecimal() and reading.value <= int(full_marks)
        ):
            return usual
        known = measure_like(self.name)
        units = [unit for unit in known.units if unit and known.admits(reading.value, unit)] if known else []
        units += sorted({each.unit for each in self.readings if each.unit})
        others = (self.value_of(reading.value, unit) for unit in units)
        return min([usual, *filter(None, others)], key=lambda value: abs(value - expected))


def reading_text(name: str, value: float, unit: str) -> str:
    return f"{name[:1].upper()}{name[1:]}: {amount(value, unit)}"


def plain_name(name: str, unit: str) -> str:
    """A series that shares its name with another has its unit added to it."""
    return name.removesuffix(f" ({unit})")


def sort_into_series(readings: Iterable[Reading]) -> list[Series]:
    key, known = cache(key_of), cache(measure_named)
    by_key: dict[Key, list[Series]] = defaultdict(list)
    vague = []
    for reading in sorted(readings, key=lambda each: (each.at, each.name, each.unit, each.value)):
        if not reading.posted and (measure := known(reading.name)) and measure.vague:
            vague.append(reading)
        else:
            _add(by_key[key(reading.name)], reading)
    # "Pain" may be the knee pain, and a "rating" may be anything that is rated, a score included.
    for reading in sorted(vague, key=lambda each: each.name == "rating"):
        own = key(reading.name)
        fuller = [
            series
            for other, alike in by_key.items()
            for series in alike
            if _may_be(reading, series, named=own < other)
        ]
        _add(fuller if len(fuller) == 1 else by_key[own], reading)
    for alike in by_key.values():
        for series in alike[1:]:
            series.name = f"{series.name[:150]} ({series.unit})"
    return [series for alike in by_key.values() for series in alike]


def _may_be(reading: Reading, series: Series, *, named: bool) -> bool:
    if reading.name == "rating":
        return unit_named(series.unit) == (reading.unit or "/10")
    value = series.value_of(reading.value, reading.unit)
    if not named or value is None:
        return False
    # An hour's run is not a 5k just because that is the only distance that was ever named.
    others = (series.value_of(each.value, each.unit) or 0.0 for each in series.readings)
    return reading.name != "time" or any(abs(value - other) <= 0.25 * other for other in others)


def _add(alike: list[Series], reading: Reading) -> None:
    series = next((each for each in alike if each.value_of(1, reading.unit) is not None), None)
    if series is None:
        alike.append(series := Series(reading.name, reading.unit))
    series.unit = series.unit or reading.unit
    series.readings.append(reading)
