"""What the learner knows about English words. The lists themselves are in data/."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from lemminflect import getAllLemmas

from memory.language.terms import STOP_WORDS, stem, words
from memory.language.wordlists import ENGLISH, WordLists

LISTS = WordLists(
    f"{__package__}.data",
    "words.toml",
    "cues.toml",
    "rewrites.toml",
    "dates.toml",
    "kinds.toml",
    "domains.toml",
    base=ENGLISH,
)
WORDS = LISTS.words
CUES = LISTS.patterns

_PUNCTUATION = ".,;:!?\"'()[]*…“”‘—–"
_EMPTY = (
    STOP_WORDS
    | WORDS["empty_words"]
    | WORDS["adverbs"]
    | WORDS["padding"]
    | WORDS["modals"]
    | WORDS["openers"]
)
_EVERYDAY = WORDS["weekdays"] | WORDS["months"] | WORDS["occasions"] | WORDS["conditions_of_health"]


def says(cue: str, text: str) -> bool:
    return CUES[cue].search(text) is not None


def rewrites(name: str, text: str) -> Iterator[tuple[str, Mapping[str, str]]]:
    """The template and the named parts of each row of the table that matches."""
    for pattern, template in table(name):
        if match := pattern.search(text):
            yield template, match.groupdict("")


@cache
def table(name: str) -> list[tuple[re.Pattern[str], str]]:
    return [(LISTS.compile(source), template) for source, template in LISTS.data[name]]


def key(word: str) -> str:
    return word.lower().strip(_PUNCTUATION)


def word_classes(word: str) -> set[str]:
    return set(getAllLemmas(word)) if word else set()


def base_form(word: str) -> str | None:
    """The verb of which the word can be a form."""
    lemmas = getAllLemmas(word).get("VERB") if word else None
    return lemmas[0] if lemmas else None


def is_past_form(word: str) -> bool:
    base = base_form(word)
    if base is None:
        return len(word) > 5 and word.endswith("ed") and not word_classes(word)
    return base != word and word not in ("am", "are") and not word.endswith(("s", "ing"))


def is_adverb(word: str) -> bool:
    return word in WORDS["adverbs"] or (word.endswith("ly") and word_classes(word) == {"ADV"})


def is_known(word: str) -> bool:
    return (
        word in _EMPTY or word in WORDS["people"] or word in WORDS["number_words"] or bool(word_classes(word))
    )


def is_english(text: str) -> bool:
    found = [key(word) for word in text.split() if word[0].islower() or not word[0].isascii()]
    known = sum(is_known(word.removesuffix("'s")) or word in _EVERYDAY for word in found)
    return len(found) < 3 or known >= len(found) / 2


def topic_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in _EMPTY]


def topic_terms(text: str) -> set[str]:
    """The stems of the words that say what a text is about, with "ran" counted as "run"."""
    return {stem(base_form(word) or word) for word in topic_words(text)}
