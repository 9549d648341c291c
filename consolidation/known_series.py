"""The series that a store has, and the talk that one may yet be found in, as a learner is shown them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import F, Window
from django.db.models.functions import Left, RowNumber, Substr
from django.utils import timezone

from consolidation.learners.interface import Exchange, KnownSeries
from memory.language.numbers import numbers
from memory.models import Conversation, Source, Store, TimelineEvent, Turn
from memory.models.conversations import TurnQuerySet
from memory.over_time.series import plain_name

MOST_TURNS = 600

_LONGEST_TURN = 300
_MOST_SERIES = 20
_LATEST = 30
_NEAREST = 3


class Point(NamedTuple):
    name: str
    unit: str
    value: float
    given_unit: str
    happened_at: datetime
    id: Any


def series_beside(store: Store, conversation: Conversation) -> list[KnownSeries]:
    """Without the conversation's own readings, which a learner finds afresh."""
    readings = store.events.served(TimelineEvent.Kind.READING).exclude(conversation=conversation)
    place = Window(RowNumber(), partition_by=F("name"), order_by=("-happened_at", "id"))
    rows = readings.alias(place=place).filter(place__lte=_LATEST).values_list(*Point._fields)
    return known_series(map(Point._make, rows), conversation.started_at, _cited_words)


def learned_turns(store: Store, beside: Conversation) -> TurnQuerySet:
    """Those of the other conversations that a reading could still come from, the latest first."""
    turns = store.turns.unexpired().filter(held=False, conversation__status=Conversation.Status.CONSOLIDATED)
    if (days := store.pal.role.memory_days) is not None:
        turns = turns.filter(conversation__received_at__gte=timezone.now() - timedelta(days=days))
    return turns.exclude(conversation=beside).order_by("-said_at", "conversation", "-order")


def said_before(store: Store, conversation: Conversation, own: Iterable[Turn]) -> list[Exchange]:
    """Nothing for a conversation in which the person says no number."""
    if not any(turn.role == Turn.Role.USER and numbers(turn.text) for turn in own):
        return []
    turns = learned_turns(store, conversation).filter(struck=[])
    rows = turns.values_list("conversation_id", "role", Left("text", _LONGEST_TURN))[:MOST_TURNS]
    return [
        Exchange(prompt if (before_in, before_by) == (said_in, Turn.Role.ASSISTANT) else "", reply)
        for (said_in, by, reply), (before_in, before_by, prompt) in pairwise([*rows, (None, "", "")])
        if by == Turn.Role.USER
    ]


def _cited_words(ids: Sequence[Any]) -> dict[Any, str]:
    said = Substr("turn__text", F("start") + 1, F("end") - F("start"))
    found: dict[Any, str] = defaultdict(str)
    for id, words in Source.objects.shown().filter(event__in=ids).values_list("event_id", said):
        found[id] = f"{found[id]} {words}".strip()
    return found


def known_series(
    points: Iterable[Point], at: datetime, words_of: Callable[[Sequence[Any]], Mapping[Any, str]]
) -> list[KnownSeries]:
    """Those that were read nearest to that time."""
    grouped: dict[tuple[str, str], list[Point]] = {}
    for point in sorted(points, key=lambda point: (abs(point.happened_at - at), point)):
        grouped.setdefault((point.name, point.unit), []).append(point)
    shown = list(grouped.items())[:_MOST_SERIES]
    words = words_of([point.id for _, own in shown for point in own[:_NEAREST]])
    return [
        KnownSeries(
            plain_name(name, unit),
            unit,
            [point.value for point in own[:_NEAREST]],
            sorted({point.given_unit for point in own if point.given_unit}),
            [said for point in own[:_NEAREST] if (said := words.get(point.id))],
        )
        for (name, unit), own in shown
    ]
