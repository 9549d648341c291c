"""The scorers of pairs, groups and names: one hidden layer over a few dozen signs."""

from typing import NamedTuple

import numpy as np

from memory.providers.embedder import Vectors
from memory.providers.logistic import chance

_HIDDEN = 24
_RUNS = 4
_STEPS = 2500
_BATCH = 256
_RATE = 0.01


class Network(NamedTuple):
    first: Vectors
    """A column for each hidden unit. Each layer's last row is its bias."""
    second: Vectors

    def log_odds(self, signs: Vectors) -> Vectors:
        hidden = np.maximum(signs @ self.first[:-1] + self.first[-1], 0)
        return hidden @ self.second[:-1, 0] + self.second[-1, 0]


def fit_network(signs: Vectors, wanted: Vectors, emphasis: Vectors, decay: float) -> Network:
    """The mean of several runs, from a fixed seed. `emphasis` is how often each row is drawn."""
    centre, spread = signs.mean(axis=0), signs.std(axis=0) + 1e-3
    inputs = np.insert((signs - centre) / spread, signs.shape[1], 1, axis=1).astype(np.float32)
    random = np.random.default_rng(0)
    shapes = [(_RUNS, inputs.shape[1], _HIDDEN), (_RUNS, _HIDDEN, 1), (_RUNS, 1, 1)]
    layers = first, second, bias = [0.1 * random.standard_normal(shape, np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    share = emphasis.astype(np.float64) / emphasis.sum(dtype=np.float64)
    for step, rows in enumerate(random.choice(len(inputs), (_STEPS, _BATCH), p=share), 1):
        hidden = np.maximum(inputs[rows] @ first, 0)
        error = (chance(np.clip(hidden @ second + bias, -30, 30)) - wanted[rows, None]) / _BATCH
        slopes = [
            inputs[rows].T @ (error * second.swapaxes(1, 2) * (hidden > 0)) + decay * first,
            hidden.swapaxes(1, 2) @ error + decay * second,
            error.sum(axis=1, keepdims=True),
        ]
        for layer, mean, square, slope in zip(layers, means, squares, slopes, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= _RATE * (1 - step / _STEPS) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    joined = np.hstack(list(first))
    weights = joined[:-1] / spread[:, None]
    return Network(
        np.vstack([weights, joined[-1] - centre @ weights]).astype(np.float32),
        np.vstack([*second / _RUNS, bias.mean(axis=0)]),
    )
