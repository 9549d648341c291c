"""A second opinion on a group's sentences, from one hidden layer on the vector alone.

It errs on other sentences than the linear classifier does, so the mean of the two lets fewer through.
"""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np

from consolidation.learners.builtin.classifier import WEIGHTS
from memory.providers.embedder import Vectors

NAME = "group_network"

_HIDDEN = 48
_SCALE = 12
_NOISE = 0.5
"""Added to the vectors while fitting, so that each sentence also teaches its neighbours."""
_DECAY = 0.002
_STEPS = 200
_WEIGHT_UNIT = 0.005


def classify_by_network(vector: Vectors) -> dict[str, float]:
    labels, first, second = _network()
    return dict(zip(labels, _forward(vector[None] * _SCALE, first, second)[2][0].tolist(), strict=True))


def fit_network(labels: Sequence[str], vectors: Vectors) -> dict[str, list[str]]:
    """By Adam on all the examples at once, from a fixed seed."""
    names, random = sorted(set(labels)), np.random.default_rng(0)
    wanted = np.array([[label == name for name in names] for label in labels], np.float32)
    shapes = [(vectors.shape[1] + 1, _HIDDEN), (_HIDDEN + 1, len(names))]
    layers = [0.05 * random.standard_normal(shape, np.float32) for shape in shapes]
    means, spreads = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, _STEPS + 1):
        noisy = vectors * _SCALE + _NOISE * random.standard_normal(vectors.shape, np.float32)
        inputs, hidden, scores = _forward(noisy, *layers)
        error = (scores - wanted) / len(wanted)
        slopes = [inputs.T @ (error @ layers[1].T * (hidden > 0))[:, 1:], hidden.T @ error]
        for layer, mean, spread, slope in zip(layers, means, spreads, slopes, strict=True):
            slope += _DECAY * layer
            mean += 0.1 * (slope - mean)
            spread += 0.01 * (slope**2 - spread)
            layer -= 0.01 * (1 - step / _STEPS) * mean / (np.sqrt(spread / (1 - 0.99**step)) + 1e-8)
    first, second = (
        [" ".join(map(str, row)) for row in np.rint(w.T / _WEIGHT_UNIT).astype(int)] for w in layers
    )
    return {"labels": names, "first": first, "second": second}


def _forward(vectors: Vectors, first: Vectors, second: Vectors) -> tuple[Vectors, Vectors, Vectors]:
    """Each layer's input, with a leading 1 for its bias, and the probabilities."""
    inputs = np.insert(vectors, 0, 1, axis=1)
    hidden = np.insert(np.maximum(inputs @ first, 0), 0, 1, axis=1)
    logits = hidden @ second
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return inputs, hidden, odds / odds.sum(axis=1, keepdims=True)


@cache
def _network() -> tuple[list[str], Vectors, Vectors]:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))[NAME]
    first, second = (np.array([row.split() for row in stored[n]], np.float32).T for n in ("first", "second"))
    return stored["labels"], first * _WEIGHT_UNIT, second * _WEIGHT_UNIT
