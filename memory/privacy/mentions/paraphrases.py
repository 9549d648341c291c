"""Telling the same statement in other words from a sibling statement."""

from collections.abc import Sequence

from memory.privacy.dialogue import listed
from memory.privacy.mentions.notes import Part, Unit, read_note
from memory.privacy.vocabulary import forms
from memory.providers.embedder import EmbedderUnavailable, local_embedder
from memory.text.terms import content_terms

_CLOSE = 0.7
_LONGEST = 500


def similar(text: str, candidates: Sequence[str]) -> list[bool]:
    """Which candidates say what `text` says.

    "Allergic to cats" lies as near to "Allergic to dogs" as to its own paraphrases, so nearness is not
    enough: a candidate must also be about the same subject and swap nothing for something else.
    """
    note = read_note(text)
    plausible = [candidate for candidate in candidates if _agrees(note, read_note(candidate))]
    if not plausible:
        return [False] * len(candidates)
    try:
        vectors = local_embedder().embed([each[:_LONGEST] for each in (text, *plausible)])
        same = {
            each for each, score in zip(plausible, vectors[1:] @ vectors[0], strict=True) if score >= _CLOSE
        }
    except EmbedderUnavailable:
        same = {each for each in plausible if set(content_terms(each)) == set(content_terms(text))}
    return [candidate in same for candidate in candidates]


def _agrees(first: list[Unit], second: list[Unit]) -> bool:
    if not first or not second:
        return False
    only_first, only_second = _missing(first, second), _missing(second, first)
    for one, unmatched in ((first, only_first), (second, only_second)):
        whom = [unit for unit in one if unit.part is Part.SUBJECT or listed(unit.words[0], "relations")]
        if whom and all(unit in unmatched for unit in whom):
            return False
    lost, gained = ([unit for unit in each if _is_point(unit)] for each in (only_first, only_second))
    swapped_subject = all(
        any(unit.part is Part.SUBJECT for unit in each) for each in (only_first, only_second)
    )
    swapped_predicate = any(unit.part is Part.PREDICATE and not unit.generic for unit in only_first)
    return not (
        lost or swapped_subject or (swapped_predicate and not gained and not _has_predicate(only_second))
    )


def _has_predicate(units: list[Unit]) -> bool:
    return any(unit.part is Part.PREDICATE for unit in units)


def _is_point(unit: Unit) -> bool:
    return unit.part is Part.OBJECT


def _missing(units: list[Unit], other: list[Unit]) -> list[Unit]:
    offered = {term for unit in other for word in unit.words for term in forms(word)}
    return [unit for unit in units if all(forms(word).isdisjoint(offered) for word in unit.words)]
