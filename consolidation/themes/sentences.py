"""A sentence of a conversation, and what its words show that its vector blurs."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property

from consolidation.learners.builtin.english import WORDS, is_topical, parts_of_speech, tokens, topic_terms
from memory.language.terms import fold
from memory.language.vocabulary import forms
from memory.over_time.theme_labels import labels
from memory.providers.embedder import Vectors
from memory.text.spans import Span

_FULL_SENTENCE = 50
_WORD = re.compile(r"[^\W\d_]+(?:-in-law)?(?:['’]\w+)?|[.!?:\"“]")
_NO_NAME = WORDS["weekdays"] | WORDS["months"] | WORDS["number_words"] | WORDS["abbreviations"]
_HE = frozenset({"he", "he's", "he'll", "he'd", "him", "his"})
_SHE = frozenset({"she", "she's", "she'll", "she'd", "her", "hers"})


@dataclass(frozen=True, eq=False)
class Sentence:
    conversation: int
    """Any number that the sentences of one conversation share."""
    turn: int
    span: Span
    text: str
    vector: Vectors
    by_person: bool = True

    @property
    def fullness(self) -> float:
        return min(len(self.text) / _FULL_SENTENCE, 1)

    @cached_property
    def said(self) -> set[str]:
        return {word for token in tokens(self.text) for word in (token, token.removesuffix("'s"))}

    @property
    def has_number(self) -> bool:
        return any(map(str.isdecimal, self.text)) or not WORDS["number_words"].isdisjoint(self.said)

    @cached_property
    def signs(self) -> list[float]:
        lists = (WORDS["first_person"], WORDS["second_person"], WORDS["people"], _HE | _SHE)
        has = [not self.said.isdisjoint(each) for each in lists]
        return [self.fullness, self.has_number, "?" in self.text, *has]

    @cached_property
    def terms(self) -> set[str]:
        return topic_terms(self.text)

    @cached_property
    def pronouns(self) -> set[str]:
        return {name for name, listed in (("he", _HE), ("she", _SHE)) if not listed.isdisjoint(self.said)}

    @cached_property
    def people(self) -> dict[str, str]:
        """Relatives, pets and the like, as they were said, under a key that "mum" and "mother" share."""
        return {person_key(word): word for word in sorted(self.said & WORDS["people"])}

    @cached_property
    def names(self) -> dict[str, str]:
        """Words with a capital in mid-sentence and, since speech may have none, those in no dictionary."""
        found, previous = {}, "."
        for token in _WORD.findall(self.text):
            word = re.sub("['’]s$", "", token)
            lower = fold(word)
            is_marked = (word.istitle() and previous[0].isalpha()) or not parts_of_speech(lower)
            if is_marked and len(word) > 2 and word.isalpha() and is_topical(lower) and lower not in _NO_NAME:
                found[lower] = word
            previous = token
        return {key: word for key, word in found.items() if key not in WORDS["people"]}


@cache
def person_key(listed: str) -> str:
    return min(forms(listed))


@cache
def labels_by_term() -> dict[str, list[int]]:
    """For each term, the places in the list of the labels that it goes with."""
    found = defaultdict(list)
    for place, label in enumerate(labels()):
        cues = [word for word in (*label.needs[0], *label.related) if "_" not in word]
        for term in topic_terms(" ".join(cues)):
            found[term].append(place)
    return dict(found)
