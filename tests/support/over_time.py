"""Readings, attempts and themes for the pages' tests."""

from datetime import UTC, datetime, timedelta

from memory.models import Store, TimelineEvent
from memory.over_time.settling import settle
from tests.support.api import ok


def on(day):
    return f"2025-03-{day:02}T10:00:00Z"


def post_reading(memory, name, value, unit="", day=1):
    body = {"name": name, "value": value, "unit": unit, "at": on(day)}
    return ok(memory.api.post(f"{memory.url}/measures", body))["event_id"]


def post_attempt(memory, name, outcome, day=1, **fields):
    body = {"name": name, "outcome": outcome, "at": on(day), **fields}
    return ok(memory.api.post(f"{memory.url}/skills", body))["event_id"]


def add_daily_readings(memory, name, values, unit=""):
    """Straight into the table, since a long series would take as many requests."""
    first = datetime(2023, 1, 1, 10, tzinfo=UTC)
    TimelineEvent.objects.bulk_create(
        TimelineEvent(
            store_id=memory.id,
            kind="reading",
            origin="stated",
            text=f"{name}: {value} {unit}",
            **dict.fromkeys(("said_at", "confirmed_at", "happened_at"), first + timedelta(days=day)),
            **dict.fromkeys(("name", "given_name"), name),
            **dict.fromkeys(("value", "given_value"), value),
            **dict.fromkeys(("unit", "given_unit"), unit),
        )
        for day, value in enumerate(values)
    )
    settle(Store.objects.get(id=memory.id), ["reading"])
