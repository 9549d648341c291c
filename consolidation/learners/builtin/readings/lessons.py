"""What each of the three networks is shown of the examples, and what it should answer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from random import Random
from typing import NamedTuple

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import topic_terms
from consolidation.learners.builtin.readings.examples import Example, Person
from consolidation.learners.builtin.readings.joining import fit_of, series_options
from consolidation.learners.builtin.readings.network import Row
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.interface import KnownSeries
from memory.language.quantities import unit_named
from memory.over_time.catalogue import key_of
from memory.over_time.series import Reading, Series

_STORES = 3
"""For each conversation, so many stores are made up for it to be said to."""
_MISSED = 0.2
_UNLIKE = 0.65
_NO_NAME_WEIGHT = 0.4
_TRIES = 4

Labelled = tuple[str, KnownSeries]


class Lesson(NamedTuple):
    rows: Sequence[Row]
    right: Sequence[bool]
    weight: float


def wording_lessons(people: Sequence[Person]) -> list[Lesson]:
    return [
        Lesson([each.wording], [each.series is not None], person.weight)
        for person in people
        for each in person.examples
        if each.is_sure
    ]


def naming_lessons(people: Sequence[Person]) -> list[Lesson]:
    return [lesson for person in people for lesson in _naming_lessons(person) if lesson.rows]


def _naming_lessons(person: Person) -> Iterator[Lesson]:
    measured = topic_terms(" ".join([*person.measures, *(each.series or "" for each in person.examples)]))
    for each in (example for example in person.examples if example.is_sure):
        if each.series:
            yield Lesson(each.names, each.well_named, person.weight)
        elif each.series is None:
            # The words beside other numbers show what is no name. But a goal is beside a good one.
            named = zip(each.options, each.names, strict=True)
            rows = [
                row for o, row in named if o.origin == "phrase" and measured.isdisjoint(topic_terms(o.name))
            ]
            yield Lesson(rows, [False] * len(rows), person.weight * _NO_NAME_WEIGHT)


def joining_lessons(people: Sequence[Person], vectors: VectorCache) -> list[Lesson]:
    random = Random(0)
    everyones = series_of(people)
    return [lesson for person in people for lesson in _joining_lessons(person, everyones, random, vectors)]


def series_of(people: Sequence[Person]) -> list[Labelled]:
    own = (_by_series(person) for person in people if person.weight == 1)
    return [(label, _known(readings[:3])) for each in own for label, readings in each.items()]


def _joining_lessons(
    person: Person, everyones: Sequence[Labelled], random: Random, vectors: VectorCache
) -> Iterator[Lesson]:
    by_series, conversations = _by_series(person), defaultdict(list)
    for example in person.examples:
        conversations[example.conversation].append(example)
    for number, examples in conversations.items():
        beside = [each.weighed for each in examples if each.weighed]
        earlier = (each.exchange for each in person.examples if each.conversation < number)
        said_before = list(dict.fromkeys(earlier)) if person.weight == 1 else []
        for draw in range(_STORES if person.weight == 1 else 1):
            store = _store(by_series, number, random, in_order=draw % 3 != 2) if person.weight == 1 else {}
            for each in examples:
                if not (each.weighed and each.is_sure):
                    continue
                known = [*store.values(), *_stranger(each, by_series, everyones, random, vectors)]
                if options := series_options(each.weighed, beside, known, said_before, vectors):
                    right = _right(list(options), each, store.get(each.series or ""))
                    yield Lesson(list(options.values()), right, person.weight)


def _stranger(
    example: Example, own: Iterable[str], everyones: Sequence[Labelled], random: Random, vectors: VectorCache
) -> list[KnownSeries]:
    """Someone else's series, which teaches that the right size is not enough.

    A number that has a name of its own is more often shown one that it would fit.
    """
    is_named = example.weighed and example.weighed.name_probability > 0.6
    for label, series in random.sample(everyones, _TRIES if is_named else 1) if example.series != "" else ():
        fit = fit_of(example.candidate.quantity, series)
        names = [(one, other) for one in (label, series.name) for other in own]
        if fit and fit.distance < 1 and all(_differ(*pair, vectors) for pair in names):
            return [series]
    return []


def _differ(one: str, other: str, vectors: VectorCache) -> bool:
    keys = key_of(one), key_of(other)
    return not (keys[0] <= keys[1] or keys[1] <= keys[0]) and vectors.likeness(one, other) < _UNLIKE


def _right(options: Sequence[Option], example: Example, own: KnownSeries | None) -> list[bool]:
    joins = [o.origin == "known" and own is not None and key_of(own.name) <= key_of(o.name) for o in options]
    opens = example.series is not None and not any(joins)
    return [option.origin != "known" for option in options] if opens else joins


def _by_series(person: Person) -> dict[str, list[Example]]:
    found = defaultdict(list)
    for example in person.examples:
        if example.series and not example.candidate.quantity.under:
            found[example.series].append(example)
    return found


def _store(
    by_series: dict[str, list[Example]], conversation: int, random: Random, *, in_order: bool
) -> dict[str, KnownSeries]:
    """With most of the readings that came before the conversation, or else with a few of any time."""
    store = {}
    for label, readings in by_series.items():
        others = [each for each in readings if each.conversation != conversation]
        if in_order:
            held = [each for each in others if each.conversation < conversation and random.random() > _MISSED]
        else:
            held = random.sample(others, min(len(others), random.choice((1, 1, 2, 3))))
        # A series is not there until one of its readings is plain enough to open it.
        if any(not in_order or (each.weighed and each.weighed.logit > random.uniform(0, 5)) for each in held):
            store[label] = _known(sorted(held, key=lambda each: abs(each.conversation - conversation)))
    return store


def _known(readings: Sequence[Example]) -> KnownSeries:
    """As the learner would have named it. The readings are in order of nearness."""
    opener = max(readings, key=lambda each: each.weighed.name_probability if each.weighed else 0)
    name = opener.weighed.name if opener.weighed and opener.weighed.name_probability > 0.4 else None
    series, start = Series(name.name if name else opener.series or "", ""), datetime(2026, 1, 1, tzinfo=UTC)
    for each in sorted(readings, key=lambda each: each.conversation):
        value, unit = each.amount
        unit = unit_named(unit or (name.unit if name and each is opener else ""))
        series.unit = series.unit or unit
        series.readings.append(Reading(each, start + timedelta(each.conversation), "", value, unit))
    values, nearest = series.values(), readings[:3]
    units = sorted({each.unit for each in series.readings if each.unit})
    words = [
        f"{each.candidate.question.text if each.candidate.question and each.candidate.is_answer else ''} "
        f"{each.candidate.clause}".strip()
        for each in nearest
    ]
    return KnownSeries(series.name, series.unit, [values[each] for each in nearest], units, words)
