"""Whether a message is about a medicine, a food or an exertion, and which of those a statement warns of.

Each is one logistic regression on the local embedder's vector. `manage.py fithazards` fits them.
"""

import json
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Literal

import numpy as np

from memory.providers.embedder import Vectors, local_embedder
from memory.providers.logistic import Numbers, chance, fit_logistic

HAZARDS = ("medicine", "food", "exertion")
WEIGHTS = Path(__file__).with_name("weights.json")

Kind = Literal["messages", "statements"]
KINDS: tuple[Kind, ...] = ("messages", "statements")

# A unit vector's numbers are small, so they are held back little.
_DECAY = 0.06


def hazards_of(kind: Kind, vectors: Vectors) -> Numbers:
    """For each vector, the probability of each of HAZARDS."""
    weights = _weights(kind)
    return chance(vectors @ weights[:, 1:].T + weights[:, 0])


@cache
def _weights(kind: Kind) -> Vectors:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))[kind]
    return np.array([stored[hazard].split() for hazard in HAZARDS], np.float32)


def read_written(name: str) -> list[tuple[str, list[str]]]:
    """The lines of a file in training/, each with the words of the heading that it is under."""
    found, heading = [], []
    for line in (WEIGHTS.with_name("training") / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]").split()
        elif line and not line.startswith("#"):
            found.append((line, heading))
    return found


def read_examples(kind: Kind) -> tuple[list[str], Numbers]:
    """The written sentences and then those made from lists of names, each with a 1 or 0 for each hazard."""
    examples = read_written(kind)
    for line, heading in read_written("names"):
        if heading[0] == kind:
            frames, _, names = line.partition(": ")
            framed = zip(cycle(frames.split(" / ")), names.split(", "))
            examples += [(frame.format(name), heading) for frame, name in framed]
    labels = [[hazard in heading for hazard in HAZARDS] for _, heading in examples]
    return [text for text, _ in examples], np.array(labels, float)


def fit(vectors: Vectors, labels: Numbers) -> Numbers:
    """A row of weights for each hazard, with its bias first."""
    inputs = np.insert(vectors, 0, 1, axis=1)
    return np.array([fit_logistic(inputs, wanted, np.full(inputs.shape[1], _DECAY)) for wanted in labels.T])


def fit_hazards() -> Path:
    fitted = {}
    for kind in KINDS:
        texts, labels = read_examples(kind)
        rows = (
            " ".join(f"{weight:.2f}" for weight in row) for row in fit(local_embedder().embed(texts), labels)
        )
        fitted[kind] = dict(zip(HAZARDS, rows, strict=True))
    WEIGHTS.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")
    return WEIGHTS
