"""How much a sentence matters to the rest of its call, by a small linear classifier.

It has two sets of weights. Workers use the one that also reads the sentence's vector. A request, which cannot
wait for vectors, uses the one for words alone. `manage.py fitwindow` fits both.
"""

import json
import math
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from memory.language.terms import STOP_WORDS
from memory.language.vocabulary import commonness
from memory.language.wordlists import ENGLISH, WordLists
from memory.providers.embedder import Vectors

LISTS = WordLists(__package__, "english.toml", base=ENGLISH)
WEIGHTS = Path(__file__).with_name("weights.json")
WEIGHT_UNIT = 0.05
"""Weights are stored as whole multiples of this."""

KINDS = {
    **dict.fromkeys(("value", "called", "decision", "promised", "open", "amended"), 1.0),
    "undertaking": 0.6,
    "situation": 0.3,
    "background": 0.12,
    "aside": 0.06,
    "sums": 0.06,
    "idle": 0.0,
}
"""How much each kind of sentence matters. consolidation/window/fitting.py says what they are."""

# These have no name or number to count for them, so the odds of each are raised.
_FAVOUR = np.array([2 if kind in ("decision", "open") else 1 for kind in KINDS])

ClassedWords = list[tuple[str, str]]

_TOKEN = re.compile(r"[$£€¥]?\w+(?:['.,:@/-]\w+)*%?|[=+*×÷]")
# Speech to text leaves apostrophes out.
_COMMON = STOP_WORDS | {word.replace("'", "") for word in STOP_WORDS | LISTS.words["subjects"]}
# The number of a list's item, and a transcriber's note such as "[inaudible 00:12]".
_NOT_SAID = re.compile(r"^\d[.)] (?=\S+ \S+ \S)|\[[a-z ]+[\d:]*\]")
_CLASSES = (
    "number_words",
    "ordinals",
    "weekdays",
    "month_names",
    "currencies",
    "measures",
    "clock",
    "streets",
)
_CLASS_OF = {
    word: name.upper() for name in (*_CLASSES, "relations", "arithmetic") for word in LISTS.words[name]
}
_CLASS_OF |= dict.fromkeys(("hundred", "thousand", "million"), "NUMBER_WORDS")
_CLASS_OF |= dict.fromkeys("=+*×÷", "ARITHMETIC") | {"may": "may", "one": "one"}
_FIGURE = re.compile(
    r"(?P<MONEY>[$£€¥].+|.+%|\d+k)|(?P<CLOCK>\d\d?:\d\d.*|\d\d?(?:\.\d\d)?[ap]\.?m)|(?P<ORDINALS>\d+(?:st|nd|rd|th))"
    r"|(?P<YEAR>19\d\ds?|20[0-3]\ds?|\d0'?s)|(?P<NUMBER>\d\d?(?:\.\d+)?)|(?P<LARGE>\d{3}|[\d,]+,\d{3}|\d+00|\d+\.\d+)"
    r"|(?P<MEASURES>\d+(?:\.\d+)?[a-z]{2,3})|(?P<HYPHENED>\d\d?-[a-z-]+|\d\d?[-/]\d\d?)"
)
_NUMBERS = frozenset({"NUMBER", "NUMBER_WORDS", "LARGE", "CODE", "MONEY", "CLOCK", "YEAR", "ORDINALS"})
VALUES = _NUMBERS | {"WEEKDAYS", "MONTH_NAMES", "ADDRESS", "NAME", "UNLISTED"}
"""The classes of word that are a detail in themselves."""
DISTINCTIVE = frozenset({"CODE", "ADDRESS", "MONEY", "LARGE", "UNLISTED", "NAME"})
"""Those that stand for the same thing each time that they are said."""
_COUNTS = frozenset({"NUMBER", "NUMBER_WORDS"})
_UNITS = frozenset({"CURRENCIES", "MEASURES", "CLOCK"})
_SPECIFICITY = {
    **dict.fromkeys(("CODE", "ADDRESS", "MONEY", "LARGE", "UNLISTED"), 0.8),
    **dict.fromkeys(("NAME", "YEAR", "ORDINALS", "WEEKDAYS", "NUMBER", "NUMBER_WORDS"), 0.2),
    "RARE": 0.1,
}
_ASKING = frozenset({"how", "what", "what's", "whats", "which", "who", "who's", "when", "where"})
_LONGEST_WORD = 24
_SPELLED = frozenset({"NUMBER", "NUMBER_WORDS", "LARGE", "CODE", "LETTER", "one"}) | LISTS.words["in_a_code"]


def classed_words(text: str) -> ClassedWords:
    """Each word in lower case, with its class. A very common word is a class of its own."""
    found, text = [], _NOT_SAID.sub("", text).replace("’", "'")
    has_capitals = not text.islower()
    for match in _TOKEN.finditer(text):
        opens = text[max(0, match.start() - 3) : match.start()].rstrip(' "“(')[-1:] in ("", ".", "!", "?")
        if (word := match[0].lower()) not in LISTS.words["fillers"]:
            found.append((word, _class_of(match[0], opens=opens, has_capitals=has_capitals)))
    return found


