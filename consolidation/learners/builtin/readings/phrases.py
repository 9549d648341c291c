"""The words near a number that could be the name of what it measures, whatever that is."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from consolidation.learners.builtin.english import (
    WORDS,
    is_past,
    is_topical,
    parts_of_speech,
    tokens,
    verb_of,
)
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.builtin.units import Unit
from memory.language.numbers import CARDINALS
from memory.language.quantities import UNITS, find_quantities, unit_named
from memory.over_time.catalogue import measure_like

_LONGEST = 3
_NO_NAME = {*WORDS["times"], *WORDS["units"], *WORDS["relations"], *WORDS["prepositions"], *CARDINALS}
# These say nothing alone, but end a name: "lap time", "sober days".
_ENDINGS = ("time", "days", "nights", "hours", "minutes")
# By the kind of unit, what may be added to make a name of "the crossword" or "my theory mock".
_ADDED = {"time": ("time",), "score": ("score",), "distance": ("distance",), "none": ("score",)}


class Phrase(NamedTuple):
    words: list[str]
    before: list[str]
    after: list[str]


def phrase_options(candidate: Candidate) -> Iterator[Option]:
    value, unit = candidate.amount()
    for how, phrase, source in _near(candidate):
        name, head = " ".join(phrase.words), phrase.words[-1]
        is_verb = len(phrase.words) == 1 and is_past(head)
        written = re.search(re.escape(name), source.text if source else candidate.clause, re.IGNORECASE)
        is_acronym = bool(written and re.search(r"[A-Z]\w*[A-Z]", written[0]))
        shown = written[0] if written and is_acronym else verb_of(head) if is_verb else name
        option = Option(shown, value, unit, how, source, "phrase")
        opener, kinds = ["^", *phrase.before][-1], parts_of_speech(head)
        gap = {"before 0": phrase.after, "after 0": phrase.before}.get(how)
        option.note(
            f"name after {opener}",
            f"name before {[*phrase.after, '$'][0]}",
            f"name of {len(phrase.words)}",
            f"name ends {head}",
            f"name is {'acronym' if is_acronym else 'verb' if is_verb else '/'.join(sorted(kinds))}",
            f"{how}, owned {opener in ('my', 'your')}",
            f"{how}, counted {bool(candidate.counted)}",
            f"{how}, plural {head.endswith('s')}",
        )
        if gap is not None:
            option.note(f"{how}, gap {min(len(gap), 4)}", f"{how}, across {any(map(is_topical, gap))}")
            option.note(*(f"{how} gap has {word}" for word in gap[:4]))
        if measure := measure_like(shown):
            option.note(f"admitted {measure.admits(value, unit)}")
        yield option
        for ending in _ADDED.get(candidate.unit_kind, ()) if head not in (*_ENDINGS, "score") else ():
            fuller = replace(option, name=f"{shown} {ending}", features=dict(option.features))
            fuller.note(f"with {ending}, unit {candidate.unit_kind}", f"with an ending, {how.split()[0]}")
            yield fuller


def _near(candidate: Candidate) -> Iterator[tuple[str, Phrase, Unit | None]]:
    places: list[tuple[str, list[Phrase], Unit | None]] = [
        ("before", _phrases(candidate.before)[::-1][:2], None),
        ("after", _phrases(candidate.after)[:2], None),
        *(
            ("asked" if each.asks else "told", _phrases(each.text)[::-1][:2], each)
            for each in candidate.questions[:1]
            if each.asks or candidate.is_first
        ),
        ("rest", _phrases(candidate.clause[: candidate.piece.start])[::-1][:1], None),
        *(("earlier", _phrases(each.text)[::-1][:2], each) for each in candidate.earlier[:2]),
        *(("later", _phrases(each.text)[:1], each) for each in candidate.later[:1]),
        *(
            ("previous", _phrases(each.text)[::-1][:1], each)
            for each in candidate.previous
            if candidate.is_bare
        ),
    ]
    for place, phrases, source in places:
        yield from ((f"{place} {rank}", phrase, source) for rank, phrase in enumerate(phrases))


def _phrases(text: str) -> list[Phrase]:
    """Each run of nouns with its adjectives, and each verb in the past."""
    for quantity in reversed(find_quantities(text)):
        text = f"{text[: quantity.span.start]}0{text[quantity.span.end :]}"
    said = [word for part in re.split(r"[,;:.!?](?:\s|$)", text) for word in (*tokens(part), ",")][:-1]
    found, at = [], 0
    while at < len(said):
        end = at
        while end < len(said) and _may_name(said[end]) and not (end > at and said[end - 1].endswith("'s")):
            end += 1
        if end > at and end < len(said) and said[end] in _ENDINGS:
            end += 1
        if end > at + 1 and _awaits_verb(said[:at]) and verb_of(said[end - 1]) == said[end - 1]:
            end -= 1
        while end > at and not _may_end(said[end - 1]):
            end -= 1
        if end == at and is_past(said[at]) and is_topical(said[at]):
            end += 1
        if end > at:
            start = max(at, end - _LONGEST)
            words = [word.removesuffix("'s") for word in said[start:end]]
            found.append(Phrase(words, said[:start], said[end:]))
        at = max(end, at + 1)
    return found


def _awaits_verb(before: list[str]) -> bool:
    """As "What did the" does, so that the "show" of "test show" is no part of a name."""
    return (
        re.search(r"(?:^|\b(?:what|how|where)\b.* )(?:do|does|did) (?:the|your|my)\b", " ".join(before))
        is not None
    )


def _may_name(word: str) -> bool:
    word = word.removesuffix("'s")
    if not re.fullmatch(r"[^\W\d_][\w-]+", word) or word in _NO_NAME or unit_named(word) in UNITS:
        return False
    if word.partition("-")[0] in CARDINALS or not is_topical(word):
        return False
    kinds = parts_of_speech(word)
    return word.endswith("ing") or not kinds or "NOUN" in kinds or ("ADJ" in kinds and not is_past(word))


def _may_end(word: str) -> bool:
    kinds = parts_of_speech(word)
    return not kinds or "NOUN" in kinds or word.endswith("ing")
