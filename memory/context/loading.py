"""The rows that a context is chosen from. Each query is bounded, so a long history costs little more."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from django.db.models import (
    BigIntegerField,
    Case,
    DateField,
    DateTimeField,
    F,
    FloatField,
    Func,
    Q,
    QuerySet,
    UUIDField,
    Value,
    When,
)
from django.db.models.functions import Cast, Least, Ln

from memory.context import followups, over_time
from memory.db.prepared import AT, STORE, Prepared, PreparedModels, among, fetch, slot, to_sql
from memory.models import (
    Conversation,
    OffLimitsTopic,
    Origin,
    PinnedMemory,
    ProfileFact,
    Sentence,
    Store,
    TimelineEvent,
    Turn,
)
from memory.models.learned import SERVED_TO_GROUP
from memory.screening.topics.labels import label_for

_HOW_KNOWN = ("basis", "form", "confirmed_by")
_EVENT_COLUMNS = (
    *("id", "kind", "text", "by", "origin", "salience", "rank", "follow_up", "recurs_days", "offered"),
    *("said_at", "confirmed_at", "starts_on", "ends_on", "corrected_from", "ask"),
    *_HOW_KNOWN,
    *("name", "happened_at", "value", "unit", "outcome", "helped_by", "review_on"),
)
_CONVERSATION = slot("conversation", UUIDField)
_SUMMARY_KINDS = [kind.value for kind in TimelineEvent.SUMMARY_KINDS]


class Recency(Func):
    """1 at the time asked for, falling to a half after `half_life` days."""

    template = "1 / (1 + abs(date_part('epoch', %(expressions)s)) / 86400 / %(half_life)s)"
    arg_joiner = " - "
    output_field = FloatField()

    def __init__(self, field: str, half_life: int) -> None:
        super().__init__(AT, F(field), half_life=half_life)


def load_pins(pal_id: int, stores: Sequence[Store], at: datetime) -> list[PinnedMemory]:
    """The PAL's pins, then the stores'."""
    return _PINS(pal=pal_id, stores=[store.id for store in stores], at=at)


def _pins() -> QuerySet[PinnedMemory]:
    owned = Q(pal=slot("pal", BigIntegerField)) | Q(among("store", "stores"))
    return PinnedMemory.objects.filter(owned).in_force(AT)


_PINS = PreparedModels(PinnedMemory, _pins)


def load_topics(store: Store) -> list[str]:
    """What the PAL is told of each."""
    return [row.label or label_for(row.topic) for row in _topics(store=store.id)]


@Prepared
def _topics() -> QuerySet[Any, Any]:
    return OffLimitsTopic.objects.filter(store=STORE).values_list("topic", "label")


def load_facts(store: Store, at: datetime, limit: int) -> Sequence[Any]:
    """Current facts, best first: essential ones, then by salience, the role, reinforcement and recency."""
    weights = tuple((section.key, float(section.weight)) for section in store.pal.role.sections)
    return _facts(store.is_group, weights, store=store.id, at=at, limit=limit)


@Prepared
def _facts(of_group: bool, weights: Sequence[tuple[str, float]]) -> QuerySet[Any, Any]:
    by_section = [When(section=key, then=_float(weight)) for key, weight in weights]
    rank = (
        F("salience") * Case(*by_section, default=_float(0.7))
        + Least(Ln("mentions"), Value(2.0)) * 0.15
        + Recency("confirmed_at", half_life=90) * 0.3
        + Case(When(origin=Origin.CORRECTED.value, then=_float(0.5)), default=_float(0))
    )
    facts = _shareable(ProfileFact.objects.current(AT).unopposed(AT), of_group).annotate(rank=rank)
    fields = (
        "id",
        "section",
        "text",
        "essential",
        "subject",
        "attribute",
        "valid_from",
        "valid_until",
        "confirmed_at",
        "origin",
    )
    # Essential facts first, and among them those about safety (an allergy) before identity (a name).
    tier = Case(When(essential=False, then=2), When(section="identity", then=1), default=0)
    return facts.order_by(tier, "-rank", "id").values_list(*fields, *_HOW_KNOWN)


def _float(value: float) -> Cast:
    """A plain decimal in a CASE would be converted anew for each row."""
    return Cast(Value(value), FloatField())


class EventRows(NamedTuple):
    events: Sequence[Any]
    """Other than summaries: those that may be due or coming up first, then by salience and recency."""
    tracked: Sequence[Any]
    """The readings, attempts and themes that `over_time.PARTS` choose, in no order."""


def load_events(store: Store, at: datetime, limit: int, conversation: Conversation | None) -> EventRows:
    slots = {
        "store": store.id,
        "conversation": conversation and conversation.id,
        "at": at,
        "today": at.date(),
        "plans_from": at.date() - followups.PLAN_LIFE,
        "threads_from": at - followups.THREAD_LIFE,
        "goals_from": at - 2 * followups.GOAL_LIFE,
        "limit": limit,
    }
    rows = fetch(_events_sql(store.is_group, conversation is not None), slots, named=True)
    return EventRows([row for row in rows if not row.name], [row for row in rows if row.name])


@cache
def _events_sql(of_group: bool, in_conversation: bool) -> str:
    events = f"{to_sql(_events(of_group, in_conversation))} LIMIT %(limit)s::integer"
    if of_group:
        return events
    tracked = TimelineEvent.objects.annotate(rank=Value(0.0), offered=Value(0)).values_list(*_EVENT_COLUMNS)
    return f"({events}) UNION ALL ({to_sql(tracked)} WHERE {over_time.chosen()})"


def _events(of_group: bool, in_conversation: bool) -> QuerySet[Any, Any]:
    live = Q(ends_on__gte=slot("today", DateField)) | Q(follow_up__in=["waiting", "asked"]) & (
        Q(ends_on__gte=slot("plans_from", DateField))
        | Q(ends_on=None, confirmed_at__gte=slot("threads_from", DateTimeField))
        | Q(recurs_days__isnull=False, confirmed_at__gte=slot("goals_from", DateTimeField))
    )
    events = _shareable(TimelineEvent.objects.exclude(kind__in=_SUMMARY_KINDS), of_group)
    events = events.exclude(kind__in=[kind.value for kind in TimelineEvent.TRACKED_KINDS])
    events = events.filter(superseded=False).annotate(
        rank=F("salience") + Recency("confirmed_at", half_life=30) * 0.5,
        live=Case(When(live, then=True), default=False),
        offered=Case(
            When(follow_up="", then=0),
            default=followups.offer_count(_CONVERSATION if in_conversation else None),
        ),
    )
    return events.order_by("-live", "-rank", "id").values_list(*_EVENT_COLUMNS)


def load_sentences(store: Store, at: datetime) -> Sequence[Any]:
    """The sentences of the roll-ups and of the summaries outside them, newest first, as far as they hold."""
    return _sentences(store=store.id, at=at)


@Prepared
def _sentences() -> QuerySet[Any, Any]:
    fact_holds = Q(about_fact=None) | (
        Q(about_fact__ended="", about_fact__marked_wrong=False)
        & (Q(about_fact__valid_until=None) | Q(about_fact__valid_until__gt=AT))
        & (Q(about_fact__contradicts=None) | Q(about_fact__contradicts__expires_at__lte=AT))
    )
    # An event with a follow-up has a line of its own in the context, so summaries leave it out.
    # So they do a reading, and one whose date was corrected, since their words give the old date.
    event_holds = Q(about_event=None) | Q(
        about_event__superseded=False,
        about_event__marked_wrong=False,
        about_event__follow_up="",
        about_event__name="",
        about_event__corrected_from__len=0,
    )
    sentences = Sentence.objects.filter(
        fact_holds, event_holds, event__store=STORE, event__rolled_into=None, event__kind__in=_SUMMARY_KINDS
    )
    sentences = sentences.annotate(
        **{name: F(f"event__{name}") for name in ("period", "starts_on", "said_at")}
    )
    fields = ("event_id", "text", "period", "starts_on", "said_at", "about_fact_id", "about_event_id")
    return sentences.order_by("-event__said_at", "event_id", "order").values_list(*fields)[:200]


def load_unprocessed(store: Store, conversation: Conversation | None) -> Sequence[Turn]:
    """The person's latest turns that nothing has been learned from yet, newest first. Some may be held."""
    if store.last_conversation_at is None:
        return []
    since = store.last_conversation_at - timedelta(days=30)
    return _UNPROCESSED(
        conversation is not None, store=store.id, conversation=conversation and conversation.id, at=since
    )


def _unprocessed(in_conversation: bool) -> QuerySet[Turn]:
    turns = Turn.objects.filter(
        conversation__store=STORE,
        conversation__status__in=["active", "pending", "failed"],
        conversation__started_at__gte=AT,
        conversation__turn_count__gt=0,
        role="user",
        expired=False,
        id__gt=F("conversation__learned_through"),
    )
    if in_conversation:
        turns = turns.exclude(conversation=_CONVERSATION)
    return turns.order_by("-said_at", "-order")[:40]


_UNPROCESSED = PreparedModels(Turn, _unprocessed)


def _shareable(items: QuerySet[Any], of_group: bool) -> QuerySet[Any]:
    return items.filter(SERVED_TO_GROUP if of_group else Q(), store=STORE, marked_wrong=False)
