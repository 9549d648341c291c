"""What speaks for putting a number in each of the store's series, and for opening a new one with it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import topic_terms
from consolidation.learners.builtin.readings.cues import is_cued
from consolidation.learners.builtin.readings.network import Row
from consolidation.learners.builtin.readings.options import GENERIC, Option
from consolidation.learners.builtin.readings.weighing import Weighed
from consolidation.learners.builtin.readings.wording import doubts_in
from consolidation.learners.interface import Exchange, KnownSeries
from memory.language.quantities import UNITS, Quantity, find_quantities
from memory.over_time.catalogue import Key, is_one_thing, key_of, measure_named
from memory.over_time.series import Series

_NEAR = 0.3
_RECURS_WITHIN = 0.8
_FAR = 2.5
_CLOSE = ("unit", "piece", "question")
_SURE_NAME = 0.75


class Fit(NamedTuple):
    distance: float
    """From the nearest of the series' values, as the logarithm of their ratio."""
    value: float
    unit: str
    shown: float
    """In the series' unit."""


def fit_of(quantity: Quantity, series: KnownSeries) -> Fit | None:
    """The way to read it that is nearest to the series' values. None if it cannot be of that series."""
    into, measure, found = Series(series.name, series.unit), measure_named(series.name), []
    # Each of a blood pressure's two numbers has a series of its own, whatever the store holds.
    for value, way in () if quantity.under else quantity.ways():
        said = "£" if (way, series.unit) == ("lb", "£") else way
        if said and not series.unit and measure and not measure.admits(value, said):
            continue
        for unit in [said] if said else dict.fromkeys([series.unit, *series.given_units]):
            shown = into.value_of(value, unit)
            if shown is not None and not (unit[:1] == "/" and unit[1:].isdecimal() and value > int(unit[1:])):
                found.append(Fit(min(_distance(shown, each) for each in series.values), value, unit, shown))
    # A bare number is in the series' own unit wherever that will do.
    usual = [each for each in found if each.unit == series.unit and each.distance < _NEAR]
    return min(usual or [each for each in found if each.distance < _FAR], default=None)


def series_options(
    number: Weighed,
    beside: Sequence[Weighed],
    known: Sequence[KnownSeries],
    said_before: Sequence[Exchange],
    vectors: VectorCache,
) -> dict[Option, Row]:
    """`beside` has all of the conversation's numbers, which compete for a series."""
    fits = [(series, fit) for series in known if (fit := fit_of(number.candidate.quantity, series))]
    options = [_joining(number, series, fit, vectors) for series, fit in fits]
    for option, (series, fit) in zip(options, fits, strict=True):
        option.features |= _rivalry(number, beside, series, fit)
    options = [option for option in options if not _is_of_another(number, option)]
    name = number.name
    if name and not any(_would_join(name, option) for option in options):
        options.append(_opening(number, name, known, options, vectors))
        options[-1].features |= _recurrence(name, said_before) | _namesake(number, name, beside)
    shared = _of_the_number(number, beside)
    return {option: Row(shared | option.features) for option in options}


def _would_join(name: Option, series: Option) -> bool:
    """A series that was opened under this name would only become that one."""
    own, other = key_of(name.name), key_of(series.name)
    return own == other or (own < other and "vague True" in name.features)


def _is_of_another(number: Weighed, option: Option) -> bool:
    """Whether it is of something else than the series, however well its size fits."""
    features = option.features
    name = number.name if number.name and number.names[number.name] > _SURE_NAME else None
    keys = {key_of(each.name) for each in (name, option) if each and is_one_thing(each.name)}
    # Back pain is never the knee pain, nor a 10k the 5k. Nor are twelve orders twelve seconds.
    if (
        name
        and len(keys) == 2
        and frozenset.intersection(*keys)
        and any(f"kind {s}" in name.features for s in _CLOSE)
    ):
        return True
    if "counts its own False" in features and option.unit in UNITS:
        return True
    if option.how not in ("nowhere", "previous", "reply") or any(
        f"words shared {s}" in features for s in _CLOSE
    ):
        return False
    # Nothing points to the series, and the number has a name, a unit or a scale of its own.
    has_name = name is not None and name.how in _CLOSE and len(keys) == 2
    is_owned = name is not None and "name after my" in name.features and "phrase name is far" in features
    has_unit = "units extra" in features and number.candidate.unit_kind not in ("rating", "score")
    is_foreign = "counts its own False" in features or "units other scale" in features
    return has_name or is_owned or has_unit or is_foreign


