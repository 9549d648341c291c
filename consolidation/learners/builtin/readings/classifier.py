"""Whether a number is a reading of the speaker's own. training.txt has the sentences that it is fitted on."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np

from consolidation.learners.builtin.english import LISTS, is_past, parts_of_speech, tokens, verb_of
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.naming import Named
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


def features_of(candidate: Candidate, named: Named) -> set[str]:
    lead, before = (tokens(words)[-7:] for words in candidate.lead_and_phrase)
    after = tokens(candidate.tail)[:5]
    question = tokens(next((each.text for each in candidate.questions if each.asks), ""))
    is_bare = len(before) + len(after) <= 3 and len(tokens(candidate.clause[candidate.piece.end :])) < 3
    is_open = named.how in ("counted", "stated", "my", "asked")
    unit = "/" if candidate.quantity.unit.startswith("/") else candidate.quantity.unit
    padded, closed = ["^", "^", *before], [*after, "$", "$"]
    found = {
        f"how {named.how}",
        f"how {named.how}, unit {bool(unit)}",
        f"how {named.how}, first {candidate.is_first}, bare {is_bare}",
        f"unit {unit}",
        f"how open {is_open}, unit {bool(unit)}",
        f"named {named.name.split()[-1]}",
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
    places["asked"] = question if named.how in ("question", "asked", "implied") or is_bare else []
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
    found |= set(filter(marks.get, marks))
    # A linear model cannot see for itself that none of the signs of doubt is there.
    if found.isdisjoint(_DOUBTS):
        found |= {f"how sure, open {is_open}", f"how sure, {named.how}, bare {is_bare}"}
    return found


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
    question = next((each.text for each in candidate.questions if each.asks), "")
    return f"{question} {piece}".strip() if len(piece.split()) <= 4 else piece


def probability(features: set[str], vector: Vectors | None) -> float:
    by_feature, by_dimension = _weights()
    logit = by_feature[""] + sum(by_feature.get(feature, 0.0) for feature in sorted(features))
    logit += 0.0 if vector is None else float(by_dimension @ vector)
    return float(1 / (1 + np.exp(-logit)))


@cache
def _weights() -> tuple[dict[str, float], Vectors]:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return stored["features"], np.array(stored["vector"].split(), np.float32)
