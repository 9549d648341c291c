"""Fitting the weights of `space.py`. The same sentences give the same weights."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from consolidation.themes.space import WEIGHTS, Space, unit
from memory.providers.embedder import Vectors, local_embedder
from memory.providers.logistic import fit_logistic
from memory.screening.topics.classifier import pack
from memory.search.passages import statements
from memory.text.spans import Span

_ROUTINE = "routine"
_DECAY = 0.5
_RIDGE = 3.0


def read_examples() -> Iterator[tuple[str, list[str]]]:
    """Each line's heading, and its sentences as the index would cut them."""
    heading = ""
    for line in Path(__file__).with_name("training.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif line and not line.startswith("#"):
            yield heading, [span.of(line) for span in statements(line, Span(0, len(line)))]


def fit_space(headings: Sequence[str], vectors: Vectors) -> Space:
    routine = np.array([heading.startswith(_ROUTINE) for heading in headings])
    # Routine lines are the fewer, so each is counted several times.
    rows = np.repeat(np.arange(len(routine)), np.where(routine, round((~routine).sum() / routine.sum()), 1))
    inputs = np.hstack([vectors, np.ones((len(vectors), 1))])[rows]
    matters = fit_logistic(inputs, 1.0 - routine[rows], np.full(inputs.shape[1], _DECAY))
    subjects = np.array(headings)[~routine]
    wanted = (subjects[:, None] == np.unique(subjects)).astype(np.float32)
    centre = vectors[~routine].mean(axis=0, keepdims=True)
    spread = vectors[~routine] - centre
    weights = np.linalg.solve(spread.T @ spread + _RIDGE * np.eye(spread.shape[1]), spread.T @ wanted)
    return Space(centre, matters[None].astype(np.float32), weights.T.astype(np.float32))


def fit_themes() -> Path:
    headings, lines = zip(*read_examples(), strict=True)
    space = fit_space(headings, unit(np.array([local_embedder().embed(line).sum(axis=0) for line in lines])))
    packed = {name: pack(numbers) for name, numbers in vars(space).items()}
    WEIGHTS.write_text(json.dumps(packed, indent=1) + "\n", encoding="utf-8")
    return WEIGHTS
