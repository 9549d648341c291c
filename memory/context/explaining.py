"""What a context leaves out, and why. It reads only."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from memory.context import followups
from memory.context.building import DEFAULT_TOKENS, Context, build_context
from memory.models import PinnedMemory, ProfileFact, Store, TimelineEvent

_ROOM_FOR_EVERYTHING = 10_000_000


class Why(StrEnum):
    WITHHELD = "withheld"
    BUDGET = "budget"
    MARKED_WRONG = "marked_wrong"
    PIN_WINS = "pin_wins"
    PIN_EXPIRED = "pin_expired"
    SPEAKER_WITHHELD = "speaker_withheld"
    PINS_ONLY = "pins_only"
    AWAITS_APPROVAL = "awaits_approval"
    HISTORY = "history"
    LAPSED = "lapsed"
    FURTHER_AHEAD = "further_ahead"
    WAITING_ITS_TURN = "waiting_its_turn"
    SETTLED = "settled"
    NOT_TO_ASK = "not_to_ask"
    STALE = "stale"
    ROLLED_UP = "rolled_up"
    REPEATS = "repeats"


@dataclass(frozen=True)
class Explanation:
    context: Context
    left_out: dict[Why, list[PinnedMemory | ProfileFact | TimelineEvent]]
    """Every pin, fact and event of the store and its groups that has no line, under one reason."""


def explain_context(
    store: Store,
    at: datetime,
    *,
    max_tokens: int = DEFAULT_TOKENS,
    groups: Sequence[Store] = (),
    topic: str = "",
) -> Explanation:
    at = at.astimezone(store.zone)
    context = build_context(store, at, max_tokens=max_tokens, groups=groups, topic=topic)
    served = {line.id for line in context.lines}
    # Asking the builder again, instead of repeating its rules, keeps the two from drifting apart.
    servable = {
        line.id for line in build_context(store, at, max_tokens=_ROOM_FOR_EVERYTHING, groups=groups).lines
    }
    # The PAL's own pins come with each store.
    items = list(dict.fromkeys(item for each in (store, *groups) for item in _items(each)))
    servable_texts = {
        item.text for item in items if item.id in servable and not isinstance(item, PinnedMemory)
    }
    left_out: dict[Why, list[Any]] = {why: [] for why in Why}
    for item in items:
        if item.id not in served:
            left_out[Why.BUDGET if item.id in servable else _why(item, store, at, servable_texts)].append(
                item
            )
    return Explanation(context, {why: found for why, found in left_out.items() if found})


def _items(store: Store) -> Iterator[PinnedMemory | ProfileFact | TimelineEvent]:
    yield from PinnedMemory.objects.reaching(store)
    yield from store.facts.select_related("contradicts", "contributor__pal").order_by("-confirmed_at", "id")
    events = store.events.without_tracked().select_related("contributor__pal")
    yield from events.annotate(offered=followups.offer_count()).order_by("-said_at", "id")


def _why(item: Any, store: Store, at: datetime, servable_texts: Collection[str]) -> Why:
    if isinstance(item, PinnedMemory):
        return Why.WITHHELD if item.is_in_force(at) else Why.PIN_EXPIRED
    if store.withheld_because or item.store.withheld_because:
        return Why.WITHHELD
    if item.contributor and item.contributor.withheld_because:
        return Why.SPEAKER_WITHHELD
    if item.store.learning == Store.Learning.OFF:
        return Why.PINS_ONLY
    if item.marked_wrong and not item.in_history:
        return Why.MARKED_WRONG
    if item.awaits_approval and not item.in_history:
        return Why.AWAITS_APPROVAL
    return _why_fact(item, at) if isinstance(item, ProfileFact) else _why_event(item, at, servable_texts)


def _why_fact(fact: ProfileFact, at: datetime) -> Why:
    if not fact.is_current(at):
        return Why.HISTORY if fact.ended else Why.LAPSED
    return Why.PIN_WINS if fact.contradicts and fact.contradicts.is_in_force(at) else Why.REPEATS


def _why_event(event: Any, at: datetime, servable_texts: Collection[str]) -> Why:
    if event.superseded:
        return Why.HISTORY
    if event.kind in TimelineEvent.SUMMARY_KINDS:
        return Why.ROLLED_UP if event.rolled_into_id else Why.REPEATS
    state = followups.state(event, at, event.offered)
    if not event.ask and not (event.ends_on and event.ends_on >= at.date()):
        return Why.NOT_TO_ASK
    if state in ("resolved", "asked"):
        return Why.SETTLED
    if state == "expired":
        return Why.STALE
    if event.text in servable_texts:
        return Why.REPEATS
    if state is None:
        return Why.ROLLED_UP
    return Why.FURTHER_AHEAD if event.ends_on and event.ends_on >= at.date() else Why.WAITING_ITS_TURN
