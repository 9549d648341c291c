"""Telling the same statement in other words from a sibling statement."""

from collections.abc import Sequence

from memory.language.negation import is_negated
from memory.language.terms import words
from memory.language.vocabulary import forms
from memory.language.wordlists import ENGLISH
from memory.providers.embedder import EmbedderUnavailable, local_embedder
from memory.screening.note_parts import Part, Unit, read_note
from memory.screening.wording import listed

_CLOSE = 0.65
_CLOSE_WITH_MORE_DETAIL = 0.9
_NEVER = 2.0
_LONGEST = 500


def similar(text: str, candidates: Sequence[str]) -> list[bool]:
    """Which candidates say what `text` says.

    "Allergic to cats" lies as near to "Allergic to dogs" as to its own paraphrases, so the words that
    differ set how near is near enough. Without the embedder, the words alone decide.
    """
    note = read_note(text)
    needed = {
        candidate: nearness
        for candidate in candidates
        if _is_against(candidate) == _is_against(text)
        and (nearness := _nearness_needed(note, read_note(candidate))) < _NEVER
    }
    if not needed:
        return [False] * len(candidates)
    try:
        vectors = local_embedder().embed([each[:_LONGEST] for each in (text, *needed)])
        scores = dict(zip(needed, vectors[1:] @ vectors[0], strict=True))
    except EmbedderUnavailable:
        scores = dict.fromkeys(needed, _CLOSE)
    return [bool(candidate in needed and scores[candidate] >= needed[candidate]) for candidate in candidates]


def _is_against(text: str) -> bool:
    return is_negated(text) or not ENGLISH.words["disliking"].isdisjoint(words(text))


def _nearness_needed(first: list[Unit], second: list[Unit]) -> float:
    if not first or not second:
        return _NEVER
    lost, gained = _missing(first, second), _missing(second, first)
    differing = lost + gained
    if any(unit.name or unit.words[0].isdigit() or listed(unit.words[0], "relations") for unit in differing):
        return _NEVER
    if lost and gained:
        # One word swapped for another, as "left knee" and "right knee", can leave a cosine of 0.95.
        return _NEVER
    return _CLOSE if all(unit.part is Part.LIGHT_VERB for unit in differing) else _CLOSE_WITH_MORE_DETAIL


def _missing(units: list[Unit], other: list[Unit]) -> list[Unit]:
    offered = {term for unit in other for word in unit.words for term in forms(word)}
    return [unit for unit in units if any(forms(word).isdisjoint(offered) for word in unit.words)]
