"""Telling whether two names are of one skill.

Each name has a key, so the result cannot depend on which came first. Vectors are of no use here: they put
"adding fractions" nearer to "subtracting fractions" than to many of its own rewordings.
"""

import re
from itertools import dropwhile, pairwise

from memory.language.numbers import with_digits
from memory.language.terms import fold, stem, words
from memory.language.vocabulary import commonness
from memory.language.wordlists import WordLists

_LISTS = WordLists("memory.language", "skill_names.toml")
_WORDS = _LISTS.words
_BRITISH = re.compile(r"(?<=\w{3})[iy]s(?=(?:e|ed|ing|ation)s?$)")
# Signs that tell "2 + 2" from "2 * 2". A hyphen counts only between spaces or digits.
_SIGN = re.compile(r"[+×÷*/^<>=♭♯]|(?<=[\d ])[-−](?=[\d ])")


def skill_key(name: str) -> frozenset[str]:
    """The same for "adding fractions" and "Fraction addition", and not for "multiplying fractions"."""
    said = words(with_digits(name))
    said = list(dropwhile(_WORDS["opening"].__contains__, said)) or said
    if len(said) > 1 and said[-1] in _WORDS["closing"]:
        said.pop()
    if "to" in said or "into" in said:
        said = [word for word in said if word not in _WORDS["converting"]]
    key, side = set(_SIGN.findall(name)), ""
    for word, following in pairwise([*said, ""]):
        term = _term(word)
        if word in _WORDS["directed"]:
            side = term
        elif word not in _WORDS["joining"] or (word == "a" and following in _WORDS["musical"]):
            key.add(f"{side} {term}".strip())
    return frozenset(key or [fold(name)])


def _term(word: str) -> str:
    word = _BRITISH.sub(lambda match: f"{match[0][0]}z", _LISTS.data["same"].get(word, word))
    singular = word.removesuffix("s") if word.endswith("ions") else word
    for ending, verb_ending in _LISTS.data["verb_endings"]:
        base = singular.removesuffix(ending)
        if base != singular and len(base + verb_ending) >= 3 and commonness(base + verb_ending):
            return stem(base + verb_ending)
    return stem(word)
