"""The word lists of words.toml, and text in the form in which it is compared with them."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from memory.language.frequencies import zipf_frequencies
from memory.language.terms import STOP_WORDS, stem, words

_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_DIGITS = re.compile(r"(\d+)(?:(?:st|nd|rd|th)\b)?", re.IGNORECASE)
_LONGEST_NUMBER = 30


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "words.toml").read_text(encoding="utf-8"))


def entries(name: str) -> list[str]:
    return _split(_data()[name])


def _split(listed: str) -> list[str]:
    return [entry.strip() for entry in listed.split(",")]


@cache
def _synonyms() -> dict[str, str]:
    groups = [[stem(word) for word in _split(group)] for group in _data()["synonyms"]]
    return {member: group[0] for group in groups for member in group}


@cache
def _number_words() -> dict[str, int]:
    return {word: int(value) for value, listed in _data()["numbers"].items() for word in _split(listed)}


def tokens(text: str) -> list[str]:
    """Folded words, with digits set apart: "5pm" and "the 12th" hold the numbers 5 and 12."""
    return words(_DIGITS.sub(r" \1 ", _THOUSANDS.sub("", text)))


def key(word: str) -> str:
    """What a word shares with its inflections, its synonyms and, for a number, its digits."""
    if word.isdecimal():
        return word.lstrip("0") or "0"
    if word in _number_words():
        return str(_number_words()[word])
    root = stem(word)
    return _synonyms().get(root, root)


def keys(text: str) -> set[str]:
    """The keys of the words that carry meaning, and of the numbers that several words make up."""
    found = {key(word) for word in tokens(text) if word not in STOP_WORDS or word in _number_words()}
    return found | numbers(text)


def numbers(text: str) -> set[str]:
    """In digits, however they were written: "forty thousand" and "40k" are both 40000."""
    found: list[int | str] = []
    total = group = 0
    for word in [*tokens(text), ""]:
        value = _number_words().get(word)
        if value is None and word == "and" and total + group >= 100:
            continue
        if value is None or total + group > 10**_LONGEST_NUMBER:
            found.append(total + group)
            total, group = 0, int(word) if word.isdecimal() and len(word) < _LONGEST_NUMBER else 0
            found += [word] if word.isdecimal() and len(word) >= _LONGEST_NUMBER else []
        elif value >= 1000:
            total, group = total + (group or 1) * value, 0
        elif value == 100:
            group = (group or 1) * value
        elif group % 10 == 0 and value < (group or 100):
            group += value
        else:
            found.append(total + group)
            total, group = 0, value
    return {str(number) for number in found if number}


@cache
def listed_keys(name: str) -> frozenset[str]:
    return frozenset(key(word) for entry in entries(name) for word in tokens(entry))


@cache
def _phrases(name: str) -> tuple[str, ...]:
    return tuple(_stemmed(entry) for entry in entries(name))


def _stemmed(text: str) -> str:
    return f" {' '.join(map(stem, tokens(text)))} "


def says(text: str, *names: str) -> bool:
    """Whether the text has a word or phrase from one of the named lists."""
    stemmed = _stemmed(text)
    return any(phrase in stemmed for name in names for phrase in _phrases(name))


@cache
def _frequencies() -> dict[str, float]:
    return zipf_frequencies("en")


def rarity(word: str) -> float:
    """How much a word tells: about 1 for "time", 2 for "dog", and 4 for any outside everyday English."""
    return max(0.5, 7 - _frequencies().get(word, 3))


def is_english(text: str) -> bool:
    """Names and jargon aside, English is made of everyday English words."""
    found = [word for word in tokens(text) if not word.isdecimal()]
    everyday = sum(word in STOP_WORDS or rarity(word) < 3 for word in found)
    known = sum(word in _frequencies() for word in found)
    return len(found) < 2 or (everyday >= 0.4 * len(found) and known >= 0.6 * len(found))
