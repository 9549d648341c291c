"""Fitting the classifier to training.txt. The same sentences give the same weights."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path

import numpy as np

from consolidation.learners.builtin.readings.candidates import Candidate, candidates_in
from consolidation.learners.builtin.readings.classifier import WEIGHTS, features_of, wording_of
from consolidation.learners.builtin.readings.naming import Named, name_of
from consolidation.learners.builtin.units import read_units
from consolidation.learners.interface import SaidTurn
from memory.providers.embedder import local_embedder

_FILLS_A_FRAME = 3
_VECTOR_SCALE = 1.5
_DECAY = 1.5
_STEPS = 9
# The main classifier's sentences with these labels hold no reading, whatever numbers they have.
_NO_READING = re.compile(
    r"(?:exercise|fiction|remark|request|people|plan|goal|commitment|possession|identity)~?: (.*)"
)


def read_lines() -> Iterator[str]:
    lines = WEIGHTS.with_name("training.txt").read_text(encoding="utf-8").splitlines()
    fills = cycle(line[2:].split(" | ") for line in lines if line.startswith("= "))
    asides = cycle(line[2:] for line in lines if line.startswith("~ "))
    for line in (line for line in lines if line and line[0] not in "#=~"):
        for _ in range(_FILLS_A_FRAME if "{" in line else 1):
            filled = line.format(**dict(zip(("name", "a", "b", "by"), next(fills), strict=True)))
            question, bar, said = filled.rpartition(" || ")
            yield filled
            yield question + bar + next(asides).replace("…", said)
    for path in sorted((WEIGHTS.parents[1] / "training").glob("*.txt")):
        said = _NO_READING.findall(path.read_text(encoding="utf-8"))
        yield from (line for line in said if "[" not in line and re.search(r"\d|ty\b|teen\b", line))


def examples_in(line: str) -> Iterator[tuple[Candidate, Named, bool]]:
    question, _, marked = line.rpartition(" || ")
    starts = {mark.start() - 2 * n for n, mark in enumerate(re.finditer(r"\[", marked))}
    at = datetime(2026, 1, 1, tzinfo=UTC)
    turns = [SaidTurn(0, "assistant", question, at)] if question else []
    own, _pal = read_units([*turns, SaidTurn(1, "user", re.sub(r"[][]", "", marked), at)])
    for candidate in candidates_in(own):
        if named := name_of(candidate):
            yield (
                candidate,
                named,
                (candidate.unit.citation.start or 0) + candidate.quantity.span.start in starts,
            )


def fit_readings() -> Path:
    """Logistic regression, by Newton's method."""
    examples = [example for line in read_lines() for example in examples_in(line)]
    present = [features_of(candidate, named) for candidate, named, _ in examples]
    counts = Counter(feature for features in present for feature in features)
    features = ["", *sorted(feature for feature, count in counts.items() if count >= 4)]
    vectors = local_embedder().embed([wording_of(candidate) for candidate, _, _ in examples])
    # A class of words counts for more than any one word, so that it takes what they have in common.
    scales = np.array([1.6 if "<" in one or one.startswith(("how", "whose")) else 1.0 for one in features])
    marks = np.array([[not one or one in own for one in features] for own in present]) * scales
    inputs = np.hstack([marks, vectors * _VECTOR_SCALE])
    wanted, weights = np.array([is_reading for *_, is_reading in examples]), np.zeros(inputs.shape[1])
    for _ in range(_STEPS):
        likely = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * (likely * (1 - likely))) @ inputs + _DECAY * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, inputs.T @ (likely - wanted) + _DECAY * weights)
    fitted = {
        "features": dict(zip(features, (weights[: len(features)] * scales).round(2).tolist(), strict=True)),
        "vector": " ".join(f"{weight:.2f}" for weight in weights[len(features) :] * _VECTOR_SCALE),
    }
    WEIGHTS.write_text(json.dumps(fitted, ensure_ascii=False) + "\n", encoding="utf-8")
    return WEIGHTS
