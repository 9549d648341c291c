"""Putting a value into another unit."""

import math
import re
from functools import cache, lru_cache
from typing import Any

from memory.language.quantities import UNITS, unit_named
from memory.language.terms import terms

# pint evaluates expressions, so it is given nothing but names.
_PLAIN = re.compile(r"[A-Za-zµ_]+(?:/[A-Za-z]+)?")


def converted(value: float, unit: str, into: str, *, grams_per_mole: float | None = None) -> float | None:
    """None if the two units do not measure the same kind of thing."""
    unit, into = unit_named(unit), unit_named(into)
    if unit == into or (terms(unit) and terms(unit) == terms(into)):
        return value
    if (one := _full_marks(unit)) and (other := _full_marks(into)):
        result = value / one * other
    elif (source := _pint_name(unit)) and (target := _pint_name(into)):
        if (line := _conversion(source, target, grams_per_mole)) is None:
            return None
        result = value * line[0] + line[1]
    else:
        return None
    return float(f"{result:.6g}") if math.isfinite(result) else None


def _full_marks(unit: str) -> int | None:
    return 100 if unit == "%" else int(unit[1:]) if re.fullmatch(r"/[0-9]+", unit) else None


def _pint_name(unit: str) -> str:
    return UNITS[unit][0] if unit in UNITS else unit if _PLAIN.fullmatch(unit) else ""


@lru_cache(maxsize=256)
def _conversion(source: str, target: str, grams_per_mole: float | None) -> tuple[float, float] | None:
    """The factor and the offset. A long series asks pint once for each of its units."""
    from pint import PintError

    registry = _registry()
    context = {"mw": grams_per_mole * registry("g/mol")} if grams_per_mole else {}
    try:
        zero, one = (
            registry.Quantity(number, source).to(target, *["chemistry"] * bool(context), **context).magnitude
            for number in (0.0, 1.0)
        )
    except (PintError, ValueError, ZeroDivisionError):
        return None
    return one - zero, zero


@cache
def _registry() -> Any:
    # Imported here: it is slow to load, and only a series with two units needs it.
    from pint import UnitRegistry

    return UnitRegistry()
