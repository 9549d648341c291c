"""Working out again what a tracked event has from the others of its kind, such as its series' name.

Every write that adds, changes or removes one ends here, in its transaction and under the store's lock. So the
order of upload makes no difference, and no name outlives the words that gave it.
"""

from collections.abc import Callable, Iterable

from django.db import connection

from memory.models import ProfileFact, Store, TimelineEvent
from memory.over_time.readings import settle_readings
from memory.over_time.skills import settle_skills
from memory.over_time.themes import settle_themes

Kind = TimelineEvent.Kind

_SETTLERS: dict[str, Callable[[Store], None]] = {
    Kind.ATTEMPT: settle_skills,
    Kind.READING: settle_readings,
    Kind.THEME: settle_themes,
}
_LINK_POINTS = """
    UPDATE memory_timelineevent AS event SET next_at = point.next_at
    FROM (
        SELECT id, next_at, lead(happened_at) OVER (PARTITION BY name ORDER BY happened_at, said_at, id)
        FROM memory_timelineevent
        WHERE store_id = %s AND kind = %s AND NOT superseded AND NOT marked_wrong
    ) AS point (id, was, next_at)
    WHERE event.id = point.id AND point.next_at IS DISTINCT FROM point.was"""


def settle(store: Store, kinds: Iterable[str] = TimelineEvent.TRACKED_KINDS) -> None:
    for kind in kinds:
        _SETTLERS[kind](store)
        if kind in TimelineEvent.POINT_KINDS:
            with connection.cursor() as cursor:
                cursor.execute(_LINK_POINTS, [store.id, str(kind)])


def settle_around(items: Iterable[ProfileFact | TimelineEvent]) -> None:
    """After these were added, changed or deleted. It does nothing unless one of them is tracked."""
    tracked = {(i.store_id, i.kind): i for i in items if isinstance(i, TimelineEvent) and i.is_tracked}
    for event in tracked.values():
        settle(event.store, [event.kind])
