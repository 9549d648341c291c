"""The series that a store has, as a learner is shown them."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.db.models import F, Window
from django.db.models.functions import RowNumber

from consolidation.learners.interface import KnownSeries
from memory.models import Conversation, Store, TimelineEvent
from memory.over_time.series import plain_name

_MOST_SERIES = 20
_LATEST = 30
_NEAREST = 3


class Point(NamedTuple):
    name: str
    unit: str
    value: float
    given_unit: str
    happened_at: datetime


def series_beside(store: Store, conversation: Conversation) -> list[KnownSeries]:
    """Without the conversation's own readings, which a learner finds afresh."""
    readings = store.events.served(TimelineEvent.Kind.READING).exclude(conversation=conversation)
    place = Window(RowNumber(), partition_by=F("name"), order_by=("-happened_at", "id"))
    rows = readings.alias(place=place).filter(place__lte=_LATEST).values_list(*Point._fields)
    return known_series(map(Point._make, rows), conversation.started_at)


def known_series(points: Iterable[Point], at: datetime) -> list[KnownSeries]:
    """Those that were read nearest to that time."""
    grouped: dict[tuple[str, str], list[Point]] = {}
    for point in sorted(points, key=lambda point: (abs(point.happened_at - at), point)):
        grouped.setdefault((point.name, point.unit), []).append(point)
    return [
        KnownSeries(
            plain_name(name, unit),
            unit,
            [point.value for point in own[:_NEAREST]],
            sorted({point.given_unit for point in own if point.given_unit}),
        )
        for (name, unit), own in list(grouped.items())[:_MOST_SERIES]
    ]
