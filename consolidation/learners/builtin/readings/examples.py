"""Labelled numbers, from the benchmark's histories and the files in training/."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import cycle, groupby, islice
from pathlib import Path
from string import digits
from typing import Any, NamedTuple

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import topic_terms
from consolidation.learners.builtin.labelling import label_units
from consolidation.learners.builtin.readings.candidates import Candidate, candidates_in
from consolidation.learners.builtin.readings.cues import catalogue_options
from consolidation.learners.builtin.readings.naming import name_options, name_rows
from consolidation.learners.builtin.readings.network import Row
from consolidation.learners.builtin.readings.options import GENERIC, Option
from consolidation.learners.builtin.readings.weighing import Weighed
from consolidation.learners.builtin.readings.wording import Meaning, meaning_of, wording_row
from consolidation.learners.builtin.units import read_units
from consolidation.learners.interface import Exchange, SaidTurn, Snapshot
from memory.language.quantities import find_quantities
from memory.over_time.catalogue import key_of
from memory.over_time.conversion import converted
from memory.roles import preset
from memory.text.spans import Span

TRAINING = Path(__file__).with_name("training")
HISTORIES = "tuning_*.json"
FOLDS = 6

_AT = datetime(2026, 1, 1, tzinfo=UTC)
_FILLS_A_FRAME = 5
_OTHERS_A_FRAME = 1
_SENTENCE_WEIGHT = 0.5
_GOOD_NAME = 0.62
_MARK = re.compile(r"\[([^]|]+)(?:\|([^]]+))?\]")
# The main classifier's sentences with these labels hold no reading, whatever numbers they have.
_NO_READING = re.compile(
    r"(?:exercise|fiction|remark|request|people|plan|goal|commitment|possession|identity)~?: (.*)"
)


@dataclass(eq=False)
class Example:
    candidate: Candidate
    conversation: int
    exchange: Exchange
    meaning: Meaning
    wording: Row
    options: list[Option]
    names: list[Row]
    """One for each option."""
    series: str | None = None
    """None if it is no reading, and empty if its series is not named."""
    amount: tuple[float, str] = (0, "")
    well_named: list[bool] = field(default_factory=list)
    is_sure: bool = True
    """False if the labels leave open whether it is the number that they mean."""
    weighed: Weighed | None = None
    """By networks that have not seen it."""


class Person(NamedTuple):
    examples: list[Example]
    fold: int
    weight: float = 1
    measures: Sequence[str] = ()
    """Those that they name, with or without a reading."""


def read_people(histories: Path, vectors: VectorCache) -> list[Person]:
    """The histories of one writer, whose files' names differ only in their number, share a fold."""
    paths = sorted(histories.glob(HISTORIES))
    writers = groupby(paths, lambda path: path.stem.rstrip(digits))
    people = [
        Person(_history(json.loads(path.read_text(encoding="utf-8")), vectors), at % FOLDS)
        for at, (_, own) in enumerate(writers)
        for path in own
    ]
    blocks = (TRAINING / "people.txt").read_text(encoding="utf-8").split("\n\n")
    people += [Person(_marked(block.splitlines(), vectors), at % FOLDS) for at, block in enumerate(blocks)]
    return people + [
        Person(_marked(lines, vectors), at % FOLDS, _SENTENCE_WEIGHT, measures)
        for at, (lines, measures) in enumerate(_sentences())
    ]


def _history(history: dict[str, Any], vectors: VectorCache) -> list[Example]:
    found = []
    for number, conversation in enumerate(history["conversations"]):
        at = datetime.fromisoformat(conversation["at"])
        turns = [
            SaidTurn(position, "user" if who == "U" else "assistant", text, at)
            for position, (who, text) in enumerate(conversation["turns"])
        ]
        examples = _examples(Snapshot(preset(history["role"]), turns), number, vectors)
        for label in (each for each in history["readings"] if each["conversation"] == number):
            alike = {e: way for e in examples if e.series is None and (way := _way(e.candidate, label))}
            placed = [each for each in alike if _is_where(each.candidate, label, turns)]
            for each in alike:
                each.is_sure = len(placed) == 1 and each in placed
            if placed:
                _label(placed[0], label["series"], alike[placed[0]], vectors)
        found += examples
    return found


def _way(candidate: Candidate, label: dict[str, Any]) -> tuple[float, str] | None:
    """The way to read the number that gives the label's value."""
    for value, unit in candidate.quantity.ways():
        given = converted(value, unit, label["unit"]) if unit and label["unit"] else None
        if math.isclose(value if given is None else given, label["value"], rel_tol=0.005):
            return value, unit
    return None


