"""What a plan is about, apart from when it is: the "interview" of "Nervous about my interview on Friday"."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from memory.language.dates import find_dates
from memory.language.note_words import GENERIC_FROM, NOTE_WORDS, in_word_list, is_verb
from memory.language.quotations import unframed
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness, forms
from memory.language.wordlists import ENGLISH, WordLists
from memory.text import spans
from memory.text.spans import Span

_LONGEST = 500
_LISTS = WordLists("memory.language", "matters.toml", base=ENGLISH)
_ATTITUDES = frozenset(map(stem, _LISTS.words["attitudes"]))


@dataclass(frozen=True)
class Phrase:
    """A run of topical words. In "a job interview at the bank", the bank says `which` interview."""

    words: tuple[str, ...]
    which: tuple[str, ...] = ()


class Matter:
    def __init__(self, text: str) -> None:
        text = unframed(text)[:_LONGEST]
        self.dates = find_dates(text)
        self.was_moved = bool(_LISTS.patterns["moved"].search(text))
        self.is_another = bool(_LISTS.patterns["another"].search(text))
        parts = [words(part) for part in re.split(r"[,.;:!?]", _undated(text))]
        self._phrases = [phrase for part in parts for phrase in _phrases(part)]
        self.words = [word for part in parts for word in part if _is_topical(word)]
        self.has_attitude = any(stem(word) in _ATTITUDES for part in parts for word in part)
        self.things = [word for phrase in self._phrases for word in phrase.words]
        # "My sister has an interview."
        self.whose = next((word for word in self.words[:1] if in_word_list(word, "relations")), "")

    @property
    def is_blank(self) -> bool:
        """As "I'm dreading Thursday" is."""
        return not any(commonness(word) < GENERIC_FROM or is_verb(word) for word in self.words)

    def names_a_thing_of(self, other: "Matter") -> bool:
        """Whether a phrase of one ends in a word that the other has. Having a sister in common is not it."""
        return self.words == other.words != [] or any(
            _alike(phrase.words[-1:], second.words) and not in_word_list(phrase.words[-1], "relations")
            for first, second in ((self, other), (other, self))
            for phrase in first._phrases
        )

    def is_told_apart_from(self, other: "Matter") -> bool:
        """As "maths exam" is from "history exam", and "trip to Lisbon" from "trip to the zoo"."""
        return any(
            first and second and not _alike(first, second)
            for one in self._phrases
            for two in other._phrases
            if _alike(one.words[-1:], two.words[-1:])
            for first, second in ((one.words[:-1], two.words[:-1]), (one.which, two.which))
        )


def differ_only_in_dates(first: str, second: str) -> bool:
    return words(_undated(first)) == words(_undated(second))


def _undated(text: str) -> str:
    return spans.blank(text, [Span(each.start, each.end) for each in find_dates(text)])


def _is_topical(word: str) -> bool:
    empty = word in STOP_WORDS or word in NOTE_WORDS.words["ignored"] or stem(word) in _ATTITUDES
    return not empty and not in_word_list(word, "times") and not word.isdigit()


def _phrases(said: list[str]) -> Iterator[Phrase]:
    runs = list(_runs(said))
    for place, (start, end) in enumerate(runs):
        # After "so" or "am" comes a feeling, which any two matters can share.
        before = said[start - 1] if start else "the"
        opens = before in _LISTS.words["before_a_thing"] or is_verb(before)
        if not opens or before in _LISTS.words["before_a_state"]:
            continue
        after = (
            runs[place + 1 : place + 2]
            if said[end : end + 1] and said[end] in _LISTS.words["says_which"]
            else []
        )
        if specific := _specific(said[start:end]):
            yield Phrase(specific, tuple(word for run in after for word in _specific(said[slice(*run)])))


def _runs(said: list[str]) -> Iterator[tuple[int, int]]:
    start = 0
    for place, word in enumerate([*said, "and"]):
        named = word.endswith("ing") or (place > 0 and said[place - 1] in ENGLISH.words["determiners"])
        if word in STOP_WORDS or word in NOTE_WORDS.words["ignored"] or (is_verb(word) and not named):
            if place > start:
                yield start, place
            start = place + 1


def _specific(said: list[str]) -> tuple[str, ...]:
    return tuple(word for word in said if commonness(word) < GENERIC_FROM and _is_topical(word))


def _alike(first: Collection[str], second: Collection[str]) -> bool:
    return any(stem(other) in forms(word) for word in first for other in second)
