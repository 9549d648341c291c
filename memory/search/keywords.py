"""What search reads in a text: its keywords, packed as numbers, and how many details it gives."""

import re
import zlib
from collections import Counter

import numpy as np

from memory.language.dates import find_dates, is_recurring
from memory.language.numbers import numbers
from memory.language.terms import STOP_WORDS, content_terms
from memory.language.wordlists import ENGLISH, WordLists

# One 32-bit entry for each keyword of a passage: its hash above, and how often it occurs below.
COUNT_BITS = 4
COUNT_MASK = (1 << COUNT_BITS) - 1
ENTRY = np.dtype("<u4")

_CAPITALISED = re.compile(r"\b[A-Z]{2,4}\b|(?<=[a-z,] )[A-Z][a-z]{1,4}\b|\bWill\b(?! (?:you|it|I|we|the)\b)")
_WILL = re.compile(r"\bwill\b", re.IGNORECASE)

WORDS = WordLists("memory.search", "keywords.toml", base=ENGLISH)


def keywords(text: str) -> list[str]:
    """The stems that carry meaning, and common words written as names: Will, IT, The Who."""
    names = [word for word in _CAPITALISED.findall(text) if word.lower() in STOP_WORDS]
    # Speech to text writes the name Will in lower case too, so that one common word always counts.
    return [*content_terms(text), *(name.upper() for name in names), *("will" for _ in _WILL.findall(text))]


def key_of(keyword: str) -> int:
    return zlib.crc32(keyword.encode()) >> COUNT_BITS


def pack(words: list[str]) -> bytes:
    """Sorted by hash, so that the order of the words is not kept."""
    counts = Counter(map(key_of, words))
    entries = sorted(key << COUNT_BITS | min(count, COUNT_MASK) for key, count in counts.items())
    return np.array(entries, dtype=ENTRY).tobytes()


SMALL_TALK = frozenset(keywords(" ".join(WORDS.words["small_talk"])))


def count_details(sentence: str) -> int:
    """From 0 to 3: whether it tells of something done, gives a time and gives a number."""
    did_something = WORDS.patterns["did_something"].search(sentence.replace("’", "'"))
    time = WORDS.patterns["vague_time"].search(sentence) or is_recurring(sentence) or find_dates(sentence)
    # "One" is more often a pronoun than a count.
    return bool(did_something) + bool(time) + bool(numbers(sentence) - {"1"})
