"""Fitting what reads statements about skills. The same sentences give the same weights."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from consolidation.learners.builtin.attempts import statements
from consolidation.learners.builtin.attempts.spans import Run, fit_spans, span_features
from consolidation.learners.builtin.attempts.statements import LABELS, MASKS, NAME_KINDS, WEIGHTS, Runs
from consolidation.learners.builtin.fitting import read_examples
from memory.language.terms import content_terms
from memory.providers.embedder import Vectors, local_embedder
from memory.providers.logistic import fit_softmax

_FILLINGS = 6
_BINDS_TIGHTLY = ("the", "a", "my", "your", "to", "with", "on", "of", "at")
_TAKES_A_VERB = re.compile(r"(?:how to|able to|managed to|can|can't|can finally) $")
_SLOT = re.compile(r"\{(skill|aid)\}")
# The main classifier's sentences under these labels say nothing of how a skill is going.
_UNRELATED = (
    "exercise",
    "chatter",
    "remark",
    "plan",
    "commitment",
    "goal",
    "preference",
    "people",
    "fiction",
)
_ONE_IN = 9
_VECTOR_SCALE = 4.0
_DECAY = 0.6
_STEPS = 200


class Example(NamedTuple):
    label: str
    said: list[str]
    runs: Runs


def fit_attempts() -> Path:
    names = {kind: ", ".join(lines).split(", ") for kind, lines in _sections("names").items()}
    examples = list(_filled_sentences(names))
    features = [span_features(example.said) for example in examples]
    stored: dict[str, Any] = {
        slot: fit_spans(
            [(found, each.runs.get(slot)) for found, each in zip(features, examples, strict=True)]
        )
        for slot in MASKS
    }
    # Masked as it will be in use too, so that the verdict is right where the names are found wrongly.
    labelled = {statements.masked(each.said, each.runs): each.label for each in examples}
    for label, said, _ in [*examples, *_unrelated()]:
        labelled.setdefault(statements.masked(said, statements.find_runs(said, stored)), label)
    stored |= _fit_verdicts(labelled) | _fit_names(names)
    lines = (f"{json.dumps(name)}: {json.dumps(part, ensure_ascii=False)}" for name, part in stored.items())
    WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    return WEIGHTS


def _sections(name: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in (WEIGHTS.with_name("training") / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            lines = found.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            lines.append(line)
    return found


def _filled_sentences(names: dict[str, list[str]]) -> Iterator[Example]:
    chance = random.Random(0)
    for heading, frames in _sections("sentences").items():
        speaker, label = heading.split()
        by_pal = speaker == "tutor"
        for frame in frames:
            parts = _SLOT.split(frame)
            for number in range(_FILLINGS if len(parts) > 1 else 2):
                padded = _padded(frame, names, chance) if number % 2 else frame
                yield Example(label, *_filled(padded, names, chance, by_pal=by_pal))
            # "I can't do it" has the same verdict and no name, but a short "you got it" is only praise.
            if len(parts) == 3 and label != "topic" and (label != "managed" or len(frame.split()) > 4):
                bare = frame.replace("the {skill}", "the").format(
                    skill=chance.choice(["it", "this"]), aid="that"
                )
                yield Example(label, statements.in_tutors_voice(bare, by_pal=by_pal), {})


def _padded(frame: str, names: dict[str, list[str]], chance: random.Random) -> str:
    """As it might be said aloud, with words that belong to no name."""
    said = frame.split()
    places = [
        at for at in range(1, len(said)) if said[at - 1] not in _BINDS_TIGHTLY and said[at] != "{skill}"
    ]
    if places and chance.random() < 0.6:
        said.insert(chance.choice(places[:3]), chance.choice(names["within"]))
    if said[-1] == "{skill}" and chance.random() < 0.2:
        said.append(chance.choice(names["exercises"]))
    if chance.random() < 0.3:
        said.insert(0, chance.choice(names["before"]) + chance.choice(["", ","]))
    if chance.random() < 0.4:
        said += [chance.choice(["", ","]), chance.choice(names["after"])]
    return " ".join(said)


def _filled(
    frame: str, names: dict[str, list[str]], chance: random.Random, *, by_pal: bool
) -> tuple[list[str], Runs]:
    parts, runs = _SLOT.split(frame), Runs()
    said: list[str] = []
    for before, slot in zip(parts[::2], [*parts[1::2], ""], strict=True):
        said += statements.in_tutors_voice(before, by_pal=by_pal)
        if slot:
            kind = "verb" if slot == "skill" and _TAKES_A_VERB.search(before) else slot
            name = statements.in_tutors_voice(chance.choice(names[kind]), by_pal=by_pal)
            runs[slot] = Run(len(said), len(said) + len(name))
            said += name
    return said, runs


def _unrelated() -> Iterator[Example]:
    known = read_examples()
    own = [each for each in known["person"] if each.label in _UNRELATED and not each.question][::_ONE_IN]
    for by_pal, examples in ((False, own), (True, known["pal"][::_ONE_IN])):
        for each in examples:
            if said := statements.in_tutors_voice(each.text, by_pal=by_pal):
                yield Example("other", said, {})


def _fit_verdicts(labelled: dict[str, str]) -> dict[str, Any]:
    present = list(map(statements.sentence_features, labelled))
    counts = Counter(feature for each in present for feature in each if "|" not in feature)
    features = sorted(feature for feature in counts if counts[feature] >= (4 if " " in feature else 2))
    words = np.array([[True, *(feature in each for feature in features)] for each in present], np.float32)
    vectors = local_embedder().embed(list(labelled))
    return {
        "features": "|".join(features),
        "words": _fit(words, vectors[:, :0], list(labelled.values()), LABELS),
        "words_and_vector": _fit(words, vectors, list(labelled.values()), LABELS),
    }


def _fit_names(names: dict[str, list[str]]) -> dict[str, Any]:
    kinds = {name: kind for kind in NAME_KINDS for name in names[kind]} | dict.fromkeys(
        names["verb"], "skill"
    )
    vectors = local_embedder().embed(list(map(statements.without_article, kinds)))
    present = [set(content_terms(name)) for name in kinds]
    terms = sorted(set().union(*present))
    words = np.array([[True, *(term in each for term in terms)] for each in present], np.float32)
    fitted = _fit(words, vectors, list(kinds.values()), NAME_KINDS)
    return {"name_terms": "|".join(terms), "names": fitted}


def _fit(words: Vectors, vectors: Vectors, given: Sequence[str], labels: Sequence[str]) -> list[str]:
    wanted = np.array([[each == label for label in labels] for each in given], np.float32)
    emphasis = wanted @ wanted.sum(axis=0) ** -0.5
    inputs = np.hstack([words, vectors * _VECTOR_SCALE])
    weights = fit_softmax(inputs, wanted, (emphasis / emphasis.mean())[:, None], _DECAY, _STEPS)
    weights[words.shape[1] :] *= _VECTOR_SCALE
    return [" ".join(map(str, row)) for row in np.rint(weights.T / statements.WEIGHT_UNIT).astype(int)]
