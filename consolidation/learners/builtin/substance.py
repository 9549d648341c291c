"""Telling what is about the person's life from what is only about the conversation."""

import re

from consolidation.learners.builtin.grammar import Statement
from consolidation.learners.builtin.lexicon import LISTS, WORDS, key, says, topic_words

_FIGURE = LISTS.compile(r"\S*\d\S*|(?!one|zero)<number_words>|hundred|thousand|dozen|twice|half")
_NAME = re.compile(r"(?<=\s)[A-Z][a-zA-Z]")
_OWN = re.compile(r"\b(?:my|our)\b", re.IGNORECASE)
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
    return bool(statement.days or has_figure(statement) or _NAME.search(f" {statement.rest}"))


def is_personal(statement: Statement) -> bool:
    return bool(_OWN.search(statement.text))


def is_chatter(statement: Statement) -> bool:
    """Whether it is like "I was wondering" or "I'm looking for tips": true, and of no use next week."""
    about = topic_words(statement.rest)
    if not about:
        return statement.verb not in WORDS["complete_verbs"]
    if WORDS["talk_nouns"] & set(about[:2]) or says("seeking", statement.action):
        return True
    if statement.verb in WORDS["talk_verbs"]:
        return not says("doing_not_talking", f"{statement.verbs[-1]} {statement.rest}")
    first = next((word for word in map(key, statement.rest.split()) if word not in _DEGREE), "")
    has_feeling = first in WORDS["feelings"] and not says("liking", statement.action)
    return has_feeling and statement.verb in ("be", "get") and not statement.rest.startswith("back ")
