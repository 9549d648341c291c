"""The readings in a conversation: each number that has a name, and that the classifier takes for one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.readings.candidates import Candidate, candidates_in
from consolidation.learners.builtin.readings.classifier import features_of, probability, wording_of
from consolidation.learners.builtin.readings.naming import Named, name_of
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import Citation, NewReading
from memory.language.dates import find_dates
from memory.text.spans import Span

_BAR = 0.5
# With nothing in the catalogue to say that the value is a likely one, the classifier has to be surer.
_BARS = {"counted": 0.8, "stated": 0.8, "my": 0.55, "asked": 0.6}
_MOST_WEIGHED = 300


def find_readings(own: Sequence[Unit], vectors: VectorCache) -> list[NewReading]:
    named = [(each, name) for each in candidates_in(own) if (name := name_of(each))][:_MOST_WEIGHED]
    kept = [
        (candidate, name)
        for candidate, name in named
        if probability(features_of(candidate, name), vectors.vector(wording_of(candidate)))
        > _BARS.get(name.how, _BAR)
    ]
    in_clause = Counter(candidate.unit for candidate, _ in kept)
    return [
        reading
        for candidate, name in kept
        for reading in _readings(candidate, name, shares_clause=in_clause[candidate.unit] > 1)
    ]


def _readings(candidate: Candidate, named: Named, *, shares_clause: bool) -> Iterator[NewReading]:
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
