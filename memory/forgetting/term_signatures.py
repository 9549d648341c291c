"""The terms by which a forgotten statement is recognised."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any

from memory.language.clauses import statements
from memory.language.note_words import (
    NOTE_WORDS,
    RARE_BELOW,
    NotePart,
    NoteUnit,
    in_word_list,
    is_verb,
    read_note,
)
from memory.language.terms import STOP_WORDS, content_terms, stem, terms, words
from memory.language.vocabulary import commonness, forms

_MOST_UNITS = 8
_SUBJECT_ALONE_BELOW = 5.2
_ROLE = re.compile(r"(?:is|works as) an? (\w{1,30}) (?:at|in|for|with) ", re.IGNORECASE)
# "How is the pregnancy going?" is about the listener's own.
_ASKING_AFTER = re.compile(
    r"(?:(?:and|so) )?how(?:['’]?s| is| are) the [\w -]{1,30}(?:[?,]|\Z)", re.IGNORECASE
)
_AREA_CODE = re.compile(r"\b(0\d{4})[ -]\d{3}")
OWN, FIGURE = "own:", "figure:"
_POSSESSIVES = frozenset({"my", "your", "our"})
_SELVES = frozenset(
    {"i", "i'm", "im", "i've", "ive", "i'd", "we", "we're", "you", "you're", "youre", "you've"}
)

_FIGURE = re.compile(
    r"(?<![\w.])(?:(?P<thousands>\d{2,3}) ?(?:k|thousand|grand)|\d{1,15}(?:(?:[ ,-]|\) ?)\d{2,8}){0,5})\b",
    re.IGNORECASE,
)
_NO_FIGURE = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?-\d\d-\d{4}|(?:19|20)\d\d[ ,-](?:19|20)?\d\d|\d\d?[ ,](?:19|20)\d\d"
)
_FEWEST_DIGITS = 5
# Enough of a phone number to know it by, with or without a country code.
_LAST_DIGITS = 9

_MOST_ECHO_WORDS = 64


@dataclass(frozen=True)
class Signature:
    """A text states the thing if it has all the terms of any one set.

    A hint, the forms of one word, is enough next to a mention. Terms are stems as `memory.language.terms`
    gives them; "own:" before one means that the speaker says it of themselves or of the
    listener ("my dog", "you smoke").
    """

    sets: frozenset[frozenset[str]] = frozenset()
    hints: frozenset[frozenset[str]] = frozenset()

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*self.sets, *self.hints)

    def mapped(self, fn: Callable[[str], str]) -> "Signature":
        new = {term: fn(term) for term in self.terms}
        return Signature(
            frozenset(frozenset(new[term] for term in needed) for needed in self.sets),
            frozenset(frozenset(new[term] for term in hint) for hint in self.hints),
        )

    def as_json(self) -> dict[str, Any]:
        return {"sets": sorted(map(sorted, self.sets)), "hints": sorted(map(sorted, self.hints))}

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> "Signature":
        return cls(frozenset(map(frozenset, value["sets"])), frozenset(map(frozenset, value["hints"])))


def terms_in(text: str) -> set[str]:
    """What a text offers to be matched against a signature."""
    found = figures_in(text)
    said = words(text)
    reach = len(said) if _leaves_out_the_person(said) else 0
    asks_after = _ASKING_AFTER.match(text) is not None
    for word in said:
        term = stem(word)
        found.add(term)
        if word in _SELVES or word in _POSSESSIVES or (asks_after and word == "the"):
            reach = 3 if word in _SELVES else 1
        elif reach and word not in STOP_WORDS:
            found.add(OWN + term)
            reach = 0 if in_word_list(word, "relations") else reach - 1
    return found


def _leaves_out_the_person(said: list[str]) -> bool:
    """Whether it is worded as notes and summaries are: "Is a nurse", "Talked about smoking"."""
    if not said:
        return False
    if said[0] in ("they", "they're", "their") or not {"user", "person"}.isdisjoint(said[:2]):
        return True
    if len(said) > 1 and (said[1] in ("the", "this", "that", "it") if is_verb(said[0]) else is_verb(said[1])):
        return said[0] not in NOTE_WORDS.words["before_verbs"] and is_verb(said[0])
    return is_verb(said[0]) or (said[0].endswith(("s", "ed", "ing")) and said[0] not in STOP_WORDS)


def signature_of(text: str, *, subject: str = "", quotes: Sequence[str] = (), keep: str = "") -> Signature:
    """The signature of a note. `quotes` are the words it came from; `keep` is the text that corrects it."""
    units = read_note(text, subject)
    kept = frozenset(terms(keep))
    sets = set(_expand(_groups(units))) | set(_own_sets(units))
    if (role := _ROLE.match(text)) and not any(unit.part is NotePart.SUBJECT for unit in units):
        sets |= set(_own_sets(read_note(role[1], statement=False)))
    sets -= {frozenset({prefix}) for prefix in _AREA_CODE.findall(text)}
    sets |= {frozenset({figure}) for figure in figures_in(text) - figures_in(keep)}
    said = {term for unit in units for word in unit.words for term in forms(word)}
    for quote in quotes:
        sets |= _quote_sets(quote, said, subject)
    return _signature(sets, units, kept)


def signature_of_subject(subject: str) -> Signature:
    """The signature of what a person asked aloud to have forgotten: "my ex", "Daniel", "I smoke"."""
    said = words(subject)
    if not _SELVES.isdisjoint(said) or not NOTE_WORDS.words["before_verbs"].isdisjoint(said[1:]):
        signature = signature_of(subject)
        if signature.sets:
            return signature
    units = read_note(f"the {subject}", statement=False)
    if not units:
        # A name that is also a common word, such as Will.
        named = [word for word in said if word not in _POSSESSIVES] if subject[:1].isupper() else []
        return Signature(frozenset({frozenset(map(stem, named))} if len(named) == 1 else ()))
    groups: list[tuple[NoteUnit, ...]] = [
        (unit,) for unit in units if unit.distinctive and not in_word_list(unit.words[0], "attributes")
    ]
    if len(units) > 1:
        groups += _groups(units)
    elif units[0].name or said[0] not in _POSSESSIVES or commonness(units[0].words[0]) < _SUBJECT_ALONE_BELOW:
        groups.append((units[0],))
    return _signature({*_expand(groups), *_own_sets(units)}, units, frozenset())


def _groups(units: list[NoteUnit]) -> Iterator[tuple[NoteUnit, ...]]:
    """The combinations of a note's units that, found together in a text, count as a mention of it."""
    objects = [unit for unit in units if unit.part is NotePart.OBJECT]
    point = objects or [unit for unit in units if unit.part is NotePart.PREDICATE]
    point = point or [unit for unit in units if unit.part is NotePart.LIGHT_VERB] or units
    about_another = any(unit.part is NotePart.SUBJECT for unit in units)
    for unit in point:
        if unit.distinctive and unit.part is not NotePart.SUBJECT and (objects or not about_another):
            yield (unit,)
        if unit.name and unit.part is NotePart.OBJECT and len(unit.words) > 1:
            yield from ((NoteUnit((word,), unit.part),) for word in unit.words if commonness(word) < 3.5)
    chosen = sorted(units, key=lambda unit: commonness(unit.words[0]))[:_MOST_UNITS]
    for pair in combinations(chosen, 2):
        if any(unit in point for unit in pair) and _pair_is_enough(pair, units):
            yield pair
    for triple in combinations(chosen, 3):
        if any(unit in point and not unit.generic for unit in triple):
            yield triple
    if len(units) > 1:
        yield tuple(chosen)


