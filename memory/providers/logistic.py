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
