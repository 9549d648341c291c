"""What the built-in learner asks about words."""

from functools import cache
from itertools import pairwise

from lemminflect import config
from lemminflect.codecs.LemmaLUCodec import LemmaLUCodec

from memory.language.numbers import CARDINALS
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.wordlists import ENGLISH, WordLists

LISTS = WordLists(__package__, "english.toml", base=ENGLISH)
WORDS, PATTERNS = LISTS.words, LISTS.patterns

_CONTRACTIONS = {word.replace("'", ""): word for word in WORDS["contractions"]}
_EMPTY = STOP_WORDS | WORDS["empty"] | _CONTRACTIONS.keys()
_MAY_INTRODUCE = ("that", "those", "these", "there")


def tokens(text: str) -> list[str]:
    """Lower-case words with their contractions, which get back an apostrophe that was left out."""
    found = (word.strip(".,;:!?\"'()[]*…“”‘—–-") for word in text.lower().replace("’", "'").split())
    return [_CONTRACTIONS.get(word, word) for word in found if word]


def says(pattern: str, text: str) -> bool:
    return PATTERNS[pattern].search(text) is not None


@cache
def _dictionary() -> dict[str, dict[str, tuple[str, ...]]]:
    """Each word's base forms, by part of speech. lemminflect's own look-up copies the entry every time."""
    return LemmaLUCodec.load(config.lemma_lu_fn)


def parts_of_speech(word: str) -> set[str]:
    """Empty for a word that is not in the dictionary, such as a name."""
    return set(_dictionary().get(word, ()))


def verb_of(word: str) -> str:
    """The base form, if the word can be a verb."""
    return _dictionary().get(word, {}).get("VERB", ("",))[0]


def is_past(word: str) -> bool:
    return verb_of(word) not in ("", word) and word not in ("am", "are") and not word.endswith(("s", "ing"))


def is_topical(word: str) -> bool:
    return word not in _EMPTY and verb_of(word) not in _EMPTY


def topic_words(text: str) -> list[str]:
    """The words that say what a text is about, as they were said but for a possessive ending."""
    found = (word.removesuffix("'s") for word in tokens(text))
    return [word for word in found if word[:1].isalpha() and is_topical(word)]


def topic_terms(text: str) -> set[str]:
    """The stems of the words that say what a text is about, with "ran" counted as "run"."""
    return {stem(verb_of(word) or word) for word in words(text) if is_topical(word)}


def points_back(text: str) -> bool:
    """Whether an "it" or a "she" comes before anything that it could stand for."""
    said = tokens(ENGLISH.patterns["empty_pronoun"].sub("", text))
    for at, (word, following) in enumerate(pairwise([*said, "of"])):
        introduces = at and word in _MAY_INTRODUCE and following not in WORDS["prepositions"]
        if word in WORDS["pointers"] and not introduces:
            return True
        if is_topical(word) and not verb_of(word):
            break
    return False


def is_english(text: str) -> bool:
    found = [word for word in tokens(text) if not word.lstrip("£$€")[:1].isdecimal()]
    known = sum(w in _EMPTY or w in _dictionary() or w.partition("-")[0] in CARDINALS for w in found)
    # "48% 💀" has nothing of another language in it.
    spelled = "".join(filter(str.isalnum, text)) or text
    return known >= 0.4 * len(found) or (len(found) < 4 and spelled.isascii())
