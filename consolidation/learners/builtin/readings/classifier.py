"""Which of its options a number is a reading of, if any. training/ has what it is fitted on."""

import json
import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import (
    LISTS,
    is_past,
    is_topical,
    parts_of_speech,
    tokens,
    verb_of,
)
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.options import Option
from memory.language.terms import STOP_WORDS
from memory.language.wordlists import WordLists
from memory.providers.embedder import Vectors

WEIGHTS = Path(__file__).with_name("weights.json")

_DOUBTS = {
    *("whose other", "named person", "asks", "negated", "sum", "the word one"),
    *("before <aim>", "before <unreal>", "after <unreal>", "after <aim>", "asked <aim>", "asked <other>"),
    *("near <change>", "after <change>", "-1 <bound>", "before <long_ago>"),
}
_SHORT = ("it's", "that's", "there's", "what's", "let's", "here's")
_CLASSES = {
    name: words
    for name, words in WordLists(__package__, "words.toml", base=LISTS).words.items()
    if name in ("aim", "unreal", "change", "bound", "other", "own", "lately", "long_ago", "hedge", "copula")
}


def features_of(candidate: Candidate) -> set[str]:
    """What tells whether it is a reading at all."""
    lead, before = (tokens(words)[-7:] for words in candidate.lead_and_phrase)
    after = tokens(candidate.tail)[:5]
    question = tokens(candidate.question.text) if candidate.question and candidate.is_first else []
    unit = "/" if candidate.quantity.unit.startswith("/") else candidate.quantity.unit
    padded, closed = ["^", "^", *before], [*after, "$", "$"]
    found = {
        f"how first {candidate.is_first}, bare {candidate.is_bare}, asked {bool(question)}",
        f"how whole {candidate.quantity.value % 1 == 0}",
        f"how counted {bool(candidate.counted)}",
        f"unit {unit}",
        f"how wordy {min(len(candidate.unit.words) // 8, 3)}",
        *(f"how it reads as {label}" for label, score in candidate.unit.scores.items() if score > 0.3),
        f"how far in {min(len(candidate.earlier), 2)}",
        f"how written {candidate.quantity.span.of(candidate.clause)[0].isalpha()}",
        f"+1 is {'/'.join(sorted(parts_of_speech(closed[0])))}, topic {any(map(is_topical, after[:1]))}",
        f"question {' '.join(question[:2]) if candidate.is_bare else ''}",
        f"-1 {padded[-1]}",
        f"-2 {padded[-2]} {padded[-1]}",
        f"+1 {closed[0]}",
        f"+2 {closed[0]} {closed[1]}",
        *(f"before {word}" for word in before[-4:]),
        *(f"after {word}" for word in after[:3]),
    }
    places = {
        "-1": before[-1:],
        "near": before[-3:],
        "before": before,
        "+1": after[:1],
        "after": after,
        "lead": lead,
    }
    places["asked"] = question if candidate.is_bare else []
    places["later"] = tokens(candidate.after)[len(after) :]
    for place, said in places.items():
        found |= {f"{place} <{name}>" for name, words in _CLASSES.items() if not words.isdisjoint(said)}
    whose = [name for word in (*lead, *before) for name in ("own", "other") if word in _CLASSES[name]]
    marks = {
        f"whose {whose[-1] if whose else 'nobody'}": True,
        "possessor": any(
            w.endswith("'s") and not parts_of_speech(w[:-2]) and w not in _SHORT for w in before
        ),
        "asks": candidate.unit.asks,
        "past": any(map(is_past, before)),
        "negated": any(word.endswith("n't") or word in ("not", "never") for word in before[-4:]),
        "named person": _names_someone(candidate.lead_and_phrase[1]),
        "sum": any(sign in " ".join(q.text for q in candidate.questions[:1]) for sign in "+×=÷%"),
        "the word one": candidate.quantity.span.of(candidate.clause).lower() == "one",
    }
    return found | set(filter(marks.get, marks))


def signs_of(candidate: Candidate, features: set[str], option: Option) -> dict[str, float]:
    """What tells one option from another."""
    # A linear model cannot see for itself that none of the signs of doubt is there.
    is_sure, unit = features.isdisjoint(_DOUBTS), candidate.quantity.unit
    signs = [
        f"how {option.origin}",
        f"how {option.how}",
        f"how {option.origin}, sure {is_sure}",
        f"how {option.origin}, unit {'/' if unit.startswith('/') else bool(unit)}",
        f"how {option.how}, unit {bool(unit)}",
        f"how {option.how}, first {candidate.is_first}, bare {candidate.is_bare}",
    ]
    signs += [f"{sign}, sure {is_sure}" for sign in option.signs if sign.startswith("how fit")]
    return option.signs | dict.fromkeys(signs, 1.0)


def _names_someone(phrase: str) -> bool:
    """Whether it has a capitalised word that the dictionary lacks, followed by a verb or with an "'s"."""
    return any(
        not parts_of_speech(word := name.lower())
        and word not in STOP_WORDS
        and word not in _CLASSES["lately"]
        and (owns or verb_of(following) or following in ("is", "was"))
        for name, owns, following in re.findall(r"\b([A-Z][a-z]{2,})(['’]s)?(?= (\w*))", phrase)
    )


def wording_of(candidate: Candidate) -> str:
    """What is embedded. A short answer needs its question."""
    said = candidate.quantity.span.of(candidate.clause)
    piece = f"{candidate.lead_and_phrase[1]}{said}{candidate.tail}".strip(" ,")
    question = candidate.question.text if candidate.question else ""
    return f"{question} {piece}".strip() if len(piece.split()) <= 4 else piece


def probabilities(candidate: Candidate, options: Sequence[Option], vectors: VectorCache) -> list[float]:
    """Of each option. What is left of 1 is the probability that the number is no reading."""
    by_feature, by_wording, by_phrase = _weights()

    def meaning(weights: Vectors, text: str) -> float:
        return 0.0 if (vector := vectors.vector(text)) is None else float(weights @ vector)

    features = features_of(candidate)
    shared = sum(by_feature.get(feature, 0.0) for feature in sorted(features))
    shared += meaning(by_wording, wording_of(candidate))
    odds = [
        math.exp(
            shared
            + sum(by_feature.get(s, 0.0) * size for s, size in signs_of(candidate, features, option).items())
            + (meaning(by_phrase, option.name) if option.origin == "phrase" else 0.0)
        )
        for option in options
    ]
    return [each / (1 + sum(odds)) for each in odds]


@cache
def _weights() -> tuple[dict[str, float], Vectors, Vectors]:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    by_wording, by_phrase = (np.array(stored[part].split(), np.float32) for part in ("wording", "phrase"))
    return stored["features"], by_wording, by_phrase
