"""Small linear classifiers on a text's vector and its commonest words. training/README.md has the labels."""

import json
from datetime import date
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from consolidation.learners.builtin import english
from consolidation.learners.builtin.english import WORDS
from memory.language.dates import find_dates, is_recurring, without_dates
from memory.language.terms import STOP_WORDS
from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder
from memory.screening.topics.lexicon import KeywordMatch, TokenizedText, lexicon

NOT_KEPT = ("chatter", "vague", "remark", "request", "exercise", "fiction", "frame", "accept", "helped")
WEIGHTS = Path(__file__).with_name("weights.json")
WEIGHT_UNIT = 0.1
"""Weights are stored as whole multiples of this."""

_CLASSES = ("people", "number_words", "liking", "disliking", "weekdays", "brevity", "fullness")


class VectorCache:
    """The vectors and features of one run's texts. They go when it ends, as they give the words away."""

    def __init__(self) -> None:
        self.vector = cache(_vector)
        self.tokens = cache(local_embedder().embed_tokens)
        self.features = cache(word_features)

    def likeness(self, one: str, other: str) -> float:
        first, second = self.vector(one), self.vector(other)
        return 0.0 if first is None or second is None else float(first @ second)


def _vector(text: str) -> Vectors | None:
    try:
        return local_embedder().embed([text])[0]
    except EmbedderUnavailable:
        return None


@lru_cache(maxsize=1000)
def fixed_vector(description: str) -> Vectors:
    """For the product's or a developer's words, which unlike a person's may stay in the process."""
    return local_embedder().embed([description])[0]


def dateless(text: str) -> str:
    """As the group classifier reads it: "on Friday" makes a biopsy look as much like business as a quiz."""
    phrases = [phrase for phrase in find_dates(text) if phrase.preposition != "since"]
    return without_dates(text, phrases, date.min) if phrases else text


def word_features(text: str, question: str) -> set[str]:
    """What a vector blurs: who is speaking, tense, mood, and whether anything in particular is named."""
    said = english.tokens(text)
    plain, shapes = [word.replace("'", "") for word in said], list(map(word_shape, said))
    marks = {
        "<answer>": question,
        "<asks>": "?" in text,
        "<date>": find_dates(text),
        "<recurs>": is_recurring(text),
        "<points back>": english.points_back(text),
        "<health>": lexicon("health").match_level(TokenizedText(text)) is KeywordMatch.SURE,
        "<own>": WORDS["first_person"].intersection(said),
        "<you>": WORDS["second_person"].intersection(said),
    }
    sizes = [f"<topics {min(sum(map(english.is_topical, said)), 4)}>", f"<length {min(len(said) // 3, 6)}>"]
    pairs = [f"{one} {other}" for row in (plain, shapes) for one, other in pairwise(["^", *row, "$"])]
    openings = [" ".join(["^", *shapes[:2]]), *(f"?{word}" for word in english.tokens(question)[:2])]
    return {*plain, *shapes, *pairs, *openings, *sizes, *filter(marks.get, marks)}


def word_shape(word: str) -> str:
    """A function word itself, and the class of any other, so that "I keep bees" teaches "I breed newts"."""
    if word in STOP_WORDS or word in WORDS["auxiliaries"]:
        return word.replace("'", "")
    if word[0].isdecimal():
        return "NUMBER_WORDS"
    if listed := next((name for name in _CLASSES if word in WORDS[name]), None):
        return listed.upper()
    if not english.is_topical(word):
        return "EMPTY VERB" if english.verb_of(word) else "EMPTY"
    if word.endswith("ing") and english.verb_of(word):
        return "ING"
    return "PAST" if english.is_past(word) else "/".join(sorted(english.parts_of_speech(word))) or "NAME"


@cache
def _classifier(name: str) -> tuple[dict[str, int], list[str], Vectors]:
    """Each label's row of weights holds its bias, then one for each word feature, then the vector's."""
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))[name]
    columns = {feature: column for column, feature in enumerate(stored.pop("features").split("|"), 1)}
    return columns, list(stored), np.array([row.split() for row in stored.values()], np.float32) * WEIGHT_UNIT


def classify(
    name: str, text: str, vectors: VectorCache, question: str = "", *, by_words: bool = False
) -> dict[str, float]:
    """The probability of each label. By the words alone, as when there is no embedder, it is less sure."""
    columns, labels, weights = _classifier(name)
    present = sorted(columns[feature] for feature in vectors.features(text, question) if feature in columns)
    logits = weights[:, [0, *present]].sum(axis=1)
    if not by_words and (vector := vectors.vector(f"{question} {text}".strip())) is not None:
        logits += weights[:, -len(vector) :] @ vector
    odds = np.exp(logits - logits.max())
    return dict(zip(labels, (odds / odds.sum()).tolist(), strict=True))
