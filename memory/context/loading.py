"""The rows that a context is chosen from. Each query is bounded, so a long history costs little more."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Case, DateTimeField, F, FloatField, Func, Q, QuerySet, Value, When
from django.db.models.functions import Least, Ln

from memory import followups
from memory.models import Conversation, Origin, Store, TimelineEvent, Turn
from memory.models.learned import CONTRIBUTOR_ALLOWS

# An event this salient stays in the context after its follow-up has closed.
LASTING = 0.85


class Recency(Func):
    """1 at the time asked for, falling to a half after `half_life` days."""

    template = "1 / (1 + abs(date_part('epoch', %(expressions)s)) / 86400 / %(half_life)s)"
    arg_joiner = " - "
    output_field = FloatField()

    def __init__(self, field: str, at: datetime, half_life: int) -> None:
        super().__init__(Value(at, DateTimeField()), F(field), half_life=half_life)


def load_facts(store: Store, at: datetime, limit: int | None) -> Sequence[Any]:
    """Current facts, best first: essential ones, then by salience, the role, reinforcement and recency."""
    weights = [When(section=s.key, then=Value(float(s.weight))) for s in store.pal.role.sections]
    rank = (
        F("salience") * Case(*weights, default=Value(0.7))
        + Least(Ln("mentions"), Value(2.0)) * 0.15
        + Recency("confirmed_at", at, half_life=90) * 0.3
        + Case(When(origin=Origin.CORRECTED, then=Value(0.5)), default=Value(0.0))
    )
    facts = _shareable(store, store.facts.current(at).unopposed(at)).annotate(rank=rank)
    fields = ("id", "section", "text", "essential", "origin", "valid_until", "confirmed_at")
    # What keeps the person safe comes before who they are.
    tier = Case(When(essential=False, then=2), When(section="identity", then=1), default=0)
    return list(facts.order_by(tier, "-rank", "id").values_list(*fields, named=True)[:limit])


def load_events(
    store: Store, at: datetime, limit: int | None, conversation: Conversation | None
) -> Sequence[Any]:
    """Events other than summaries: those that may be due or coming up first, then by salience and recency."""
    live = Q(ends_on__gte=at.date()) | Q(follow_up__in=["waiting", "asked"]) & (
        Q(ends_on__gte=at.date() - followups.PLAN_LIFE)
        | Q(ends_on=None, confirmed_at__gte=at - followups.THREAD_LIFE)
        | Q(recurs_days__isnull=False, confirmed_at__gte=at - 2 * followups.GOAL_LIFE)
    )
    events = _shareable(store, store.events.exclude(kind__in=TimelineEvent.SUMMARY_KINDS))
    events = events.filter(superseded=False).annotate(
        rank=F("salience") + Recency("confirmed_at", at, half_life=30) * 0.5,
        live=Case(When(live, then=True), default=False),
        offered=followups.offer_count(conversation),
    )
    fields = (
        "id",
        "kind",
        "text",
        "by",
        "salience",
        "rank",
        "said_at",
        "confirmed_at",
        "starts_on",
        "ends_on",
    )
    rows = events.order_by("-live", "-rank", "id")
    return list(rows.values_list(*fields, "follow_up", "recurs_days", "offered", named=True)[:limit])


def load_sentences(store: Store, at: datetime) -> Sequence[Any]:
    """The sentences of the roll-ups and of the summaries outside them, newest first, as far as they hold."""
    fact_holds = Q(about_fact=None) | (
        Q(about_fact__ended="")
        & (Q(about_fact__valid_until=None) | Q(about_fact__valid_until__gt=at))
        & (Q(about_fact__contradicts=None) | Q(about_fact__contradicts__expires_at__lte=at))
    )
    # What has a follow-up is told under its own heading for as long as it matters.
    event_holds = Q(about_event=None) | Q(about_event__superseded=False, about_event__follow_up="")
    sentences = store.sentences.filter(fact_holds, event_holds, event__rolled_into=None)
    sentences = sentences.annotate(period=F("event__period"), starts_on=F("event__starts_on"))
    fields = ("event_id", "text", "period", "starts_on", "about_fact_id", "about_event_id")
    return list(
        sentences.order_by("-event__said_at", "event_id", "order").values_list(*fields, named=True)[:200]
    )


def load_unprocessed(store: Store, conversation: Conversation | None) -> Sequence[Turn]:
    """The person's latest turns that nothing has been learned from yet, newest first."""
    if store.last_conversation_at is None:
        return []
    waiting = store.conversations.filter(
        status__in=["active", "pending", "failed"],
        started_at__gte=store.last_conversation_at - timedelta(days=30),
    )
    if conversation:
        waiting = waiting.exclude(id=conversation.id)
    turns = Turn.objects.filter(
        conversation__in=waiting,
        role="user",
        held=False,
        expired=False,
        id__gt=F("conversation__learned_through"),
    )
    return list(turns.order_by("-said_at", "-order")[:40])


def _shareable(store: Store, items: QuerySet[Any]) -> QuerySet[Any]:
    return items.filter(CONTRIBUTOR_ALLOWS) if store.is_group else items