def _pair_is_enough(pair: tuple[NoteUnit, NoteUnit], note: list[NoteUnit]) -> bool:
    """In a longer note two words may meet by chance, unless both carry weight."""
    weak = [unit.generic or unit.part is NotePart.LIGHT_VERB for unit in pair]
    if any(in_word_list(unit.words[0], "times") for unit in pair) and len(note) > 2:
        return any(unit.words[0].isdigit() for unit in pair) and len(note) == 3
    # The "type" and the "2" of "Has type 2 diabetes" say nothing without the rare word.
    numbered = any(unit.words[0].isdigit() for unit in pair)
    if numbered and any(unit.distinctive and not unit.name and unit not in pair for unit in note):
        return False
    short = sum(not in_word_list(unit.words[0], "times") for unit in note) <= 3
    return not any(weak) or (short and not all(weak))


def _expand(groups: Iterable[tuple[NoteUnit, ...]]) -> Iterator[frozenset[str]]:
    for group in groups:
        said = [word for unit in group for word in unit.words]
        named = {word for unit in group if unit.name for word in unit.words}
        choices = [{stem(word)} if word in named or len(said) > 3 else forms(word) for word in said]
        if len(said) == 1 and group[0].distinctive:
            # A rare word suffices alone; the common word that it is made from does not.
            choices = [{term for term in choices[0] if commonness(term) < RARE_BELOW} | {stem(said[0])}]
        yield from map(frozenset, product(*choices))


