"""What is known about things that are often measured, and when two names are of the same thing."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files

from memory.language.numbers import with_digits
from memory.language.terms import STOP_WORDS, stem, words

_DATA = tomllib.loads((files(__package__) / "measures.toml").read_text(encoding="utf-8"))
# These do not tell one series from another.
_LIGHT = {
    *STOP_WORDS,
    *[
        "level",
        "levels",
        "count",
        "number",
        "reading",
        "daily",
        "day",
        "per",
        "today",
        "current",
        "total",
        "result",
    ],
}
_LIGHT -= {"up", "down", "after", "before", "out", "off"}
_SAME = {"ache": "pain", "math": "maths", "parkrun": "5000", "mark": "score"}
_SAME |= dict.fromkeys(("quiz", "test", "exam"), "score")

Key = frozenset[str]


@dataclass(frozen=True, eq=False)
class Measure:
    """measures.toml explains the fields."""

    name: str
    cues: str
    units: dict[str, list[float]]
    usual: str = ""
    implied: list[str] = field(default_factory=list)
    kinds: str = ""
    named: str = ""
    also: list[str] = field(default_factory=list)
    vague: bool = False
    grams_per_mole: float | None = None

    def admits(self, value: float, unit: str) -> bool:
        bounds = self.units.get("/" if unit.startswith("/") else unit)
        return bounds is not None and bounds[0] <= value <= bounds[1]


MEASURES = [Measure(name, **fields) for name, fields in _DATA["measures"].items()]
KINDS: dict[str, dict[str, str]] = _DATA["kinds"]


def _terms(name: str) -> Key:
    said = words(with_digits(name.replace("_", " ")))
    return frozenset([stem(_SAME.get(word, word)) for word in said if word not in _LIGHT] or said or [name])


_BY_KEY = {_terms(name): measure for measure in MEASURES for name in (measure.name, *measure.also)}
_KIND_KEYS = {_terms(each.named.format(kind)) for each in MEASURES for kind in KINDS.get(each.kinds, ())}


def measure_named(name: str) -> Measure | None:
    return _BY_KEY.get(_terms(name))


def measure_like(name: str) -> Measure | None:
    """The same, or the one that it is a kind of: pain for "knee pain"."""
    return measure_named(name) or measure_named(name.rpartition(" ")[2])


def is_one_thing(name: str) -> bool:
    """Whether it is a listed measure, or a listed kind of one: "knee pain", but not plain "pain"."""
    known = measure_named(name)
    return not known.vague if known else _terms(name) in _KIND_KEYS


def key_of(name: str) -> Key:
    """The same for "Knee pain" and "pain in my knee", and for "pulse" and "resting heart rate"."""
    known = measure_named(name)
    return _terms(known.name if known else name)