def _class_of(written: str, *, opens: bool, has_capitals: bool) -> str:
    word = written.lower()
    if listed := _CLASS_OF.get(word.partition("-")[0]):
        return listed
    if "@" in word or re.search(r"[a-z]{2}\.[a-z]{2,3}\b", word):
        return "ADDRESS"
    if any(map(str.isdecimal, word)):
        figure = _FIGURE.fullmatch(word)
        return (figure and figure.lastgroup) or "CODE"
    if word in _COMMON or word in LISTS.words["in_a_code"]:
        return word.replace("'", "")
    if len(word) == 1:
        return "LETTER"
    if re.fullmatch(r"\w(?:-\w){2,}", word):
        return "CODE"
    zipf = min(map(commonness, word.removesuffix("'s").split("-")))
    if not zipf and len(word) > 3 and not _is_misspelled(word):
        # Someone who writes capitals would give a name one, so this is jargon or a slip.
        return "RARE" if has_capitals and written.islower() else "UNLISTED"
    if zipf < 5.2 and written[0].isupper() and not opens:
        return "NAME"
    return "RARE" if zipf < 4 else "WORD" if zipf < 5.5 else word.replace("'", "")


def _is_misspelled(word: str) -> bool:
    """Whether it is a common word with a letter too many, or with two the wrong way round."""
    if len(word) > _LONGEST_WORD or not word.replace("'", "").isalpha() or re.search(r"(.)\1\1|(..)\2", word):
        return True
    splits = [(word[:at], word[at:]) for at in range(1, len(word))]
    near = [head + tail[1:] for head, tail in splits] + [
        head + tail[1::-1] + tail[2:] for head, tail in splits
    ]
    return any(commonness(each) >= 4.3 for each in near)


def specificity(said: ClassedWords) -> float:
    """From 0 to 1: how hard the words would be to make up again, whatever they are about."""
    classes = [name for _, name in said]
    exact = {name for name in classes if name in _SPECIFICITY}
    for one, other in pairwise(classes):
        if {one, other} <= _COUNTS or (one in _COUNTS and other in _UNITS):
            exact.add("LARGE")
    if "MONTH_NAMES" in classes and not _NUMBERS.isdisjoint(classes):
        exact.add("LARGE")
    return 1 - math.prod(1 - _SPECIFICITY[name] for name in exact)


def features(text: str, own: ClassedWords, before: ClassedWords) -> set[str]:
    """`own` are the text's words, and `before` those that it needs in front of it, such as a question."""
    found = {f"<length {min(len(own) // 4, 6)}>"}
    for said in (own, before):
        plain, classes = [word.replace("'", "") for word, _ in said], [name for _, name in said]
        found |= {*plain, *classes}
        found |= {f"{one} {other}" for row in (plain, classes) for one, other in pairwise(["^", *row])}
        found |= {f"{one} {other}" for one, other in zip(plain, classes[1:], strict=False)}
        run = 0
        for name in classes:
            run = run + 1 if name in _SPELLED else 0
            found.add(f"<spelled {min(run, 4)}>")
    values = [name for _, name in own if name in VALUES]
    marks = {
        "<lead>": before,
        "<asks>": "?" in text,
        "<exclaims>": "!" in text,
        "<value>": values,
        "<number>": _NUMBERS.intersection(values),
        "<bare value>": before and 3 * len(values) >= len(own) > 0,
        "<many numbers>": sum(name in ("NUMBER", "LARGE", "MONEY") for _, name in own) > 3,
        "<picks an option>": _picks_an_option(own, before),
        "<gives what was asked>": values and not _ASKING.isdisjoint(word for word, _ in before[:3]),
        "<repair>": LISTS.patterns["repair"].search(text),
    }
    # A number means one thing in a short sentence and another in a long one, or beside other numbers.
    found |= {f"<{name} among {min(len(values), 4)}>" for name in values}
    found |= {f"<{name} in {min(len(own) // 8, 3)}>" for name in values}
    return found | set(filter(marks.get, marks))


def _picks_an_option(own: ClassedWords, before: ClassedWords) -> bool:
    offered = {word for word, _ in before}
    return "or" in offered and any(word in offered for word, _ in own if word not in _COMMON)


@cache
def _weights(name: str) -> tuple[dict[str, int], Vectors]:
    """A column for each kind. Its rows are the bias, then the features, then any for the vector."""
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    rows = {feature: row for row, feature in enumerate(stored["features"].split("|"), 1)}
    return rows, np.array([stored[name][kind].split() for kind in KINDS], np.float32).T * WEIGHT_UNIT


def classify(present: set[str], vector: Vectors | None = None) -> dict[str, float]:
    """The probability of each kind, for a text with these features."""
    rows, weights = _weights("words" if vector is None else "words_and_vector")
    logits = weights[[0, *sorted(rows[feature] for feature in present if feature in rows)]].sum(axis=0)
    if vector is not None:
        logits += vector @ weights[-len(vector) :]
    odds = np.exp(logits - logits.max()) * _FAVOUR
    return dict(zip(KINDS, (odds / odds.sum()).tolist(), strict=True))


def salience(kinds: dict[str, float]) -> float:
    return sum(KINDS[kind] * chance for kind, chance in kinds.items())
