"""Joining stretches into a tree by how likely they are to share a subject, and choosing its themes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from math import log
from typing import NamedTuple

import numpy as np

from consolidation.themes.network import Network
from consolidation.themes.pairs import crowding, pair_signs, rarity, standing
from consolidation.themes.sentences import Sentence
from consolidation.themes.space import Space, unit
from consolidation.themes.stretches import Stretch
from memory.over_time.themes import LEAST_CONVERSATIONS
from memory.providers.embedder import Vectors
from memory.providers.logistic import chance

MOST_THEMES = 12

_LEAST_TO_JOIN = 0.08
_LEAST_MATTERS = 0.4
# Low, since the scorer is fitted among many made-up people who have no theme.
_LEAST_REAL = 0.2
# A long history has many more groups to choose from, so the bar rises with it.
_RISE, _USUAL_CROWDING = 0.08, 2.5
_MARGIN = 0.1
# Of the usual link within a group. A stretch with less has only been swept in.
_LEAST_HOLD, _LEAST_HOLD_ON_ROUTINE = 0.45, 0.8


class Group(NamedTuple):
    stretches: list[Stretch]

    @property
    def cited(self) -> list[Sentence]:
        return [sentence for stretch in self.stretches for sentence in stretch.cited]

    @property
    def conversations(self) -> set[int]:
        return {stretch.conversation for stretch in self.stretches}

    @property
    def vectors(self) -> Vectors:
        return np.array([stretch.vector for stretch in self.stretches])

    def place(self, space: Space) -> Vectors:
        return unit(space.place(self.vectors).mean(axis=0))


class Branch(NamedTuple):
    rows: list[int]
    joined_at: float
    """The mean chance between its two halves."""


@dataclass(frozen=True)
class Links:
    """For each two of a person's stretches, the chance that they are on one subject."""

    stretches: Sequence[Stretch]
    chances: Vectors

    @classmethod
    def from_pairs(cls, stretches: Sequence[Stretch], log_odds: Vectors) -> "Links":
        chances = np.zeros((len(stretches), len(stretches)), np.float32)
        chances[np.triu_indices(len(stretches), 1)] = chance(np.clip(log_odds, -30, 30))
        return cls(stretches, chances + chances.T)

    def group(self, rows: Iterable[int]) -> Group:
        return Group([self.stretches[row] for row in rows])

    def between(self, one: Iterable[Stretch], other: Iterable[Stretch]) -> float:
        rows, columns = ([self.stretches.index(each) for each in side] for side in (one, other))
        return float(self.chances[np.ix_(rows, columns)].mean())


def link(stretches: Sequence[Stretch], space: Space, scorer: Network) -> Links:
    log_odds = (
        scorer.log_odds(pair_signs(stretches, space)) if len(stretches) > 1 else np.zeros(0, np.float32)
    )
    return Links.from_pairs(stretches, log_odds)


def find_groups(links: Links, space: Space, scorer: Network) -> list[Group]:
    """Those that are probably themes, the widest first."""
    if not (branches := branches_of(links)):
        return []
    return choose(links, branches, chance(scorer.log_odds(group_signs(links, branches, space))).tolist())


def choose(links: Links, branches: Sequence[Branch], chances: Sequence[float]) -> list[Group]:
    """A branch takes the place of those within it if it is about as likely as the best of them."""
    least = _LEAST_REAL + _RISE * max(crowding(links.stretches) - _USUAL_CROWDING, 0)
    chosen: dict[frozenset[int], float] = {}
    for branch, real in zip(branches, chances, strict=True):
        rows = frozenset(branch.rows)
        best = max((chosen[each] for each in chosen if each < rows), default=0)
        if real >= max(least, best - _MARGIN):
            chosen = {each: chosen[each] for each in chosen if not each < rows} | {rows: max(real, best)}
    groups = [_trimmed(links, rows) for rows in sorted(map(sorted, chosen))]
    return sorted(groups, key=lambda group: -len(group.conversations))[:MOST_THEMES]


def _trimmed(links: Links, rows: list[int]) -> Group:
    holds = links.chances[np.ix_(rows, rows)].sum(axis=1)
    is_routine = np.array([links.stretches[row].matters < _LEAST_MATTERS for row in rows])
    least = np.where(is_routine, _LEAST_HOLD_ON_ROUTINE, _LEAST_HOLD) * np.median(holds)
    kept = links.group(compress(rows, holds >= least))
    return kept if len(kept.conversations) >= LEAST_CONVERSATIONS else links.group(rows)


def branches_of(links: Links) -> list[Branch]:
    """Each group that average linkage forms and that could be a theme, a part before its whole."""
    near, found = links.chances.copy(), []
    members = {row: [row] for row in range(len(near))}
    while len(members) > 1:
        one, other = divmod(int(near.argmax()), len(near))
        if (joined_at := float(near[one, other])) < _LEAST_TO_JOIN:
            break
        sizes = len(members[one]), len(members[other])
        near[one] = near[:, one] = (sizes[0] * near[one] + sizes[1] * near[other]) / sum(sizes)
        near[other] = near[:, other] = near[one, one] = 0
        members[one] = sorted(members[one] + members.pop(other))
        group = links.group(members[one])
        is_routine = np.mean([each.matters for each in group.stretches]) < _LEAST_MATTERS
        if len(group.conversations) >= LEAST_CONVERSATIONS and not is_routine:
            found.append(Branch(members[one], joined_at))
    return found


def group_signs(links: Links, branches: Sequence[Branch], space: Space) -> Vectors:
    conversations = np.array([each.conversation for each in links.stretches])
    places = space.place(np.array([each.vector for each in links.stretches]))
    lasts = np.array([each.lasts for each in links.stretches])
    stands = standing(links.stretches)
    # Someone who tells many things once each has three that are somewhat alike.
    unlinked = np.array([lasts, [each.matters for each in links.stretches]]) * (1 - links.chances.max(axis=1))
    crowd, found = crowding(links.stretches), []
    for rows, joined_at in branches:
        group, apart = links.group(rows), conversations[rows, None] != conversations[rows]
        inside = links.chances[np.ix_(rows, rows)] * apart
        holds = inside.sum(axis=1) / apart.sum(axis=1)
        outside = np.delete(links.chances[rows].mean(axis=0), rows)
        matters = [each.matters for each in group.stretches]
        found.append(
            [
                *(holds.mean(), holds.min(), holds.max(), inside.max(axis=1).min()),
                np.log(inside[apart] + 0.01).mean(),
                *(joined_at, log(joined_at)),
                outside.max(initial=0),
                log(1 + outside[outside > holds.mean() / 2].size / len(rows)),
                (places[rows] @ places[rows].T)[apart].mean(),
                *(np.mean(matters), min(matters), np.mean([min(s.weight, 4) for s in group.stretches])),
                _widest(group, lambda each: each.terms, rarity),
                _widest(group, lambda each: each.people | each.names, lambda _: 1),
                len(group.conversations) == LEAST_CONVERSATIONS,
                log(min(len(group.conversations), 10)),
                crowd,
                *(lasts[rows].mean(), lasts[rows].min(), stands[rows].mean()),
                *np.log1p(np.minimum(np.delete(unlinked, rows, axis=1).sum(axis=1), 10)),
            ]
        )
    return np.array(found, np.float32)


def _widest(group: Group, words: Callable[[Stretch], set[str]], worth: Callable[[str], float]) -> float:
    """How far one word runs through the group."""
    uses = Counter(word for each in group.stretches for word in words(each))
    best = max((worth(word) * (count - 1) for word, count in uses.items() if count > 1), default=0)
    return best / (len(group.stretches) - 1)
