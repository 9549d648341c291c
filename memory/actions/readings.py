"""Posting a reading, and correcting one."""

import math
from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from memory import limits
from memory.access.actors import Actor
from memory.actions.corrections import correct_tracked
from memory.actions.forgetting import lock_item
from memory.actions.items import keepable_text, save_new_point, writable
from memory.db.transactions import atomic
from memory.errors import Conflict, Refused
from memory.models import Origin, Store, TimelineEvent
from memory.over_time.readings import series_named
from memory.over_time.series import Series, reading_text
from memory.text.cleaning import clean, one_line

Kind = TimelineEvent.Kind


@atomic
def add_reading(
    store: Store, name: str, value: float, *, unit: str = "", at: datetime | None = None, actor: Actor
) -> TimelineEvent:
    """The same value for the same series and `at` again adds nothing, so a request can be retried."""
    if writable(store).is_group:
        raise Conflict("Readings are a person's own. A group holds none.", code="group")
    name, unit, at = one_line(clean(name)), one_line(clean(unit)), at or timezone.now()
    # Beside its number, a name such as "pulse" may not be seen to be on a topic.
    keepable_text(store, name, field="name")
    _check_value(value)
    alike = series_named(store, name)
    _check_unit(alike, unit)
    # The series' unit is written down now, since an earlier reading or a deletion can change it.
    unit, posted_unit = unit or (alike[0].unit if alike else ""), unit
    text = _checked_text(store, name, value, unit)
    same = store.events.filter(kind=Kind.READING, happened_at=at, given_name__iexact=name, given_value=value)
    if held := (same.filter(given_unit=posted_unit) if posted_unit else same).first():
        return held
    day = at.astimezone(store.zone).date()
    reading = TimelineEvent(
        store=store,
        kind=Kind.READING,
        text=text,
        origin=Origin.STATED,
        said_at=at,
        confirmed_at=at,
        happened_at=at,
        starts_on=day,
        ends_on=day,
        given_name=name,
        given_value=value,
        given_unit=unit,
        name=name,
        value=value,
        unit=unit,
    )
    return save_new_point(reading, actor)


@atomic
def correct_reading(
    reading: TimelineEvent, value: float, *, unit: str = "", version: int | None = None, actor: Actor
) -> TimelineEvent:
    """With no `unit`, the value is in that of its series."""
    lock_item(reading)
    if reading.kind != Kind.READING:
        raise Refused("Only a reading has a value.", field="value")
    unit = one_line(clean(unit)) or reading.unit
    _check_value(value)
    if unit != reading.unit and reading.store.events.filter(kind=Kind.READING, name=reading.name)[1:2]:
        _check_unit([Series(reading.name, reading.unit)], unit)
    text = _checked_text(reading.store, reading.given_name, value, unit, replacing=reading)
    correct_tracked(reading, text, given_value=value, given_unit=unit, version=version, actor=actor)
    reading.refresh_from_db()
    return reading


def _checked_text(
    store: Store, name: str, value: float, unit: str, *, replacing: TimelineEvent | None = None
) -> str:
    text = reading_text(name, value, unit)
    # A masked text would leave the secret in the columns beside it.
    if keepable_text(store, text, replacing=replacing, field="name") != text:
        raise Refused("This looks like a secret, and secrets are never kept.", field="name")
    return text


def _check_value(value: float) -> None:
    if not math.isfinite(value) or abs(value) >= limits.LARGEST_READING:
        raise Refused("This must be a finite number of at most 15 digits.", field="value")


def _check_unit(alike: Sequence[Series], unit: str) -> None:
    if unit and alike and not any(series.takes(unit) for series in alike):
        held = f"is in {alike[0].unit}" if alike[0].unit else "has no unit"
        raise Refused(f"This series {held}, and this unit does not fit it.", field="unit")
