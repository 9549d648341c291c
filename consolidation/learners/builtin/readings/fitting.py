"""Fitting the classifier to the examples. The same sentences give the same weights."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.readings.classifier import WEIGHTS, features_of, signs_of, wording_of
from consolidation.learners.builtin.readings.examples import Example, read_examples

_WORDING_SCALE = 2.0
_PHRASE_SCALE = 2.0
_WORD_SCALE = 0.8
_DECAY = 5.0
_STEPS = 300
_RAREST = 5


def fit_readings() -> Path:
    vectors = VectorCache()
    WEIGHTS.write_text(json.dumps(fitted(list(read_examples(vectors)), vectors)) + "\n", encoding="utf-8")
    return WEIGHTS


def fitted(examples: Sequence[Example], vectors: VectorCache) -> dict[str, Any]:
    """A softmax over each number's options and "no reading", in which any of the right options will do."""
    options = [(at, option) for at, example in enumerate(examples) for option in example.options]
    of = np.array([at for at, _ in options])
    shared = [features_of(example.candidate) for example in examples]
    rows = [
        dict.fromkeys(sorted(shared[at]), 1.0) | signs_of(examples[at].candidate, shared[at], o)
        for at, o in options
    ]
    counts = Counter(
        name for name, _ in {(name, at) for at, row in zip(of, rows, strict=True) for name in row}
    )
    names = sorted(name for name, count in counts.items() if count >= _RAREST)
    column = {name: at for at, name in enumerate(names)}
    # A class of words counts for more than any one word, so that it takes what they have in common.
    scales = np.array(
        [1.6 if "<" in one or one.startswith(("how", "whose")) else _WORD_SCALE for one in names]
    )
    cells = [(at, column[n], size) for at, row in enumerate(rows) for n, size in row.items() if n in column]
    in_row, in_column, sizes = map(np.array, zip(*cells, strict=True))
    sizes = sizes * scales[in_column]
    wordings = _WORDING_SCALE * np.array([vectors.vector(wording_of(each.candidate)) for each in examples])
    phrases = np.array([at for at, (_, option) in enumerate(options) if option.origin == "phrase"])
    named = _PHRASE_SCALE * np.array([vectors.vector(options[at][1].name) for at in phrases])
    is_right = np.array([option in examples[at].right for at, option in options])
    may_be_none = np.array([example.may_be_none for example in examples])
    counts_for = np.array([example.weight for example in examples])[of]
    cuts = [len(names), len(names) + wordings.shape[1]]

    def gradient(weights: Any) -> Any:
        by_name, by_wording, by_phrase = np.split(weights, cuts)
        logits = np.bincount(in_row, sizes * by_name[in_column]) + (wordings @ by_wording.astype("f"))[of]
        logits[phrases] += named @ by_phrase.astype("f")
        odds = np.exp(logits)
        error = odds / (1 + np.bincount(of, odds))[of]
        error -= odds * is_right / (may_be_none + np.bincount(of, odds * is_right))[of]
        error *= counts_for
        parts = (
            np.bincount(in_column, sizes * error[in_row]),
            np.bincount(of, error).astype("f") @ wordings,
            error[phrases].astype("f") @ named,
        )
        return np.concatenate(parts) + _DECAY * weights

    by_name, by_wording, by_phrase = np.split(_minimum(gradient, cuts[1] + named.shape[1]), cuts)
    return {
        "features": dict(zip(names, (by_name * scales).round(2).tolist(), strict=True)),
        "wording": " ".join(f"{weight:.2f}" for weight in by_wording * _WORDING_SCALE),
        "phrase": " ".join(f"{weight:.2f}" for weight in by_phrase * _PHRASE_SCALE),
    }


def _minimum(gradient: Any, size: int) -> Any:
    """By Adam, with steps that shrink to nothing."""
    weights, mean, square = np.zeros((3, size))
    for step in range(1, _STEPS + 1):
        slope = gradient(weights)
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        rate = 0.06 * (1 - step / _STEPS) / (1 - 0.9**step)
        weights = weights - rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return weights
