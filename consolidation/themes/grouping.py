"""Cutting conversations into stretches on one subject, and grouping the stretches. It touches no database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import log
from typing import NamedTuple

import numpy as np

from consolidation.learners.builtin.english import WORDS, tokens
from consolidation.themes.space import Space, unit
from memory.over_time.themes import LEAST_CONVERSATIONS
from memory.providers.embedder import Vectors
from memory.text.spans import Span

MOST_THEMES = 12
MOST_STRETCHES = 600

_FULL_SENTENCE = 50
_MOST_TURNS = 3
_MOST_SENTENCES = 6
# The PAL's reply often names what the person only hinted at. It helps to place a stretch, and adds no weight.
_REPLY = 0.4
_NEW_SUBJECT = 0.0
_STANDS_ALONE = 0.8
_LEAST_WEIGHT = 0.4
_LEAST_CHANCE = 0.3
_LEAST_MEAN_WEIGHT = 1.2
_LEAST_CITED = 0.3
# Weights of stretches, and what each unit of weight adds to their nearness.
_HEAVY, _USUAL = 2.5, 1.8
_FOR_WEIGHT = 0.08
_NEAR = 0.15
# Among many stretches, some are near by chance, so the bar rises with their number.
_FEW = 6
_RISE = 0.1
_COHESION, _COHESION_RISE = 0.12, 0.45
_NEAREST = 0.4


class Sentence(NamedTuple):
    conversation: int
    """Any number that the sentences of one conversation share."""
    turn: int
    span: Span
    text: str
    vector: Vectors
    by_person: bool = True
    is_reading: bool = False


@dataclass(eq=False)
class Stretch:
    """A few turns in a row. Its weight is about the number of whole sentences in it that are not routine."""

    conversation: int
    sentences: list[tuple[Sentence, float]] = field(default_factory=list)
    replies: list[Vectors] = field(default_factory=list)

    @property
    def weight(self) -> float:
        return sum(weight for _, weight in self.sentences)

    @property
    def own(self) -> Vectors:
        return np.sum([weight * sentence.vector for sentence, weight in self.sentences], axis=0)

    @property
    def vector(self) -> Vectors:
        return unit(np.sum([self.own, *self.replies], axis=0))

    @property
    def turns(self) -> set[int]:
        return {sentence.turn for sentence, _ in self.sentences}

    @property
    def cited(self) -> list[Sentence]:
        least = min(_LEAST_CITED, max(weight for _, weight in self.sentences))
        return [sentence for sentence, weight in self.sentences if weight >= least]


class Group(NamedTuple):
    stretches: list[Stretch]
    places: Vectors

    @property
    def cited(self) -> list[Sentence]:
        return [sentence for stretch in self.stretches for sentence in stretch.cited]

    @property
    def conversations(self) -> set[int]:
        return {stretch.conversation for stretch in self.stretches}

    @property
    def cohesion(self) -> float:
        """How near two of its stretches are, on average."""
        count, total = len(self.places), self.places.sum(axis=0)
        return float(total @ total - count) / (count * (count - 1))


def stretches_of(sentences: Sequence[Sentence], space: Space) -> list[Stretch]:
    """Those that are not routine, from sentences in the order in which they were said."""
    if not sentences:
        return []
    chances = space.weight(np.array([sentence.vector for sentence in sentences])).tolist()
    found = [
        stretch
        for _, said in groupby(zip(sentences, chances, strict=True), lambda pair: pair[0].conversation)
        for stretch in _cut(list(said))
        if stretch.weight >= _LEAST_WEIGHT and space.weight(unit(stretch.own)) >= _LEAST_CHANCE
    ]
    return found[-MOST_STRETCHES:]


def _cut(said: Sequence[tuple[Sentence, float]]) -> list[Stretch]:
    found: list[Stretch] = []
    for _, turn in groupby(said, lambda pair: pair[0].turn):
        pairs = list(turn)
        first, _ = pairs[0]
        if not first.by_person:
            if found:
                reply = unit(np.sum([sentence.vector for sentence, _ in pairs], axis=0))
                found[-1].replies.append(_REPLY * max(chance for _, chance in pairs) * reply)
            continue
        weighed = [(sentence, chance * _fullness(sentence)) for sentence, chance in pairs]
        for start in range(0, len(weighed), _MOST_SENTENCES):
            new = Stretch(first.conversation, weighed[start : start + _MOST_SENTENCES])
            if found and _goes_on(found[-1], new):
                found[-1].sentences += new.sentences
            else:
                found.append(new)
    return found


def _fullness(sentence: Sentence) -> float:
    said = tokens(sentence.text)
    is_of_listener = WORDS["first_person"].isdisjoint(said) and not WORDS["second_person"].isdisjoint(said)
    return min(len(sentence.text) / _FULL_SENTENCE, 1) * (0.4 if sentence.is_reading or is_of_listener else 1)


def _goes_on(stretch: Stretch, new: Stretch) -> bool:
    if len(stretch.turns) >= _MOST_TURNS or len(stretch.sentences) + len(new.sentences) > _MOST_SENTENCES:
        return False
    both_stand = min(stretch.weight, new.weight) >= _STANDS_ALONE
    return not both_stand or float(stretch.vector @ new.vector) >= _NEW_SUBJECT


def nearness_needed(stretches: Sequence[Stretch]) -> float:
    weighty = sum(stretch.weight >= _USUAL for stretch in stretches)
    return min(_NEAR + _RISE * log(max(weighty / _FEW, 1)), _NEAREST)


def _cohesion_needed(stretches: Sequence[Stretch]) -> float:
    """Someone who tells of ten weighty things once each has three that are somewhat alike."""
    weighty = sum(stretch.weight >= _USUAL for stretch in stretches)
    return min(_COHESION + _COHESION_RISE * log(max(weighty / _FEW, 1)), _NEAREST)


def find_groups(stretches: Sequence[Stretch], space: Space) -> list[Group]:
    """Those that reach over enough conversations, the widest first."""
    if len(stretches) < LEAST_CONVERSATIONS:
        return []
    places = space.place(np.array([stretch.vector for stretch in stretches]))
    # What they dwelt on is more often taken up again than what they said in passing.
    lift = _FOR_WEIGHT * (np.minimum([stretch.weight for stretch in stretches], _HEAVY) - _USUAL)
    nearness = (places @ places.T + lift + lift[:, None]).astype(np.float32)
    groups = [
        Group([stretches[index] for index in members], places[members])
        for members in _average_linkage(nearness, nearness_needed(stretches))
    ]
    themes = [
        group
        for group in groups
        if len(group.conversations) >= LEAST_CONVERSATIONS
        and np.mean([stretch.weight for stretch in group.stretches]) >= _LEAST_MEAN_WEIGHT
        and group.cohesion >= _cohesion_needed(stretches)
    ]
    return sorted(themes, key=lambda group: -len(group.conversations))[:MOST_THEMES]


def _average_linkage(nearness: Vectors, least: float) -> Iterator[list[int]]:
    """Join the two nearest groups for as long as their members are, on average, this near."""
    members = {index: [index] for index in range(len(nearness))}
    np.fill_diagonal(nearness, -np.inf)
    while True:
        one, other = divmod(int(nearness.argmax()), len(nearness))
        if nearness[one, other] < least:
            return map(sorted, members.values())
        sizes = [len(members[one]), len(members[other])]
        nearness[one] = nearness[:, one] = np.average(nearness[[one, other]], axis=0, weights=sizes)
        nearness[other] = nearness[:, other] = -np.inf
        members[one] += members.pop(other)
