"""Numbers, however they are written: "sixty five", "62k", "8,400", "forty thousand", "twenty-first"."""

import re
from decimal import Decimal

from memory.language.wordlists import ENGLISH

_COUNTING = [*range(20), *range(20, 100, 10)]
CARDINALS = dict(zip(ENGLISH.listed("number_words"), _COUNTING, strict=True))
_VALUES = CARDINALS | dict(zip(ENGLISH.listed("ordinals"), _COUNTING[1:], strict=True))
_SCALES: dict[str, int] = ENGLISH.data["scales"]
_IMPLIED: dict[str, int] = ENGLISH.data["implied_numbers"]


def with_digits(text: str) -> str:
    """The text with its numbers in plain digits. The "first" of "first name" stays a word."""
    return ENGLISH.patterns["number"].sub(lambda match: _as_digits(match[0]), text)


def numbers(text: str) -> set[str]:
    """Every number in digits, with those that a word implies: "twice" and "a couple" hold a 2."""
    text = with_digits(text).lower()
    figures = {f"{Decimal(figure).normalize():f}"[:40] for figure in re.findall(r"\d+(?:\.\d+)?", text)}
    return figures | {str(_IMPLIED[word]) for word in re.findall(r"[a-z]+", text) if word in _IMPLIED}


def value_of(words: str) -> int:
    """The whole number that the words consist of, or else a ValueError."""
    return _VALUES.get(words.lower()) or int(with_digits(words))


def _as_digits(number: str) -> str:
    total = group = Decimal(0)
    for word in re.findall(r"[\d.]+|[a-z]+", number.lower().replace(",", "").replace("half", "0.5")):
        scale = _SCALES.get(word, 1)
        if scale >= 1000:
            total, group = total + (group or 1) * scale, Decimal(0)
        elif scale > 1:
            group = (group or Decimal(1)) * scale
        else:
            group += Decimal(word if word[0].isdecimal() else _VALUES.get(word, 0))
    return f"{(total + group).normalize():f}"