def _distance(one: float, other: float) -> float:
    return abs(math.log((abs(one) + 1) / (abs(other) + 1)))


def _chance(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def _of_the_number(number: Weighed, beside: Sequence[Weighed]) -> dict[str, float]:
    candidate, doubts = number.candidate, doubts_in(number.wording)
    return dict.fromkeys(doubts, 1.0) | {
        "always": 1.0,
        "no doubt": not doubts,
        "plain": number.is_plain,
        "logit": number.logit / 2,
        "chance": 2 * _chance(number.logit) - 1,
        "answers": candidate.is_answer,
        "bare": candidate.is_bare,
        "first": candidate.is_first,
        "counted": bool(candidate.counted),
        "whole": candidate.quantity.value % 1 == 0,
        "size": min(math.log10(abs(candidate.quantity.value) + 1), 4) / 2,
        f"unit {candidate.unit_kind}": 1.0,
        "name probability": 2 * number.name_probability - 1,
        f"name from {number.name.origin if number.name else 'nowhere'}": 1.0,
        "others in the turn": min(sum(_in_one_turn(number, other) for other in beside) - 1, 2) / 2,
    }


def _in_one_turn(one: Weighed, other: Weighed) -> bool:
    return one.candidate.unit.citation.position == other.candidate.unit.citation.position


def _opening(
    number: Weighed, name: Option, known: Sequence[KnownSeries], joins: Sequence[Option], vectors: VectorCache
) -> Option:
    features = {
        "opens": 1.0,
        f"opens from {name.origin} {name.how.split()[0]}": 1.0,
        "opens, logit": number.logit / 2,
        "opens, name probability": 2 * number.name_probability - 1,
        "opens, vague": "vague True" in name.features,
        "opens, like the number": 3 * _likeness(name.name, number, "number", vectors),
        "opens, like a series": 2
        * max((vectors.likeness(name.name, each.name) for each in joins), default=0),
        "opens beside others": bool(known),
    }
    return replace(name, features=features)


def _recurrence(name: Option, said_before: Sequence[Exchange]) -> dict[str, float]:
    """What is followed over time comes up again, with another number of about the same size."""
    series, terms, times = (
        KnownSeries(name.name, name.unit, [name.value]),
        topic_terms(name.name) - GENERIC,
        0,
    )
    for prompt, reply in said_before:
        words = f"{prompt} {reply}".lower()
        if any(f" {term}" in f" {words}" for term in terms) or is_cued(name.name, words):
            fits = (fit_of(quantity, series) for quantity in find_quantities(reply))
            times += any(fit and 0 < fit.distance < _RECURS_WITHIN for fit in fits)
    return {"opens, recurs": 1.5 * (times > 0), "opens, recurs again": times > 1}


def _namesake(number: Weighed, name: Option, beside: Sequence[Weighed]) -> dict[str, float]:
    """Of two numbers with one name, the less likely is often the goal, or someone else's."""
    alike = (each for each in beside if each.name and key_of(each.name.name) == key_of(name.name))
    return {"opens, outdone": min(max(each.logit for each in alike) - number.logit, 4) / 2}


def _joining(number: Weighed, series: KnownSeries, fit: Fit, vectors: VectorCache) -> Option:
    candidate, terms = number.candidate, topic_terms(series.name) - GENERIC
    naming = [
        scope
        for scope, (text, said) in zip(candidate.scopes, number.scope_words, strict=True)
        if terms & said or is_cued(series.name, text)
    ]
    where = naming[0].how if naming else "nowhere"
    source = candidate.question if where == "question" or candidate.is_answer else None
    option = Option(series.name, fit.value, fit.unit, where, source, "known")
    option.note("joins", f"named {where}", f"units {_units(candidate.quantity.unit, series)}")
    option.features |= (
        _by_size(fit, series) | _by_words(number, series) | _by_meaning(number, series, vectors)
    )
    name, measure = number.name, measure_named(series.name)
    if name and measure and measure.vague and "vague False" not in name.features:
        # The "pain" of before will join the "knee pain" of now.
        is_fuller = key_of(series.name) < key_of(name.name) and number.names[name] > 0.5
        option.name = name.name if is_fuller else option.name
    return option


def _units(said: str, series: KnownSeries) -> str:
    if not said:
        return "bare" if series.unit else "both bare"
    if said in (series.unit, *series.given_units):
        return "same"
    return "extra" if not series.unit else "other scale" if said[0] == "/" == series.unit[0] else "other"


def _by_size(fit: Fit, series: KnownSeries) -> dict[str, float]:
    spread = _distance(max(series.values), min(series.values))
    return {f"within {step}": math.exp(-fit.distance / step) for step in (0.05, 0.2, 0.6)} | {
        "distance": fit.distance,
        "distance from the latest": min(_distance(fit.shown, series.values[0]), _FAR),
        "distance in spreads": math.log1p(fit.distance / (spread + 0.1)),
        "repeats a value": fit.shown in series.values,
        "one value": len(series.values) == 1,
        "on a scale": series.unit.startswith("/"),
        "both have fractions": bool(fit.shown % 1) and any(value % 1 for value in series.values),
        "only it has a fraction": bool(fit.value % 1) and not any(value % 1 for value in series.values),
    }


def _by_words(number: Weighed, series: KnownSeries) -> dict[str, float]:
    """Against its name, and the words that its other readings were given in."""
    candidate, name = number.candidate, topic_terms(series.name)
    before = {term for term in topic_terms(" ".join(series.words)) if term[0].isalpha()}
    near: set[str] = set()
    features: dict[str, float] = {}
    for scope, (_, said) in zip(candidate.scopes, number.scope_words, strict=True):
        near |= said
        if before & said:
            features[f"words shared {scope.how}"] = 1.0
    features["share of its name"] = len(name & near) / max(len(name), 1)
    if counted := topic_terms(candidate.counted):
        is_own = counted & (name | before) or is_cued(series.name, candidate.counted)
        features[f"counts its own {bool(is_own)}"] = 1.0
    return features


def _by_meaning(number: Weighed, series: KnownSeries, vectors: VectorCache) -> dict[str, float]:
    key, words = key_of(series.name), " ".join(series.words) or series.name
    features: dict[str, float] = defaultdict(float)
    for option, probability in number.names.items():
        if probability > 0.02:
            likeness = vectors.likeness(option.name, series.name)
            features[f"{option.origin} name {_relation(option, key, likeness)}"] += 2 * probability
            features["like names"] += 2 * probability * (2 * likeness - 1)
    for part in ("number", "phrase", "passage"):
        features[f"name like the {part}"] = 3 * _likeness(series.name, number, part, vectors)
        features[f"words like the {part}"] = 3 * _likeness(words, number, part, vectors)
    for part in ("question", "reply"):
        said = " ".join(scope.text for scope in number.candidate.scopes if scope.how == part)
        features[f"name like the {part}"] = 3 * vectors.likeness(series.name, said) if said else 0.0
    return features


def _relation(option: Option, key: Key, likeness: float) -> str:
    own = key_of(option.name)
    if own == key:
        return "is the same"
    if own < key or key < own:
        is_whole = option.origin == "catalogue" and "vague False" in option.features
        return "is another" if is_whole and own < key else "overlaps"
    return "is another" if own & key else "is near" if likeness > 0.4 else "is far"


def _likeness(text: str, number: Weighed, part: str, vectors: VectorCache) -> float:
    vector = vectors.vector(text)
    return 0.0 if vector is None else float(vector @ getattr(number.meaning, part))


def _rivalry(number: Weighed, beside: Sequence[Weighed], series: KnownSeries, fit: Fit) -> dict[str, float]:
    """A conversation seldom has two readings of one series."""
    rivals = [
        (_chance(other.logit) * math.exp(-its.distance), _in_one_turn(number, other))
        for other in beside
        if (its := fit_of(other.candidate.quantity, series)) and its.shown != fit.shown
    ]
    return {
        "rival": 2 * max((strength for strength, _ in rivals), default=0),
        "rival in the turn": 2 * max((strength for strength, is_near in rivals if is_near), default=0),
    }
