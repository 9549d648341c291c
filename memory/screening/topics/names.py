"""Finding the name of a person or a place, by the word alone."""

import re
from collections.abc import Callable, Iterator

from memory.language.terms import STOP_WORDS, fold, stem, words
from memory.language.vocabulary import commonness
from memory.screening.topics.lexicon import TOPICS, KeywordMatch, TokenizedText

_WORDS = TOPICS.words
_EVERYDAY = 3.5
_TOKEN = re.compile(r"[^\W_]+(?:['’][^\W_]+)?|[.!?,;:\n]")
_SENTENCE_STARTS = frozenset(["", *".!?:\n"])
_CLAUSE_STARTS = _SENTENCE_STARTS | {",", ";"} | _WORDS["before_a_subject"]


class ProperName:
    """Found as written, in any case. One that is also an ordinary word has to be used as a name."""

    key_prefixes: tuple[str, ...] = ()

    def __init__(self, name: str, is_only_a_name: Callable[[str], bool]) -> None:
        self._words = words(name)
        parts = [word for word in self._words if word not in _WORDS["titles"]] or self._words
        ordinary = {
            word
            for word in parts
            if word in _WORDS["names_or_words"]
            or word in STOP_WORDS
            or (commonness(word) >= _EVERYDAY and not is_only_a_name(word))
        }
        # Dana Smith is also Dana, but New York is not York, and Mercy Hospital is not any hospital.
        first = parts[:1] if len(parts) == 1 or not ordinary - _WORDS["names_or_words"] else []
        self._short = next((word for word in first if len(word) > 1 or len(parts) == 1), "")
        self._is_ordinary = self._short in ordinary
        forms = [self._short, f"{self._short}s"] if self._short else []
        self.key_terms = frozenset(map(stem, [*forms, *sorted(self._words, key=commonness)[:1]]))

    def match_level(self, tokens: TokenizedText) -> KeywordMatch:
        found = not self.key_terms.isdisjoint(tokens.terms) and self._is_in(tokens)
        return KeywordMatch.SURE if found else KeywordMatch.NONE

    def _is_in(self, tokens: TokenizedText) -> bool:
        if len(self._words) > 1 and f" {' '.join(self._words)} " in f" {' '.join(tokens.words)} ":
            return True
        if self._is_ordinary:
            return any(_uses_as_name(self._short, tokens.text))
        # A transcript may leave the apostrophe out of "daniel's", but "dans" and "times" are other words.
        return self._short in tokens.words or (len(self._short) > 3 and f"{self._short}s" in tokens.words)


def _uses_as_name(name: str, text: str) -> Iterator[bool]:
    written = _TOKEN.findall(text)
    said = ["", *map(fold, written), "", ""]
    for place, token in enumerate(written):
        before, word, after, next_after = said[place : place + 4]
        if word.removesuffix("'s") != name:
            continue
        if name in _WORDS["months"] and (
            before in _WORDS["before_a_month"] or after[:1].isdigit() or before[:1].isdigit()
        ):
            continue
        if token.istitle() and before not in _SENTENCE_STARTS:
            yield True
        elif before not in _WORDS["determiners"] or before == "that":
            verb = next_after if after in _WORDS["adverbs_of_time"] else after
            yield (
                word != name
                or (before in _CLAUSE_STARTS and _follows_a_subject(verb, next_after))
                or (before in _WORDS["before_a_person"] and _may_follow_an_object(after))
            )


def _follows_a_subject(word: str, following: str) -> bool:
    """ "Will called" and "Rose and I", but not "Will you" or "Rose petals"."""
    if word == "and":
        return following in ("i", "me", "my", "his", "her")
    return word in _WORDS["after_a_subject"] or (word.endswith("ed") and not word.endswith("eed"))


def _may_follow_an_object(word: str) -> bool:
    """ "Lunch with rose today", but not "cake with rose water"."""
    return not word.isalpha() or word in _WORDS["after_an_object"]
