"""Reading one sentence: which skill it names, what helped, and how it says that the skill is going.

The names are found first and masked, so that the verdict goes by what is said and not by the subject.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from consolidation.learners.builtin import english
from consolidation.learners.builtin.attempts.spans import WORD, Run, best_run, span_features
from consolidation.learners.builtin.classifier import VectorCache, word_features
from memory.language.negation import is_negated
from memory.language.terms import content_terms
from memory.providers.embedder import Vectors

WEIGHTS = Path(__file__).with_name("weights.json")
WEIGHT_UNIT = 0.02
LABELS = ("struggled", "helped", "managed", "understood", "topic", "other")
NAME_KINDS = ("skill", "aid", "other")
MASKS = {"skill": "the topic", "aid": "the tool"}

# A pupil's words are put as the tutor would put them, so that one classifier reads both.
_TURNED = {"i": "you", "me": "you", "my": "your", "myself": "yourself", "i'm": "you're", "i've": "you've"}
_TURNED |= {"i'll": "you'll", "i'd": "you'd"}
_TURNED |= {theirs: own for own, theirs in _TURNED.items() if own != "me"} | {"am": "are"}
_NEGATION_REACH = 5
_PLAINLY_OTHER = 0.995

Runs = dict[str, Run | None]


class Statement(NamedTuple):
    label: str
    chance: float = 1.0
    skill: str = ""
    aid: str = ""


def read_statement(text: str, vectors: VectorCache, *, by_pal: bool) -> Statement:
    found, said = list(WORD.finditer(text)), in_tutors_voice(text, by_pal=by_pal)
    if not said:
        return Statement("other")
    runs = find_runs(said, _stored())
    sentence = masked(said, runs)
    if _chances(sentence, None)[-1] > _PLAINLY_OTHER:
        return Statement("other")
    chances = _chances(sentence, vectors.vector(sentence))
    if (
        (run := runs["skill"])
        and said[run.end - 1].endswith("ing")
        and said[run.end : run.end + 1] == ["them"]
    ):
        runs["skill"] = Run(run.start, run.end + 1)
    names = {slot: text[found[r.start].start() : found[r.end - 1].end()] for slot, r in runs.items() if r}
    return Statement(LABELS[chances.argmax()], float(chances.max()), **names)


def kind_of_name(name: str, vectors: VectorCache) -> dict[str, float] | None:
    """The probability of each of NAME_KINDS. None without the embedder."""
    if (vector := vectors.vector(without_article(name))) is None:
        return None
    weights = _matrix("names")
    columns = _columns("name_terms")
    present = sorted({columns[term] for term in content_terms(name) if term in columns})
    logits = weights[:, [0, *present]].sum(axis=1) + weights[:, -len(vector) :] @ vector
    return dict(zip(NAME_KINDS, _softmax(logits).tolist(), strict=True))


def without_article(name: str) -> str:
    return name.lower().removeprefix("the ")


def in_tutors_voice(text: str, *, by_pal: bool) -> list[str]:
    """A word for each match of WORD."""
    said = [(english.tokens(word) or [word])[0] for word in WORD.findall(text)]
    return said if by_pal else [_TURNED.get(word, word) for word in said]


def find_runs(said: Sequence[str], weights: Mapping[str, Any]) -> Runs:
    """Where both want the same words, the surer has them."""
    features = span_features(said)
    best = {slot: best_run(features, weights[slot]) for slot in MASKS}
    first, second = sorted(best, key=lambda slot: -best[slot][0])
    return {first: best[first][1], second: best_run(features, weights[second], outside=best[first][1])[1]}


def masked(said: Sequence[str], runs: Runs) -> str:
    words = list(said)
    for run, slot in sorted(((run, slot) for slot, run in runs.items() if run), reverse=True):
        words[run.start : run.end] = [MASKS[slot]]
    return " ".join(words)


def sentence_features(sentence: str) -> set[str]:
    """A word after a "not" counts as another word: "don't get" is the opposite of "get"."""
    features, reach = word_features(sentence, ""), 0
    for word in sentence.split():
        lemma = english.verb_of(word) or word
        features.add(f"{'not' if reach > 0 else 'is'}:{lemma}")
        if reach > 0:
            features.discard(word)
        reach = _NEGATION_REACH if is_negated(word) else 0 if word in (",", "but") else reach - 1
    return features | ({"<denies>"} if is_negated(sentence) else set())


def _chances(sentence: str, vector: Vectors | None) -> Vectors:
    weights, columns = _matrix("words" if vector is None else "words_and_vector"), _columns("features")
    present = sorted(columns[feature] for feature in sentence_features(sentence) if feature in columns)
    logits = weights[:, [0, *present]].sum(axis=1)
    return _softmax(logits if vector is None else logits + weights[:, -len(vector) :] @ vector)


def _softmax(logits: Vectors) -> Vectors:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()


@cache
def _stored() -> dict[str, Any]:
    return json.loads(WEIGHTS.read_text(encoding="utf-8"))


@cache
def _columns(name: str) -> dict[str, int]:
    return {feature: column for column, feature in enumerate(_stored()[name].split("|"), 1)}


@cache
def _matrix(name: str) -> Vectors:
    """A row for each label: its bias, then a weight for each feature, then the vector's."""
    return np.array([row.split() for row in _stored()[name]], np.float32) * WEIGHT_UNIT
