"""What is read off vectors: whether talk is routine, where it changes subject, and what it is about."""

from typing import NamedTuple

import numpy as np

from memory.providers.embedder import Vectors
from memory.providers.logistic import chance

_SHARPNESS = 8


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def likelihood(weights: Vectors, signs: Vectors) -> Vectors:
    """By a logistic regression, whose one row of weights ends with its bias."""
    return chance(signs @ weights[0, :-1] + weights[0, -1]).astype(np.float32)


class Space(NamedTuple):
    sentence_matters: Vectors
    """Whether a sentence is about something in the person's life, and is not routine."""
    goes_on: Vectors
    """Whether a turn is on the subject of the one before."""
    stretch_matters: Vectors
    stretch_lasts: Vectors
    """Whether it is the kind of thing that people come back to, and not news that is soon over."""
    centres: Vectors
    """The mean of talk, and that of headings."""
    axes: Vectors
    """Directions in which subjects differ, and tellings of one subject do not."""
    landmarks: Vectors
    """The places of common subjects."""

    def centred(self, vectors: Vectors) -> Vectors:
        return unit(vectors - self.centres[0])

    def place(self, vectors: Vectors) -> Vectors:
        """Unit rows that are near when their subjects are, as a napkin laid for nobody is to a funeral."""
        return unit((vectors - self.centres[0]) @ self.axes.T)

    def place_heading(self, vectors: Vectors) -> Vectors:
        return unit((vectors - self.centres[1]) @ self.axes.T)

    def bearings(self, places: Vectors) -> Vectors:
        """Unit rows that are near when the same few common subjects are the nearest."""
        return unit(np.exp(_SHARPNESS * places @ self.landmarks.T))
