"""What readings, attempts and themes have in common."""

from datetime import UTC, datetime

import pytest

from memory.models import TimelineEvent
from tests.support.api import ok

COLUMNS = {
    "reading": {"given_value": 6, "value": 6, "given_unit": "/10", "unit": "/10"},
    "attempt": {"outcome": "helped"},
    "theme": {},
}


def add(memory, kind, name, day=1, **columns):
    at = datetime(2025, 3, day, tzinfo=UTC)
    times = {"said_at": at, "confirmed_at": at, "happened_at": at}
    words = {"text": f"{name}: noted", "name": name, "given_name": name}
    return TimelineEvent.objects.create(
        store_id=memory.id, kind=kind, origin="stated", **times, **words, **COLUMNS[kind] | columns
    )


@pytest.mark.parametrize("kind", COLUMNS)
def test_it_is_listed_only_by_its_kind_and_is_forgotten_whole(acme, anna, traces, kind):
    event = add(anna, kind, "zither practice")

    assert anna.events() == []
    assert anna.search("zither") == []
    assert ok(acme.get(f"{anna.url}/preview-delete"))["events"] == 0
    assert [each["event_id"] for each in anna.events(kind=kind)] == [str(event.id)]
    assert acme.post(f"{anna.url}/timeline", {"kind": kind, "text": "Zither"}).status_code == 400
    assert acme.patch(f"{anna.url}/timeline/{event.id}", {"text": "Lute"}).status_code == 409

    ok(acme.delete(f"{anna.url}/timeline/{event.id}"))
    assert traces.of("zither") == []


@pytest.mark.parametrize("kind", COLUMNS)
def test_an_off_limits_topic_takes_it(acme, anna, traces, kind):
    add(anna, kind, "zither practice")

    anna.off_limits("practice")

    assert traces.of("zither") == []


def test_forgetting_one_reading_leaves_those_that_read_the_same(acme, anna):
    first, *_ = (add(anna, "reading", "knee pain", day) for day in (1, 2, 3))
    assert "first 6/10 on 1 March" in anna.text("2025-03-09T10:00:00Z")

    ok(acme.delete(f"{anna.url}/timeline/{first.id}"))

    assert "first 6/10 on 2 March, latest 6/10 on 3 March" in anna.text("2025-03-09T10:00:00Z")
