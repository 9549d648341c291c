"""Two things that are read off a sentence's vector: whether it is routine, and what it is about."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from memory.providers.embedder import Vectors
from memory.providers.logistic import chance

WEIGHTS = Path(__file__).with_name("weights.json")

# How much of what all personal talk has in common is taken out before two vectors are compared.
_COMMON = 0.7


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


@dataclass(frozen=True)
class Space:
    centre: Vectors
    matters: Vectors
    """One row: a weight for each dimension, and then the bias."""
    subjects: Vectors
    """A row for each subject of the training sentences."""

    def weight(self, vectors: Vectors) -> Vectors:
        """The chance that each is about something in the person's life, and is not routine."""
        return chance(vectors @ self.matters[0, :-1] + self.matters[0, -1]).astype(np.float32)

    def place(self, vectors: Vectors) -> Vectors:
        """Unit rows that are near when their subjects are, as a napkin laid for nobody is to a funeral.

        A third of each is the vector itself, which serves for subjects that are like none that was taught.
        """
        scores = unit(((vectors - self.centre) @ self.subjects.T).astype(np.float32))
        peaks = np.exp(scores * np.sqrt(len(self.subjects)) / 2)
        parts = (vectors - _COMMON * self.centre, scores, peaks - peaks.mean(axis=1, keepdims=True))
        return unit(np.hstack([unit(part) for part in parts])).astype(np.float32)


@cache
def shipped() -> Space:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return Space(
        **{
            name: np.array([row.split() for row in each["rows"]], np.float32) * np.float32(each["unit"])
            for name, each in stored.items()
        }
    )
