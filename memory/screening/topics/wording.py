"""Reading a topic as it was worded, into the words that point to it."""

import re
from typing import Protocol

from memory.language.note_words import NoteUnit, in_word_list, read_note
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness, forms
from memory.screening.topics.lexicon import (
    CATEGORIES,
    TOPICS,
    KeywordMatch,
    TokenizedText,
    known_as,
    lexicon,
    rarest_term,
)

_QUESTION_WORDS = frozenset({"what", "where", "when", "why", "how", "who", "which"})
_SUBJECT_RELATIONS = frozenset(map(stem, TOPICS.words["subject_relations"]))
_CLOSE_KIN = frozenset(map(stem, TOPICS.words["women"] | TOPICS.words["men"]))
_OWN_RELATION = re.compile(r"\b(?:my|our|your) (\w+),? ?(\w*)", re.IGNORECASE)
_SHARED_START = 6
_RARE_BELOW = 3.8
"""A word this rare has one meaning."""


class Keywords(Protocol):
    key_terms: frozenset[str]
    """Stems, one of which a text needs for its words to count, unless it has one of `key_prefixes`."""
    key_prefixes: tuple[str, ...]

    def match_level(self, tokens: TokenizedText) -> KeywordMatch: ...


def in_first_person(topic: str) -> str:
    """A developer's rule as the person would put it: "The name of their employer" is "my employer"."""
    plain = TOPICS.patterns["the_persons"].sub("my", topic.replace("’", "'"))
    plain = TOPICS.patterns["they"].sub("I", plain)
    bare = TOPICS.patterns["framing"].sub("", plain).strip(" .")
    if plain != topic:
        bare = re.sub(r"(?:'s|(?<=s)') names?$", "", bare)
    return topic if STOP_WORDS.issuperset(words(bare)) else bare


def listed_topics(topic: str) -> list[str]:
    """ "Health and money" is two topics, but "salt and pepper" is one."""
    pieces = [piece.strip() for piece in re.split(r"[,;/&]|\b(?:and|or)\b", topic) if piece.strip()]
    known = [piece for piece in pieces if known_as(piece)]
    if known_as(topic) or not known or len(pieces) == 1:
        return [topic]
    if known == pieces:
        return pieces
    return [topic, *known] if "," in topic else [topic]


class CategoryWords:
    key_prefixes: tuple[str, ...] = ()

    def __init__(self, name: str) -> None:
        self._lexicon = lexicon(name)
        self.key_terms = self._lexicon.key_terms

    def match_level(self, tokens: TokenizedText) -> KeywordMatch:
        return self._lexicon.match_level(tokens)


class ThemeWords(CategoryWords):
    def __init__(self, topic: str, name: str) -> None:
        super().__init__(name)
        self._terms = {stem(word) for word in words(topic) if word not in STOP_WORDS}
        self._literal = tuple(map(stem, words(topic)))
        self.key_terms |= self._terms

    def match_level(self, tokens: TokenizedText) -> KeywordMatch:
        level = super().match_level(tokens)
        if level in (KeywordMatch.SURE, KeywordMatch.MISLEADING):
            return level
        if len(self._literal) > 1 and self._literal in tokens.stemmed:
            return KeywordMatch.SURE
        return KeywordMatch.SURE if level is KeywordMatch.NONE and self._terms <= tokens.terms else level


def relation_terms(word: str) -> frozenset[str]:
    """The stems for a relation, and for those that it stands for: "my parents" are Mum and Dad."""
    own = forms(word)
    members = " ".join(listed for group, listed in TOPICS.data["kin"].items() if stem(group) in own)
    return own.union(*map(forms, members.split()))


class _TopicWord:
    """One word or name in a topic, with the other ways to say it."""

    def __init__(self, unit: NoteUnit) -> None:
        self.word = first = unit.words[0]
        self.name = unit.name and unit.distinctive
        self.relation = in_word_list(first, "relations") and stem(first) not in _SUBJECT_RELATIONS
        self.rare = commonness(first) < _RARE_BELOW
        self._choices = [frozenset({stem(word)}) if unit.name else forms(word) for word in unit.words]
        known = None if self.relation or unit.name else known_as(first)
        self._lexicon = lexicon(known) if known else None
        # The stemmer knows English only, so a foreign word is matched by how it starts.
        long_enough = len(first) > (_SHARED_START if first.isascii() else 3)
        foreign = long_enough and not commonness(first) and not unit.name
        self.start = first[: max(_SHARED_START, len(first) - 2)] if foreign else None
        self.key_terms = frozenset().union(*self._choices, self._lexicon.key_terms if self._lexicon else ())

    def match_level(self, tokens: TokenizedText) -> KeywordMatch:
        if all(not choice.isdisjoint(tokens.terms) for choice in self._choices) or (
            self.start is not None and any(word.startswith(self.start) for word in tokens.words)
        ):
            return KeywordMatch.SURE
        return self._lexicon.match_level(tokens) if self._lexicon else KeywordMatch.NONE


