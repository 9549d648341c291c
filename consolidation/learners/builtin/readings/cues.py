"""The common measure that the words around a number point to, if its unit and its size fit."""

import re
from functools import cache

from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.builtin.units import Unit
from memory.language.numbers import with_digits
from memory.language.quantities import CLOCK, THOUSANDS
from memory.over_time.catalogue import KINDS, MEASURES, Measure, measure_like


def catalogue_option(candidate: Candidate) -> Option | None:
    if cued := _cued(candidate, is_counted=bool(candidate.counted)):
        return cued
    if candidate.counted:
        return None
    said = candidate.quantity.unit
    implied = [m for m in MEASURES if ("/" if said.startswith("/") else said) in m.implied]
    rating = MEASURES[-1]
    if any(_place(rating, _plain(question.text), "") is not None for question in candidate.questions):
        implied.append(rating)
    return next(filter(None, (_as(measure, candidate, "implied", None) for measure in implied)), None)


def is_cued(name: str, text: str) -> bool:
    """Whether the text has a word that points to the measure of this name."""
    measure = measure_like(name)
    return bool(measure and _pattern(measure.cues).search(_plain(text)))


def _cued(candidate: Candidate, *, is_counted: bool) -> Option | None:
    vague = None
    for how, text, source in candidate.scopes():
        # "Two cats" is no answer to "How did you sleep?".
        if (is_counted and how != "unit") or (vague and how == "turn"):
            break
        plain = _plain(text)
        cued = [(at, each) for each in MEASURES[:-1] if (at := _place(each, plain, how)) is not None]
        for _, measure in sorted(cued, key=lambda each: each[0]):
            if named := _as(measure, candidate, how, source):
                # Hours "by the clock" may yet turn out to be hours of sleep.
                if named.name != "time":
                    return named
                vague = vague or named
    return vague


@cache
def _pattern(cues: str) -> re.Pattern[str]:
    ways = "|".join(re.escape(cue).replace("_", "[ -]") for cue in cues.split())
    return re.compile(rf"(?<![\w.-])(?:{ways or '(?!)'})(?:'?s)?\b")


def _plain(text: str) -> str:
    """In digits, but "five k" stays a race's name."""
    return re.sub(r"\b(\d\d?)000\b(?! ?m)", r"\1k", with_digits(text.lower().replace("’", "'")))


def _place(measure: Measure, text: str, how: str) -> int | None:
    """How far its nearest cue is from the number."""
    # A part of the body that is named in another sentence says nothing of pain.
    kinds = {} if how == "turn" and measure.kinds == "body" else KINDS.get(measure.kinds, {})
    cues = " ".join([measure.cues, *kinds.values()])
    at = max(text.find("¤"), 0) if how != "question" else len(text)
    return min(
        (min(abs(m.start() - at), abs(m.end() - at)) for m in _pattern(cues).finditer(text)), default=None
    )


def _as(measure: Measure, candidate: Candidate, how: str, source: Unit | None) -> Option | None:
    kind, kind_source = _kind(measure, candidate)
    value, unit = candidate.quantity.value, candidate.quantity.unit
    if unit == CLOCK and "stone" in measure.units:
        value, unit = candidate.quantity.ways()[-1]
    elif unit == CLOCK:
        is_long = measure.usual == "hours" or ("marathon" in kind and value < 8)
        unit = "hours" if is_long else "minutes"
    elif unit == THOUSANDS:
        value, unit = (value, "km") if "km" in measure.units else (value * 1000, "")
    elif unit == "lb" and "£" in measure.units:
        unit = "£"
    if not measure.admits(value, unit):
        return None
    if unit in ("", "degrees"):
        unit = next((u for u in candidate.units_near() if measure.admits(value, u)), measure.usual)
    name = measure.named.format(kind) if kind else measure.name
    option = Option(name, value, unit, how, source or kind_source)
    option.note(f"how {how}, vague {measure.vague and not kind}")
    return option


def _kind(measure: Measure, candidate: Candidate) -> tuple[str, Unit | None]:
    for _, text, source in candidate.scopes() if measure.kinds else ():
        for kind, cues in KINDS[measure.kinds].items():
            if _pattern(cues).search(_plain(text)):
                return kind, source
    return "", None
