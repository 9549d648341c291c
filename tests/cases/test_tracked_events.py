"""What readings, attempts and themes have in common."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from memory.actions.retention import apply_retention
from memory.models import Store, TimelineEvent
from memory.over_time.settling import settle_around
from tests.support.api import ok
from tests.support.merging import merge
from tests.support.over_time import add_daily_readings, on, post_attempt, post_reading

COLUMNS = {
    "reading": {"given_value": 6, "value": 6, "given_unit": "/10", "unit": "/10"},
    "attempt": {"outcome": "helped"},
    "theme": {},
}


def add(memory, kind, name, day=1, **columns):
    at = datetime(2025, 3, day, tzinfo=UTC)
    times = {"said_at": at, "confirmed_at": at, "happened_at": at}
    words = {"text": f"{name}: noted", "name": name, "given_name": name}
    event = TimelineEvent.objects.create(
        store_id=memory.id, kind=kind, origin="stated", **times, **words, **COLUMNS[kind] | columns
    )
    if kind != "theme":
        settle_around([event])
    return event


@pytest.mark.parametrize("kind", COLUMNS)
def test_it_is_listed_only_by_its_kind_and_is_forgotten_whole(acme, anna, traces, kind):
    event = add(anna, kind, "zither practice")

    assert anna.events() == []
    assert anna.search("zither") == []
    for preview in ("preview-delete", "preview-reset"):
        counts = ok(acme.get(f"{anna.url}/{preview}"))
        assert (counts["events"], counts[f"{kind}s"]) == (0, 1)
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


def test_the_context_has_the_latest_of_each_at_any_time_whatever_the_order_of_upload(acme, anna):
    ids = {day: post_reading(anna, "weight", 80 + day, "kg", day) for day in (9, 1, 13, 5)}
    for day, outcome in ((9, "helped"), (1, "struggled")):
        post_attempt(anna, "Ratios", outcome, day)

    assert "latest 85 kg on 5 March" in anna.text(on(8))
    assert "Ratios: struggled on 1 March" in anna.text(on(8))
    assert "Ratios: managed with help on 9 March" in anna.text(on(28))

    ok(acme.delete(f"{anna.url}/timeline/{ids[13]}"))
    assert "latest 89 kg on 9 March" in anna.text(on(28))
    ok(acme.patch(f"{anna.url}/timeline/{ids[1]}", {"starts_on": "2025-03-20"}))
    assert "first 85 kg on 5 March, latest 81 kg on 20 March" in anna.text(on(28))


def test_posting_makes_no_learner_start_over_and_gives_the_workers_nothing_to_do(anna):
    before = Store.objects.get(id=anna.id).revision
    post_reading(anna, "weight", 80, "kg")
    post_attempt(anna, "Ratios", "managed")

    assert Store.objects.values_list("revision", "needs_upkeep").get(id=anna.id) == (before, False)


def test_the_pals_later_echo_goes_with_a_point_and_other_talk_of_it_stays(acme, anna, traces):
    reading = post_reading(anna, "weight", 91.37, "kg", 1)
    attempt = post_attempt(anna, "Ratios", "helped", 1, helped_by="the quokka rhyme")
    post_attempt(anna, "Ratios", "managed", 2)
    others = "Shall we talk about your weight? Then we can do some ratios."
    call = anna.talk(
        f"P: You were 91.37 kg last time. The quokka rhyme helped you. {others}", "Yes.", at=on(5)
    )

    for event_id in (reading, attempt):
        ok(acme.delete(f"{anna.url}/timeline/{event_id}"))

    assert others in call.words[0]
    assert traces.of("91.37") == traces.of("quokka") == []


def test_a_point_from_the_time_of_a_pause_is_refused_after_it_too(acme, anna):
    anna.set(paused=True)
    during = {"name": "laps", "at": timezone.now().isoformat()}
    anna.set(paused=False)

    for route, body in (("measures", {"value": 12}), ("skills", {"outcome": "managed"})):
        assert acme.post(f"{anna.url}/{route}", during | body).json()["code"] == "paused"
        assert acme.post(f"{anna.url}/{route}", during | body | {"at": None}).status_code == 201


def test_a_topic_takes_a_whole_series_with_the_readings_that_did_not_name_it(anna):
    anna.talk("My knee is a six today.", at=on(1))
    anna.talk("P: How is the pain, out of ten?", "Four.", at=on(5))
    add_daily_readings(anna, "laps", range(10, 40))
    assert "knee pain: first 6/10 on 1 March, latest 4/10" in anna.text(on(9))

    anna.off_limits("my knee")

    assert {event["text"].partition(":")[0] for event in anna.events(kind="reading")} == {"laps"}


def test_an_echo_that_another_reading_bears_out_stays(acme, anna):
    first, _ = (post_reading(anna, "knee pain", 6, "/10", day) for day in (1, 2))
    call = anna.talk("P: Your knee pain was 6/10 last time.", "Yes.", at=on(5))

    ok(acme.delete(f"{anna.url}/timeline/{first}"))

    assert "6/10" in call.words[0]


def test_a_merge_makes_one_series_and_one_schedule(acme, anna):
    guest, alone = acme.person("guest-7"), acme.person("ben")
    for person, day, reading, attempt in (
        (anna, 9, ("body weight", 176, "lb"), ("Fraction addition", "managed")),
        (guest, 1, ("weight", 84, "kg"), ("adding fractions", "struggled")),
    ):
        for each in (person, alone):
            post_reading(each, *reading, day)
            post_attempt(each, *attempt, day)

    (store,) = merge(acme)["stores"]

    assert (store["moved"]["readings"], store["moved"]["attempts"]) == (1, 1)
    assert "weight: first 84 kg on 1 March, latest 79.83 kg on 9 March (down)" in anna.text(on(28))
    assert anna.text(on(28)) == alone.text(on(28))


def test_retention_takes_old_points_and_the_rest_are_worked_out_again(acme, traces):
    acme.pal("brief", memory_days=30, transcript_days=10)
    person = acme.person("anna", "brief")
    person.talk("I weighed 91.37 kg today.", at=on(1))
    post_attempt(person, "Zither tuning", "helped", 1, helped_by="the quokka rhyme")
    apply_retention(timezone.now() + timedelta(days=20))
    assert "91.37 kg" in person.text(on(28))
    TimelineEvent.objects.update(received_at=timezone.now() - timedelta(days=40))
    post_reading(person, "body weight", 176, "lb", 9)
    post_attempt(person, "tuning a zither", "struggled", 9)

    apply_retention(timezone.now())

    assert "body weight: 176 lb on 9 March" in person.text(on(28))
    assert "tuning a zither: struggled on 9 March" in person.text(on(28))
    assert traces.of("91.37") == traces.of("quokka") == []


def test_an_attempt_on_the_last_day_that_is_allowed_can_be_exported_and_imported(acme, anna, rival):
    body = {"name": "Ratios", "outcome": "managed", "at": "2199-12-31T20:00:00-10:00"}
    ok(acme.post(f"{anna.url}/skills", body))

    ok(rival.post("/v2/memory-stores/import", ok(acme.get(f"{anna.url}/export"))))

    assert len(rival.person("anna").events(kind="attempt")) == 1