def _is_where(candidate: Candidate, label: dict[str, Any], turns: Sequence[SaidTurn]) -> bool:
    """Not every label says where its number is."""
    if "turn" not in label:
        return True
    places = re.finditer(re.escape(label["said"]), turns[label["turn"]].text)
    is_there = any(candidate.span.overlaps(Span(*place.span())) for place in places)
    return is_there and candidate.unit.citation.position == label["turn"]


def _sentences() -> Iterator[tuple[list[str], list[str]]]:
    """Each line with its variants, as if one person had said them, and the measures that fill it."""
    lines = (TRAINING / "sentences.txt").read_text(encoding="utf-8").splitlines()
    fills, others, asides = (
        cycle([line[2:] for line in lines if line.startswith(f"{mark} ")]) for mark in "=!~"
    )
    for line in (line for line in lines if line and line[0] not in "#=!~"):
        own = list(islice(fills, _FILLS_A_FRAME if "{" in line else 0))
        variants = [_filled(line.replace("[{a}]", "[{a}|{name}]"), fill) for fill in own] or [line]
        if "{name}" in line and line.count("[") == 1:
            variants += [_filled(_MARK.sub(r"\1", line), fill) for fill in islice(others, _OTHERS_A_FRAME)]
        for question, bar, said in [variant.rpartition(" || ") for variant in variants]:
            variants.append(question + bar + next(asides).replace("…", said))
        yield variants, [fill.partition(" | ")[0] for fill in own]
    for path in sorted((TRAINING.parents[1] / "training").glob("*.txt")):
        for line in _NO_READING.findall(path.read_text(encoding="utf-8")):
            if "[" not in line and re.search(r"\d|ty\b|teen\b", line):
                yield [line], []


def _filled(frame: str, fill: str) -> str:
    return frame.format(**dict(zip(("name", "a", "b", "by"), fill.split(" | "), strict=True)))


def _marked(lines: Sequence[str], vectors: VectorCache) -> list[Example]:
    """Each line is a conversation."""
    found = []
    for number, line in enumerate(line for line in lines if line and line[0] != "#"):
        question, _, marked = line.rpartition(" || ")
        labels = {
            len(_MARK.sub(r"\1", marked[: mark.start()])): mark[2] or "" for mark in _MARK.finditer(marked)
        }
        turns = [SaidTurn(0, "assistant", question, _AT)] if question else []
        turns.append(SaidTurn(1, "user", _MARK.sub(r"\1", marked), _AT))
        for example in _examples(Snapshot(preset("general"), turns), number, vectors):
            if (series := labels.get(example.candidate.span.start)) is not None:
                _label(example, series, example.candidate.amount(), vectors)
            found.append(example)
    return found


def _examples(snapshot: Snapshot, conversation: int, vectors: VectorCache) -> list[Example]:
    if not any(turn.role == "user" and find_quantities(turn.text) for turn in snapshot.turns):
        return []
    own, pal = read_units(snapshot.turns)
    label_units(own, snapshot, vectors)
    found = []
    for candidate in candidates_in(own, pal):
        meaning = meaning_of(candidate, vectors)
        cued = catalogue_options(candidate, meaning.passage)
        options = name_options(candidate, cued)
        rows = wording_row(candidate, meaning, cued), options, name_rows(candidate, options, meaning, vectors)
        said = {turn.position: turn.text for turn in snapshot.turns}
        position = candidate.unit.citation.position
        exchange = Exchange(said.get(position - 1, "") if candidate.unit.prompt else "", said[position])
        found.append(Example(candidate, conversation, exchange, meaning, *rows))
    return found


def _label(example: Example, series: str, amount: tuple[float, str], vectors: VectorCache) -> None:
    def closeness(option: Option) -> float:
        own, wanted = topic_terms(option.name), topic_terms(series)
        is_same = key_of(option.name) == key_of(series)
        shares = is_same or bool(own & wanted - GENERIC)
        is_exact = option.origin == "catalogue" and "vague True" not in option.features
        bonus = 0.3 * is_same + shares * (0.2 + 0.15 * is_exact) - 0.1 * bool(own - wanted and not is_exact)
        return vectors.likeness(option.name, series) + bonus

    example.series, example.amount = series, amount
    scores = list(map(closeness, example.options)) if series else []
    example.well_named = [score >= max(_GOOD_NAME, max(scores) - 0.08) for score in scores]