class OwnWords:
    def __init__(self, topic: str) -> None:
        if topic.istitle() and not topic.isupper():
            topic = topic.lower()
        units = read_note(topic, statement=False)
        specific = [unit for unit in units if unit.words[0] not in TOPICS.words["vague"]]
        self._parts = [_TopicWord(unit) for unit in specific or units]
        self._literal = tuple(map(stem, words(topic)))
        self._is_clause = not _QUESTION_WORDS.isdisjoint(words(topic))
        self.is_foreign = not any(commonness(unit.words[0]) for unit in specific)
        self.relations = frozenset().union(
            *(relation_terms(part.word) for part in self._parts if part.relation)
        )
        self.has_name = any(part.name for part in self._parts)
        self.says_only_who = all(part.relation or part.name for part in self._parts)
        self.key_prefixes = tuple(part.start for part in self._parts if part.start)
        self.key_terms = frozenset().union(*(part.key_terms for part in self._parts))
        if self._literal and not self._parts:
            self.key_terms = frozenset([rarest_term(self._literal)])

    def match_level(self, tokens: TokenizedText) -> KeywordMatch:
        if not self.key_prefixes and self.key_terms.isdisjoint(tokens.terms):
            return KeywordMatch.NONE
        if not self._parts:
            return KeywordMatch.SURE if tokens.terms.issuperset(self._literal) else KeywordMatch.NONE
        levels = [part.match_level(tokens) for part in self._parts]
        present = [
            part for part, level in zip(self._parts, levels, strict=True) if level is KeywordMatch.SURE
        ]
        if any(part.name for part in present) or (self.says_only_who and self._names_close_kin(tokens)):
            return KeywordMatch.SURE
        if len(present) == len(self._parts):
            # "Where I grew up" comes down to one common word, which settles nothing.
            loose = self._is_clause and self._literal[-3:] not in tokens.stemmed
            return KeywordMatch.MAYBE if loose else KeywordMatch.SURE
        if min(levels) >= KeywordMatch.MAYBE or any(part.rare for part in present):
            return KeywordMatch.MAYBE
        return KeywordMatch.MISLEADING if present else KeywordMatch.NONE

    def _names_close_kin(self, tokens: TokenizedText) -> bool:
        """ "My daughter" is taken for "my daughter Hannah", unless another name follows."""
        close = self.relations & _CLOSE_KIN and self.relations
        return any(
            stem(relation.lower()) in close and (following == "I" or not following.istitle())
            for relation, following in _OWN_RELATION.findall(tokens.text)
        )


def keywords_of(topic: str) -> Keywords:
    name = known_as(topic)
    if name is None:
        return OwnWords(topic)
    return CategoryWords(name) if name in CATEGORIES else ThemeWords(topic, name)


def split_owner(topic: str) -> tuple[str, str]:
    """Whose matter it is, and what: "mother" and "my illness" for "my mother's illness". Else "" and all."""
    owned = re.fullmatch(r"(?:(?:my|our) )?(?:\w+ )?(\w+?)(?:'s|(?<=s)') (.+)", topic, re.IGNORECASE)
    if owned and in_word_list(owned[1].lower(), "relations"):
        return owned[1].lower(), f"my {owned[2]}"
    return "", topic


def may_be_about(relations: frozenset[str], tokens: TokenizedText, *, speaker_too: bool) -> bool:
    """Whether a text names one of these relations or, naming nobody else, could be about them.

    With `speaker_too`, so could what the speaker says of themselves: the grief for a death is theirs.
    """
    if not relations.isdisjoint(tokens.terms):
        return True
    if any(in_word_list(word, "relations") for word in tokens.words):
        return False
    for group, pronouns in (("women", "her_pronouns"), ("men", "his_pronouns")):
        if not TOPICS.words[pronouns].isdisjoint(tokens.words):
            others = TOPICS.words["men" if group == "women" else "women"]
            return relations.isdisjoint(map(stem, others)) or not relations.isdisjoint(TOPICS.words[group])
    # "The operation is on Friday" may be anyone's, but a note such as "Has diabetes" is the person's own.
    unowned = (
        tokens.words[:1] == ["the"] and not tokens.is_personal and {"you", "your"}.isdisjoint(tokens.words)
    )
    return speaker_too or unowned or not TOPICS.words["speaker_and_another"].isdisjoint(tokens.words)
