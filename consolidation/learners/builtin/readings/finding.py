"""The readings in a conversation: each number that is surely of a series, or surely opens one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from typing import NamedTuple

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.labelling import answers_at_length
from consolidation.learners.builtin.readings.candidates import Candidate, candidates_in
from consolidation.learners.builtin.readings.joining import series_options
from consolidation.learners.builtin.readings.network import Network, shipped
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.builtin.readings.weighing import Weighed, weigh
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import Citation, NewReading, Snapshot
from memory.language.dates import find_dates
from memory.over_time.catalogue import key_of
from memory.providers.embedder import EmbedderUnavailable
from memory.text.spans import Span

_BAR = 0.7
# A wrong series is worse than a wrong point. A first reading that is passed over gets a second look.
_BAR_FOR_NEW = 0.9
# Someone who consults a PAL gives many numbers that they do not follow.
_BAR_FOR_NEW_IN_PASSING = 0.95
_BAR_FOR_NEW_IF_PLAIN = 0.8
# The name of a common measure is a claim of our own, and a phrase only repeats what was said.
_BARS_FOR_NAME = {"catalogue": 0.15, "phrase": 0.04}
_BAR_FOR_SECOND = 0.995
_MOST_WEIGHED = 100


class Choice(NamedTuple):
    candidate: Candidate
    option: Option
    probability: float


def find_readings(
    snapshot: Snapshot, own: Sequence[Unit], pal: Sequence[Unit], vectors: VectorCache
) -> list[NewReading]:
    """None while there is no embedder."""
    try:
        weighed = [weigh(each, shipped(), vectors) for each in islice(candidates_in(own, pal), _MOST_WEIGHED)]
    except EmbedderUnavailable:
        return []
    return readings_among(list(filter(None, weighed)), snapshot, shipped().joining, vectors)


def readings_among(
    numbers: Sequence[Weighed], snapshot: Snapshot, joining: Network, vectors: VectorCache
) -> list[NewReading]:
    is_consulted, choices = answers_at_length(snapshot), []
    said_before = () if is_consulted else snapshot.said_before
    for number in numbers:
        options = series_options(number, numbers, snapshot.series, said_before, vectors)
        likely = zip(options, joining.probabilities(list(options.values())), strict=True)
        choices += [
            Choice(number.candidate, option, probability)
            for option, probability in likely
            if probability > _bar(number, option, is_consulted=is_consulted)
        ]
    kept = _without_rivals(choices)
    in_clause = Counter(choice.candidate.unit for choice in kept)
    return [
        reading
        for candidate, option, _ in kept
        for reading in _readings(candidate, option, shares_clause=in_clause[candidate.unit] > 1)
    ]


def _bar(number: Weighed, option: Option, *, is_consulted: bool) -> float:
    if option.origin == "known":
        return _BAR
    if number.name_probability < _BARS_FOR_NAME[option.origin]:
        return 1
    if is_consulted:
        return _BAR_FOR_NEW_IN_PASSING
    return _BAR_FOR_NEW_IF_PLAIN if number.is_plain else _BAR_FOR_NEW


def _without_rivals(choices: Sequence[Choice]) -> list[Choice]:
    """A series seldom has two values for one day, so any but the likeliest has to be very sure."""
    likeliest: dict[object, Choice] = {}
    dropped = []
    for choice in sorted(choices, key=lambda each: -each.probability):
        day = _day(choice.candidate, choice.candidate.piece.of(choice.candidate.clause))
        first = likeliest.setdefault((key_of(choice.option.name), day), choice)
        if choice.option.value != first.option.value and choice.probability < _BAR_FOR_SECOND:
            dropped.append(choice)
    return [choice for choice in choices if choice not in dropped]


def _readings(candidate: Candidate, named: Option, *, shares_clause: bool) -> Iterator[NewReading]:
    cited = candidate.unit.citation
    if shares_clause:
        # So that forgetting one leaves the other.
        words = candidate.piece.of(cited.quote).lstrip(" ,;")
        cited = Citation(cited.position, words, (cited.start or 0) + candidate.piece.end - len(words))
    citations = [*([named.source.citation] if named.source else []), cited]
    day = _day(candidate, cited.quote)
    yield NewReading(named.name, named.value, citations, named.unit, day)
    if candidate.quantity.under:
        yield NewReading("diastolic blood pressure", candidate.quantity.under, citations, named.unit, day)


def _day(candidate: Candidate, words: str) -> date | None:
    """None for the day on which it was said."""
    today = candidate.unit.said_at.date()
    asked = [question.text for question in candidate.questions[:1] if question.asks and candidate.is_first]
    for text in (words, *asked):
        for phrase in find_dates(text):
            said = Span(phrase.start, phrase.end).of(text)
            if phrase.form in ("slashed", "stretch") or phrase.preposition in ("since", "by", "until"):
                continue
            if said not in candidate.quantity.span.of(candidate.clause) and (
                days := phrase.days(today, past=True)
            ):
                return days[0] + (days[1] - days[0]) / 2 if days[1] < today else None
    return None
