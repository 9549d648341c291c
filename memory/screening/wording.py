"""The word lists and patterns that are particular to screening and forgetting."""

from functools import cache

from memory.language.terms import stem
from memory.language.wordlists import ENGLISH, WordLists

MENTIONS = WordLists("memory.screening", "data/mentions.toml", base=ENGLISH)
SECRETS = WordLists("memory.screening", "data/secrets.toml", base=ENGLISH)
SPOKEN = WordLists("memory.screening", "data/spoken.toml", base=ENGLISH)
TOPICS = WordLists("memory.screening", "data/topics.toml")


@cache
def _stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, MENTIONS.words[name]))


def listed(word: str, name: str) -> bool:
    return stem(word) in _stems(name)


def is_verb(word: str) -> bool:
    return word in MENTIONS.words["before_verbs"] or listed(word, "light_verbs") or listed(word, "verbs")
