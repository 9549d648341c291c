"""Fitting the topic classifier to the sentences in training/. Its random steps are seeded."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from memory.language.terms import content_terms
from memory.providers.embedder import Vectors, local_embedder
from memory.screening.topics.classifier import (
    ARRAYS,
    COMMON_NOUN,
    LEVELS,
    OTHER,
    PROPER_NAME,
    WEIGHTS,
    Meanings,
    SubjectClassifier,
    pack,
)
from memory.screening.topics.lexicon import CATEGORIES, TOPICS, KeywordMatch, TokenizedText
from memory.screening.topics.prepared import TopicReader

TRAINING = WEIGHTS.with_name("training")

_RIDGE = 0.2
_SHARPNESS = 2.5
_NEAR_MISS = -0.5
"""What a near miss should score for the subject that it sounds like."""
_BLENDS = 10
_HIDDEN = 512
_STEPS = 12000
_BATCH = 256
_HIGH, _HIGH_WEIGHT = 0.25, 10
"""Nearly all scores are about zero and decide nothing, so an error weighs more as a score nears this."""
_NEWTON_STEPS = 12
_SCORER_DECAY = 0.5
_WORDED = 0.45
"""Below one, it keeps the weights for a shared word close to the others."""
_STRAYS = 3
"""For each sentence of a topic, how many of other topics' are shown as not on it."""
_ORDINARY_SHARE = 0.15
"""Of the ordinary sentences, for each topic in own words. A category is shown them all."""
_BARS = ((-0.5, 0.0, -0.4, -3.0), (0.0, 0.0, 0.0, -3.0))
"""The log odds that a match needs, for own words and for categories, at each of LEVELS."""


class Example(NamedTuple):
    subject: str
    text: str
    is_topic: bool = False
    sounds_like: str | None = None


class Pair(NamedTuple):
    topic: str
    text: str
    on_topic: bool


_Row = tuple[list[float], KeywordMatch, bool]
"""A pair's inputs to the scorer, its level, and whether it is on the topic."""


def _lines(block: str) -> list[str]:
    return block.strip().splitlines()


def _listed(block: str) -> list[str]:
    return [phrase.strip() for phrase in block.split(",") if phrase.strip()]


def _distinct(phrases: Sequence[str]) -> list[str]:
    """One of "sue me", "sue them" and the like, or the bare word would count many times over."""
    return list({frozenset(content_terms(phrase)): phrase for phrase in phrases}.values())


def read_subjects() -> dict[str, dict[str, Any]]:
    paths = sorted((TRAINING / "subjects").glob("*.toml"))
    return {name: entry for path in paths for name, entry in tomllib.loads(path.read_text("utf-8")).items()}


def subject_examples(subjects: dict[str, dict[str, Any]]) -> Iterator[Example]:
    """The lexicon's sure words and idioms teach as well."""
    lexicons = TOPICS.data["categories"] | TOPICS.data["themes"]
    for name, entry in subjects.items():
        listed = lexicons.get(name, {})
        on = [
            *_lines(entry.get("on", "")),
            *_listed(entry.get("words", "")),
            *_distinct(_listed(listed.get("sure", ""))),
        ]
        yield from (Example(name, text) for text in on)
        yield from (Example(OTHER, text, sounds_like=name) for text in _lines(entry.get("off", "")))
        yield from (Example(OTHER, text) for text in _listed(listed.get("idioms", "")))
        for topic in _listed(entry.get("names", "")):
            bare = re.sub(r"^(?:my|the|our) ", "", topic)
            wordings = (
                [topic] if name in (PROPER_NAME, COMMON_NOUN) else [topic, bare, f"my {bare}", f"the {bare}"]
            )
            yield from (Example(name, text, is_topic=True) for text in wordings)


def read_pairs() -> list[Pair]:
    return [
        Pair(topic, text, label == "on")
        for path in sorted((TRAINING / "scoring").glob("*.toml"))
        for topic, labelled in tomllib.loads(path.read_text("utf-8")).items()
        for label, block in labelled.items()
        for text in _lines(block)
    ]


