"""Fitting the three networks. The same examples give the same weights.

The joining network reads what the other two say. It has to know how far to trust them on talk that they have
not seen, so it is fitted on what they say of each writer's histories when fitted on the others'.
"""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.readings.examples import FOLDS, Person, read_people
from consolidation.learners.builtin.readings.lessons import (
    Lesson,
    joining_lessons,
    naming_lessons,
    wording_lessons,
)
from consolidation.learners.builtin.readings.network import WEIGHTS, Network, Networks, matrix
from consolidation.learners.builtin.readings.ruling_out import is_ruled_out
from consolidation.learners.builtin.readings.weighing import Weighed, is_plainly_none
from memory.providers.embedder import Vectors

_BATCH = 64


class Settings(NamedTuple):
    hidden: int
    members: int
    """So many are fitted from different starts, and their logits are averaged."""
    epochs: int
    dropout: float
    decay: float
    rarest: int
    """A feature has to be in so many lessons."""


WORDING = Settings(hidden=8, members=3, epochs=10, dropout=0.55, decay=2e-4, rarest=6)
NAMING = Settings(hidden=16, members=2, epochs=10, dropout=0.3, decay=3e-4, rarest=8)
JOINING = Settings(hidden=16, members=6, epochs=20, dropout=0.1, decay=1e-3, rarest=10)


def fit_readings(histories: Path) -> Path:
    vectors = VectorCache()
    people = read_people(histories, vectors)
    for fold in range(FOLDS):
        weigh_unseen(people, fold)
    joining = fit(joining_lessons(people, vectors), JOINING)
    networks = Networks(fit(wording_lessons(people), WORDING), fit(naming_lessons(people), NAMING), joining)
    packed = {name: network.packed() for name, network in networks._asdict().items()}
    WEIGHTS.write_text(json.dumps(packed, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    return WEIGHTS


def weigh_unseen(people: Sequence[Person], fold: int) -> None:
    """Weigh the numbers of one fold, by networks that are fitted on the others."""
    others = [person for person in people if person.fold != fold]
    wording, naming = fit(wording_lessons(others), WORDING), fit(naming_lessons(others), NAMING)
    for example in (each for person in people if person.fold == fold for each in person.examples):
        logit = float(wording.logits([example.wording])[0])
        names = dict(zip(example.options, naming.probabilities(example.names), strict=True))
        weighed = Weighed(example.candidate, example.meaning, logit, names, example.wording)
        is_none = is_ruled_out(example.candidate) or is_plainly_none(logit, example.wording)
        example.weighed = None if is_none else weighed


class _Batch(NamedTuple):
    inputs: Vectors
    lesson: Vectors
    """Of each row."""
    is_right: Vectors
    none_is_right: Vectors
    weights: Vectors


def fit(lessons: Sequence[Lesson], settings: Settings) -> Network:
    """A softmax over each lesson's rows and "none of these", in which any of the right rows will do."""
    counts = Counter(name for lesson in lessons for name in {n for row in lesson.rows for n in row.features})
    names = sorted(name for name, count in counts.items() if count >= settings.rarest and "|" not in name)
    columns = {name: at for at, name in enumerate(names)}
    width, random = len(columns) + len(lessons[0].rows[0].vector), np.random.default_rng(0)
    order = random.permutation(len(lessons))
    batches = [
        _batch([lessons[at] for at in part], columns, width)
        for part in np.array_split(order, len(order) // _BATCH)
    ]
    members = (_descend(batches, settings, random) for _ in range(settings.members))
    direct, hidden, output = zip(*members, strict=True)
    averaged = (np.hstack(output) / settings.members).astype(np.float32)
    return Network(columns, np.mean(direct, axis=0), np.hstack(hidden), averaged)


def _batch(lessons: Sequence[Lesson], columns: dict[str, int], width: int) -> _Batch:
    return _Batch(
        matrix([row for lesson in lessons for row in lesson.rows], columns, width),
        np.array([at for at, lesson in enumerate(lessons) for _ in lesson.rows]),
        np.array([is_right for lesson in lessons for is_right in lesson.right]),
        np.array([not any(lesson.right) for lesson in lessons]),
        np.array([lesson.weight / len(lessons) for lesson in lessons]),
    )


def _descend(batches: Sequence[_Batch], settings: Settings, random: np.random.Generator) -> list[Vectors]:
    """By Adam, with steps that shrink to nothing."""
    width, steps = batches[0].inputs.shape[1], settings.epochs * len(batches)
    layers = [
        np.zeros(width, np.float32),
        0.1 * random.standard_normal((width, settings.hidden), np.float32),
        0.1 * random.standard_normal(settings.hidden, np.float32),
    ]
    means, spreads = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    order = np.concatenate([random.permutation(len(batches)) for _ in range(settings.epochs)])
    for step, batch in enumerate((batches[at] for at in order), 1):
        kept = random.random((len(batch.weights), width), np.float32) >= settings.dropout
        inputs = batch.inputs * (kept / np.float32(1 - settings.dropout))[batch.lesson]
        slopes = _slopes(batch._replace(inputs=inputs), *layers)
        for layer, mean, spread, slope in zip(layers, means, spreads, slopes, strict=True):
            slope += settings.decay * layer
            mean += 0.1 * (slope - mean)
            spread += 0.01 * (slope**2 - spread)
            layer -= 0.01 * (1 - step / steps) * mean / (np.sqrt(spread / (1 - 0.99**step)) + 1e-6)
    return layers


def _slopes(batch: _Batch, direct: Vectors, hidden: Vectors, output: Vectors) -> list[Vectors]:
    inputs, lesson = batch.inputs, batch.lesson
    active = np.maximum(inputs @ hidden, 0)
    odds = np.exp(np.clip(inputs @ direct + active @ output, -30, 30))
    right = odds * batch.is_right
    error = odds / (1 + np.bincount(lesson, odds))[lesson]
    error -= right / (batch.none_is_right + np.bincount(lesson, right))[lesson]
    error = (error * batch.weights[lesson]).astype(np.float32)
    return [error @ inputs, inputs.T @ (np.outer(error, output) * (active > 0)), error @ active]
