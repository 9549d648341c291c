"""The small network behind each of the three questions that are asked of a number, and its weights."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from memory.providers.embedder import Vectors
from memory.screening.topics.classifier import pack, unpack

WEIGHTS = Path(__file__).with_name("weights.json")


class Row(NamedTuple):
    """What is known of one possible answer."""

    features: Mapping[str, float]
    vector: Vectors = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Network:
    """A linear model, with one hidden layer beside it."""

    columns: Mapping[str, int]
    """Of each feature. The vector's come after them."""
    direct: Vectors
    hidden: Vectors
    output: Vectors

    def logits(self, rows: Sequence[Row]) -> Vectors:
        """Against "none of these", whose logit is 0."""
        inputs = matrix(rows, self.columns, len(self.direct))
        return inputs @ self.direct + np.maximum(inputs @ self.hidden, 0) @ self.output

    def probabilities(self, rows: Sequence[Row]) -> list[float]:
        """What is left of 1 is the probability that none is right."""
        logits = self.logits(rows)
        return np.exp(logits - np.logaddexp.reduce([0, *logits])).tolist()

    def packed(self) -> dict[str, Any]:
        layers = {"direct": self.direct, "hidden": self.hidden.T, "output": self.output}
        return {"features": "|".join(self.columns)} | {name: pack(each) for name, each in layers.items()}


class Networks(NamedTuple):
    wording: Network
    """Whether a number sounds like a reading."""
    naming: Network
    """What a chart of it would be called."""
    joining: Network
    """Whether it joins a series, opens one, or is left out."""


def matrix(rows: Sequence[Row], columns: Mapping[str, int], width: int) -> Vectors:
    inputs = np.zeros((len(rows), width), np.float32)
    for line, (features, vector) in zip(inputs, rows, strict=True):
        known = [name for name in features if name in columns]
        line[[columns[name] for name in known]] = [features[name] for name in known]
        line[len(columns) :] = vector
    return inputs


@cache
def shipped() -> Networks:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return Networks(*(_unpacked(stored[name]) for name in Networks._fields))


def _unpacked(stored: Mapping[str, Any]) -> Network:
    columns = {name: at for at, name in enumerate(stored["features"].split("|"))}
    direct, hidden, output = (unpack(stored[name]) for name in ("direct", "hidden", "output"))
    return Network(columns, direct[0], hidden.T, output[0])
