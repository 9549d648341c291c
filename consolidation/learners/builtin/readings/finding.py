"""The readings in a conversation: each number that the classifier takes for one, with its likeliest name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from typing import NamedTuple

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.labelling import answers_at_length
from consolidation.learners.builtin.readings.candidates import Candidate, candidates_in
from consolidation.learners.builtin.readings.classifier import probabilities
from consolidation.learners.builtin.readings.naming import options_for
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import Citation, KnownSeries, NewReading, Snapshot
from memory.language.dates import find_dates
from memory.over_time.catalogue import key_of
from memory.text.spans import Span

_BAR = 0.6
# A wrong series is worse than a wrong point, and draws more wrong points to it.
_BAR_FOR_NEW = 0.65
# Someone who consults a PAL gives many numbers that they do not follow.
_BAR_FOR_NEW_IN_PASSING = 0.9
_BAR_FOR_SECOND = 0.93
_MOST_WEIGHED = 100


class Choice(NamedTuple):
    candidate: Candidate
    option: Option
    probability: float


def find_readings(snapshot: Snapshot, own: Sequence[Unit], vectors: VectorCache) -> list[NewReading]:
    real = (
        each for each in candidates_in(own) if each.is_answer or each.unit.score("exercise", "fiction") < 1
    )
    choices = (_choice(each, snapshot.series, vectors) for each in islice(real, _MOST_WEIGHED))
    for_new = _BAR_FOR_NEW_IN_PASSING if answers_at_length(snapshot) else _BAR_FOR_NEW
    kept = _without_rivals(
        [c for c in choices if c and c.probability > (_BAR if c.option.origin == "known" else for_new)]
    )
    in_clause = Counter(choice.candidate.unit for choice in kept)
    return [
        reading
        for candidate, option, _ in kept
        for reading in _readings(candidate, option, shares_clause=in_clause[candidate.unit] > 1)
    ]


def _choice(candidate: Candidate, known: Sequence[KnownSeries], vectors: VectorCache) -> Choice | None:
    options = options_for(candidate, known, vectors)
    if not options:
        return None
    likely = dict(zip(options, probabilities(candidate, options, vectors), strict=True))
    best = max(options, key=likely.__getitem__)
    # Doubt about what to call it is no doubt that it is a reading, but doubt between two series counts.
    probability = sum(likely[each] for each in options if each is best or each.origin != "known")
    return Choice(candidate, best, probability)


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
