"""Measures, skills and themes as the center and the console show them: each a name, with points in time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, cached_property
from typing import Any
from uuid import UUID

from django.db.models import Count, Q
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy

from memory.language.amounts import amount
from memory.language.skill_names import skill_key
from memory.models import Basis, Origin, Source, Store, TimelineEvent
from memory.over_time.series import Reading, sort_into_series
from memory.over_time.themes import as_name

Kind, Outcome = TimelineEvent.Kind, TimelineEvent.Outcome

# From the foot of a chart to its top.
OUTCOMES: dict[str, Any] = {
    Outcome.STRUGGLED: gettext_lazy("Struggled"),
    Outcome.HELPED: gettext_lazy("Managed with help"),
    Outcome.MANAGED: gettext_lazy("Managed"),
}
_COLUMNS = (
    *("id", "kind", "name", "happened_at", "value", "unit", "outcome", "helped_by", "review_on"),
    *("given_name", "origin", "basis", "marked_wrong", "superseded"),
)


@dataclass(frozen=True)
class Point:
    """A reading, an attempt, or a conversation in which a theme came up."""

    event: Any
    """A row with `_COLUMNS`."""
    at: datetime
    """In the person's time zone."""
    conversation_id: UUID | None = None
    """Only for a theme."""

    @property
    def anchor(self) -> str:
        return f"point-{self.conversation_id or self.event.id}"

    @property
    def query(self) -> str:
        """Tells a theme's dialog which of its points is meant."""
        return f"?in={self.conversation_id}"

    @property
    def day(self) -> date:
        return self.at.date()

    @property
    def counts(self) -> bool:
        return not (self.event.marked_wrong or self.event.superseded)

    @property
    def is_observed(self) -> bool:
        return bool(self.event.basis == Basis.OBSERVED)


@dataclass(frozen=True)
class Track:
    store_id: UUID
    kind: str
    points: list[Point]
    """Oldest first, with those that were marked as wrong."""
    today: date

    @cached_property
    def key(self) -> str:
        """Names it in a URL, where no remembered word may go. Unlike a point's id, it outlasts any point."""
        named = f"{self.store_id} {self.kind} {_identity(self.latest.event)}"
        return salted_hmac("portal.tracks", named, algorithm="sha256").hexdigest()[:16]

    @property
    def name(self) -> str:
        return str(self.latest.event.name)

    @property
    def title(self) -> str:
        return as_name(self.name)

    @cached_property
    def counted(self) -> list[Point]:
        return [point for point in self.points if point.counts]

    @property
    def latest(self) -> Point:
        return (self.counted or self.points)[-1]

    @property
    def unit(self) -> str:
        return str(self.latest.event.unit)

    @cached_property
    def is_timed(self) -> bool:
        """Whether its minutes have seconds, as a race's do and a daily walk's do not."""
        return self.unit == "minutes" and any(point.event.value % 1 for point in self.points)

    @cached_property
    def _so_far(self) -> list[Any]:
        """An attempt that is dated in the future does not move the review yet."""
        return [p.event for p in [p for p in self.counted if p.day <= self.today] or self.counted]

    @property
    def review_on(self) -> date | None:
        return self._so_far[-1].review_on if self._so_far else None

    @property
    def is_due(self) -> bool:
        return self.review_on is not None and self.review_on <= self.today

    @property
    def helped_by(self) -> str:
        return next((event.helped_by for event in reversed(self._so_far) if event.helped_by), "")

    def label(self, point: Point) -> str:
        """Its value or outcome."""
        if self.kind == Kind.READING:
            return amount(point.event.value, point.event.unit, timed=self.is_timed)
        return str(OUTCOMES.get(point.event.outcome, ""))


def load_tracks(
    store: Store, now: datetime, kinds: Sequence[str] = TimelineEvent.TRACKED_KINDS
) -> list[Track]:
    """Skills by their next review, then the rest by their latest point. It takes two queries at most."""
    # By the instant: times in one zone compare by the clock, which goes back an hour each autumn.
    points = sorted(_points(store, kinds), key=lambda point: point.at.timestamp())
    homes, by_name = _homes_of_wrong(points), defaultdict(list)
    for point in points:
        by_name[point.event.kind, homes.get(point.event.id) or _identity(point.event)].append(point)
    today = now.astimezone(store.zone).date()
    tracks = [Track(store.id, kind, own, today) for (kind, _), own in by_name.items()]
    return sorted(tracks, key=lambda t: (t.review_on or date.max, -t.latest.at.timestamp(), t.name))


def count_tracks(store: Store) -> dict[str, int]:
    """By kind, for the kinds that the store has. One that is all marked as wrong counts for nothing."""
    tracked = store.events.filter(kind__in=TimelineEvent.TRACKED_KINDS)
    names = Count("name", distinct=True, filter=Q(marked_wrong=False))
    return dict(tracked.values_list("kind").annotate(count=names))


def _identity(event: Any) -> object:
    """A theme is one event, whose name may change or be another theme's too."""
    return event.id if event.kind == Kind.THEME else event.name


def _homes_of_wrong(points: Sequence[Point]) -> dict[UUID, str]:
    """The name of the track that each point left when it was marked as wrong, and got its own name back."""
    homes: dict[UUID, str] = {}
    for kind in {point.event.kind for point in points if not point.counts} - {Kind.THEME}:
        for alike in _alike([point for point in points if point.event.kind == kind]):
            name = next((point for point in alike if point.counts), alike[0]).event.name
            homes |= {point.event.id: name for point in alike if not point.counts}
    return homes


def _alike(points: Sequence[Point]) -> Iterable[list[Point]]:
    """Readings in their series, or attempts in their skills, as they would be if all of them counted."""
    if points[0].event.kind == Kind.READING:
        found = sort_into_series(
            Reading(p, p.at, p.event.given_name, p.event.value, p.event.unit, p.event.origin == Origin.STATED)
            for p in points
        )
        return ([reading.id for reading in series.readings] for series in found)
    key, by_skill = cache(skill_key), defaultdict(list)
    for point in points:
        by_skill[key(point.event.given_name)].append(point)
    return by_skill.values()


def _points(store: Store, kinds: Sequence[str]) -> Iterator[Point]:
    events = store.events.filter(kind__in=kinds)
    rows = list(events.order_by("happened_at", "said_at", "id").values_list(*_COLUMNS, named=True))
    mentions, zone = _mentions([row.id for row in rows if row.kind == Kind.THEME]), store.zone
    for row in rows:
        for conversation_id, at in (mentions.get(row.id) or {None: row.happened_at}).items():
            yield Point(row, at.astimezone(zone), conversation_id)


def _mentions(theme_ids: list[UUID]) -> dict[UUID, dict[Any, Any]]:
    """For each theme, when it first came up in each conversation."""
    found: dict[UUID, dict[Any, Any]] = defaultdict(dict)
    sources = Source.objects.shown().filter(event__in=theme_ids).order_by("-turn__said_at")
    for theme_id, conversation_id, at in sources.values_list("event", "turn__conversation", "turn__said_at"):
        found[theme_id][conversation_id] = at
    return found
