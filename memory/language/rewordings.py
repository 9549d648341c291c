"""Finding which turns of a final transcript are saved turns in other words, split, or joined."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from memory.language.numbers import with_digits
from memory.language.terms import STOP_WORDS, stem, terms
from memory.language.wordlists import ENGLISH

Pair = tuple[int, int]
"""The index of a saved turn, and that of a sent one."""

_EMPTY = frozenset(map(stem, STOP_WORDS | ENGLISH.words["openers"]))
_BARE_WORDS = 3
# How many places apart the pieces of one turn can be, with the other speaker's "mm-hm" between them.
_REACH = 3
_MOST_CANDIDATES = 8
_SHARE_OF_SHORTER = 0.6
_LIKENESS_OUT_OF_PLACE = 0.75
_LIKENESS_OF_LETTERS = 0.5
_SHARE_OF_LENGTH = 0.9
_USUAL_LENGTH = 160


@dataclass(frozen=True)
class Wording:
    role: str
    text: str
    is_cut: bool = False
    """Words were taken out of it, which another wording must not bring back."""
    length: int = 0
    """In characters, before any cut. 0 if that is not known."""

    @cached_property
    def terms(self) -> list[str]:
        return terms(with_digits(self.text))


@dataclass(eq=False)
class Rewording:
    """Saved turns and sent turns of one speaker that are the same speech."""

    saved: list[int]
    sent: list[int]
    replaces: bool = True
    """If not, the saved wording stays and the sent one is not kept."""


def find_rewordings(
    saved: Sequence[Wording], sent: Sequence[Wording], pairs: Sequence[int | None]
) -> list[Rewording]:
    """`pairs` has, for each sent turn, the saved turn that it repeats exactly."""
    matcher = _Matcher(saved, sent, pairs)
    if not (matcher.free_saved and matcher.free_sent):
        return []
    # The second pass looks between what the first has found.
    matcher.match_by_words()
    matcher.match_by_words()
    matcher.match_by_place()
    if not matcher.is_whole_transcript():
        return []
    matcher.protect_cuts()
    return matcher.found


class _Matcher:
    def __init__(
        self, saved: Sequence[Wording], sent: Sequence[Wording], pairs: Sequence[int | None]
    ) -> None:
        self.saved, self.sent = saved, sent
        self.exact = [(old, new) for new, old in enumerate(pairs) if old is not None]
        self.free_saved = set(range(len(saved))).difference(pairs)
        self.free_sent = {new for new, old in enumerate(pairs) if old is None}
        self.found: list[Rewording] = []

    def match_by_words(self) -> None:
        scored = []
        for old, new, in_place in self._candidates():
            likeness = _likeness(self.saved[old].terms, self.sent[new].terms)
            if likeness and (in_place or likeness >= _LIKENESS_OUT_OF_PLACE):
                scored.append((-likeness, abs(old - new), old, new))
        seeds = [
            self._add([old], [new])
            for *_, old, new in sorted(scored)
            if old in self.free_saved and new in self.free_sent
        ]
        for seed in seeds:
            self._grow(seed)

    def match_by_place(self) -> None:
        """Few words are the same in "I've got a cat named Pepper", and none in a bare "Pepper"."""
        has_anchors = bool(self.exact or self.found)
        for olds, news, _ in self._gaps():
            if any(self.saved[old].is_cut for old in olds):
                continue
            alone = len(olds) == len(news) == 1
            for old in olds:
                for place, new in enumerate(news[:_REACH]):
                    one, other = self.saved[old], self.sent[new]
                    bare = has_anchors and max(len(one.terms), len(other.terms)) <= _BARE_WORDS
                    alike = _sound_alike(one, other) or (alone and (bare or _share_a_subject(one, other)))
                    if alike and new in self.free_sent and old in self.free_saved:
                        self._grow(self._add([old], [new]))
                        news = news[place + 1 :]
                        break

    def is_whole_transcript(self) -> bool:
        """And not only the turns that came after the saved ones, which may well resemble them."""
        worded = [old for old, turn in enumerate(self.saved) if any(map(str.isalnum, turn.text))]
        matched = len(set(worded) - self.free_saved)
        opens_alike = (0, 0) in self._pairs() or (
            self.saved[0].is_cut and self.saved[0].role == self.sent[0].role
        )
        return opens_alike or matched >= min(len(worded) / 2, 3)

    def protect_cuts(self) -> None:
        """Cut words cannot be compared, so whatever stands in their place is taken to hold them."""
        for group in self.found:
            if any(self.saved[old].is_cut for old in group.saved):
                group.replaces = False
                if self._falls_short(group):
                    self._extend(group, sent=list(_beside(group.sent, self.sent, self.free_sent)))
        for olds, news, is_last in self._gaps():
            if any(self.saved[old].is_cut for old in olds):
                self._add(olds, self._as_long_as(olds, news) if is_last else news).replaces = False
        self._keep_beside_cuts()
        self.found = [group for group in self.found if group.sent]

    def _keep_beside_cuts(self) -> None:
        """The final transcript may have joined cut words to the speaker's turn before or after."""
        group_of = {old: group for group in self.found for old in group.saved}
        anchors = self._anchors(self._pairs())
        for group in self.found:
            if not any(self.saved[old].is_cut for old in group.saved):
                continue
            if not group.sent:
                (_, low), (_, high) = _around(anchors, group.saved[0])
                near = self.free_sent.intersection([low - 1, high + 1])
                role = self.saved[group.saved[0]].role
                self._extend(group, sent=[new for new in near if self.sent[new].role == role])
            for old in _beside(group.saved, self.saved, group_of):
                before, after = self._terms(other := group_of[old])
                has_new_words = not set(before).issuperset(after)
                if has_new_words and (len(after) > len(before) or self._falls_short(group)):
                    other.replaces = False

    def _candidates(self) -> Iterator[tuple[int, int, bool]]:
        """The pairs that are worth comparing, and whether each lies between the same known turns."""
        # "Yes" is said too often to show where in the call a turn belongs.
        pairs = [(old, new) for old, new in self._pairs() if self.sent[new].text.count(" ") >= 2]
        anchors = self._anchors(pairs)
        by_role: dict[str, list[int]] = defaultdict(list)
        having: dict[tuple[str, str], list[int]] = defaultdict(list)
        for new in sorted(self.free_sent):
            by_role[self.sent[new].role].append(new)
            for term in set(self.sent[new].terms):
                having[self.sent[new].role, term].append(new)
        for old in sorted(self.free_saved):
            turn, ((first, low), (last, high)) = self.saved[old], _around(anchors, old)
            own = by_role[turn.role]
            middle = bisect_left(own, low + (high - low) * (old - first) // (last - first))
            near = own[max(middle - _MOST_CANDIDATES // 2, 0) : middle + _MOST_CANDIDATES // 2]
            lists = (having.get((turn.role, term), ()) for term in dict.fromkeys(turn.terms))
            rare = Counter(new for each in lists if len(each) <= _MOST_CANDIDATES for new in each)
            for new in {*near, *(new for new, _ in rare.most_common(_REACH))}:
                if low - 1 <= new <= high + 1:
                    yield old, new, low < new < high

    def _grow(self, group: Rewording) -> None:
        """Take in the pieces that one side has as turns of their own."""
        before, after = map(Counter, self._terms(group))
        while True:
            olds = _pieces(group.saved, self.saved, self.free_saved, before, after)
            news = _pieces(group.sent, self.sent, self.free_sent, after, before)
            if not (olds or news):
                break
            self._extend(group, olds, news)
        had, has = (sum(side[term] for term in side.keys() - _EMPTY) for side in (before, after))
        # A transcript that has only a part of the turn must not cost the rest.
        group.replaces = had - has < max(2, had / 3)

    def _gaps(self) -> Iterator[tuple[list[int], list[int], bool]]:
        """One speaker's unmatched turns between two matches, and whether they end the call."""
        for (first, low), (last, high) in pairwise(self._anchors(self._pairs())):
            olds = [old for old in range(first + 1, last) if old in self.free_saved]
            news = [new for new in range(low + 1, high) if new in self.free_sent]
            for role in sorted({self.saved[old].role for old in olds}):
                yield (
                    [old for old in olds if self.saved[old].role == role],
                    [new for new in news if self.sent[new].role == role],
                    last == len(self.saved),
                )

    def _as_long_as(self, olds: list[int], news: list[int]) -> list[int]:
        """The first of the sent turns that make up the saved ones. The call went on with the others."""
        wanted, taken = self._length(olds), 0
        for count, new in enumerate(news):
            length = len(self.sent[new].text)
            if count >= len(olds) and taken >= max(_SHARE_OF_LENGTH * wanted, wanted - length / 2):
                return news[:count]
            taken += length
        return news

    def _falls_short(self, group: Rewording) -> bool:
        found = sum(len(self.sent[new].text) for new in group.sent)
        return found < _SHARE_OF_LENGTH * self._length(group.saved)

    def _length(self, olds: list[int]) -> int:
        return sum(self.saved[old].length or _USUAL_LENGTH for old in olds)

    def _terms(self, group: Rewording) -> tuple[list[str], list[str]]:
        return (
            [term for old in group.saved for term in self.saved[old].terms],
            [term for new in group.sent for term in self.sent[new].terms],
        )

    def _pairs(self) -> list[Pair]:
        ends = ((g.saved[end], g.sent[end]) for g in self.found if g.sent for end in (0, -1))
        return [*self.exact, *dict.fromkeys(ends)]

    def _anchors(self, pairs: Iterable[Pair]) -> list[Pair]:
        return [(-1, -1), *_longest_in_order(pairs), (len(self.saved), len(self.sent))]

    def _add(self, saved: list[int], sent: list[int]) -> Rewording:
        self.found.append(group := Rewording([], []))
        self._extend(group, saved, sent)
        return group

    def _extend(self, group: Rewording, saved: Sequence[int] = (), sent: Sequence[int] = ()) -> None:
        group.saved, group.sent = sorted([*group.saved, *saved]), sorted([*group.sent, *sent])
        self.free_saved.difference_update(saved)
        self.free_sent.difference_update(sent)


def _likeness(one: list[str], other: list[str]) -> float:
    """The share of their words that two turns have in the same order, or 0 if they are not one speech."""
    shorter, longer = sorted((len(one), len(other)))
    if not shorter or (Counter(one) & Counter(other)).total() < _SHARE_OF_SHORTER * shorter:
        return 0
    # Single common words can be found in order in any long turn.
    least = min(2, shorter) if longer > 2 * shorter else 1
    blocks = SequenceMatcher(None, one, other).get_matching_blocks()
    shared = [term for start, _, size in blocks if size >= least for term in one[start : start + size]]
    if len(shared) < _SHARE_OF_SHORTER * shorter or (len(shared) < shorter and _EMPTY.issuperset(shared)):
        return 0
    return 2 * len(shared) / (shorter + longer)


def _sound_alike(one: Wording, other: Wording) -> bool:
    first, second = (" ".join(turn.terms)[:150] for turn in (one, other))
    blocks = SequenceMatcher(None, first, second).get_matching_blocks()
    shared = sum(size for *_, size in blocks if size > 1)
    return 2 * shared >= _LIKENESS_OF_LETTERS * (len(first) + len(second)) > 0


def _share_a_subject(one: Wording, other: Wording) -> bool:
    first, second = (set(turn.terms) - _EMPTY for turn in (one, other))
    return 4 * len(first & second) >= max(len(first), len(second), 1)


def _pieces(
    group: list[int], turns: Sequence[Wording], free: set[int], own: Counter[str], other: Counter[str]
) -> list[int]:
    """The turns beside the group that hold words which only the other side has. They are added to `own`."""
    found = []
    for index in _beside(group, turns, free):
        piece = Counter(turns[index].terms)
        supplied = sum(min(count, max(other[term] - own[term], 0)) for term, count in piece.items())
        # A word or two that was misheard shows only by the room that is left for it.
        adjoins = index in (group[0] - 1, group[-1] + 1)
        fits = adjoins and piece.total() <= min(2, other.total() - own.total())
        if piece and (fits or 2 * supplied >= piece.total()):
            found.append(index)
            own.update(piece)
    return found


def _beside(group: list[int], turns: Sequence[Wording], among: set[int] | dict[int, Rewording]) -> list[int]:
    """The same speaker's turn before the group and the one after it, if they are near and among these."""
    found = []
    for edge, step in ((group[0], -1), (group[-1], 1)):
        near = (index for index in range(edge + step, edge + step * _REACH, step) if 0 <= index < len(turns))
        found += [index for index in near if turns[index].role == turns[edge].role][:1]
    return [index for index in found if index in among]


def _around(anchors: list[Pair], old: int) -> tuple[Pair, Pair]:
    place = bisect_right(anchors, old, key=lambda pair: pair[0])
    return anchors[place - 1], anchors[place]


def _longest_in_order(pairs: Iterable[Pair]) -> list[Pair]:
    """The most pairs that come in the same order on both sides."""
    ends: list[Pair] = []
    previous: dict[Pair, Pair | None] = {}
    for pair in sorted(set(pairs), key=lambda pair: (pair[0], -pair[1])):
        place = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[place - 1] if place else None
        ends[place : place + 1] = [pair]
    chain = ends[-1:]
    while chain and (before := previous[chain[-1]]):
        chain.append(before)
    return chain[::-1]
