"""Telling what is about the person's life from what is only about the conversation."""

import re

from consolidation.learners.builtin.grammar import Statement
from consolidation.learners.builtin.lexicon import (
    LISTS,
    WORDS,
    is_adverb,
    key,
    says,
    topic_words,
    word_classes,
)

_FIGURE = LISTS.compile(r"\S*\d\S*|(?!one|zero)<number_words>|hundred|thousand|dozen|twice|half")
_NAME = re.compile(r"(?<=\s)[A-Z][a-zA-Z]")
_OWN = re.compile(r"\b(?:my|our|me)\b", re.IGNORECASE)
_AFTER_HEAD = (WORDS["prepositions"] | {"that", "which", "where"}) - {"of", "to"}
_FIRST_IN_AN_OBJECT = {"at", "in", "with", "on", "about", "around", "over"}
_DEGREE = (
    WORDS["adverbs"]
    | WORDS["padding"]
    | {
        "not",
        "very",
        "quite",
        "pretty",
        "a",
        "bit",
        "little",
        "particularly",
        "more",
        "super",
        "especially",
        "kind",
        "of",
    }
)


def has_figure(statement: Statement) -> bool:
    return bool(_FIGURE.search(statement.text))


def has_detail(statement: Statement) -> bool:
    """Whether it has a date, a number or a name."""
    return bool(statement.days) or has_figure(statement) or has_name(statement)


def has_name(statement: Statement) -> bool:
    return bool(_NAME.search(f" {statement.rest}"))


def is_personal(statement: Statement) -> bool:
    return bool(_OWN.search(statement.text))


def is_specific(statement: Statement) -> bool:
    """Whether it names anything: "Has a piano" does, while "Has a few projects going" hardly does."""
    if not statement.rest or statement.verb in WORDS["complete_verbs"]:
        return statement.verb in WORDS["complete_verbs"]
    first = key(statement.rest.split()[0])
    if statement.verb in WORDS["verbs_with_objects"] and (
        first in WORDS["prepositions"] - _FIRST_IN_AN_OBJECT
        or (statement.ongoing and (is_adverb(first) or statement.rest.startswith("a lot more")))
    ):
        return False
    is_about_its_object = statement.verb in ("have", "be", "make", "get", "take")
    phrase = _head_phrase(statement.rest) if is_about_its_object else statement.rest
    return any(_is_telling(word) for word in topic_words(phrase)) or bool(_NAME.search(f" {phrase}"))


def _head_phrase(text: str) -> str:
    """Up to the first preposition that follows a word of substance, "of" and "to" aside."""
    words = text.split()
    for index, word in enumerate(words):
        if (
            key(word) in _AFTER_HEAD
            and topic_words(" ".join(words[:index]))
            and key(words[index - 1]) not in WORDS["open_nouns"]
        ):
            return " ".join(words[:index])
    return text


def _is_telling(word: str) -> bool:
    if (
        word in WORDS["generic_nouns"]
        or word in WORDS["talk_nouns"]
        or word in WORDS["number_words"]
        or word.isdecimal()
    ):
        return False
    return word_classes(word) != {"ADV"}


def is_chatter(statement: Statement) -> bool:
    """Whether it is like "I was wondering" or "I'm looking for tips": true, and of no use next week."""
    about = topic_words(statement.rest)
    if not about:
        return statement.verb not in WORDS["complete_verbs"] and not says("befell", statement.text)
    if WORDS["talk_nouns"] & set(about[:2]) or says("seeking", statement.action):
        return True
    if statement.verb in WORDS["talk_verbs"]:
        return not says("doing_not_talking", f"{statement.verbs[-1]} {statement.rest}")
    first = next((word for word in map(key, statement.rest.split()) if word not in _DEGREE), "")
    # In "a great job" and "a keen cyclist", the word describes a noun.
    describes = bool(re.match(rf"an? (?:\w+ly |very )?{re.escape(first)} \w", statement.rest))
    has_feeling = first in WORDS["feelings"] and not describes and not says("liking", statement.action)
    return has_feeling and statement.verb in ("be", "get") and not statement.rest.startswith("back ")
