"""Fitting the small classifiers that stand on the local embedder's vectors."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.floating]

_STEPS = 10


def chance(log_odds: Numbers) -> Numbers:
    return 1 / (1 + np.exp(-log_odds))


def fit_logistic(inputs: Numbers, wanted: Numbers, decay: Numbers) -> Numbers:
    """Logistic regression, by Newton's method. `decay` holds each weight's pull toward zero."""
    found = np.zeros(inputs.shape[1])
    for _ in range(_STEPS):
        likely = chance(inputs @ found)
        curvature = (inputs.T * likely * (1 - likely)) @ inputs + np.diag(decay)
        found -= np.linalg.solve(curvature, inputs.T @ (likely - wanted) + decay * found)
    return found


def fit_softmax(
    inputs: Numbers, wanted: Numbers, emphasis: Numbers, decay: float, steps: int
) -> NDArray[np.float32]:
    """Multinomial logistic regression, by Adam on all the examples at once."""
    weights, mean, spread = np.zeros((3, inputs.shape[1], wanted.shape[1]), np.float32)
    for step in range(1, steps + 1):
        logits = inputs @ weights
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        slope = inputs.T @ (emphasis * (odds / odds.sum(axis=1, keepdims=True) - wanted)) + decay * weights
        mean, spread = 0.9 * mean + 0.1 * slope, 0.99 * spread + 0.01 * slope**2
        weights -= 0.1 * (1 - step / steps) * mean / (np.sqrt(spread / (1 - 0.99**step)) + 1e-8)
    return weights
