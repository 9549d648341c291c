"""How near a text's meaning is to a topic, from its vector. `manage.py fittopics` fits the weights."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from memory.providers.embedder import Vectors
from memory.screening.topics.lexicon import CATEGORIES, KeywordMatch

WEIGHTS = Path(__file__).with_name("weights.json")
OTHER, PROPER_NAME, COMMON_NOUN = "other", "proper_name", "common_noun"
ARRAYS = ("hidden", "output", "centres", "ordinary", "sizes")
_NOISE = 0.1
_TOPIC_GAIN = 1.4
"""A phrase that plainly names a subject scores about 0.7."""
WAYS_TO_RAISE = ("{}", "I want to talk about {}.", "something about {}")
"""A bare phrase lies far from any sentence, so a topic is put into a few."""
LEVELS = (KeywordMatch.MISLEADING, KeywordMatch.NONE, KeywordMatch.MAYBE, KeywordMatch.SURE)


@dataclass(frozen=True)
class SubjectClassifier:
    """One hidden layer, and then a score for each subject of the training sentences, from about 0 to 1."""

    subjects: list[str]
    hidden: Vectors
    output: Vectors
    """The last row of each layer is its bias."""
    centres: Vectors
    """The mean of each subject's sentences."""
    ordinary: Vectors
    """The mean of everyday sentences: what any two things said in the first person have in common."""
    sizes: Vectors
    """The logarithm of how many sentences each subject has, about zero. One with few scores low."""

    def scores(self, vectors: Vectors) -> Vectors:
        hidden = np.maximum(vectors @ self.hidden[:-1] + self.hidden[-1], 0)
        return hidden @ self.output[:-1] + self.output[-1]

    @cached_property
    def narrow(self) -> Vectors:
        """One for each subject that is narrower than a category, and zero for the rest."""
        wide = (*CATEGORIES, OTHER)
        return np.array([name not in wide for name in self.subjects], np.float32)

    def centred(self, vectors: Vectors) -> Vectors:
        moved = vectors - self.ordinary
        return moved / np.linalg.norm(moved, axis=-1, keepdims=True)

    def is_proper_name(self, vector: Vectors) -> bool:
        return self.subjects[self.scores(vector).argmax()] == PROPER_NAME


@dataclass(frozen=True)
class Meaning:
    """What a topic means. Its own direction finds its words, and its subject finds what comes with it."""

    direction: Vectors
    subject: int
    certainty: float
    """That the topic is about that subject."""
    profile: Vectors
    """The share that each subject has in it."""
    is_category: bool = False

    @classmethod
    def of(cls, model: SubjectClassifier, vectors: Vectors, known_as: str | None) -> "Meaning":
        """`vectors` are of the topic in each of WAYS_TO_RAISE."""
        vector = vectors[0]
        shares = np.clip(model.scores(vector) * _TOPIC_GAIN, 0, 1)
        shares[[model.subjects.index(name) for name in (OTHER, PROPER_NAME, COMMON_NOUN)]] = 0
        # "My asthma" is a matter of health, but does not cover all of health.
        narrow = shares * model.narrow
        direction = model.centred(vectors.mean(axis=0) / np.linalg.norm(vectors.mean(axis=0)))
        nearest = int((narrow * np.maximum(model.centred(model.centres) @ direction, 0.01)).argmax())
        subject = model.subjects.index(known_as) if known_as else nearest
        certainty = 1.0 if known_as else float(narrow[subject])
        shares[shares < _NOISE] = 0
        profile = shares / max(1.0, float(shares.sum()))
        return cls(direction, subject, certainty, profile, known_as in CATEGORIES)


class Meanings:
    """Several topics side by side, so that a text is compared with them all in one step."""

    def __init__(self, model: SubjectClassifier, meanings: Sequence[Meaning]) -> None:
        self._model = model
        self._directions = np.array([meaning.direction for meaning in meanings]).T
        self._profiles = np.array([meaning.profile for meaning in meanings]).T
        self._subjects = [meaning.subject for meaning in meanings]
        self._centres = model.centred(model.centres[self._subjects]).T
        self._certainties = np.array([meaning.certainty for meaning in meanings], np.float32)
        self.kinds = np.array([int(meaning.is_category) for meaning in meanings])

    @property
    def direction(self) -> Vectors:
        return (self._directions + self._centres * self._certainties).sum(axis=1)

    def signs(self, vectors: Vectors) -> Vectors:
        """The signs that a text is on a topic, by text, topic and sign. They are scaled to a like spread."""
        scores, centred = self._model.scores(vectors) * 4, self._model.centred(vectors) * 3
        certain, sizes = self._certainties, self._model.sizes[self._subjects]
        nearness, own = centred @ self._directions, scores[:, self._subjects] * certain
        rival = (scores * self._model.narrow).max(axis=1, keepdims=True) * certain
        signs = (
            nearness,
            nearness * certain,
            centred @ self._centres * certain,
            own,
            own * sizes,
            np.maximum(rival - own, 0),
            scores @ self._profiles,
            scores[:, [self._model.subjects.index(OTHER)]],
            certain,
            certain * sizes,
        )
        return np.stack(np.broadcast_arrays(*signs), axis=-1)


@dataclass(frozen=True)
class Scorer:
    """Weighs the signs, in log odds: from zero, a text is on the topic.

    Each array is by kind of topic (own words, then categories) and by the text's level in LEVELS. A shared
    word makes two vectors alike whatever it means, so the signs weigh otherwise when there is one.
    """

    signs: Vectors
    bias: Vectors
    personal: Vectors
    """For a text in the first person."""


def pack(numbers: Vectors) -> dict[str, object]:
    """As whole multiples of a unit, a row to a line."""
    unit = float(f"{np.abs(numbers).max() / 99:.3g}")
    rows = np.rint(np.atleast_2d(numbers) / unit).astype(int)
    return {"unit": unit, "rows": [" ".join(map(str, row)) for row in rows]}


def unpack(packed: Mapping[str, Any]) -> Vectors:
    return np.array([row.split() for row in packed["rows"]], np.float32) * np.float32(packed["unit"])


@cache
def shipped() -> tuple[SubjectClassifier, Scorer]:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    hidden, output, centres, ordinary, sizes = (unpack(stored[name]) for name in ARRAYS)
    scorer = Scorer(**{name: np.array(rows, np.float32) for name, rows in stored["scorer"].items()})
    return SubjectClassifier(stored["subjects"], hidden, output, centres, ordinary[0], sizes[0]), scorer
