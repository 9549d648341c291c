"""How near a sentence's meaning is to a category or to a topic in someone's own words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from memory.language.wordlists import WordLists
from memory.providers.embedder import Vectors, local_embedder
from memory.screening.wording import TOPICS

_RIDGE = 0.2
_SHARPNESS = 3.0
_NAME_FROM = 0.47
_WAYS_TO_RAISE = ("{}", "I want to talk about {}.", "something about {}")


@dataclass(frozen=True)
class _Model:
    examples: Vectors
    weights: dict[str, Vectors]
    ordinary: Vectors
    """The mean of everyday sentences: what any two things said in the first person have in common."""


def _kernel(cosines: Vectors) -> Vectors:
    return np.exp(_SHARPNESS * (cosines - 1)) - np.float32(np.exp(-_SHARPNESS))


@cache
def _model() -> _Model:
    """Kernel ridge regression on the examples, fitted on first use so that they stay plain text."""
    labelled = [
        (label, sentence)
        for label, sentences in WordLists("memory.screening", "data/topic_examples.toml").data.items()
        for sentence in sentences.strip().splitlines()
    ]
    examples = local_embedder().embed([sentence for _, sentence in labelled])
    within = {name: theme.get("within") for name, theme in TOPICS.data["themes"].items()}
    names = [*TOPICS.data["categories"], *within]
    targets = np.array([[name in (label, within.get(label)) for name in names] for label, _ in labelled])
    weights = np.linalg.solve(_kernel(examples @ examples.T) + _RIDGE * np.eye(len(examples)), targets)
    by_name = dict(zip(names, weights.T.astype(np.float32), strict=True))
    return _Model(examples, by_name, examples[~targets.any(axis=1)].mean(axis=0))


def score(name: str, vector: Vectors) -> float:
    """Toward 1 for a sentence like the examples of this category or theme, about 0 for any other."""
    model = _model()
    return float(_kernel(model.examples @ vector) @ model.weights[name])


def topic_vector(topic: str, embed: Callable[[str], Vectors]) -> Vectors:
    """A bare phrase lies far from any sentence, so it is put into a few."""
    mean = np.mean([embed(way.format(topic)) for way in _WAYS_TO_RAISE], axis=0)
    return mean / np.linalg.norm(mean)


def nearness(topic: Vectors, vector: Vectors) -> float:
    first, second = topic - _model().ordinary, vector - _model().ordinary
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))


@cache
def _given_name() -> Vectors:
    mean = local_embedder().embed(sorted(TOPICS.words["given_names"])).mean(axis=0)
    return mean / np.linalg.norm(mean)


def is_given_name(vector: Vectors) -> bool:
    return float(vector @ _given_name()) >= _NAME_FROM
