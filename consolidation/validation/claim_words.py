"""The words of a text that make its claim."""

from itertools import pairwise

from memory.language.negation import is_negated
from memory.language.numbers import with_digits
from memory.language.quotations import unframed
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness, forms, is_common_abroad
from memory.language.wordlists import ENGLISH, WordLists

_LISTS = WordLists("consolidation.validation", "english.toml", base=ENGLISH)
PATTERNS = _LISTS.patterns
PEOPLE = set(map(stem, _LISTS.words["people"]))
_EMPTY = STOP_WORDS | _LISTS.words["empty"]


def has(pattern: str, *texts: str) -> bool:
    return any(PATTERNS[pattern].search(text.replace("’", "'")) for text in texts)


def terms(*texts: str) -> set[str]:
    return {stem(w) for text in texts for w in words(with_digits(unframed(text))) if w not in _EMPTY}


def new_words(note: str, *texts: str) -> set[str]:
    """The note's words that the texts do not have in any form."""
    heard = terms(*texts)
    return {word for word in set(words(with_digits(note))) - _EMPTY if not forms(word) & heard}


def swapped_word(note: str, said: str, added: set[str]) -> tuple[str, str] | None:
    """The note's one new word and the one that was said in its place, as "cat" and "dog"."""
    if len(added) != 1 or len(left := new_words(said, note)) != 1:
        return None
    restored = [min(left) if word in added else word for word in words(note)]
    in_place = any(min(left) in pair for pair in set(pairwise(restored)) & set(pairwise(words(said))))
    return (min(added), min(left)) if in_place and min(left) not in min(added) else None


def someone_else(note: str, clause: str) -> str:
    """Who the clause is about, if the note leaves them out, as "Keeps bees" does of "My aunt keeps bees"."""
    who = None if is_foreign(clause) else PATTERNS["someone_else"].match(clause)
    if not who or has("not_only_theirs", clause[who.end() :]) or commonness((who[1] or "").lower()) > 4.8:
        return ""
    return "" if terms(note) & terms(who[0]) or terms(words(note)[0]) & PEOPLE or " who " in note else who[0]


def denies(text: str) -> bool:
    return is_negated(text) or has("negative", text)


def is_foreign(*texts: str) -> bool:
    found = [word for word in words(" ".join(texts)) if not word.isdecimal()]
    abroad = [w for w in found if not w.isascii() or (commonness(w) < 5 and is_common_abroad(w))]
    return bool(abroad) and 2 * sum(w in abroad or not commonness(w) for w in found) >= len(found) >= 3
