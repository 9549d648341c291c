"""Posting a reading, and correcting one."""

import math
from datetime import datetime

from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.corrections import correct_tracked
from memory.actions.forgetting import lock_item
from memory.actions.items import keepable_text, save_item, writable
from memory.db.transactions import atomic
from memory.errors import Conflict, Refused
from memory.models import Audit, Origin, Store, TimelineEvent
from memory.over_time.catalogue import key_of
from memory.over_time.readings import series_of
from memory.over_time.series import reading_text, series_for
from memory.text.cleaning import clean, one_line
from memory.text.markers import has_words

Kind = TimelineEvent.Kind

LARGEST = 1e15


@atomic
def add_reading(
    store: Store, name: str, value: float, *, unit: str = "", at: datetime | None = None, actor: Actor
) -> TimelineEvent:
    """The same value for the same series and `at` again adds nothing, so a request can be retried."""
    if writable(store).is_group:
        raise Conflict("Readings are a person's own. A group holds none.", code="group")
    name, unit, at = one_line(clean(name)), one_line(clean(unit)), at or timezone.now()
    if not has_words(name):
        raise Refused("Give the name of what was measured.", field="name")
    text = _checked_text(store, name, value, unit)
    same = store.events.filter(kind=Kind.READING, happened_at=at, text=text, given_value=value).first()
    if same:
        return same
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
    save_item(reading, Audit.EVENT_ADDED, actor).refresh_from_db()
    return reading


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
        _check_unit(reading.store, reading.name, unit)
    text = reading_text(reading.given_name, value, unit)
    _refuse_secrets(text, keepable_text(reading.store, text, replacing=reading))
    correct_tracked(reading, text, given_value=value, given_unit=unit, version=version, actor=actor)
    reading.refresh_from_db()
    return reading


def _checked_text(store: Store, name: str, value: float, unit: str) -> str:
    _check_value(value)
    text = reading_text(name, value, unit)
    _refuse_secrets(text, keepable_text(store, text))
    _check_unit(store, name, unit)
    return text


def _check_value(value: float) -> None:
    if not math.isfinite(value) or abs(value) >= LARGEST:
        raise Refused("This must be a finite number of at most 15 digits.", field="value")


def _refuse_secrets(text: str, masked: str) -> None:
    # A masked text would leave the secret in the columns beside it.
    if masked != text:
        raise Refused("This looks like a secret, and secrets are never kept.", field="name")


def _check_unit(store: Store, name: str, unit: str) -> None:
    alike = [series for series in series_of(store) if key_of(series.name) == key_of(name)] if unit else []
    if alike and series_for(alike, unit) is None:
        raise Refused(f"This series is in {alike[0].unit}, and this unit does not fit that.", field="unit")
