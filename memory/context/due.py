"""The follow-ups that are due in many stores at once, and when their people may be contacted about them."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from memory.context import followups
from memory.db.prepared import PreparedModels, among
from memory.models import ConsolidationRun, Conversation, Store, TimelineEvent
from memory.models.due_window import DUE_WINDOW, MAY_COME_DUE

DAY_STARTS, DAY_ENDS = time(9), time(20)

_COLUMNS = (
    *("id", "store_id", "kind", "text", "by", "basis", "form", "confirmed_by"),
    *("follow_up", "ask", "recurs_days", "offered", "said_at", "confirmed_at", "ends_on", "announced_on"),
)
_STORES = PreparedModels(Store, lambda: Store.objects.filter(among("id", "ids")), ["pal", "participant"])
# One that has been announced comes due anew only as a plan that was moved, or as a goal.
_MAY_BE_ANNOUNCED = Q(announced_on=None) | Q(ends_on__gte=F("announced_on")) | Q(recurs_days__gt=0)
# What is yet to be learned may settle a follow-up. And a learner saves events as it read them, without the
# mark of an announcement that was made meanwhile.
_HAS_UNLEARNED_TALK = Exists(
    ConsolidationRun.objects.filter(store=OuterRef("id"), state__in=["pending", "running"])
) | Exists(Conversation.objects.filter(store=OuterRef("id"), ended_at=None, turn_count__gt=0))


class DueFollowUp(NamedTuple):
    store: Store
    event: Any
    """A row with the `_COLUMNS` of a timeline event."""
    due_on: date


def due_among(stores: QuerySet[Store], at: datetime) -> list[DueFollowUp]:
    """Longest due first. A time with no offset is read on each person's own clock."""
    return _due(_candidates(_in_one_of(stores), at), at)


def some_due_among(stores: QuerySet[Store], at: datetime, most: int) -> tuple[list[DueFollowUp], bool]:
    """As `due_among`, but it looks at `most` follow-ups only. It also says whether there may be more."""
    events = _candidates(_in_one_of(stores), at, most)
    return _due(events, at), len(events) == most


def due_in(store: Store, at: datetime) -> list[DueFollowUp]:
    return _due(_candidates(Q(store=store), at), at)


def to_announce_among(stores: QuerySet[Store], now: datetime) -> list[DueFollowUp]:
    return _to_announce(_in_one_of(stores.filter(~_HAS_UNLEARNED_TALK, outreach=True)), now)


def to_announce_in(store: Store, now: datetime) -> list[DueFollowUp]:
    return _to_announce(Q(store=store), now) if store.outreach and not has_unlearned_talk(store) else []


def has_unlearned_talk(store: Store) -> bool:
    return Store.objects.filter(_HAS_UNLEARNED_TALK, id=store.id).exists()


def next_daytime(store: Store, now: datetime) -> datetime:
    """`now` if it is daytime for the person, and otherwise the start of their next day."""
    local = now.astimezone(store.zone)
    if DAY_STARTS <= local.time() < DAY_ENDS:
        return now
    day = local.date() + timedelta(days=local.time() >= DAY_ENDS)
    return datetime.combine(day, DAY_STARTS, store.zone)


def _in_one_of(stores: QuerySet[Store]) -> Q:
    # Not a join, for which PostgreSQL would read all of the stores. This looks up one for each event.
    return Q(store=Subquery(stores.filter(id=OuterRef("store")).values("id")))


def _candidates(whose: Q, at: datetime, most: int | None = None) -> list[Any]:
    day = (at.astimezone(UTC) if at.tzinfo else at).date()
    events = TimelineEvent.objects.alias(window=DUE_WINDOW).filter(
        MAY_COME_DUE, whose, window__contains=day, kind__in=TimelineEvent.STATED_KINDS
    )
    return list(events.annotate(offered=followups.offer_count()).values_list(*_COLUMNS, named=True)[:most])


def _due(events: list[Any], at: datetime) -> list[DueFollowUp]:
    found = {store.id: store for store in _STORES(ids=list({event.store_id for event in events}))}
    due = (_if_due(found[event.store_id], event, at) for event in events if event.store_id in found)
    return sorted(filter(None, due), key=_order)


def _if_due(store: Store, event: Any, at: datetime) -> DueFollowUp | None:
    zone = store.zone
    local = at.astimezone(zone) if at.tzinfo else at.replace(tzinfo=zone)
    if store.is_group or not store.serves_learned or not followups.is_due(event, local, event.offered):
        return None
    due_on = followups.due_on(event, zone)
    # An open matter or a goal was not due on a day before it came up.
    return DueFollowUp(store, event, due_on) if due_on <= local.date() else None


def _order(due: DueFollowUp) -> tuple[Any, ...]:
    return due.due_on, due.event.said_at, due.event.id


def _to_announce(whose: Q, now: datetime) -> list[DueFollowUp]:
    due = _due(_candidates(whose & _MAY_BE_ANNOUNCED, now), now)
    return [each for each in due if _has_rested(each, now) and next_daytime(each.store, now) == now]


def _has_rested(due: DueFollowUp, now: datetime) -> bool:
    """An open matter or a goal is due as soon as it is said, which is too soon for a message."""
    event, zone = due.event, due.store.zone
    if event.ends_on and not event.recurs_days:
        return True
    last_came_up = event.confirmed_at.astimezone(zone).date()
    # A goal is announced again only once it has been talked about.
    if event.announced_on and event.announced_on > last_came_up:
        return False
    return bool((now.astimezone(zone).date() - last_came_up).days >= (event.recurs_days or 1))
