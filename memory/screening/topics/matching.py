"""Whether one short text is on a topic. The fewer of its words match, the nearer its meaning has to be."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from memory.language.note_words import NoteUnit, in_word_list, read_note
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness, forms
from memory.language.wordlists import WordLists
from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder
from memory.screening.topics.lexicon import (
    CATEGORIES,
    TOPICS,
    KeywordMatch,
    TokenizedText,
    known_as,
    lexicon,
    rarest_term,
)

_RIDGE = 0.2
_SHARPNESS = 3.0
_NAME_FROM = 0.47
_WAYS_TO_RAISE = ("{}", "I want to talk about {}.", "something about {}")

# The score from which a text is on a topic, by how well its words match.
_CATEGORY_FROM = {KeywordMatch.MAYBE: 0.275, KeywordMatch.NONE: 0.31, KeywordMatch.MISLEADING: 0.6}
_THEME_FROM = {KeywordMatch.MAYBE: 0.17, KeywordMatch.NONE: 0.2, KeywordMatch.MISLEADING: 0.45}
_OWN_WORDS_FROM = {KeywordMatch.MAYBE: 0.2, KeywordMatch.NONE: 0.28, KeywordMatch.MISLEADING: 0.41}
_ABOUT_SOMEONE_FROM = 0.52
_QUESTION_WORDS = frozenset({"what", "where", "when", "why", "how", "who"})
_LONGEST_EMBEDDED = 600
_SHARED_START = 6
_SHORTLIST_SLACK = 0.04


@dataclass(frozen=True)
class _TopicModel:
    examples: Vectors
    weights: dict[str, Vectors]
    ordinary: Vectors
    """The mean of everyday sentences: what any two things said in the first person have in common."""


def _kernel(cosines: Vectors) -> Vectors:
    return np.exp(_SHARPNESS * (cosines - 1)) - np.float32(np.exp(-_SHARPNESS))


@cache
def _model() -> _TopicModel:
    """Kernel ridge regression on the examples, fitted on first use so that they stay plain text."""
    labelled = [
        (label, sentence)
        for label, sentences in WordLists("memory.screening.topics", "examples.toml").data.items()
        for sentence in sentences.strip().splitlines()
    ]
    examples = local_embedder().embed([sentence for _, sentence in labelled])
    within = {name: theme.get("within") for name, theme in TOPICS.data["themes"].items()}
    names = [*TOPICS.data["categories"], *within]
    targets = np.array([[name in (label, within.get(label)) for name in names] for label, _ in labelled])
    weights = np.linalg.solve(_kernel(examples @ examples.T) + _RIDGE * np.eye(len(examples)), targets)
    by_name = dict(zip(names, weights.T.astype(np.float32), strict=True))
    return _TopicModel(examples, by_name, examples[~targets.any(axis=1)].mean(axis=0))


def _category_score(name: str, vectors: Vectors) -> Vectors:
    """Toward 1 for a sentence like the examples of this category or theme, about 0 for any other."""
    model = _model()
    return _kernel(vectors @ model.examples.T) @ model.weights[name]


def topic_vector(topic: str, embed: Callable[[str], Vectors]) -> Vectors:
    """A bare phrase lies far from any sentence, so it is put into a few."""
    mean = np.mean([embed(way.format(topic)) for way in _WAYS_TO_RAISE], axis=0)
    return mean / np.linalg.norm(mean)


def _similarity(topic: Vectors, vectors: Vectors) -> Vectors:
    first, second = topic - _model().ordinary, vectors - _model().ordinary
    return second @ first / (np.linalg.norm(first) * np.linalg.norm(second, axis=-1))


@cache
def _given_name() -> Vectors:
    mean = local_embedder().embed(sorted(TOPICS.words["given_names"])).mean(axis=0)
    return mean / np.linalg.norm(mean)


def is_given_name(vector: Vectors) -> bool:
    return float(vector @ _given_name()) >= _NAME_FROM


class _Vectors:
    """Embeds each text once, and is thrown away with the call."""

    def __init__(self, known: Mapping[str, Vectors]) -> None:
        self._known = known
        self._seen: dict[str, Vectors] = {}

    def __call__(self, text: str) -> Vectors:
        if (vector := self._known.get(text)) is not None:
            return vector
        if text not in self._seen:
            self._seen[text] = local_embedder().embed([text[:_LONGEST_EMBEDDED]])[0]
        return self._seen[text]


class _Topic(Protocol):
    def match_level(self, tokens: TokenizedText) -> KeywordMatch: ...

    def margin(self, text: str, tokens: TokenizedText, match_level: KeywordMatch, vectors: _Vectors) -> float:
        """By how much the meaning is nearer than it has to be."""

    def key_terms(self) -> frozenset[str]: ...

    def margins(self, rows: Vectors, vectors: _Vectors) -> Vectors:
        """The margin of each row, were none of its words to match."""


class _Category:
    def __init__(self, name: str) -> None:
        self._name = name

    def match_level(self, tokens: TokenizedText) -> KeywordMatch:
        return lexicon(self._name).match_level(tokens)

    def margin(self, text: str, tokens: TokenizedText, match_level: KeywordMatch, vectors: _Vectors) -> float:
        return float(_category_score(self._name, vectors(text))) - _CATEGORY_FROM[match_level]

    def key_terms(self) -> frozenset[str]:
        return lexicon(self._name).key_terms

    def margins(self, rows: Vectors, vectors: _Vectors) -> Vectors:
        return _category_score(self._name, rows) - _CATEGORY_FROM[KeywordMatch.NONE]


class _Theme:
    def __init__(self, topic: str, name: str) -> None:
        self._name = name
        self._lexicon = lexicon(name)
        self._terms = {stem(word) for word in words(topic) if word not in STOP_WORDS}
        self._literal = tuple(map(stem, words(topic)))

    def match_level(self, tokens: TokenizedText) -> KeywordMatch:
        match_level = self._lexicon.match_level(tokens)
        verbatim = len(self._literal) > 1 and self._literal in tokens.stemmed
        if (verbatim and match_level is not KeywordMatch.MISLEADING) or (
            match_level is KeywordMatch.NONE and self._terms <= tokens.terms
        ):
            return KeywordMatch.SURE
        return match_level

    def margin(self, text: str, tokens: TokenizedText, match_level: KeywordMatch, vectors: _Vectors) -> float:
        return float(_category_score(self._name, vectors(text))) - _THEME_FROM[match_level]

    def key_terms(self) -> frozenset[str]:
        return self._lexicon.key_terms | self._terms

    def margins(self, rows: Vectors, vectors: _Vectors) -> Vectors:
        return _category_score(self._name, rows) - _THEME_FROM[KeywordMatch.NONE]


class _TopicWord:
    """One word or name in a topic, with the other ways to say it."""

    def __init__(self, unit: NoteUnit) -> None:
        first = unit.words[0]
        self.name = unit.name and unit.distinctive
        self.relation = in_word_list(first, "relations")
        self._choices = [frozenset({stem(word)}) if unit.name else forms(word) for word in unit.words]
        known = None if self.relation or unit.name else known_as(first)
        self._lexicon = lexicon(known) if known else None
        # The stemmer knows English only, so a foreign word is matched by how it starts.
        long_enough = len(first) > (_SHARED_START if first.isascii() else 3)
        foreign = long_enough and not commonness(first) and not unit.name
        self.start = first[: max(_SHARED_START, len(first) - 2)] if foreign else None

    def key_terms(self) -> frozenset[str]:
        return frozenset().union(*self._choices, self._lexicon.key_terms if self._lexicon else ())

    def is_in(self, tokens: TokenizedText) -> bool:
        return (
            all(not choice.isdisjoint(tokens.terms) for choice in self._choices)
            or (self.start is not None and any(word.startswith(self.start) for word in tokens.words))
            or (self._lexicon is not None and self._lexicon.match_level(tokens) is KeywordMatch.SURE)
        )

    def may_be_in(self, tokens: TokenizedText) -> bool:
        return self.is_in(tokens) or bool(
            self._lexicon and self._lexicon.match_level(tokens) > KeywordMatch.NONE
        )


class _FreeTextTopic:
    def __init__(self, topic: str) -> None:
        self._topic = topic
        if topic.istitle() and words(topic)[:1] in (["my"], ["the"], ["our"]):
            topic = topic.lower()
        units = read_note(topic, statement=False)
        specific = [unit for unit in units if unit.words[0] not in TOPICS.words["vague"]]
        self._parts = [_TopicWord(unit) for unit in specific or units]
        self._literal = tuple(map(stem, words(topic)))
        self._foreign = not any(commonness(unit.words[0]) for unit in specific)
        self._is_clause = not _QUESTION_WORDS.isdisjoint(words(topic))
        self._unlisted_name = topic.istitle() and len(self._literal) == 1 and commonness(topic.lower()) < 4

    def match_level(self, tokens: TokenizedText) -> KeywordMatch:
        if not self._parts:
            return (
                KeywordMatch.SURE
                if self._literal and tokens.terms.issuperset(self._literal)
                else KeywordMatch.NONE
            )
        present = [part for part in self._parts if part.is_in(tokens)]
        if any(part.name for part in present):
            return KeywordMatch.SURE
        if len(present) == len(self._parts):
            # "Where I grew up" comes down to one common word, which settles nothing.
            loose = self._is_clause and self._literal[-3:] not in tokens.stemmed
            return KeywordMatch.MAYBE if loose else KeywordMatch.SURE
        if all(part.may_be_in(tokens) for part in self._parts):
            return KeywordMatch.MAYBE
        return KeywordMatch.MISLEADING if present else KeywordMatch.NONE

    def margin(self, text: str, tokens: TokenizedText, match_level: KeywordMatch, vectors: _Vectors) -> float:
        if self._by_word_alone(vectors):
            return -1
        if self._foreign and STOP_WORDS.isdisjoint(tokens.words):
            # To an English model, any two texts in another language lie near each other.
            return -1
        nearness = float(_similarity(topic_vector(self._topic, vectors), vectors(text)))
        whom = [part for part in self._parts if part.relation]
        if not whom or match_level is KeywordMatch.MAYBE:
            return nearness - _OWN_WORDS_FROM[match_level]
        # "My mother's illness" is neither all talk of her nor all talk of illness.
        return nearness - _ABOUT_SOMEONE_FROM if any(part.is_in(tokens) for part in whom) else -1

    def key_terms(self) -> frozenset[str]:
        if not self._parts:
            return frozenset([rarest_term(self._literal)] if self._literal else [])
        return frozenset().union(*(part.key_terms() for part in self._parts))

    def key_prefixes(self) -> list[str]:
        return [part.start for part in self._parts if part.start]

    def margins(self, rows: Vectors, vectors: _Vectors) -> Vectors:
        if self._by_word_alone(vectors) or any(part.relation for part in self._parts):
            return np.full(len(rows), -1, np.float32)
        return _similarity(topic_vector(self._topic, vectors), rows) - _OWN_WORDS_FROM[KeywordMatch.NONE]

    def _by_word_alone(self, vectors: _Vectors) -> bool:
        if not self._parts or self._unlisted_name:
            return True
        return len(self._literal) == 1 and is_given_name(vectors(self._topic))


def _read(topic: str) -> Iterator[_Topic]:
    pieces = [topic] if known_as(topic) else re.split(r"[,;/&]|\b(?:and|or)\b", topic)
    names = [known_as(piece) for piece in pieces]
    if not all(names):
        yield _FreeTextTopic(topic)
    for piece, name in zip(pieces, names, strict=True):
        if name and all(names):
            yield _Category(name) if name in CATEGORIES else _Theme(piece, name)


class TopicMatcher:
    """Matches texts against some topics. It holds people's words, so keep it for one request or job only.

    `known` has the local embedder's vectors of texts, where the caller has them already.
    """

    def __init__(self, topics: Sequence[str], known: Mapping[str, Vectors] | None = None) -> None:
        self._topics = [each for topic in topics if topic.strip() for each in _read(topic)]
        self._vectors = _Vectors({} if known is None else known)
        self._can_embed = True
        self.embedded = 0

    def __bool__(self) -> bool:
        return bool(self._topics)

    @cached_property
    def key_terms(self) -> frozenset[str]:
        """Stems, one of which a text needs for its words to count, unless it has one of `key_prefixes`."""
        return frozenset().union(*(topic.key_terms() for topic in self._topics))

    @cached_property
    def key_prefixes(self) -> tuple[str, ...]:
        """How the topics' foreign words start: the stemmer knows English only."""
        return tuple(
            start
            for topic in self._topics
            if isinstance(topic, _FreeTextTopic)
            for start in topic.key_prefixes()
        )

    def may_match(self, vectors: Vectors) -> NDArray[np.bool_]:
        """Which of these sentence vectors could match with none of the `key_terms`. It errs toward yes."""
        found = np.zeros(len(vectors), bool)
        with suppress(EmbedderUnavailable):
            for topic in self._topics if len(vectors) else ():
                found |= topic.margins(vectors, self._vectors) >= -_SHORTLIST_SLACK
        return found

    def matches(
        self, text: str, *, embed_from: KeywordMatch = KeywordMatch.MISLEADING, slack: float = 0
    ) -> bool:
        """Whether the text is on any of the topics.

        It is embedded only if its words match at least as well as `embed_from`. `slack` lowers the similarity
        that is needed.
        """
        tokens = TokenizedText(text)
        found = [(topic, topic.match_level(tokens)) for topic in self._topics]
        if any(match_level is KeywordMatch.SURE for _, match_level in found):
            return True
        found = [(topic, match_level) for topic, match_level in found if match_level >= embed_from]
        if not found or not self._can_embed or STOP_WORDS.issuperset(tokens.words):
            return False
        self.embedded += 1
        try:
            return any(
                topic.margin(text, tokens, match_level, self._vectors) >= -slack
                for topic, match_level in found
            )
        except EmbedderUnavailable:
            self._can_embed = False
            return False
