"""The English that search reads in queries and turns."""

from memory.language.wordlists import WordLists
from memory.search.keywords import keywords

WORDS = WordLists("memory.search", "wording.toml")

SMALL_TALK = frozenset(keywords(" ".join(WORDS.words["small_talk"])))

_DETAILS = [WORDS.patterns[name] for name in ("did_something", "gives_a_time", "gives_a_number")]


def count_details(sentence: str) -> int:
    """From 0 to 3: whether it tells of something done, gives a time and gives a number."""
    return sum(bool(pattern.search(sentence.replace("’", "'"))) for pattern in _DETAILS)