def _own_sets(units: list[NoteUnit]) -> Iterator[frozenset[str]]:
    """The term sets for a one-word note ("Smokes"), which match only where it is said of oneself."""
    specific = [unit for unit in units if unit.part is not NotePart.LIGHT_VERB] or units
    specific = [unit for unit in specific if not in_word_list(unit.words[0], "times")]
    if len(specific) == 1 and len(specific[0].words) == 1:
        word = specific[0].words[0]
        if not word.isascii() and len(units) == 1:
            yield frozenset({stem(word)})
        yield from (frozenset({OWN + term}) for term in forms(word))


def _quote_sets(quote: str, said: set[str], subject: str) -> set[frozenset[str]]:
    quoted = frozenset(content_terms(quote))
    sets = {quoted} if len(quoted) > 1 else set()
    if quoted.isdisjoint(said):
        # The note shares no word with the quote (a paraphrase, a translation), so add the quote's rare words.
        units = read_note(quote, subject)
        sets |= set(_expand((unit,) for unit in units if unit.distinctive and unit.part is NotePart.OBJECT))
    return sets


def _signature(sets: set[frozenset[str]], units: list[NoteUnit], kept: frozenset[str]) -> Signature:
    kept = kept.union(*(forms(word) for unit in units for word in unit.words if stem(word) in kept))
    sets = {needed for needed in sets if any(term.removeprefix(OWN) not in kept for term in needed)}
    smallest: set[frozenset[str]] = set()
    for needed in sorted(sets, key=len):
        if not any(other <= needed for other in smallest):
            smallest.add(needed)
    hinting = [unit for unit in units if unit.part is NotePart.OBJECT and not unit.generic]
    hinting = hinting or [unit for unit in units if unit.part is not NotePart.SUBJECT]
    hinting += [unit for unit in units if unit.part is NotePart.PREDICATE and not unit.generic]
    hints = {
        forms(word) - kept
        for unit in hinting
        for word in unit.words
        if len(unit.words) == 1 or commonness(word) < 5.2
    }
    return Signature(frozenset(smallest), frozenset(filter(None, hints)))


def figures_in(text: str) -> set[str]:
    """Long numbers as one term each, however they are written: "85,000", "85000" and "85k".

    Dates and round numbers such as 10,000 are left out, because they come up by chance.
    """
    found = set()
    for match in _FIGURE.finditer(text):
        digits = f"{match['thousands']}000" if match["thousands"] else re.sub(r"\D", "", match[0])
        if (
            len(digits) >= _FEWEST_DIGITS
            and len(digits.strip("0")) > 1
            and not _NO_FIGURE.fullmatch(match[0])
        ):
            found.add(f"{FIGURE}{digits[-_LAST_DIGITS:]}")
    return found


def echo_signatures_of(texts: Iterable[str]) -> list[Signature]:
    """A signature for each rare word and name in texts that were not kept, to find the PAL's echoes by."""
    said = (span.of(text) for text in texts for span in statements(text, is_verb))
    # A first word's capital tells nothing, unless all the words have one, as in the bare answer "Costa".
    units = (unit for each in said for unit in read_note(f"at {each}" if each.istitle() else each))
    found = dict.fromkeys(frozenset(map(stem, unit.words)) for unit in units if unit.distinctive)
    return [Signature(frozenset({terms})) for terms in list(found)[-_MOST_ECHO_WORDS:]]
