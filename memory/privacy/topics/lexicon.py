"""The words that point to each category and common theme."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from memory.privacy.dialogue import data, word_list
from memory.text.terms import STOP_WORDS, stem, terms, words

CATEGORIES = ("health", "money", "religion", "politics", "sex and relationships", "legal trouble")

Phrase = tuple[str, ...]
_LONGEST_PHRASE = 4


class Evidence(IntEnum):
    """What a text's words say. Misleading words pull its vector toward a topic that it is not on."""

    MISLEADING = -1
    NONE = 0
    MAYBE = 1
    SURE = 2


class Wording:
    """A text's runs of one to four terms, each with the positions at which it starts."""

    def __init__(self, text: str) -> None:
        self.words = words(text)
        said = [_term(word) for word in self.words]
        self.phrases: dict[Phrase, list[int]] = {}
        for start in range(len(said)):
            for end in range(start + 1, min(start + _LONGEST_PHRASE, len(said)) + 1):
                self.phrases.setdefault(tuple(said[start:end]), []).append(start)
        self.terms = frozenset(terms(text))

    def places(self, phrases: frozenset[Phrase]) -> list[set[int]]:
        return [
            set(range(start, start + len(phrase)))
            for phrase in phrases.intersection(self.phrases)
            for start in self.phrases[phrase]
        ]


def _term(word: str) -> str:
    # The stemmer would make "Sue" of "sued", "ill" of "illness" and "polite" of "politics".
    return word if word in word_list("topics", "unstemmed") else stem(word)


@dataclass(frozen=True)
class Lexicon:
    sure: frozenset[Phrase]
    maybe: frozenset[Phrase]
    idioms: frozenset[Phrase]

    def evidence(self, wording: Wording) -> Evidence:
        idiomatic: set[int] = set().union(*wording.places(self.idioms))
        for evidence, phrases in ((Evidence.SURE, self.sure), (Evidence.MAYBE, self.maybe)):
            if any(place.isdisjoint(idiomatic) for place in wording.places(phrases)):
                return evidence
        return Evidence.MISLEADING if idiomatic else Evidence.NONE


def _phrases(entries: Iterable[dict[str, str]], key: str) -> frozenset[Phrase]:
    return frozenset(
        tuple(map(_term, words(phrase))) for entry in entries for phrase in entry[key].split(",")
    )


@cache
def lexicon(name: str) -> Lexicon:
    """Of a category, its themes included, or of one theme."""
    themes = data("topics")["themes"]
    if name in CATEGORIES:
        entries = [data("topics")["categories"][name]]
        entries += [theme for theme in themes.values() if theme.get("within") == name]
    else:
        entries = [themes[name]]
    return Lexicon(*(_phrases(entries, key) for key in ("sure", "maybe", "idioms")))


def _key(topic: str) -> frozenset[str]:
    vague = word_list("topics", "vague")
    return frozenset(stem(word) for word in words(topic) if word not in STOP_WORDS and word not in vague)


@cache
def _names() -> dict[frozenset[str], str]:
    entries = data("topics")["themes"] | data("topics")["categories"]
    return {_key(alias): name for name, entry in entries.items() for alias in entry["names"].split(",")}


def known_as(topic: str) -> str | None:
    """The category or theme that these words name."""
    return _names().get(key) if (key := _key(topic)) else None


def category_of(topic: str) -> str | None:
    name = known_as(topic)
    return name if name in CATEGORIES else None
