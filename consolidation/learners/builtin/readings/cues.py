"""The common measures that the words around a number point to, if its unit and its size fit."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from consolidation.learners.builtin.classifier import fixed_vector
from consolidation.learners.builtin.readings.candidates import Candidate, Scope
from consolidation.learners.builtin.readings.options import Option
from memory.language.numbers import with_digits
from memory.language.quantities import CLOCK, THOUSANDS
from memory.over_time.catalogue import KINDS, MEASURES, Measure, measure_like
from memory.providers.embedder import Vectors

_MOST_CUED = 4
_MOST_BY_MEANING = 2
_LEAST_LIKENESS = 0.2


def catalogue_options(candidate: Candidate, meaning: Vectors) -> list[Option]:
    """Those with a cue, the nearest first. Then those that its unit implies, or the passage's meaning."""
    scopes = [scope._replace(text=plain(scope.text)) for scope in candidate.scopes if scope.text]
    unit = "/" if candidate.quantity.unit.startswith("/") else candidate.quantity.unit
    cued, implied, alike = [], [], []
    for measure in MEASURES:
        # Three headaches are not a headache of three, nor three naps three hours.
        if (candidate.counted and measure.usual) or not measure.admits(*_amount(measure, candidate, "")):
            continue
        places = ((rank, _distance(measure, scope)) for rank, scope in enumerate(scopes))
        if place := next(((rank, far) for rank, far in places if far is not None), None):
            cued.append((place, measure))
        elif unit in measure.implied:
            implied.append(measure)
        elif measure.cues and (likeness := float(fixed_vector(measure.name) @ meaning)) > _LEAST_LIKENESS:
            alike.append((-likeness, measure))
    ranked = [(m, scopes[rank]) for (rank, _), m in sorted(cued, key=lambda each: each[0])[:_MOST_CUED]]
    ranked += [(measure, Scope("implied", "")) for measure in implied]
    ranked += [(m, Scope("meaning", "")) for _, m in sorted(alike, key=lambda e: e[0])[:_MOST_BY_MEANING]]
    found = []
    for rank, (measure, scope) in enumerate(ranked):
        for option in _options(measure, candidate, scope, scopes):
            option.note(
                f"rank {min(rank, 3)}", f"measure {measure.name}", f"implied {unit in measure.implied}"
            )
            found.append(option)
    return found


def is_cued(name: str, text: str) -> bool:
    """Whether the text, as `plain` gives it, has a word that points to the measure of this name."""
    measure = measure_like(name)
    return bool(measure and _pattern(measure.cues).search(text))


def plain(text: str) -> str:
    """In digits, but "five k" stays a race's name."""
    return re.sub(r"\b(\d\d?)000\b(?! ?m)", r"\1k", with_digits(text.lower().replace("’", "'")))


@cache
def _pattern(cues: str) -> re.Pattern[str]:
    ways = "|".join(re.escape(cue).replace("_", "[ -]") for cue in cues.split())
    return re.compile(rf"(?<![\w.-])(?:{ways or '(?!)'})(?:'?s)?\b")


def _distance(measure: Measure, scope: Scope) -> int | None:
    """From the number to the measure's nearest cue."""
    cues = " ".join([measure.cues, *KINDS.get(measure.kinds, {}).values()])
    at = len(scope.text) if scope.how == "question" else max(scope.text.find("¤"), 0)
    found = _pattern(cues).finditer(scope.text)
    return min((min(abs(cue.start() - at), abs(cue.end() - at)) for cue in found), default=None)


def _options(measure: Measure, candidate: Candidate, cue: Scope, scopes: Sequence[Scope]) -> Iterator[Option]:
    """The measure, and the nearest kind of it that is named."""
    kinds = KINDS.get(measure.kinds, {}).items()
    named = ((kind, scope) for scope in scopes for kind, cues in kinds if _pattern(cues).search(scope.text))
    for kind, scope in filter(
        None, [next(named, None), ("", cue) if measure.cues or measure.implied else None]
    ):
        value, unit = _amount(measure, candidate, kind)
        if unit in ("", "degrees"):
            unit = next((u for u in candidate.units_near if measure.admits(value, u)), measure.usual)
        name = measure.named.format(kind) if kind else measure.name
        option = Option(name, value, unit, cue.how, scope.source or cue.source)
        option.note(f"kind {scope.how}" if kind else f"vague {measure.vague}")
        yield option


def _amount(measure: Measure, candidate: Candidate, kind: str) -> tuple[float, str]:
    value, unit = candidate.quantity.value, candidate.quantity.unit
    if unit == CLOCK and "stone" in measure.units:
        return candidate.quantity.ways()[-1]
    if unit == CLOCK:
        return value, "hours" if measure.usual == "hours" or ("marathon" in kind and value < 8) else "minutes"
    if unit == THOUSANDS:
        return (value, "km") if "km" in measure.units else (value * 1000, "")
    if unit == "lb" and "£" in measure.units:
        return value, "£"
    return next((way for way in candidate.quantity.ways() if measure.admits(*way)), (value, unit))
