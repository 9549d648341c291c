"""What tells whether a number is a reading at all: the words around it, and their meaning."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from consolidation.learners.builtin.classifier import VectorCache, word_shape
from consolidation.learners.builtin.english import (
    LISTS,
    WORDS,
    is_past,
    is_topical,
    parts_of_speech,
    tokens,
    verb_of,
)
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.network import Row
from consolidation.learners.builtin.readings.options import Option
from memory.language.dates import find_dates, is_recurring
from memory.language.quantities import UNITS, find_quantities
from memory.language.terms import STOP_WORDS
from memory.language.wordlists import WordLists
from memory.providers.embedder import Vectors
from memory.text.spans import Span

VECTOR_SCALE = 4
"""A unit vector's numbers are small beside the features' ones and zeros."""

_DOUBTS = (
    *("whose other", "named person", "possessor", "third person", "asks", "negated", "sum", "the word one"),
    *("before <aim>", "before <unreal>", "after <unreal>", "after <aim>", "asked <aim>", "asked <other>"),
    *("near <change>", "after <change>", "-1 <bound>", "before <long_ago>", "echoes the question"),
    "set a sum",
)
_WORD_SCALE = 0.6
"""A class of words counts for more than any one word, so that it takes what they have in common."""
_ONE_WORD = re.compile(r"(?:[-+][12]|before|after|asked|question|shape) [^<]")
_SHORT = ("it's", "that's", "there's", "what's", "let's", "here's")
CLASSES = {
    name: words
    for name, words in WordLists(__package__, "words.toml", base=LISTS).words.items()
    if name not in LISTS.words
}


class Meaning(NamedTuple):
    """Unit vectors."""

    number: Vectors
    """Of its own tokens, as the embedder reads them in the passage."""
    phrase: Vectors
    """Of the words around it, without the number."""
    left: Vectors
    right: Vectors
    """What sets the tokens on each side apart from the rest of the passage, the nearest counting most."""
    passage: Vectors


def meaning_of(candidate: Candidate, vectors: VectorCache) -> Meaning:
    before = [*candidate.unit.prompt[-2:][: 2 * (len(candidate.earlier) < 3)], *candidate.earlier[:2][::-1]]
    opening = "".join(f"{each.text} " for each in before)
    passage = " ".join([opening + candidate.clause, *(each.text for each in candidate.later[:1])])
    offsets, rows = vectors.tokens(passage)
    apart = rows - rows.mean(axis=0)
    apart /= np.linalg.norm(apart, axis=1, keepdims=True)

    def within(start: int, end: int) -> list[int]:
        span = Span(len(opening) + start, len(opening) + end)
        return [at for at, offset in enumerate(offsets) if span.overlaps(Span(*offset))]

    unit = candidate.quantity.unit if candidate.quantity.unit in UNITS else ""
    phrase = f"{candidate.lead_and_phrase[1]}X {unit}{candidate.tail}".strip(" ,")
    if candidate.question and len(phrase.split()) <= 4:
        phrase = f"{candidate.question.text} {phrase}"
    return Meaning(
        _direction(rows[within(*candidate.quantity.span)]),
        _direction(vectors.tokens(phrase)[1]),
        _direction(apart[within(0, candidate.start)[::-1]], fading=0.75),
        _direction(apart[within(candidate.quantity.span.end, len(candidate.clause))], fading=0.6),
        _direction(rows),
    )


def _direction(rows: Vectors, *, fading: float = 1) -> Vectors:
    """Zeros if there are no rows."""
    total = fading ** np.arange(len(rows), dtype=np.float32) @ rows
    return total / (np.linalg.norm(total) or 1)


def wording_row(candidate: Candidate, meaning: Meaning, cued: Sequence[Option]) -> Row:
    features = {name: _WORD_SCALE if _ONE_WORD.match(name) else 1.0 for name in _features(candidate)}
    for option in cued[:1]:
        features |= {f"cued {option.how}": 1.0, f"cued {option.how}, bare {candidate.is_bare}": 1.0}
        features |= {name: _WORD_SCALE for name in option.features if name.startswith(("measure", "implied"))}
    return Row(
        features | {"always": 1.0},
        VECTOR_SCALE * np.concatenate([meaning.number, meaning.phrase, meaning.left, meaning.right]),
    )


def doubts_in(wording: Row) -> list[str]:
    """The features which speak against a reading, however well the number fits a series."""
    return [name for name in _DOUBTS if name in wording.features]


def _features(candidate: Candidate) -> set[str]:
    lead, before = (tokens(words)[-7:] for words in candidate.lead_and_phrase)
    after = tokens(candidate.tail)[:5]
    question = tokens(candidate.question.text) if candidate.question and candidate.is_first else []
    unit = "/" if candidate.quantity.unit.startswith("/") else candidate.quantity.unit
    padded, closed = ["^", "^", *before], [*after, "$", "$"]
    found = {
        f"first {candidate.is_first}, bare {candidate.is_bare}, asked {bool(question)}",
        f"whole {candidate.quantity.value % 1 == 0}",
        f"counted {bool(candidate.counted)}",
        f"unit {unit}",
        f"wordy {min(len(candidate.unit.words) // 8, 3)}",
        *(f"it reads as {label}" for label, score in candidate.unit.scores.items() if score > 0.3),
        f"far in {min(len(candidate.earlier), 2)}",
        f"written {candidate.quantity.span.of(candidate.clause)[0].isalpha()}",
        f"+1 is {'/'.join(sorted(parts_of_speech(closed[0])))}, topic {any(map(is_topical, after[:1]))}",
        f"question {' '.join(question[:2]) if candidate.is_bare else ''}",
        f"-1 {padded[-1]}",
        f"-2 {padded[-2]} {padded[-1]}",
        f"+1 {closed[0]}",
        f"+2 {closed[0]} {closed[1]}",
        *(f"before {word}" for word in before[-4:]),
        *(f"after {word}" for word in after[:3]),
        *(f"asked {word}" for word in question),
        f"shape before {' '.join(map(word_shape, padded[-2:]))}",
        f"shape after {' '.join(map(word_shape, closed[:2]))}",
        f"shape around {word_shape(padded[-1])} {word_shape(closed[0])}",
        f"size {min(len(str(int(abs(candidate.quantity.value)))), 5)}, unit {candidate.unit_kind}",
        f"round {candidate.quantity.value % 5 == 0}",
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
    places["next"] = [word for each in candidate.later[:1] for word in tokens(each.text)[:4]]
    for place, said in places.items():
        found |= {f"{place} <{name}>" for name, words in CLASSES.items() if not words.isdisjoint(said)}
    bare = [word.removesuffix("'s") for word in (*lead, *before)]
    whose = [name for word in bare for name in ("own", "other") if word in CLASSES[name]]
    asked = [each.value for said in candidate.questions for each in find_quantities(said.text)]
    marks = {
        f"whose {whose[-1] if whose else 'nobody'}": True,
        "possessor": any(
            w.endswith("'s") and not parts_of_speech(w[:-2]) and w not in _SHORT for w in before
        ),
        "third person": any(
            w.endswith("s") and verb_of(w) and w not in CLASSES["copula"] for w in before[-2:]
        ),
        "asks": candidate.unit.asks,
        "past": any(map(is_past, before)),
        "negated": any(word.endswith("n't") or word in ("not", "never") for word in before[-4:]),
        "named person": _names_someone(candidate.lead_and_phrase[1]),
        "sum": any(sign in " ".join(q.text for q in candidate.questions[:1]) for sign in "+×=÷%"),
        "set a number": bool(question and asked),
        "set a sum": bool(question and asked) and WORDS["second_person"].isdisjoint(question),
        "echoes the question": candidate.quantity.value in asked,
        "another follows": candidate.piece.end < len(candidate.clause),
        "another precedes": candidate.piece.start > 0,
        "a day is named": bool(find_dates(candidate.piece.of(candidate.clause))),
        "recurs": is_recurring(candidate.piece.of(candidate.clause)),
        "the word one": candidate.quantity.span.of(candidate.clause).lower() == "one",
    }
    return found | set(filter(marks.get, marks))


def _names_someone(phrase: str) -> bool:
    """Whether it has a capitalised word that the dictionary lacks, followed by a verb or with an "'s"."""
    return any(
        not parts_of_speech(word := name.lower())
        and word not in STOP_WORDS
        and word not in CLASSES["lately"]
        and (owns or verb_of(following) or following in ("is", "was"))
        for name, owns, following in re.findall(r"\b([A-Z][a-z]{2,})(['’]s)?(?= (\w*))", phrase)
    )
