"""Whether one short text is on a topic: its words set how near its meaning has to be."""

import re
from collections.abc import Iterator, Sequence
from typing import Protocol

from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness, forms
from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder
from memory.screening.note_parts import Unit, read_note
from memory.screening.topics import meaning
from memory.screening.topics.lexicon import CATEGORIES, Evidence, Wording, known_as, lexicon
from memory.screening.wording import TOPICS, listed

_CATEGORY_FROM = {Evidence.MAYBE: 0.275, Evidence.NONE: 0.31, Evidence.MISLEADING: 0.6}
_THEME_FROM = {Evidence.MAYBE: 0.17, Evidence.NONE: 0.2, Evidence.MISLEADING: 0.45}
_OWN_WORDS_FROM = {Evidence.MAYBE: 0.2, Evidence.NONE: 0.28, Evidence.MISLEADING: 0.41}
_ABOUT_SOMEONE_FROM = 0.52
_QUESTION_WORDS = frozenset({"what", "where", "when", "why", "how", "who"})
_LONGEST_EMBEDDED = 600
_SHARED_START = 6


class _Vectors:
    """Embeds each text once, and is thrown away with the call."""

    def __init__(self) -> None:
        self._seen: dict[str, Vectors] = {}

    def __call__(self, text: str) -> Vectors:
        if text not in self._seen:
            self._seen[text] = local_embedder().embed([text[:_LONGEST_EMBEDDED]])[0]
        return self._seen[text]


class _Topic(Protocol):
    def evidence(self, wording: Wording) -> Evidence: ...

    def margin(self, text: str, wording: Wording, evidence: Evidence, vectors: _Vectors) -> float:
        """By how much the meaning is nearer than it has to be."""


class _Category:
    def __init__(self, name: str) -> None:
        self._name = name

    def evidence(self, wording: Wording) -> Evidence:
        return lexicon(self._name).evidence(wording)

    def margin(self, text: str, wording: Wording, evidence: Evidence, vectors: _Vectors) -> float:
        return meaning.score(self._name, vectors(text)) - _CATEGORY_FROM[evidence]


class _Theme:
    def __init__(self, topic: str, name: str) -> None:
        self._name = name
        self._lexicon = lexicon(name)
        self._terms = {stem(word) for word in words(topic) if word not in STOP_WORDS}
        self._literal = tuple(map(stem, words(topic)))

    def evidence(self, wording: Wording) -> Evidence:
        evidence = self._lexicon.evidence(wording)
        verbatim = len(self._literal) > 1 and self._literal in wording.stemmed
        if (verbatim and evidence is not Evidence.MISLEADING) or (
            evidence is Evidence.NONE and self._terms <= wording.terms
        ):
            return Evidence.SURE
        return evidence

    def margin(self, text: str, wording: Wording, evidence: Evidence, vectors: _Vectors) -> float:
        return meaning.score(self._name, vectors(text)) - _THEME_FROM[evidence]


class _Part:
    """One word or name in a topic, with the other ways to say it."""

    def __init__(self, unit: Unit) -> None:
        first = unit.words[0]
        self.name = unit.name and unit.distinctive
        self.relation = listed(first, "relations")
        self._choices = [frozenset({stem(word)}) if unit.name else forms(word) for word in unit.words]
        known = None if self.relation or unit.name else known_as(first)
        self._lexicon = lexicon(known) if known else None
        # The stemmer knows English only, so a foreign word is matched by how it starts.
        long_enough = len(first) > (_SHARED_START if first.isascii() else 3)
        foreign = long_enough and not commonness(first) and not unit.name
        self._start = first[: max(_SHARED_START, len(first) - 2)] if foreign else None

    def is_in(self, wording: Wording) -> bool:
        return (
            all(not choice.isdisjoint(wording.terms) for choice in self._choices)
            or (self._start is not None and any(word.startswith(self._start) for word in wording.words))
            or (self._lexicon is not None and self._lexicon.evidence(wording) is Evidence.SURE)
        )

    def may_be_in(self, wording: Wording) -> bool:
        return self.is_in(wording) or bool(self._lexicon and self._lexicon.evidence(wording) > Evidence.NONE)


