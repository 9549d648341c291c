"""Reading a short note, such as "Sister Ana is a nurse", into whom it is about and what it says."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import pairwise

import regex

from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness, is_common_abroad, is_common_unspaced
from memory.language.wordlists import ENGLISH, WordLists
from memory.text.markers import find_markers
from memory.text.spans import blank

NOTE_WORDS = WordLists("memory.language", "note_words.toml", base=ENGLISH)

RARE_BELOW = 4.25
NAME_BELOW = 5.35
GENERIC_FROM = 5.4
_LONGEST_NOTE = 2000

_TOKEN = regex.compile(
    r"(?P<han>\p{Han}+)|\p{Hiragana}+|(?P<run>[\p{Katakana}ー]+|[\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+)"
    r"|[[\p{L}\p{N}\p{M}'’+\#]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]+",
    regex.V1,
)
# "Rex is the name of the dog": here the point comes first.
_INVERTED = regex.compile(
    r"\b(?:is|are|was) (?:the|an?|my|their|his|her) (?:\S{1,20} )?"
    r"(?:(?:nick)?name|favou?rite|hobby|passion)\b"
)


@cache
def _stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, NOTE_WORDS.words[name]))


def in_word_list(word: str, name: str) -> bool:
    """Whether the word, in any inflection, is in the list of this name in note_words.toml."""
    return stem(word) in _stems(name)


def is_verb(word: str) -> bool:
    return (
        word in NOTE_WORDS.words["before_verbs"]
        or in_word_list(word, "light_verbs")
        or in_word_list(word, "verbs")
    )


class NotePart(Enum):
    SUBJECT = auto()
    LIGHT_VERB = auto()
    PREDICATE = auto()
    OBJECT = auto()


@dataclass(frozen=True)
class NoteUnit:
    """One word, or the words of one name, or the character pairs of one word in an unspaced script."""

    words: tuple[str, ...]
    part: NotePart
    distinctive: bool = False
    generic: bool = False
    name: bool = False


@dataclass(frozen=True)
class _WrittenWord:
    word: str
    capital: bool


def read_note(text: str, subject: str = "", *, statement: bool = True) -> list[NoteUnit]:
    """The note's units in order. With `statement` off it is a bare noun phrase, all of it object."""
    text = text[:_LONGEST_NOTE]
    tokens: list[_WrittenWord] = []
    unspaced: list[NoteUnit] = []
    for match in _TOKEN.finditer(blank(text, find_markers(text))):
        if match["han"] or match["run"]:
            unspaced += _unspaced_units(match[0], han=bool(match["han"]))
        elif not regex.match(r"\p{Hiragana}", match[0]):
            tokens += [_WrittenWord(word, match[0][0].isupper()) for word in words(match[0])]
    verb = _verb_position(tokens) if statement and not unspaced and not _INVERTED.search(text) else -1
    about = set(words(subject))
    return list(dict.fromkeys(_spaced_units(tokens, verb, about) + unspaced))


def _verb_position(tokens: list[_WrittenWord]) -> int:
    """Where the subject ends. Notes about the person mostly open with their verb; -1 if there is none."""
    for position, token in enumerate(tokens[:6]):
        previous = tokens[position - 1] if position else None
        if previous and token.capital:
            continue
        if is_verb(token.word) and not (previous and previous.word in ("my", "a", "the", "to")):
            return position
        inflected = token.word.endswith(("s", "ed")) and not in_word_list(token.word, "relations")
        if inflected and previous and (previous.capital or in_word_list(previous.word, "relations")):
            following = tokens[position + 1].word if position + 1 < len(tokens) else ""
            if following and not is_verb(following) and not tokens[0].word.endswith(("s", "ing", "ed")):
                return position
        if previous and token.word in ("to", "in", "at", "with", "for", "from", "on", "a", "an"):
            break
    opens_with_verb = len(tokens) > 1 and tokens[0].word.endswith(("s", "ed", "ing"))
    return 0 if opens_with_verb and commonness(tokens[0].word) else -1


def _spaced_units(tokens: list[_WrittenWord], verb: int, about: set[str]) -> list[NoteUnit]:
    units: list[NoteUnit] = []
    last_name = -2
    for position, token in enumerate(tokens):
        introduced = position > 0 and tokens[position - 1].word in ("called", "named")
        name = _is_name(token, first=position == 0, introduced=introduced)
        if (token.word in STOP_WORDS or token.word in NOTE_WORDS.words["ignored"]) and not introduced:
            continue
        part = _part(token.word, position, verb, name=name)
        if token.word in about and not introduced:
            part = NotePart.SUBJECT
        if name and last_name == position - 1 and part is units[-1].part is NotePart.OBJECT:
            units[-1] = NoteUnit((*units[-1].words, token.word), part, distinctive=True, name=True)
        else:
            units.append(_unit(token.word, part, name=name))
        if name:
            last_name = position
    return units


def _is_name(token: _WrittenWord, *, first: bool, introduced: bool) -> bool:
    if introduced:
        return token.capital or token.word not in STOP_WORDS
    return token.capital and not first and not in_word_list(token.word, "times")


def _part(word: str, position: int, verb: int, *, name: bool) -> NotePart:
    if position < verb:
        return NotePart.SUBJECT
    if name:
        return NotePart.OBJECT
    if in_word_list(word, "light_verbs") and position <= verb + 3:
        return NotePart.LIGHT_VERB
    if position == verb or in_word_list(word, "attributes"):
        return NotePart.PREDICATE
    return NotePart.OBJECT


def _unit(word: str, part: NotePart, *, name: bool) -> NoteUnit:
    frequency = commonness(word)
    if word.isdigit():
        return NoteUnit((word,), part, distinctive=len(word) > 4)
    if name:
        return NoteUnit((word,), part, distinctive=len(word) > 1 and frequency < NAME_BELOW, name=True)
    foreign = (frequency < RARE_BELOW or len(word) <= 2) and is_common_abroad(word)
    generic = frequency >= GENERIC_FROM or in_word_list(word, "times") or foreign
    rare = frequency < RARE_BELOW and len(word) > 2 and not (word.endswith("ly") and frequency)
    counted = regex.fullmatch(r"\d{1,4}(?:st|nd|rd|th|am|pm|k)", word) is not None
    return NoteUnit((word,), part, distinctive=rare and not (generic or counted), generic=generic)


def _unspaced_units(run: str, *, han: bool) -> list[NoteUnit]:
    if not han:
        pairs = tuple(word for word in words(run) if len(word) == 2)
        return [NoteUnit(pairs, NotePart.OBJECT, distinctive=len(pairs) > 1)] if pairs else []
    units, leftover, position = [], "", 0
    while position < len(run):
        pair = run[position : position + 2]
        if len(pair) == 2 and is_common_unspaced(pair):
            units.append(NoteUnit((pair,), NotePart.OBJECT))
            leftover, position = leftover + " ", position + 2
        else:
            leftover, position = leftover + (" " if is_common_unspaced(pair[0]) else pair[0]), position + 1
    for word in leftover.split():
        pairs = tuple(first + second for first, second in pairwise(word))
        units.append(NoteUnit(pairs or (word,), NotePart.OBJECT, distinctive=bool(pairs)))
    return units
