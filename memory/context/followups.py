"""Where a follow-up stands at a given time. No timer sets this: it follows from the time asked for."""

from datetime import date, datetime, timedelta, tzinfo
from typing import Protocol

from django.db.models import Count, IntegerField, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from memory.models import Conversation, Offer
from memory.models.due_window import GOAL_LIFE, PLAN_LIFE, THREAD_LIFE

MOST_OFFERS = 3


class Followed(Protocol):
    @property
    def follow_up(self) -> str: ...
    @property
    def ask(self) -> bool: ...
    @property
    def ends_on(self) -> date | None: ...
    @property
    def said_at(self) -> datetime: ...
    @property
    def confirmed_at(self) -> datetime: ...
    @property
    def recurs_days(self) -> int | None: ...


def state(event: Followed, at: datetime, offers: int = 0) -> str | None:
    """None, "waiting", "asked", "resolved" or "expired". `at` is in the person's zone."""
    if event.follow_up in ("", "resolved"):
        return event.follow_up or None
    since = at - event.confirmed_at
    if event.follow_up == "asked" and not (event.recurs_days and since.days >= event.recurs_days):
        return "asked"
    if event.recurs_days:
        lapsed = since > GOAL_LIFE + timedelta(days=event.recurs_days)
    elif event.ends_on:
        lapsed = at.date() - event.ends_on > PLAN_LIFE
    else:
        lapsed = since > THREAD_LIFE
    return "expired" if lapsed or offers >= MOST_OFFERS else "waiting"


def is_due(event: Followed, at: datetime, offers: int = 0) -> bool:
    if not event.ask or state(event, at, offers) != "waiting":
        return False
    return bool(event.recurs_days) or event.ends_on is None or at.date() > event.ends_on


def due_on(event: Followed, zone: tzinfo) -> date:
    """The day on which one that is due came due."""
    if event.recurs_days:
        rest = timedelta(days=event.recurs_days if event.follow_up == "asked" else 0)
        return (event.confirmed_at + rest).astimezone(zone).date()
    return event.ends_on + timedelta(days=1) if event.ends_on else event.said_at.astimezone(zone).date()


def offer_count(apart_from: Conversation | None = None) -> Coalesce:
    """For annotating events: in how many real conversations each has led the context.

    A call that ended with nothing said is not one.
    """
    dropped = Q(conversation__status="not_saved", conversation__sealed_because="")
    offers = Offer.objects.filter(event=OuterRef("id")).exclude(dropped)
    if apart_from:
        offers = offers.exclude(conversation=apart_from)
    counted = offers.values("event").annotate(count=Count("id")).values("count")
    return Coalesce(Subquery(counted, output_field=IntegerField()), 0)