class _OwnWords:
    def __init__(self, topic: str) -> None:
        self._topic = topic
        if topic.istitle() and words(topic)[:1] in (["my"], ["the"], ["our"]):
            topic = topic.lower()
        units = read_note(topic, statement=False)
        telling = [unit for unit in units if unit.words[0] not in TOPICS.words["vague"]]
        self._parts = [_Part(unit) for unit in telling or units]
        self._literal = tuple(map(stem, words(topic)))
        self._foreign = not any(commonness(unit.words[0]) for unit in telling)
        self._is_clause = not _QUESTION_WORDS.isdisjoint(words(topic))
        self._unlisted_name = topic.istitle() and len(self._literal) == 1 and commonness(topic.lower()) < 4

    def evidence(self, wording: Wording) -> Evidence:
        if not self._parts:
            return (
                Evidence.SURE if self._literal and wording.terms.issuperset(self._literal) else Evidence.NONE
            )
        present = [part for part in self._parts if part.is_in(wording)]
        if any(part.name for part in present):
            return Evidence.SURE
        if len(present) == len(self._parts):
            # "Where I grew up" comes down to one common word, which settles nothing.
            loose = self._is_clause and self._literal[-3:] not in wording.stemmed
            return Evidence.MAYBE if loose else Evidence.SURE
        if all(part.may_be_in(wording) for part in self._parts):
            return Evidence.MAYBE
        return Evidence.MISLEADING if present else Evidence.NONE

    def margin(self, text: str, wording: Wording, evidence: Evidence, vectors: _Vectors) -> float:
        if not self._parts or self._unlisted_name:
            return -1
        if len(self._literal) == 1 and meaning.is_given_name(vectors(self._topic)):
            return -1
        if self._foreign and STOP_WORDS.isdisjoint(wording.words):
            # To an English model, any two texts in another language lie near each other.
            return -1
        nearness = meaning.nearness(meaning.topic_vector(self._topic, vectors), vectors(text))
        whom = [part for part in self._parts if part.relation]
        if not whom or evidence is Evidence.MAYBE:
            return nearness - _OWN_WORDS_FROM[evidence]
        # "My mother's illness" is neither all talk of her nor all talk of illness.
        return nearness - _ABOUT_SOMEONE_FROM if any(part.is_in(wording) for part in whom) else -1


def _read(topic: str) -> Iterator[_Topic]:
    pieces = [topic] if known_as(topic) else re.split(r"[,;/&]|\b(?:and|or)\b", topic)
    names = [known_as(piece) for piece in pieces]
    if not all(names):
        yield _OwnWords(topic)
    for piece, name in zip(pieces, names, strict=True):
        if name and all(names):
            yield _Category(name) if name in CATEGORIES else _Theme(piece, name)


class Matcher:
    """Matches texts against some topics for the length of one call."""

    def __init__(self, topics: Sequence[str]) -> None:
        self._topics = [each for topic in topics if topic.strip() for each in _read(topic)]
        self._vectors = _Vectors()
        self._can_embed = True
        self.embedded = 0

    def matches(self, text: str, *, embed_from: Evidence = Evidence.MISLEADING, slack: float = 0) -> bool:
        """`embed_from` is the least evidence worth an embedding; `slack` lowers the bar for meaning."""
        wording = Wording(text)
        found = [(topic, topic.evidence(wording)) for topic in self._topics]
        if any(evidence is Evidence.SURE for _, evidence in found):
            return True
        found = [(topic, evidence) for topic, evidence in found if evidence >= embed_from]
        if not found or not self._can_embed or STOP_WORDS.issuperset(wording.words):
            return False
        self.embedded += 1
        try:
            return any(
                topic.margin(text, wording, evidence, self._vectors) >= -slack for topic, evidence in found
            )
        except EmbedderUnavailable:
            self._can_embed = False
            return False
