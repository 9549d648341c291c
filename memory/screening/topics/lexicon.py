"""The words that point to each category and common theme."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness
from memory.language.wordlists import ENGLISH, WordLists

TOPICS = WordLists("memory.screening.topics", "lexicon.toml", base=ENGLISH)

CATEGORIES = ("health", "money", "religion", "politics", "sex and relationships", "legal trouble")

Phrase = tuple[str, ...]
_LONGEST_PHRASE = 4
_STOP_TERMS = frozenset(map(stem, STOP_WORDS))


class KeywordMatch(IntEnum):
    """How strongly a text's words point to a topic.

    MISLEADING is for an idiom: its words pull the text's vector toward a topic that it is not about.
    """

    MISLEADING = -1
    NONE = 0
    MAYBE = 1
    SURE = 2


def _singular(word: str) -> str:
    if len(word) <= 3 or word.endswith("ss"):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


def _runs(said: list[str]) -> dict[Phrase, list[int]]:
    """Each run of one to four words, with the positions at which it starts."""
    runs: dict[Phrase, list[int]] = {}
    for start in range(len(said)):
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(said)) + 1):
            runs.setdefault(tuple(said[start:end]), []).append(start)
    return runs


class TokenizedText:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = words(text)
        self.is_personal = not TOPICS.words["first_person"].isdisjoint(self.words)
        stems = list(map(stem, self.words))
        self.terms = frozenset(stems)
        self.stemmed = _runs(stems)
        self.exact = _runs(list(map(_singular, self.words)))


def _places(phrases: frozenset[Phrase], runs: dict[Phrase, list[int]]) -> list[set[int]]:
    return [
        set(range(start, start + len(phrase)))
        for phrase in phrases.intersection(runs)
        for start in runs[phrase]
    ]


def rarest_term(phrase: Phrase) -> str:
    return min(phrase, key=lambda term: (term in _STOP_TERMS, commonness(term)))


@dataclass(frozen=True)
class Lexicon:
    sure: frozenset[Phrase]
    """As written: by stem, "sued" would be "suede" and "convicted" would be "conviction"."""
    maybe: frozenset[Phrase]
    idioms: frozenset[Phrase]

    @cached_property
    def key_terms(self) -> frozenset[str]:
        return frozenset(rarest_term(phrase) for phrase in self.maybe if phrase)

    def match_level(self, tokens: TokenizedText) -> KeywordMatch:
        if self.maybe.isdisjoint(tokens.stemmed) and self.sure.isdisjoint(tokens.exact):
            return KeywordMatch.NONE
        idiomatic: set[int] = set().union(*_places(self.idioms, tokens.stemmed))
        if any(map(idiomatic.isdisjoint, _places(self.sure, tokens.exact))):
            return KeywordMatch.SURE
        if any(map(idiomatic.isdisjoint, _places(self.maybe, tokens.stemmed))):
            return KeywordMatch.MAYBE
        return KeywordMatch.MISLEADING


@cache
def lexicon(name: str) -> Lexicon:
    """Of a category, its themes included, or of one theme."""
    themes = TOPICS.data["themes"]
    if name in CATEGORIES:
        entries = [TOPICS.data["categories"][name]]
        entries += [theme for theme in themes.values() if theme.get("within") == name]
    else:
        entries = [themes[name]]

    def phrases(form: Callable[[str], str], *keys: str) -> frozenset[Phrase]:
        listed = (phrase for entry in entries for key in keys for phrase in entry[key].split(","))
        return frozenset(tuple(map(form, words(phrase))) for phrase in listed)

    return Lexicon(phrases(_singular, "sure"), phrases(stem, "sure", "maybe"), phrases(stem, "idioms"))


def _key(topic: str) -> frozenset[str]:
    """ "The fire" is not "being fired", nor "the break-in" a "break up"."""
    left_out = (STOP_WORDS - {"up", "out", "off"}) | TOPICS.words["vague"]
    return frozenset(stem(word) + "ed" * word.endswith("ed") for word in words(topic) if word not in left_out)


@cache
def _names() -> dict[frozenset[str], str]:
    entries = TOPICS.data["themes"] | TOPICS.data["categories"]
    return {_key(alias): name for name, entry in entries.items() for alias in entry["names"].split(",")}


def known_as(topic: str) -> str | None:
    """The category or theme that these words name."""
    return _names().get(key) if (key := _key(topic)) else None
