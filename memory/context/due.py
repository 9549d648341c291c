"""The follow-ups that are due in many stores at once, and when their people may be contacted about them."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, QuerySet, Subquery

from memory.context import followups
from memory.db.prepared import PreparedModels, among
from memory.models import Store, TimelineEvent
from memory.models.due_window import DUE_WINDOW, MAY_COME_DUE

DAY_STARTS, DAY_ENDS = time(9), time(20)

_COLUMNS = (
    *("id", "store_id", "text", "follow_up", "ask", "recurs_days", "offered"),
    *("said_at", "confirmed_at", "ends_on", "announced_on"),
)
_STORES = PreparedModels(Store, lambda: Store.objects.filter(among("id", "ids")), ["pal", "participant"])


class DueFollowUp(NamedTuple):
    store: Store
    event: Any
    """A row with the `_COLUMNS` of a timeline event."""
    due_on: date


def due_among(stores: QuerySet[Store], at: datetime) -> list[DueFollowUp]:
    """Longest due first. A time with no offset is read on each person's own clock."""
    # Not a join, for which PostgreSQL would read all of the stores. This looks up one for each event.
    its_store = Subquery(stores.filter(id=OuterRef("store")).values("id"))
    events = _candidates(Q(store=its_store), at)
    found = {store.id: store for store in _STORES(ids=list({event.store_id for event in events}))}
    due = (_if_due(found[event.store_id], event, at) for event in events if event.store_id in found)
    return sorted(filter(None, due), key=_order)


def due_in(store: Store, at: datetime) -> list[DueFollowUp]:
    due = (_if_due(store, event, at) for event in _candidates(Q(store=store), at))
    return sorted(filter(None, due), key=_order)


def _candidates(whose: Q, at: datetime) -> list[Any]:
    day = (at.astimezone(UTC) if at.tzinfo else at).date()
    events = TimelineEvent.objects.alias(window=DUE_WINDOW).filter(
        MAY_COME_DUE, whose, window__contains=day, kind__in=TimelineEvent.STATED_KINDS
    )
    return list(events.annotate(offered=followups.offer_count()).values_list(*_COLUMNS, named=True))


def _if_due(store: Store, event: Any, at: datetime) -> DueFollowUp | None:
    zone = store.zone
    local = at.astimezone(zone) if at.tzinfo else at.replace(tzinfo=zone)
    if store.is_group or not store.serves_learned or not followups.is_due(event, local, event.offered):
        return None
    return DueFollowUp(store, event, followups.due_on(event, zone))


def _order(due: DueFollowUp) -> tuple[Any, ...]:
    return due.due_on, due.event.said_at, due.event.id


def next_daytime(store: Store, now: datetime) -> datetime:
    """`now` if it is daytime for the person, and otherwise the start of their next day."""
    local = now.astimezone(store.zone)
    if DAY_STARTS <= local.time() < DAY_ENDS:
        return now
    day = local.date() + timedelta(days=local.time() >= DAY_ENDS)
    return datetime.combine(day, DAY_STARTS, store.zone)


def is_to_be_announced(due: DueFollowUp, now: datetime) -> bool:
    store, event = due.store, due.event
    # A plan that was moved, or a goal that was talked about, has come due anew since it was announced.
    if not store.outreach or (event.announced_on and event.announced_on >= due.due_on):
        return False
    if event.recurs_days or not event.ends_on:
        # It is due for the next conversation as soon as it is said, which is too soon for a message.
        last_came_up = event.confirmed_at.astimezone(store.zone).date()
        if (now.astimezone(store.zone).date() - last_came_up).days < (event.recurs_days or 1):
            return False
    return next_daytime(store, now) == now
