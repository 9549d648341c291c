"""The English that search reads in queries and turns."""

from memory.language.dates import find_dates, is_recurring
from memory.language.numbers import numbers
from memory.language.wordlists import ENGLISH, WordLists
from memory.search.keywords import keywords

WORDS = WordLists("memory.search", "wording.toml", base=ENGLISH)

SMALL_TALK = frozenset(keywords(" ".join(WORDS.words["small_talk"])))


def count_details(sentence: str) -> int:
    """From 0 to 3: whether it tells of something done, gives a time and gives a number."""
    did_something = WORDS.patterns["did_something"].search(sentence.replace("’", "'"))
    time = WORDS.patterns["vague_time"].search(sentence) or is_recurring(sentence) or find_dates(sentence)
    # "One" is more often a pronoun than a count.
    return bool(did_something) + bool(time) + bool(numbers(sentence) - {"1"})
