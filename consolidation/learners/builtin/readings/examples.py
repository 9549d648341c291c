"""The files in training/, as numbers with their options and the right ones among those."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from random import Random
from typing import NamedTuple

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import topic_terms
from consolidation.learners.builtin.labelling import label_units
from consolidation.learners.builtin.readings.candidates import Candidate, candidates_in
from consolidation.learners.builtin.readings.naming import options_for
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.builtin.units import read_units
from consolidation.learners.interface import KnownSeries, SaidTurn, Snapshot
from memory.over_time.catalogue import key_of, measure_named
from memory.over_time.series import Series
from memory.roles import preset

TRAINING = Path(__file__).with_name("training")

_FILLS_A_FRAME = 3
_PERSON_WEIGHT = 2.5
_FIRST_WEIGHT = 1.5
_MARK = re.compile(r"\[([^]|]+)(?:\|([^]]+))?\]")
# The main classifier's sentences with these labels hold no reading, whatever numbers they have.
_NO_READING = re.compile(
    r"(?:exercise|fiction|remark|request|people|plan|goal|commitment|possession|identity)~?: (.*)"
)


class Example(NamedTuple):
    candidate: Candidate
    options: list[Option]
    right: list[Option]
    may_be_none: bool
    weight: float = 1


def read_examples(vectors: VectorCache) -> Iterator[Example]:
    yield from sentence_examples(vectors)
    for name in ("people.txt", "histories.txt"):
        for person in (TRAINING / name).read_text(encoding="utf-8").split("\n\n"):
            yield from person_examples(person, vectors)


def sentence_examples(vectors: VectorCache) -> Iterator[Example]:
    """Each is said to a store that has other series, and a frame also to one that has its own."""
    lines = (TRAINING / "sentences.txt").read_text(encoding="utf-8").splitlines()
    fills = [line[2:].split(" | ") for line in lines if line.startswith("= ")]
    series = [
        KnownSeries(name, unit, [value]) for name, a, *_ in fills for value, unit in [_amount(a, vectors)]
    ]
    turns, random = cycle(zip(fills, series, strict=True)), Random(0)
    asides = cycle(line[2:] for line in lines if line.startswith("~ "))
    for line in (line for line in lines if line and line[0] not in "#=~"):
        for _ in range(_FILLS_A_FRAME if "{" in line else 1):
            fill, own = next(turns)
            filled = line.format(**dict(zip(("name", "a", "b", "by"), fill, strict=True)))
            question, bar, said = filled.rpartition(" || ")
            for text in (filled, question + bar + next(asides).replace("…", said)):
                for candidate, label in _marked(text, vectors):
                    label = own.name if label == "" and "{" in line else label
                    others = [s for s in random.sample(series, 2) if label != "" and s.name != own.name]
                    if others and "{name}" in line and random.random() < 0.25:
                        # Only its name tells this one from the right one.
                        others[0] = KnownSeries(others[0].name, own.unit, own.values)
                    known = None
                    if "{" in line and random.random() < 0.55:
                        value, unit = _amount(fill[2], vectors)
                        known = KnownSeries(own.name, own.unit, [value] if unit == own.unit else own.values)
                    yield from _example(candidate, label, known, others, vectors)
    for path in sorted((TRAINING.parents[1] / "training").glob("*.txt")):
        for line in _NO_READING.findall(path.read_text(encoding="utf-8")):
            if "[" not in line and re.search(r"\d|ty\b|teen\b", line):
                for candidate, _label in _marked(line, vectors):
                    yield from _example(candidate, None, None, random.sample(series, 2), vectors)


def person_examples(person: str, vectors: VectorCache) -> Iterator[Example]:
    """Each reading is said once as the first of its series, and once with the series known."""
    said = [
        each for line in person.splitlines() if line and line[0] != "#" for each in _marked(line, vectors)
    ]
    firsts: dict[str, Option] = {}
    for candidate, label in said:
        if label and label not in firsts:
            named = _well_named(options_for(candidate, (), vectors), label, vectors)
            firsts[label] = named[0] if named else Option(label, *candidate.amount(), "")

    def series(label: str, place: int) -> KnownSeries:
        into = Series(firsts[label].name, firsts[label].unit)
        places = [at for at, (_, other) in enumerate(said) if other == label and at != place]
        values = [firsts[label].value]
        for at in [at for at in places if at < place] or places[:1]:
            ways = (into.value_of(*way) or 0.0 for way in said[at][0].quantity.ways())
            values.append(min(ways, key=lambda value: abs(value - values[0])))
        units = [said[at][0].amount()[1] for at in places if at < place]
        return KnownSeries(into.name, into.unit, values[1:][-3:] or values, list(filter(None, units)))

    for place, (candidate, label) in enumerate(said):
        others = [series(other, place) for other in firsts if other != label]
        for own in [None, series(label, place)] if label else [None]:
            # Few readings are the first of their series.
            weight = _FIRST_WEIGHT if label and not own else _PERSON_WEIGHT
            yield from (e._replace(weight=weight) for e in _example(candidate, label, own, others, vectors))


def _marked(line: str, vectors: VectorCache) -> Iterator[tuple[Candidate, str | None]]:
    """Each number, with its series: empty if the line does not name it, and None if it is no reading."""
    question, _, marked = line.rpartition(" || ")
    labels = {len(_MARK.sub(r"\1", marked[: mark.start()])): mark[2] or "" for mark in _MARK.finditer(marked)}
    at = datetime(2026, 1, 1, tzinfo=UTC)
    turns = [SaidTurn(0, "assistant", question, at)] if question else []
    turns.append(SaidTurn(1, "user", _MARK.sub(r"\1", marked), at))
    own, _pal = read_units(turns)
    label_units(own, Snapshot(preset("general"), turns), vectors)
    for candidate in candidates_in(own):
        yield candidate, labels.get((candidate.unit.citation.start or 0) + candidate.quantity.span.start)


def _amount(words: str, vectors: VectorCache) -> tuple[float, str]:
    return next(_marked(f"it was {words}", vectors))[0].amount()


def _example(
    candidate: Candidate,
    label: str | None,
    own: KnownSeries | None,
    others: Sequence[KnownSeries],
    vectors: VectorCache,
) -> Iterator[Example]:
    options = options_for(candidate, [*filter(None, [own]), *others], vectors)
    new = [option for option in options if option.origin != "known"]
    if label is None:
        right = []
    elif label:
        key = key_of(own.name if own else label)
        right = [each for each in options if each.origin == "known" and key <= key_of(each.name)]
        right = right or _well_named(new, label, vectors)
    else:
        right = [option for option in new if option.origin == "catalogue"] or new
    if options:
        # A reading with no good name teaches only that it is of none of the other series.
        yield Example(candidate, options, right or (new if label else []), not right)


def _well_named(options: Sequence[Option], label: str, vectors: VectorCache) -> list[Option]:
    """Those whose names come closest to the label, if any is close."""

    def closeness(option: Option) -> float:
        if key_of(option.name) == key_of(label):
            return 1.2
        measure = measure_named(option.name)
        shares = not topic_terms(option.name).isdisjoint(topic_terms(label))
        is_exact = option.origin == "catalogue" and not (measure and measure.vague)
        return vectors.likeness(option.name, label) + 0.15 * shares + 0.15 * is_exact

    best = max(map(closeness, options), default=0)
    return sorted((o for o in options if closeness(o) >= max(0.5, best - 0.1)), key=closeness, reverse=True)