def _strays(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Most talk is nowhere near a topic. A category is wide, so other topics' sentences may well be on it."""
    random = np.random.default_rng(0)
    for pair in pairs:
        for other in (pairs[index] for index in random.integers(len(pairs), size=_STRAYS)):
            if other.topic != pair.topic and not (other.on_topic and pair.topic in CATEGORIES):
                yield Pair(pair.topic, other.text, False)
    ordinary = _lines((TRAINING / "scoring" / "ordinary.txt").read_text("utf-8"))
    for topic in dict.fromkeys(pair.topic for pair in pairs):
        share = 1 if topic in CATEGORIES else _ORDINARY_SHARE
        yield from (Pair(topic, text, False) for text in ordinary if random.random() < share)


def _descend(weights: list[Vectors], slopes: Callable[[], list[Vectors]], steps: int, rate: float) -> None:
    """Adam, in place."""
    means, spreads = ([np.zeros_like(each) for each in weights] for _ in range(2))
    for step in range(1, steps + 1):
        for each, mean, spread, slope in zip(weights, means, spreads, slopes(), strict=True):
            mean += 0.1 * (slope - mean)
            spread += 0.01 * (slope**2 - spread)
            each -= rate * (1 - step / steps) * mean / (np.sqrt(spread / (1 - 0.99**step)) + 1e-8)


def _embed(texts: Sequence[str]) -> Vectors:
    distinct, places = np.unique(texts, return_inverse=True)
    return local_embedder().embed(distinct.tolist())[places]


def _with_ones(rows: Vectors) -> Vectors:
    return np.hstack([rows, np.ones((len(rows), 1), np.float32)])


def fit_subjects(subjects: dict[str, dict[str, Any]]) -> SubjectClassifier:
    """Kernel ridge regression, and then a small network that imitates it.

    The regression is the more accurate of the two when each is fitted to the sentences, but it needs all
    their vectors to score a text. The network learns its scores on blends of them, and loses a little.
    """
    names, examples = list(subjects), list(dict.fromkeys(subject_examples(subjects)))
    vectors = _embed([example.text for example in examples])
    covering = [{example.subject, *subjects[example.subject].get("within", ())} for example in examples]
    wanted = np.array([[name in own for name in names] for own in covering], np.float32)
    near = np.array([[name == example.sounds_like for name in names] for example in examples], np.float32)
    kernel = _kernel(vectors @ vectors.T)
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    dual = np.linalg.solve(kernel, wanted + _NEAR_MISS * near)
    random = np.random.default_rng(0)
    topics = vectors[[example.is_topic for example in examples]]
    batches = [vectors, topics, topics, *(_blends(vectors, random) for _ in range(_BLENDS))]
    scores = np.vstack([_kernel(batch @ vectors.T) @ dual for batch in batches])
    emphasis = np.array([3 if name in (*CATEGORIES, OTHER) else 1 for name in names], np.float32)
    hidden, output = _imitate(np.vstack(batches), scores, emphasis, random)
    centres = wanted.T @ vectors / wanted.sum(axis=0)[:, None]
    ordinary, sizes = _embed(_lines(subjects[OTHER]["on"])).mean(axis=0), np.log(wanted.sum(axis=0))
    return SubjectClassifier(names, hidden, output, centres, ordinary, sizes - sizes.mean())


def _kernel(cosines: Vectors) -> Vectors:
    return np.exp(_SHARPNESS * (cosines - 1)) - np.float32(np.exp(-_SHARPNESS))


def _blends(vectors: Vectors, random: np.random.Generator) -> Vectors:
    """Stand-ins for sentences that nobody has written: one text, mixed with a little of three others."""
    second, third, fourth = (random.permutation(vectors) for _ in range(3))
    some, more = random.random((2, len(vectors), 1), np.float32)
    mixed = vectors + some * second + 0.7 * more * (third - fourth)
    return mixed / np.linalg.norm(mixed, axis=1, keepdims=True)


def _imitate(
    vectors: Vectors, scores: Vectors, emphasis: Vectors, random: np.random.Generator
) -> tuple[Vectors, Vectors]:
    hidden = 0.3 * random.standard_normal((vectors.shape[1] + 1, _HIDDEN), np.float32)
    hidden[-1] = 0
    output = np.zeros((_HIDDEN + 1, scores.shape[1]), np.float32)

    def slopes() -> list[Vectors]:
        batch = random.integers(len(vectors), size=_BATCH)
        inputs = _with_ones(vectors[batch])
        sums = inputs @ hidden
        active = _with_ones(np.maximum(sums, 0))
        given, wanted = active @ output, scores[batch]
        height = np.clip(np.maximum(given, wanted) / _HIGH, 0, 1)
        errors = (given - wanted) * emphasis * (1 + _HIGH_WEIGHT * height) / _BATCH
        found: list[Any] = [inputs.T @ (errors @ output[:-1].T * (sums > 0)), active.T @ errors]
        return found

    _descend([hidden, output], slopes, _STEPS, 0.006)
    return hidden, output


def fit_scorer(model: SubjectClassifier, pairs: Sequence[Pair]) -> dict[str, list[Any]]:
    """Logistic regression for each kind of topic, on the pairs that their words alone do not settle."""
    reader, pairs = TopicReader(model), [*pairs, *_strays(pairs)]
    topics = {topic: reader.read(topic)[0] for topic in dict.fromkeys(pair.topic for pair in pairs)}
    meanings = {name: Meanings(model, [topic.meaning]) for name, topic in topics.items() if topic.meaning}
    rows: tuple[list[_Row], ...] = ([], [])
    for pair, vector in zip(pairs, _embed([pair.text for pair in pairs]), strict=True):
        topic, tokens = topics[pair.topic], TokenizedText(pair.text)
        if not topic.meaning or (level := topic.match_level(tokens)) is None:
            continue
        if level is not KeywordMatch.SURE or topic.may_mean_otherwise(tokens):
            signs = meanings[pair.topic].signs(vector[None])[0, 0]
            rows[topic.meaning.is_category].append(([*signs, tokens.is_personal, 1], level, pair.on_topic))
    fitted = np.array([_regress(each) for each in rows])
    return {
        "signs": fitted[..., :-2].round(2).tolist(),
        "personal": fitted[..., -2].round(2).tolist(),
        "bias": (fitted[..., -1] - _BARS).round(2).tolist(),
    }


def _regress(rows: Sequence[_Row]) -> Vectors:
    """A row of weights for each level: those that all share, those for any shared word, and its own bias."""
    signs, levels, wanted = (np.array(column, float) for column in zip(*rows, strict=True))
    worded = np.array([[_WORDED * (level is not KeywordMatch.NONE)] for level in LEVELS])
    at = levels[:, None] == LEVELS
    inputs = np.hstack([signs, signs * (at @ worded), at])
    weights = np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh(inputs @ weights / 2)) / 2
        curvature = inputs.T * (chances * (1 - chances)) @ inputs + _SCORER_DECAY * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, inputs.T @ (chances - wanted) + _SCORER_DECAY * weights)
    shared, with_words, biases = np.split(weights, [signs.shape[1], 2 * signs.shape[1]])
    by_level: Vectors = (shared + worded * with_words).astype(np.float32)
    by_level[:, -1] += biases
    return by_level


def fit_all() -> Path:
    model = fit_subjects(read_subjects())
    fitted = {
        "subjects": model.subjects,
        "scorer": fit_scorer(model, read_pairs()),
        **{name: pack(getattr(model, name)) for name in ARRAYS},
    }
    WEIGHTS.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")
    return WEIGHTS
