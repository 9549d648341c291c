"""Checking a reading against the turn that it cites, and keeping it from being a fact as well."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from consolidation.learners.interface import Citation, KnownSeries, NewEvent, NewFact, NewReading, Proposal
from consolidation.validation.evidence import Evidence, Ungrounded, require
from consolidation.validation.quotes import QuoteFinder
from memory.language.dates import find_dates
from memory.language.quantities import THOUSANDS, Quantity, find_quantities, unit_named, units_in
from memory.language.quotations import own_words
from memory.language.terms import content_terms
from memory.over_time.catalogue import key_of, measure_like
from memory.over_time.conversion import converted
from memory.screening.secrets import mask_text
from memory.text.cleaning import clean, one_line
from memory.text.markers import find_markers, has_words

# An event, or a fact for safety, with more words than these beside the reading says something else as well.
_FEW_WORDS = 4
# "Smokes twenty a day" is a habit as well as a reading, and a later amount revises it like any other fact.
_HABIT = re.compile(r"\b(?:a|per|every|each) (?:day|night|week|month)\b")
# So is what someone owes or has saved.
_MONEY = ("£", "$", "€")
# Only what is measured tells what "pounds", "degrees" and "m" are.
_MAY_MEAN = {"lb": ("£",), "degrees": ("°C", "°F"), "m": ("minutes", "miles")}
_ROUNDING = 0.002


def checked_reading(reading: NewReading, transcript: QuoteFinder) -> NewReading:
    name, unit = one_line(clean(reading.name)), unit_named(one_line(clean(reading.unit)))
    require(has_words(name) and len(name) <= 100 and len(unit) <= 40, "malformed")
    require(math.isfinite(reading.value) and not find_markers(f"{name} {unit}"), "malformed")
    evidence = Evidence(reading.citations, transcript)
    require(evidence.own, "wrong_speaker")
    said = [quantity for cited in evidence.own for quantity in find_quantities(cited.quote)]
    reading = replace(reading, name=name, unit=unit, citations=evidence.citations)
    quantity, reading = _as_said(reading, said)
    require(mask_text(reading.text) == reading.text, "secret")
    if not quantity.unit and quantity.value == reading.value and not _is_unit_known(reading, evidence):
        # The series decides what a bare number is in. A guess could be wrong by a factor.
        reading = replace(reading, unit="")
    today = evidence.said_at.date()
    require(not reading.on or reading.on <= today, "in_the_future")
    dated = reading.on and any(map(find_dates, evidence.near))
    return replace(reading, on=evidence.dates(reading.on, reading.on, ahead=False)[0] if dated else None)


def _as_said(reading: NewReading, said: Sequence[Quantity]) -> tuple[Quantity, NewReading]:
    """The quantity that it is of. It gets that one's exact value and, if it has no unit, that one's too."""
    stating = [(each, value) for each in said for value in _values_stating(each, reading)]
    if stating:
        quantity, value = min(stating, key=lambda pair: abs(pair[1] - reading.value))
        return quantity, replace(reading, value=value)
    for quantity in () if reading.unit else said:
        for value, unit in _ways(quantity):
            if math.isclose(value, reading.value, rel_tol=_ROUNDING):
                return quantity, replace(reading, value=value, unit=unit)
    raise Ungrounded("unknown_number")


def _states(said: Quantity, reading: NewReading) -> bool:
    return bool(_values_stating(said, reading))


def _values_stating(said: Quantity, reading: NewReading) -> list[float]:
    """In the reading's unit."""
    values = (
        converted(value, unit, reading.unit)
        if unit and reading.unit not in _MAY_MEAN.get(unit, ())
        else value
        for value, unit in _ways(said)
    )
    return [v for v in values if v is not None and math.isclose(v, reading.value, rel_tol=_ROUNDING)]


def _ways(said: Quantity) -> list[tuple[float, str]]:
    return said.ways() + ([(said.under, said.unit), (said.value, f"/{said.under:g}")] if said.under else [])


def _is_unit_known(reading: NewReading, evidence: Evidence) -> bool:
    known = measure_like(reading.name)
    return bool(known and known.usual == reading.unit) or reading.unit in units_in("\n".join(evidence.near))


def without_repeats(proposal: Proposal, series: Sequence[KnownSeries]) -> Proposal:
    """A reading that was said twice is kept once, and what only repeats a reading is left out.

    The first of a series may be no reading, or the only one. So its moment stays, and so does its fact,
    unless it is of a common measure, where a fact would soon be stale.
    """
    known = {key_of(each.name) for each in series}
    continued = [new for new in proposal.readings if key_of(new.name) in known]
    sure = [new for new in proposal.readings if key_of(new.name) in known or measure_like(new.name)]
    readings: dict[object, NewReading] = {}
    for new in proposal.readings:
        first = readings.setdefault(key := (key_of(new.name), new.value, new.on), new)
        readings[key] = replace(first, citations=tuple(dict.fromkeys([*first.citations, *new.citations])))
    # A fact that replaces an older one stays, or the older would.
    facts = [
        fact
        for fact in proposal.facts
        if fact.replaces or fact.contradicts_pin or fact.subject or not _only_repeats(fact, sure)
    ]
    events = [e for e in proposal.events if e.kind != "moment" or not _only_repeats(e, continued)]
    return replace(proposal, readings=list(readings.values()), facts=facts, events=events)


def _only_repeats(item: NewFact | NewEvent, readings: Sequence[NewReading]) -> bool:
    near = [r for r in readings if any(_overlap(a, b) for a in r.citations for b in item.citations)]
    if not near or _HABIT.search(item.text) or any(reading.unit in _MONEY for reading in near):
        return False
    text, named = own_words(item.text), content_terms(" ".join(reading.text for reading in near))
    amounts = [each for each in find_quantities(text) if each.unit != THOUSANDS]
    repeats = amounts and all(any(_states(each, reading) for reading in near) for each in amounts)
    is_plain = isinstance(item, NewFact) and not item.essential
    return bool(repeats) and (is_plain or len(set(content_terms(text)) - set(named)) <= _FEW_WORDS)


def _overlap(one: Citation, other: Citation) -> bool:
    first, second = sorted((one, other), key=lambda cited: cited.start or 0)
    return one.position == other.position and (second.start or 0) < (first.start or 0) + len(first.quote)
