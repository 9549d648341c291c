"""What changed and what was settled in a month or a year, for its roll-up.

Each sentence retells one item and is linked to it, so that `remove_retellings` can take it away.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from memory.forgetting.contents import Item
from memory.language.amounts import amount
from memory.language.numbers import numbers
from memory.language.quotations import unframed
from memory.language.terms import content_terms
from memory.models import Basis, Store, TimelineEvent

Kind = TimelineEvent.Kind

# Each label is one word, so that a context which has the item already sees the sentence as a repeat.
_LABELS = {Kind.CHANGE: "Changed", Kind.MILESTONE: "Milestone", Kind.DECISION: "Decided"}
_ORDER = ("Changed", "Ended", "Milestone", "Decided", "Settled")
_SAME = 0.75
_LONGEST = 240
_MOST_SERIES = 3


class Retelling(NamedTuple):
    label: str
    item: Item
    wording: str = ""
    """In place of the item's text."""

    @property
    def text(self) -> str:
        text = self.wording or self.item.text
        return f"{self.label}: {text}" if text[-1] in '.!?…。！？"”' else f"{self.label}: {text}."


class Turning(NamedTuple):
    """One change, or one matter that was settled."""

    at: datetime
    parts: tuple[Retelling, ...]

    @property
    def salience(self) -> float:
        return max(part.item.salience for part in self.parts)


class Telling(NamedTuple):
    told: Sequence[Retelling] = ()
    ended: Sequence[Item] = ()
    """The facts that stopped being true in that time, even those that there was no room to tell of."""


def says_the_same(one: str, other: str) -> bool:
    """Whether either adds little to the other."""
    first, second = set(content_terms(unframed(one))), set(content_terms(unframed(other)))
    least = min(len(first), len(second))
    return len(first & second) >= _SAME * (least if least > 2 else len(first | second))


class Story:
    """All of a store's turnings, read once."""

    def __init__(self, store: Store) -> None:
        self._zone = store.zone
        spoken = store.events.served(Kind.READING).exclude(conversation=None)
        in_order = spoken.order_by("name", "happened_at", "said_at", "id")
        self._series = [list(own) for _, own in groupby(in_order, lambda reading: reading.name)]
        self._by_day: dict[date, list[Turning]] = defaultdict(list)
        tellable = Q(marked_wrong=False, awaits_approval=False) & ~Q(basis=Basis.OBSERVED)
        ended = store.facts.filter(tellable).exclude(ended="").select_related("replaced_by")
        for fact in ended.order_by("valid_until", "text"):
            new, at = fact.replaced_by, fact.valid_until or fact.confirmed_at
            if fact.ended == fact.Ended.RETIRED:
                self._add(at, Retelling("Ended", fact))
            elif new and not new.marked_wrong and new.basis != Basis.OBSERVED:
                self._add(at, Retelling("Changed", new), Retelling("Previously", fact))
        told = Q(kind__in=list(_LABELS), follow_up="") | Q(follow_up=TimelineEvent.FollowUp.RESOLVED)
        events = store.events.filter(tellable, told, ask=True, superseded=False, by="user")
        for event in events.order_by("said_at", "text"):
            if event.follow_up:
                self._add(event.confirmed_at, Retelling("Settled", event))
            else:
                self._add(event.said_at, Retelling(_LABELS[Kind(event.kind)], event))

    def _add(self, at: datetime, *parts: Retelling) -> None:
        if all(len(part.item.text) <= _LONGEST for part in parts):
            self._by_day[at.astimezone(self._zone).date()].append(Turning(at, parts))

    def of(self, first: date, last: date, most: int) -> Telling:
        """The most salient turnings between those days, once each: changes first, then what was settled."""
        within = [each for day, found in self._by_day.items() if first <= day <= last for each in found]
        within = _with_outcomes(within)
        replaced = {part.item.id for each in within for part in each.parts[1:]}
        # Of Leeds, then York, then Hull, the story is Hull, and previously Leeds.
        before = {each.parts[0].item.id: each.parts[1] for each in within if each.parts[1:]}
        chosen: list[Turning] = []
        for turning in sorted(within, key=_precedence):
            if len(chosen) == most:
                break
            head = turning.parts[0].item
            is_told = any(_are_one(turning, other) for other in chosen)
            if head.id not in replaced and not is_told:
                chosen.append(_from_the_start(turning, before))
        figures = numbers(" ".join(part.item.text for turning in chosen for part in turning.parts))
        moves = [each for each in self._moves(first, last) if not numbers(each.parts[0].item.text) <= figures]
        chosen.sort(key=lambda each: each.at)
        chosen += moves[:_MOST_SERIES]
        chosen.sort(key=lambda each: _ORDER.index(each.parts[0].label))
        ended = [part.item for each in within for part in each.parts if part.label in ("Previously", "Ended")]
        return Telling([part for turning in chosen for part in turning.parts], ended)

    def _moves(self, first: date, last: date) -> Iterator[Turning]:
        """For each series that moved, the longest first: where it ended, and where it had been."""
        for series in sorted(self._series, key=len, reverse=True):
            before = [each for each in series if each.starts_on and each.starts_on < first]
            within = [each for each in series if each.starts_on and first <= each.starts_on <= last]
            if not within:
                continue
            old, new = (before[-1:] + within)[0], within[-1]
            was, now = (amount(each.value or 0, each.unit) for each in (old, new))
            if was != now:
                # Its own name, since the series' may come from a reading that is forgotten later.
                way = "up" if (new.value or 0) > (old.value or 0) else "down"
                moved = Retelling("Changed", new, f"{new.given_name} {way} to {now}")
                yield Turning(new.said_at, (moved, Retelling("Previously", old, was)))


def _precedence(turning: Turning) -> tuple[int, bool, float, datetime]:
    return -len(turning.parts), turning.parts[0].label == "Ended", -turning.salience, turning.at


def _are_one(turning: Turning, chosen: Turning) -> bool:
    """A change can be held twice, as news ("I quit tennis") and as what it did to a fact."""
    one, other = turning.parts[0].item, chosen.parts[0].item
    at_once = turning.at == chosen.at and type(one) is not type(other)
    shared = set(content_terms(unframed(one.text))).intersection(content_terms(unframed(other.text)))
    return bool(at_once and shared) or says_the_same(one.text, other.text)


def _with_outcomes(turnings: list[Turning]) -> list[Turning]:
    """News that names a settled matter in full is told in its place, since it also says how it ended."""
    terms = {each: set(content_terms(unframed(each.parts[0].item.text))) for each in turnings}
    news = [each for each in turnings if each.parts[0].label in ("Milestone", "Decided")]
    found = {each: each for each in turnings}
    for matter in (each for each in turnings if each.parts[0].label == "Settled" and terms[each]):
        if outcome := next((each for each in news if terms[matter] <= terms[each]), None):
            found[outcome] = Turning(outcome.at, (Retelling("Settled", outcome.parts[0].item),))
            del found[matter]
    return list(found.values())


def _from_the_start(turning: Turning, before: dict[UUID, Retelling]) -> Turning:
    head, *earlier = turning.parts
    left = dict(before) if earlier else {}
    while earlier and (step := left.pop(earlier[0].item.id, None)):
        earlier = [step]
    return Turning(turning.at, (head, *earlier))
