"""The gate before a group's store. Whichever learner proposed a change, it passes here."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import WORDS, tokens, topic_terms
from consolidation.learners.builtin.sharing import note_may_be_shared, shareable_passages, subject_words
from consolidation.learners.builtin.units import Unit, read_units
from consolidation.learners.interface import (
    Citation,
    FactMention,
    FollowUpChange,
    NewEvent,
    NewFact,
    Snapshot,
)
from consolidation.validation.evidence import require
from memory.language.quotations import is_quotation
from memory.text.spans import Span

Change = NewFact | NewEvent | FactMention | FollowUpChange

_REFUSED = "not_for_a_group"
_OF_ANY_NOTE = topic_terms("group members plan")


class GroupGate:
    def __init__(self, snapshot: Snapshot) -> None:
        self._vectors = VectorCache()
        self._own, _ = read_units(snapshot.turns)
        self._own_turns = {turn.position for turn in snapshot.turns if turn.role == "user"}

    @cached_property
    def _shareable(self) -> set[Unit]:
        return {unit for passage in shareable_passages(self._own, self._vectors) for unit in passage}

    def passed(self, change: Change) -> Change:
        """The change as it may be applied, if both the words that it cites and its own may be shared."""
        if isinstance(change, NewFact | NewEvent):
            is_note = change.form == "note" and not is_quotation(change.text)
            require(is_note and change.basis != "observed", _REFUSED)
        cited = [self._units_at(c) for c in change.citations if c.position in self._own_turns]
        require(cited and all(units and self._shareable.issuperset(units) for units in cited), _REFUSED)
        if isinstance(change, NewFact | NewEvent):
            require(self._may_be_shared(change.text, [unit for units in cited for unit in units]), _REFUSED)
        if isinstance(change, NewFact):
            return replace(change, subject="", essential=False)
        return change

    def _units_at(self, cited: Citation) -> list[Unit]:
        return [
            unit
            for unit in self._own
            if unit.citation.position == cited.position and _span(unit.citation).overlaps(_span(cited))
        ]

    def _may_be_shared(self, note: str, cited: Sequence[Unit]) -> bool:
        """A note that adds nothing to words that have passed need not be judged again."""
        said = _OF_ANY_NOTE.union(*(unit.terms for unit in cited))
        about = topic_terms(" ".join(subject_words(note)))
        adds_nothing = about <= said and WORDS["one_person"].isdisjoint(tokens(note))
        return bool(about) and (adds_nothing or note_may_be_shared(note, self._vectors))


def _span(cited: Citation) -> Span:
    return Span(cited.start or 0, (cited.start or 0) + len(cited.quote))
