"""Reading two stores' facts and events as one history, by the conversations' clock.

Each is compared with the other store's only. When it is unclear whether two conflict, both stay.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from django.utils import timezone

from memory.context.followups import PLAN_LIFE
from memory.forgetting.contents import Item
from memory.language.conflicts import (
    Claim,
    any_conflict,
    claims_of,
    conflict_keys,
    ended_claims,
    is_about,
    is_ended_by,
)
from memory.language.terms import content_terms
from memory.merging.controls import MergedPins
from memory.models import Basis, Origin, PinnedMemory, ProfileFact, Store, TimelineEvent
from memory.search.same_matter import mentions_among, same_matter

Kind, FollowUp = TimelineEvent.Kind, TimelineEvent.FollowUp
Row = TypeVar("Row", ProfileFact, PinnedMemory)

_OPEN = (FollowUp.WAITING, FollowUp.ASKED)


class Ending(NamedTuple):
    until: datetime
    successor: ProfileFact | None
    cause: Item
    """What the other store holds that shows it to be over."""


@dataclass
class Interleaving:
    ended: dict[ProfileFact, Ending] = field(default_factory=dict)
    """Also those that were history already, and ended sooner than their own store knew."""
    repeated: dict[Item, Item] = field(default_factory=dict)
    """The source's items, each with the target's that says the same."""
    overruled: dict[ProfileFact, PinnedMemory] = field(default_factory=dict)
    not_asked: dict[TimelineEvent, TimelineEvent] = field(default_factory=dict)
    """Each with the other store's event that the person is not to be asked about."""
    settled: dict[TimelineEvent, TimelineEvent] = field(default_factory=dict)
    """Plans, each with the other store's event that tells how it went."""


class _Claims(Generic[Row]):
    """What some facts or pins claim, arranged for finding those that conflict with a statement."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.of: dict[Row, list[Claim]] = {row: claims_of(row.text) for row in rows}
        self._by_key: dict[str, list[Row]] = defaultdict(list)
        for row, claims in self.of.items():
            for key in _keys(claims):
                self._by_key[key].append(row)

    def against(self, claims: Sequence[Claim]) -> list[Row]:
        near = dict.fromkeys(row for key in _keys(claims) for row in self._by_key.get(key, ()))
        return [row for row in near if any_conflict(self.of[row], claims)]


def _keys(claims: Sequence[Claim]) -> list[str]:
    return sorted({key for claim in claims for key in conflict_keys(claim)})


class _History:
    """One store's facts and events, less those that the merge removes."""

    def __init__(self, store: Store, going: Collection[UUID]) -> None:
        self.facts = _Claims(
            store.facts.exclude(id__in=going).select_related("contradicts").order_by("confirmed_at", "id")
        )
        self.by_id: dict[UUID | None, ProfileFact] = {fact.id: fact for fact in self.facts.of}
        events = store.events.without_summaries().without_tracked()
        events = events.filter(superseded=False).exclude(id__in=going)
        self.events = list(events.order_by("-confirmed_at", "id"))
        self.by_wording: dict[Hashable, list[Item]] = defaultdict(list)
        items: list[Item] = [*self.facts.of, *self.events]
        for item in items:
            self.by_wording[_wording(item)].append(item)
        changes = (event for event in self.events if event.kind == Kind.CHANGE and not event.marked_wrong)
        self.over = [(event, claim) for event in changes for claim in ended_claims(event.text)]
        struck = store.sources.filter(withdrawn=True, fact__isnull=False).exclude(fact__in=going)
        self.called_wrong = [
            (source.fact, claim)
            for source in struck.select_related("turn", "fact")
            for claim in claims_of(source.quote or "")
            if source.fact and not _says(claims_of(source.fact.text), claim)
        ]


def interleave(
    source: Store, target: Store, pins: MergedPins, *, going: Collection[UUID], reworded: Collection[UUID]
) -> Interleaving:
    """`going` and `reworded` are the items that the merge removes, and those that lose a source to it."""
    result = Interleaving()
    coming, own = _History(source, going), _History(target, going)
    for history, other in ((coming, own), (own, coming)):
        for fact, claims in history.facts.of.items():
            endings = _endings(fact, claims, other, loses_ties=history is coming)
            sooner = [each for each in endings if fact.valid_until is None or each.until < fact.valid_until]
            if sooner:
                result.ended[fact] = min(sooner, key=lambda each: (each.until, each.successor is None))
        _carry_follow_ups(result, history.events, other.events)
    for wording in coming.by_wording.keys() & own.by_wording.keys():
        mine, theirs = (
            [
                item
                for item in side.by_wording[wording]
                if item.id not in reworded and item not in result.ended
            ]
            for side in (coming, own)
        )
        if pair := next(((a, b) for a in mine for b in theirs if _is_one_occasion(a, b)), None):
            result.repeated[pair[0]] = pair[1]
    _oppose_pins(result, (coming, own), pins)
    return result


