"""How well a number fits a series that the store has: by its unit, its size, its words and their meaning."""

import math
from bisect import bisect
from collections.abc import Sequence

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import topic_terms
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.cues import is_cued
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.interface import KnownSeries
from memory.language.quantities import UNITS
from memory.over_time.catalogue import key_of, measure_named
from memory.over_time.series import Series

_DISTANCES = (0.06, 0.15, 0.3, 0.6, 1.1, 2)
_SIZES = (13, 100, 1000)


def known_option(
    candidate: Candidate, series: KnownSeries, new: Sequence[Option], vectors: VectorCache
) -> Option | None:
    """None if it cannot be of that series. `new` has the names that the conversation itself offers."""
    fits = _fits(candidate, series)
    cued = next((each for each in new if each.origin == "catalogue"), None)
    if not fits or (cued and _is_another_kind(cued, series)):
        return None
    distance, value, unit = min(fits)
    key, said = key_of(series.name), candidate.quantity.unit
    where, source = next(
        ((how, source) for how, text, source in candidate.scopes() if _mentions(text, series.name)),
        ("nowhere", None),
    )
    if _is_in_other_terms(candidate, series, is_named=where != "nowhere"):
        return None
    if where == "nowhere" and candidate.is_answer:
        source = candidate.question
    option = Option(series.name, value, unit, f"known {where}", source, "known")
    units = "bare" if not said else "same" if unit == series.unit else "other" if series.unit else "extra"
    # The more digits a number has, the less likely it is to be close by chance.
    size = "scale" if series.unit == "/10" else f"size {bisect(_SIZES, abs(value)) + bool(value % 1)}"
    near, is_named = bisect(_DISTANCES, distance), where != "nowhere"
    is_close = distance < _DISTANCES[3] or size == "scale"
    option.note(
        f"how fit {is_close + is_named + (units in ('same', 'other'))}",
        f"how fit {size}, close {is_close}, named {is_named}",
        f"how unit {units}",
        f"how unit {units}, {size}",
        f"how unit {units}, named {is_named}",
        f"how unit {units}, series has one {bool(series.unit)}",
        f"how known, named {is_named}, answers {candidate.is_answer}",
        *(f"how {size}, beyond {step}" for step in range(near)),
        *(f"how beyond {step}" for step in range(near)),
    )
    if candidate.counted:
        option.note(f"how counts its own {_mentions(candidate.counted, series.name)}")
    for other in new:
        if key_of(other.name) == key:
            option.note(f"how also {other.origin}")
        elif not _mentions(other.name, series.name) and other.name != "rating":
            is_owned = "name after my" in other.signs or "name after your" in other.signs
            option.note(f"how rival {other.how}, owned {is_owned}, named {is_named}")
    asked = candidate.question.text if candidate.question and candidate.is_first else ""
    texts = {
        "words": f"{candidate.before} {candidate.after}".strip(" .,!?"),
        "question": asked,
        "reply": " ".join(each.text for each in (*candidate.earlier[:2][::-1], candidate.unit)),
    }
    alike = {what: vectors.likeness(series.name, text) for what, text in texts.items() if text}
    option.signs |= {f"how like {what}": 3 * likeness for what, likeness in alike.items()}
    option.signs["how like any"] = 4 * max(alike.values())
    if cued and key < key_of(cued.name) and (measure := measure_named(series.name)) and measure.vague:
        # The "pain" of before will join this fuller name.
        option.name = cued.name
    return option


def _fits(candidate: Candidate, series: KnownSeries) -> list[tuple[float, float, str]]:
    """Each way to read it, after how far that is from the series' values."""
    into, found = Series(series.name, series.unit), []
    measure = measure_named(series.name)
    for value, way in candidate.quantity.ways():
        said = "£" if (way, series.unit) == ("lb", "£") else way
        if said and not series.unit and measure and not measure.admits(value, said):
            continue
        for unit in [said] if said else dict.fromkeys([series.unit, *series.given_units]):
            shown = into.value_of(value, unit)
            if shown is None or (unit.startswith("/") and unit[1:].isdecimal() and value > int(unit[1:])):
                continue
            distance = min(abs(math.log((abs(shown) + 1) / (abs(each) + 1))) for each in series.values)
            found.append((distance, value, unit))
    # A bare number is in the series' own unit wherever that will do.
    return [each for each in found if each[2] == series.unit and each[0] < _DISTANCES[2]] or found


def _mentions(text: str, name: str) -> bool:
    return bool(text) and (not topic_terms(name).isdisjoint(topic_terms(text)) or is_cued(name, text))


def _is_in_other_terms(candidate: Candidate, series: KnownSeries, *, is_named: bool) -> bool:
    """Seven letters are not seven hours, and a mark out of 75 is hardly from the test that is out of 50."""
    said = candidate.quantity.unit
    if said.startswith("/") and series.unit.startswith("/"):
        return said not in (series.unit, *series.given_units) and not is_named
    return bool(candidate.counted) and series.unit in UNITS and not _mentions(candidate.counted, series.name)


def _is_another_kind(cued: Option, series: KnownSeries) -> bool:
    """Back pain is never the knee pain, nor a 10k the 5k, however alike the numbers are."""
    one, other = key_of(cued.name), key_of(series.name)
    same_ending = cued.name.split()[-1] == series.name.split()[-1]
    has_kind = measure_named(cued.name) is None
    return has_kind and cued.how != "turn" and same_ending and bool(one - other) and bool(other - one)
