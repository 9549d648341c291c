"""How common a word is, and which other words say the same."""

import gzip
import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import msgpack

from memory.language.numbers import CARDINALS
from memory.language.terms import fold, stem
from memory.language.wordlists import WordLists

_LISTS = WordLists("memory.language", "vocabulary.toml")
_LANGUAGES = ("es", "fr", "de", "pt", "it", "nl", "pl", "ru", "tr", "sv", "id", "ar", "hi")
_DAY = re.compile(r"([1-3]?[0-9])(?:st|nd|rd|th)?")
_ORDINAL_ENDINGS = {"1": "st", "21": "st", "31": "st", "2": "nd", "22": "nd", "3": "rd", "23": "rd"}
_UNSPACED_LANGUAGES = ("zh", "ja", "ko")


def zipf_frequencies(language: str) -> dict[str, float]:
    """Rarest first, from 3 for once in a million words to about 7 for the commonest.

    Only wordfreq's data is read: its functions would cache people's words, and importing it is slow.
    """
    path = distribution("wordfreq").locate_file(f"wordfreq/data/small_{language}.msgpack.gz")
    _header, *buckets = msgpack.unpackb(gzip.decompress(Path(str(path)).read_bytes()))
    zipfs = [9 - centibels / 100 for centibels in range(len(buckets))]
    return {word: zipf for zipf, bucket in zip(zipfs[::-1], buckets[::-1], strict=True) for word in bucket}


def _frequent(language: str, lowest: float) -> dict[str, float]:
    return {fold(word): zipf for word, zipf in zipf_frequencies(language).items() if zipf >= lowest}


@cache
def _english() -> dict[str, float]:
    return _frequent("en", 3.0)


@cache
def _english_stems() -> dict[str, float]:
    # In rising order of frequency, so each stem is left with that of its commonest word.
    return {stem(word): zipf for word, zipf in sorted(_english().items(), key=lambda item: item[1])}


@cache
def _common_abroad() -> frozenset[str]:
    return frozenset(word for language in _LANGUAGES for word in _frequent(language, 5.0))


@cache
def _common_unspaced() -> frozenset[str]:
    return frozenset(
        word
        for language in _UNSPACED_LANGUAGES
        for word, zipf in _frequent(language, 4.3).items()
        if len(word) == 2 or (len(word) == 1 and zipf >= 6.2)
    )


def commonness(word: str) -> float:
    """The Zipf frequency of the word's commonest English form: 3 is once in a million words, 0 unlisted."""
    return _english_stems().get(stem(word), 0.0)


def is_specific_term(term: str) -> bool:
    """Whether two texts that share this stem are likely to be about the same thing."""
    return len(term) > 2 and _english_stems().get(term, 0.0) < 4.9


def is_common_abroad(word: str) -> bool:
    return word in _common_abroad()


def is_common_unspaced(characters: str) -> bool:
    return characters in _common_unspaced()


@cache
def _families() -> dict[str, frozenset[str]]:
    families = [frozenset(map(stem, family.split())) for family in _LISTS.data["families"]]
    families += [frozenset({stem(word), str(value)}) for word, value in CARDINALS.items() if 2 <= value <= 12]
    return {term: family for family in families for term in family}


def forms(word: str) -> frozenset[str]:
    """The stems of the word, of its derivations (allergy, allergic) and of its stand-ins (mum, mother)."""
    found = {stem(word)} | _families().get(stem(word), frozenset())
    if day := _DAY.fullmatch(word):
        found |= {day[1], day[1] + _ORDINAL_ENDINGS.get(day[1], "th")}
    singular = word.removesuffix("s")
    for endings in _LISTS.data["derivations"]:
        for ending in endings:
            base = singular.removesuffix(ending)
            if singular.endswith(ending) and len(base) >= 5:
                found |= {stem(base + other) for other in endings if base + other in _english()}
    return frozenset(found)