def _wording(item: Item) -> Hashable:
    text = item.text.casefold().rstrip(". ")
    return text if isinstance(item, ProfileFact) else (text, item.kind, item.by, item.starts_on, item.ends_on)


def _is_one_occasion(one: Any, other: Any) -> bool:
    """Of two facts, or two events, with the same wording."""
    if isinstance(one, ProfileFact):
        began = max(one.valid_from, other.valid_from)
        return _same_subject(one, other) and one.is_current(began) and other.is_current(began)
    # With no date to tell them apart, the same words after the first is settled are about a new occasion.
    return one.starts_on is not None or min(one, other, key=lambda event: event.said_at).follow_up in _OPEN


def _endings(
    fact: ProfileFact, claims: list[Claim], other: _History, *, loses_ties: bool
) -> Iterator[Ending]:
    """Each thing in the other store that shows the fact to be over."""
    for rival in other.facts.against(claims):
        if _outranks(rival, fact, on_a_tie=loses_ties) and _same_subject(fact, rival):
            since = rival.valid_from if rival.valid_from > fact.confirmed_at else rival.confirmed_at
            yield Ending(since, rival, rival)
    for twin in other.by_wording.get(_wording(fact), ()):
        if not (isinstance(twin, ProfileFact) and twin.ended and twin.valid_until):
            continue
        if twin.valid_until > fact.confirmed_at and _same_subject(fact, twin) and _may_end(twin, fact):
            successor = other.by_id.get(twin.replaced_by_id)
            yield Ending(twin.valid_until, successor, successor or twin)
    for correction, wrong in other.called_wrong:
        if correction.confirmed_at > fact.confirmed_at and claims and all(_says([wrong], c) for c in claims):
            yield Ending(correction.confirmed_at, correction, correction)
    for event, over in other.over:
        # A quotation about their sister may say only "she".
        may_end = (
            event.said_at > fact.confirmed_at and _may_end(event, fact) and (over.about or not fact.subject)
        )
        if may_end and any(is_ended_by(claim, over) for claim in claims):
            yield Ending(event.said_at, None, event)


def _says(claims: Sequence[Claim], part: Claim) -> bool:
    """Whether one of the claims says all that `part` does."""
    return bool(part.terms or part.numbers) and any(
        (claim.about, claim.negated) == (part.about, part.negated)
        and part.terms <= claim.terms
        and set(part.numbers) <= set(claim.numbers)
        for claim in claims
    )


def _outranks(rival: ProfileFact, fact: ProfileFact, *, on_a_tie: bool) -> bool:
    if rival.marked_wrong or not _may_end(rival, fact):
        return False
    first, second = ((each.confirmed_at, each.origin == Origin.CORRECTED) for each in (rival, fact))
    return first > second or (first == second and on_a_tie)


def _may_end(later: Item, fact: ProfileFact) -> bool:
    """An observation never replaces what was said."""
    return later.basis != Basis.OBSERVED or fact.is_unconfirmed_observation


def _same_subject(one: ProfileFact, other: ProfileFact) -> bool:
    if one.subject and other.subject:
        first, second = (set(content_terms(fact.subject)) for fact in (one, other))
        return first <= second or second <= first
    return is_about(one.text, other.text, other.subject) and is_about(other.text, one.text, one.subject)


def _carry_follow_ups(
    result: Interleaving, events: Sequence[TimelineEvent], others: Sequence[TimelineEvent]
) -> None:
    asked_about = [event for event in events if event.ask and event.follow_up]
    for silenced in (other for other in others if not other.ask):
        result.not_asked |= dict.fromkeys(mentions_among(silenced, asked_about, (), any_day=True), silenced)
    news = [other for other in others if other.kind == Kind.MILESTONE and not other.marked_wrong]
    for plan in events:
        if plan.follow_up in _OPEN and plan.ends_on and not plan.recurs_days:
            days = (plan.starts_on or plan.ends_on, plan.ends_on + PLAN_LIFE)
            later = [each for each in news if each.said_at > plan.confirmed_at]
            later = [each for each in later if days[0] <= each.said_at.date() <= days[1]]
            if told := later and same_matter(plan, later):
                result.settled[plan] = told[0]


def _oppose_pins(result: Interleaving, histories: Sequence[_History], pins: MergedPins) -> None:
    """Each store's pins apply to the other's facts. One whose pin is dropped may oppose another."""
    now = timezone.now()
    staying = _Claims(pin for pin in (*pins.own, *pins.moving) if pin.is_in_force(now))
    for history in histories:
        for fact, claims in history.facts.of.items():
            released = fact.contradicts in pins.dropped
            opposed = fact.contradicts and fact.contradicts.is_in_force(now) and not released
            for pin in () if opposed or fact.ended or fact in result.ended else staying.against(claims):
                # The person's own pin does not outrank their correction.
                outranks = fact.origin != Origin.CORRECTED or pin.author == PinnedMemory.Author.DEVELOPER
                if outranks and (released or pin.store_id != fact.store_id):
                    result.overruled.setdefault(fact, pin)
