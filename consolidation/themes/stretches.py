"""Cutting conversations into stretches on one subject, and leaving out those that are routine."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from math import log

import numpy as np

from consolidation.themes.sentences import Sentence
from consolidation.themes.space import Space, likelihood, unit
from memory.providers.embedder import Vectors

MOST_STRETCHES = 600

_MOST_SENTENCES = 8
# The PAL's reply often names what the person only hinted at. It helps to place a stretch, and adds no weight.
_REPLY = 0.5
_GOES_ON = 0.25
_LEAST_MATTERS = 0.15
_LEAST_CITED = 0.45


@dataclass(eq=False)
class Stretch:
    """Some of the person's sentences in a row, and the PAL's replies, each with its chance of mattering."""

    sentences: list[tuple[Sentence, float]]
    replies: list[tuple[Sentence, float]] = field(default_factory=list)
    question: list[tuple[Sentence, float]] = field(default_factory=list)
    """What the PAL had just asked, if anything."""
    matters: float = 0
    lasts: float = 0

    @property
    def conversation(self) -> int:
        return self.sentences[0][0].conversation

    @property
    def turns(self) -> set[int]:
        return {sentence.turn for sentence, _ in self.sentences}

    @cached_property
    def weight(self) -> float:
        """About the number of its whole sentences that are not routine."""
        return sum(chance * sentence.fullness for sentence, chance in self.sentences)

    @cached_property
    def own(self) -> Vectors:
        return self._sum(self.sentences)

    @cached_property
    def reply(self) -> Vectors:
        return self._sum(self.question + self.replies)

    @cached_property
    def vector(self) -> Vectors:
        # However much the PAL says, it counts for less than the person.
        excess = max(float(np.linalg.norm(self.reply) / np.linalg.norm(self.own)), 1)
        return unit(self.own + _REPLY / excess * self.reply)

    @cached_property
    def cited(self) -> list[Sentence]:
        least = min(_LEAST_CITED, 0.75 * max(chance for _, chance in self.sentences))
        return [sentence for sentence, chance in self.sentences if chance >= least]

    @cached_property
    def terms(self) -> set[str]:
        return {term for sentence in self.cited for term in sentence.terms}

    @cached_property
    def reply_terms(self) -> set[str]:
        return {
            term
            for sentence, _ in (self.question + self.replies)[:_MOST_SENTENCES]
            for term in sentence.terms
        }

    @cached_property
    def people(self) -> set[str]:
        return {key for sentence in self.cited for key in sentence.people}

    @cached_property
    def names(self) -> set[str]:
        return {key for sentence in self.cited for key in sentence.names}

    @cached_property
    def pronouns(self) -> set[str]:
        return {word for sentence in self.cited for word in sentence.pronouns}

    def _sum(self, weighed: Sequence[tuple[Sentence, float]]) -> Vectors:
        nothing = np.zeros_like(self.sentences[0][0].vector)
        return sum((chance * sentence.fullness * sentence.vector for sentence, chance in weighed), nothing)


def stretches_of(sentences: Sequence[Sentence], space: Space) -> list[Stretch]:
    """Those that may not be routine, from sentences in the order in which they were said."""
    if not (found := join_turns(turns_of(sentences, space.sentence_matters), space.goes_on)):
        return []
    signs, heads = stretch_signs(found), (space.stretch_matters, space.stretch_lasts)
    for stretch, *chances in zip(found, *(likelihood(each, signs).tolist() for each in heads), strict=True):
        stretch.matters, stretch.lasts = chances
    return [stretch for stretch in found if stretch.matters >= _LEAST_MATTERS][-MOST_STRETCHES:]


def turns_of(sentences: Sequence[Sentence], matters: Vectors) -> list[Stretch]:
    """A stretch for each of the person's turns, or several for a long one."""
    if not sentences:
        return []
    found: list[Stretch] = []
    weighed = zip(sentences, likelihood(matters, sentence_signs(sentences)).tolist(), strict=True)
    pairs: list[tuple[Sentence, float]] = []
    for _, turn in groupby(weighed, lambda pair: pair[0].turn):
        before, pairs = pairs[-1:], list(turn)
        first, _ = pairs[0]
        if first.by_person:
            asked = [
                (s, chance)
                for s, chance in before
                if "?" in s.text and not s.by_person and s.conversation == first.conversation
            ]
            starts = range(0, len(pairs), _MOST_SENTENCES)
            found += [
                Stretch(pairs[at : at + _MOST_SENTENCES], question=[] if at else asked) for at in starts
            ]
        elif found and found[-1].conversation == first.conversation:
            found[-1].replies += pairs
    return found


def join_turns(turns: Sequence[Stretch], goes_on: Vectors) -> list[Stretch]:
    if len(turns) < 2:
        return list(turns)
    found = [turns[0]]
    for turn, chance in zip(turns[1:], likelihood(goes_on, turn_signs(turns)), strict=True):
        last = found[-1]
        has_room = len(last.sentences) + len(turn.sentences) <= _MOST_SENTENCES
        if chance >= _GOES_ON and has_room and last.conversation == turn.conversation:
            found[-1] = Stretch(last.sentences + turn.sentences, last.replies + turn.replies, last.question)
        else:
            found.append(turn)
    return found


def sentence_signs(sentences: Sequence[Sentence]) -> Vectors:
    # The words' signs are scaled to about the size of a vector's parts.
    signs = 0.3 * np.array([sentence.signs for sentence in sentences], np.float32)
    return np.hstack([np.array([sentence.vector for sentence in sentences]), signs])


def turn_signs(turns: Sequence[Stretch]) -> Vectors:
    """A row for each turn but the first: how it stands to the one before."""
    rows = []
    for last, turn in pairwise(turns):
        own, stands = unit(turn.own), min(last.weight, turn.weight, 1)
        before, after = (max(chance for _, chance in each.sentences) for each in (last, turn))
        nearness = [own @ unit(last.own), own @ unit(last.reply), last.vector @ turn.vector]
        was_asked = any("?" in sentence.text for sentence, _ in last.replies)
        shape = [before, after, before * after, stands, was_asked, not last.replies]
        rows.append([*nearness, stands * nearness[-1], *shape, *turn.sentences[0][0].signs])
    return np.array(rows, np.float32)


def stretch_signs(stretches: Sequence[Stretch]) -> Vectors:
    """Here every sentence counts alike, whatever its own chance of mattering."""
    rows = []
    for each in stretches:
        own, reply = (
            unit(sum((s.fullness * s.vector for s, _ in said), 0 * each.own))
            for said in (each.sentences, each.replies)
        )
        size = log(0.2 + min(sum(sentence.fullness for sentence, _ in each.sentences), 4))
        signs = np.mean([sentence.signs for sentence, _ in each.sentences], axis=0)
        rows.append(np.hstack([unit(own + _REPLY * reply), 0.3 * size, 0.3 * signs]))
    return np.array(rows, np.float32)
