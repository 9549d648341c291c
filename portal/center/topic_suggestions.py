"""A name for the topic of a fact or an event, for the person to edit: "Has a rabbit" gives "rabbit"."""

import regex

from memory import limits
from memory.forgetting.contents import Item
from memory.language.note_words import NotePart, in_word_list, read_note
from memory.language.quotations import own_words, unframed
from memory.language.terms import words
from memory.language.vocabulary import commonness
from memory.screening.topics.lexicon import CATEGORIES, KeywordMatch, TokenizedText, lexicon
from memory.text.cleaning import shorten

_WORD_OR_MARK = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:['’-][\p{L}\p{N}]+)*|\S")
_MOST_WORDS = 3


def suggested_topic(item: Item) -> str:
    """Its private particular, or whom it is about, or its rarest phrase. Empty if it has none."""
    said = own_words(item.text)
    phrases = _phrases(said) or _phrases(unframed(item.text)) or list(filter(_is_inflected, words(said)))
    private = [phrase for phrase in phrases if _is_private(phrase)]
    subject = "" if private else getattr(item, "subject", "")
    rarest = min(private or phrases, key=lambda phrase: min(map(commonness, words(phrase))), default="")
    return shorten(subject or rarest, limits.NAME_CHARACTERS - 1)


def _phrases(text: str) -> list[str]:
    """The runs of words that name something, as they are written."""
    naming = {
        word
        for unit in read_note(text)
        if unit.part in (NotePart.OBJECT, NotePart.SUBJECT) and not unit.generic
        for word in unit.words
        if unit.name or not (word.isdigit() or in_word_list(word, "light_verbs") or _is_inflected(word))
    }
    runs: list[list[str]] = [[]]
    for written in _WORD_OR_MARK.findall(text):
        if naming.isdisjoint(words(written)):
            runs.append([])
        else:
            runs[-1].append(written)
    return [" ".join(run[-_MOST_WORDS:]) for run in runs if run]


def _is_inflected(word: str) -> bool:
    """Such as "diagnosed", which is said of any illness."""
    return len(word) > 5 and word.endswith(("ed", "ly"))


def _is_private(phrase: str) -> bool:
    tokens = TokenizedText(phrase)
    return any(lexicon(name).match_level(tokens) is KeywordMatch.SURE for name in CATEGORIES)
