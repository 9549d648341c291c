"""Fitting the classifier that chooses a summary's excerpts. The same sentences give the same weights."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np

from consolidation.learners.builtin.fitting import Example, read_examples
from memory.providers.embedder import Vectors, local_embedder
from memory.providers.logistic import fit_softmax
from memory.window.salience import KINDS, WEIGHT_UNIT, WEIGHTS, classed_words, features

# training.txt describes its own kinds. The built-in learner's sentences supply the others, by these labels.
_LEARNERS_LABELS = {
    "called": "name",
    "promised": "promise",
    "undertaking": "commitment amount cancelled moved",
    "situation": "plan problem limit health rule",
    "background": "preference habit experience concern event passing people identity possession goal outcome",
    "aside": "request remark advice asks_outcome fiction",
    "sums": "exercise correction",
    "idle": "chatter vague other helped",
}
_KIND_OF = {label: kind for kind, labels in _LEARNERS_LABELS.items() for label in labels.split()}
_OPENINGS = ("", "", "Yeah so ", "Okay so ", "Oh and ", "Well ", "Yeah no ", "And like ", "So anyway ")
_JOINTS = (", ", " and ", " but ", ", so ", " and then ")
_ONE_IN = 3
_OWN_EMPHASIS = 3
_MOST_FEATURES = 2200
_VECTOR_SCALE = 7.0
_DECAY = 10.0
_STEPS = 120


def own_examples() -> list[Example]:
    found = []
    for line in Path(__file__).with_name("training.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            label, _, said = line.partition(": ")
            lead, _, text = said.rpartition(" || ")
            found.append(Example(label, text, lead))
    return found


def fit_window() -> Path:
    learners, own = read_examples(), own_examples()
    others = [each for each in (*learners["person"], *learners["pal"]) if each.label in _KIND_OF][::_ONE_IN]
    others = [each._replace(label=_KIND_OF[each.label]) for each in others]
    examples = [*own, *others, *_among_idle_talk([*own, *others[::_ONE_IN]], others)]
    vectors = local_embedder().embed([f"{each.question} {each.text}".strip() for each in examples])
    # Each also as speech to text gives it, so that neither capitals nor their lack decide.
    said = [(each.text, each.question) for each in examples]
    said += [(_as_heard(text), _as_heard(lead)) for text, lead in said]
    present = [features(text, classed_words(text), classed_words(lead)) for text, lead in said]
    wanted = np.array([[each.label == kind for kind in KINDS] for each in examples * 2], np.float32)
    emphasis = np.array(([_OWN_EMPHASIS] * len(own) + [1] * (len(examples) - len(own))) * 2, np.float32)[
        :, None
    ]
    counts = Counter(feature for each in present for feature in each)
    names = sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_FEATURES]
    inputs = np.array([[True, *(name in each for name in names)] for each in present], np.float32)
    with_vectors = _fit(np.hstack([inputs, np.tile(vectors, (2, 1)) * _VECTOR_SCALE]), wanted, emphasis)
    with_vectors[1 + len(names) :] *= _VECTOR_SCALE
    stored: dict[str, object] = {"features": "|".join(names)}
    for name, weights in (("words", _fit(inputs, wanted, emphasis)), ("words_and_vector", with_vectors)):
        rows = np.rint(weights.T / WEIGHT_UNIT).astype(int)
        stored[name] = {kind: " ".join(map(str, row)) for kind, row in zip(KINDS, rows, strict=True)}
    WEIGHTS.write_text(json.dumps(stored, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    return WEIGHTS


def _among_idle_talk(examples: Sequence[Example], talk: Sequence[Example]) -> Iterator[Example]:
    """People seldom say a thing alone, and it is of the same kind with idle words on either side."""
    idle, chance = [each.text for each in talk if each.label == "idle" and not each.question], Random(0)
    for each in examples:
        if not each.question:
            parts = chance.sample([each.text.rstrip("."), chance.choice(idle).rstrip(".")], 2)
            yield each._replace(text=chance.choice(_OPENINGS) + chance.choice(_JOINTS).join(parts))


def _as_heard(text: str) -> str:
    return re.sub(r"[.,!?]+(?= |$)", "", text.lower())


def _fit(inputs: Vectors, wanted: Vectors, emphasis: Vectors) -> Vectors:
    return fit_softmax(inputs, wanted, emphasis, _DECAY, _STEPS)
