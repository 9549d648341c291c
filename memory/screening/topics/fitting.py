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
_SHARPNESS = 3.0
_BLENDS = 8
_HIDDEN = 256
_STEPS = 7000
_BATCH = 256
_SCORER_DECAY = 0.3
_STRAYS = 3
"""For each sentence of a topic, how many of other topics' are shown as not on it."""
_NEAR_MISSES = (0.035, 0.028)
"""The share of near misses that may match by meaning: for own words, and for categories."""
_CAUTION = ((-0.3, 0.4), (0.9, 0.4))
"""What each kind must score beyond that, with no shared word and with one, to leave ordinary talk alone."""


class Example(NamedTuple):
    subject: str
    text: str
    is_topic: bool = False


class Pair(NamedTuple):
    topic: str
    text: str
    on_topic: bool
    near: bool = True


_Row = tuple[Pair, list[float], int]
"""A pair, its inputs to the scorer, and the place of its level in LEVELS."""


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
        off = [*_lines(entry.get("off", "")), *_listed(listed.get("idioms", ""))]
        yield from (Example(name, text) for text in on)
        yield from (Example(OTHER, text) for text in off)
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
                yield Pair(pair.topic, other.text, False, near=False)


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
    their vectors to score a text. The network learns its scores on blends of them, and loses little.
    """
    names, examples = list(subjects), list(dict.fromkeys(subject_examples(subjects)))
    vectors = _embed([example.text for example in examples])
    covering = [{example.subject, *subjects[example.subject].get("within", ())} for example in examples]
    wanted = np.array([[name in own for name in names] for own in covering], np.float32)
    ridge = _RIDGE * np.eye(len(vectors), dtype=np.float32)
    dual = np.linalg.solve(_kernel(vectors @ vectors.T) + ridge, wanted)
    random = np.random.default_rng(0)
    topics = vectors[[example.is_topic for example in examples]]
    batches = [vectors, topics, topics, *(_blends(vectors, random) for _ in range(_BLENDS))]
    scores = np.vstack([_kernel(batch @ vectors.T) @ dual for batch in batches])
    emphasis = np.array([3 if name in (*CATEGORIES, OTHER) else 1 for name in names], np.float32)
    hidden, output = _imitate(np.vstack(batches), scores, emphasis, random)
    centres = wanted.T @ vectors / wanted.sum(axis=0)[:, None]
    return SubjectClassifier(
        names, hidden, output, centres, _embed(_lines(subjects[OTHER]["on"])).mean(axis=0)
    )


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
        errors = (active @ output - scores[batch]) * emphasis / _BATCH
        found: list[Any] = [inputs.T @ (errors @ output[:-1].T * (sums > 0)), active.T @ errors]
        return found

    _descend([hidden, output], slopes, _STEPS, 0.006)
    return hidden, output


def fit_scorer(model: SubjectClassifier, pairs: Sequence[Pair]) -> dict[str, list[Any]]:
    """Logistic regression for each kind of topic, on the pairs that their words alone do not settle."""
    reader, pairs = TopicReader(model), [*pairs, *_strays(pairs)]
    topics = {topic: reader.read(topic)[0] for topic in dict.fromkeys(pair.topic for pair in pairs)}
    rows: tuple[list[_Row], ...] = ([], [])
    for pair, vector in zip(pairs, _embed([pair.text for pair in pairs]), strict=True):
        topic, tokens = topics[pair.topic], TokenizedText(pair.text)
        if topic.meaning and (level := topic.match_level(tokens)) in LEVELS:
            signs = Meanings(model, [topic.meaning]).signs(vector[None])[0, 0]
            rows[topic.meaning.is_category].append(
                (pair, [*signs, tokens.is_personal, 1], LEVELS.index(level))
            )
    fitted = np.array(
        [_regress(*each) for each in zip(rows, _NEAR_MISSES, _CAUTION, strict=True)], float
    ).round(2)
    return {
        "signs": fitted[..., :-2].tolist(),
        "personal": fitted[..., -2].tolist(),
        "bias": fitted[..., -1].tolist(),
    }


def _regress(rows: Sequence[_Row], near_misses: float, caution: tuple[float, float]) -> Vectors:
    """A row of weights for each level: those that all share, those for any shared word, and its own bias."""
    pairs, signs, levels = zip(*rows, strict=True)
    inputs, at = np.array(signs, np.float32), np.eye(len(LEVELS), dtype=np.float32)[list(levels)]
    wanted = np.array([pair.on_topic for pair in pairs], np.float32)
    worded = np.array([[level is not KeywordMatch.NONE] for level in LEVELS], np.float32)
    shared, with_words = np.zeros((2, inputs.shape[1]), np.float32)
    biases = np.zeros(len(LEVELS), np.float32)

    def by_level() -> Vectors:
        weights = shared + worded * with_words
        weights[:, -1] += biases
        return weights

    def slopes() -> list[Vectors]:
        errors = (1 + np.tanh((inputs * (at @ by_level())).sum(axis=1) / 2)) / 2 - wanted
        slope = at.T @ (errors[:, None] * inputs)
        return [
            slope.sum(axis=0) + _SCORER_DECAY * shared,
            (worded * slope).sum(axis=0) + 5 * _SCORER_DECAY * with_words,
            slope[:, -1] + _SCORER_DECAY * biases,
        ]

    _descend([shared, with_words, biases], slopes, 1500, 0.1)
    scores = (inputs * (at @ by_level())).sum(axis=1)
    biases -= np.quantile(scores[[pair.near and not pair.on_topic for pair in pairs]], 1 - near_misses)
    biases -= np.where(worded[:, 0], caution[1], caution[0])
    return by_level()


def fit_all() -> Path:
    model = fit_subjects(read_subjects())
    fitted = {
        "subjects": model.subjects,
        "scorer": fit_scorer(model, read_pairs()),
        **{name: pack(getattr(model, name)) for name in ("hidden", "output", "centres", "ordinary")},
    }
    WEIGHTS.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")
    return WEIGHTS
