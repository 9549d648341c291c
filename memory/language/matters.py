"""What a plan is about, apart from when it is: the "interview" of "Nervous about my interview on Friday"."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from memory.language.dates import find_dates
from memory.language.note_words import GENERIC_FROM, NOTE_WORDS, in_word_list, is_verb
from memory.language.quotations import unframed
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness, forms
from memory.language.wordlists import ENGLISH
from memory.text import spans
from memory.text.cleaning import one_line
from memory.text.spans import Span

_LONGEST = 500
_BEFORE_A_THING = ENGLISH.words["determiners"] | ENGLISH.words["prepositions"] | {"has", "have", ""}
_SAYS_WHICH = ("at", "with", "to", "in", "for")
_MOVED = ENGLISH.compile(
    r"moved|re-?(?:schedul|arrang|book)\w+|postpon\w+|delayed|pushed|shifted|switched|changed|bumped"
    r"|(?:put|brought) (?:\w+ ){0,3}(?:back|off|forward)|instead|now|new date"
)
_ANOTHER = ENGLISH.compile(r"another|(?:an?|my) (?:second|third|different|separate|other)|one more")


@dataclass(frozen=True)
class Phrase:
    """A run of topical words. In "a job interview at the bank", the bank says `which` interview."""

    words: tuple[str, ...]
    which: tuple[str, ...] = ()


class Matter:
    def __init__(self, text: str) -> None:
        text = unframed(text)[:_LONGEST]
        self.dates = find_dates(text)
        self.text = one_line(spans.blank(text, [Span(each.start, each.end) for each in self.dates]))
        self.was_moved, self.is_another = bool(_MOVED.search(text)), bool(_ANOTHER.search(text))
        self._phrases = [each for part in re.split(r"[,.;:!?]", self.text) for each in _phrases(words(part))]

    @property
    def names_nothing(self) -> bool:
        """As in "I'm dreading Thursday"."""
        return not self._phrases

    def names_a_thing_of(self, other: "Matter") -> bool:
        """Whether a phrase of one ends in a word that the other has. Having a sister in common is not it."""
        return any(
            _alike(one.words[-1:], two.words) and not in_word_list(one.words[-1], "relations")
            for first, second in ((self, other), (other, self))
            for one in first._phrases
            for two in second._phrases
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
    def rest(text: str) -> list[str]:
        return words(spans.blank(text, [Span(each.start, each.end) for each in find_dates(text)]))

    return rest(first) == rest(second)


def _phrases(said: list[str]) -> Iterator[Phrase]:
    runs = list(_runs(said))
    for place, (start, end) in enumerate(runs):
        # After "so" or "am" comes a feeling, which any two matters can share.
        if (said[start - 1] if start else "") not in _BEFORE_A_THING and not is_verb(said[start - 1]):
            continue
        if start and said[start - 1] in ("is", "am", "are", "was", "feel", "feels"):
            continue
        after = runs[place + 1 : place + 2] if said[end : end + 1] and said[end] in _SAYS_WHICH else []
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
    return tuple(word for word in said if commonness(word) < GENERIC_FROM and not in_word_list(word, "times"))


def _alike(first: Collection[str], second: Collection[str]) -> bool:
    return any(stem(other) in forms(word) for word in first for other in second)
