"""Fitting the classifiers to the sentences in training/. The same sentences give the same weights."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from consolidation.learners.builtin import network
from consolidation.learners.builtin.classifier import NOT_KEPT, WEIGHT_UNIT, WEIGHTS, dateless, word_features
from consolidation.learners.builtin.english import topic_words
from consolidation.learners.builtin.units import tidied, without_opening
from memory.providers.embedder import Vectors, local_embedder

CLASSIFIERS = ("person", "leaning", "pal", "update", "group", "group_word")

_MOST_FEATURES = 1400
_VECTOR_SCALE = 4.5
"""A unit vector's numbers are small beside the words' ones and zeros."""
_VECTOR_SCALES = {"group": 7.0, "group_word": 12.0}
"""What may be shared depends on the subject, far more than on the grammar."""
_DECAY = 5.5
_ALSO_THE_PALS = ("chatter", "vague", "preference", "people", "habit", "experience", "goal", "plan", "event")
_UPDATES = ("outcome", "ending", "amount", "cancelled", "moved")
_STEPS = 200
_IN_A_GROUP = {"health": "private", "concern": "private", "people": "household"}
_PLURAL = {
    "i am": "we are",
    "i was": "we were",
    "i'm": "we're",
    "im": "we're",
    "i": "we",
    "my": "our",
    "me": "us",
}
_SINGULAR = re.compile(rf"(?i)\b(?:{'|'.join(_PLURAL)})\b")


class Example(NamedTuple):
    label: str
    text: str
    question: str = ""


def read_examples() -> dict[str, list[Example]]:
    """By the name of the classifier that they teach."""
    found: dict[str, list[Example]] = {name: [] for name in CLASSIFIERS}
    for path in sorted(WEIGHTS.with_name("training").glob("*.txt")):
        name = path.stem if path.stem in found else "person"
        for line in path.read_text(encoding="utf-8").splitlines():
            if not line or line.startswith("#"):
                continue
            label, _, said = line.partition(": ")
            if name == "group_word":
                found[name] += [Example(label, word) for word in said.split()]
                continue
            question, _, text = tidied(said).rpartition(" || ")
            text = text if question else without_opening(text) or text
            found[name].append(Example(label.rstrip("~"), text, question))
            if name == "person" and not question and label not in NOT_KEPT:
                found["leaning"].append(Example("leans" if label.endswith("~") else "stands", text))
    # A PAL chats about much that it neither promises nor advises, and talks much as a person does.
    idle = [
        example for example in found["person"] if example.label in _ALSO_THE_PALS and not example.question
    ]
    found["pal"] += [Example("other", example.text) for example in idle[::8]]
    alone = [example for example in found["person"] if not example.question]
    found["update"] += [Example("update", e.text) for e in alone if e.label in _UPDATES]
    found["update"] += [Example("other", e.text) for e in alone if e.label not in (*_UPDATES, "event")][::8]
    spoken = [*found["group"], *_said_of_us(found["person"])]
    found["group"] = [Example(example.label, dateless(example.text)) for example in spoken]
    shared = {word for e in found["group"] if e.label in ("shared", "idle") for word in topic_words(e.text)}
    unlisted = shared - {example.text for example in found["group_word"]}
    found["group_word"] += [Example("ordinary", word) for word in sorted(unlisted)]
    return found


def _said_of_us(personal: Sequence[Example]) -> list[Example]:
    """What is private of one person is no less so when it is said of "us"."""
    said = [example for example in personal if not example.question]
    plural = [
        Example(_IN_A_GROUP[e.label], _SINGULAR.sub(lambda word: _PLURAL[word[0].lower()], e.text))
        for e in said
        if e.label in _IN_A_GROUP
    ]
    idle = [Example("idle", e.text) for e in said if e.label in ("chatter", "exercise", "remark")]
    return [*plural[::2], *idle[::16]]


def fit(name: str, examples: Sequence[Example], vectors: Vectors) -> dict[str, str]:
    """Multinomial logistic regression, by Adam on all the examples at once."""
    scale = _VECTOR_SCALES.get(name, _VECTOR_SCALE)
    present = [word_features(example.text, example.question) for example in examples]
    counts = Counter(feature for features in present for feature in features if "|" not in feature)
    common = sorted((one for one in counts if counts[one] >= 5), key=lambda one: (-counts[one], one))
    features = common[:_MOST_FEATURES]
    inputs = np.array([[True, *(one in own for one in features)] for own in present], np.float64)
    inputs = np.hstack([inputs, vectors * scale])
    labels = sorted({example.label for example in examples})
    wanted = np.array([[example.label == label for label in labels] for example in examples], np.float64)
    # A rare label's examples count for more, or the weight decay would all but silence it.
    emphasis = wanted @ wanted.sum(axis=0) ** -0.5
    emphasis = (emphasis / emphasis.mean())[:, None]
    decay = _DECAY * (len(examples) / 10_000) ** 0.5
    weights, mean, spread = np.zeros((3, inputs.shape[1], len(labels)))
    for step in range(1, _STEPS + 1):
        logits = inputs @ weights
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        slope = inputs.T @ (emphasis * (odds / odds.sum(axis=1, keepdims=True) - wanted)) + decay * weights
        mean, spread = 0.9 * mean + 0.1 * slope, 0.99 * spread + 0.01 * slope**2
        weights -= 0.1 * (1 - step / _STEPS) * mean / (np.sqrt(spread / (1 - 0.99**step)) + 1e-8)
    weights[1 + len(features) :] *= scale
    rows = np.rint(weights.T / WEIGHT_UNIT).astype(int)
    return {"features": "|".join(features)} | {
        label: " ".join(map(str, row)) for label, row in zip(labels, rows, strict=True)
    }


def embed(examples: Sequence[Example]) -> Vectors:
    return local_embedder().embed([f"{example.question} {example.text}".strip() for example in examples])


def fit_all(names: Collection[str] = ()) -> Path:
    """Fit the classifiers named, or all of them. The others keep their weights."""
    fitted: dict[str, object] = json.loads(WEIGHTS.read_text(encoding="utf-8")) if names else {}
    for name, examples in read_examples().items():
        if name in names or not names:
            vectors = embed(examples)
            fitted[name] = fit(name, examples, vectors)
            if name == "group":
                fitted[network.NAME] = network.fit_network([example.label for example in examples], vectors)
    WEIGHTS.write_text(json.dumps(fitted, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    return WEIGHTS
