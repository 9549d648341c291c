"""A month's or a year's roll-up: what changed, what was settled and what went on."""

import pytest

from tests.support.api import ok, work


def story(person):
    (rollup,) = [each for each in person.events(kind="rollup") if each["period"] == "year"]
    return rollup["text"]


@pytest.fixture
def year(anna):
    said = [
        "I live in Leeds. I keep bees.",
        "I have a job interview on Friday.",
        "The job interview went really well.",
        "I live in York now. I keep bees.",
        "I live in Hull now. I keep bees.",
    ]
    for month, line in enumerate(said):
        day = "02-10" if month == 2 else f"{month + 1:02}-03"
        anna.talk(line, at=f"2025-{day}T10:00:00Z")
    for day, line in enumerate(["I love hiking.", "I have a cat.", "I play the viola."], 1):
        anna.talk(line, at=f"2026-03-{day:02}T10:00:00Z")
    return anna


def test_it_says_what_changed_what_was_settled_and_what_went_on_once_each(year):
    text = story(year)
    assert text.index("Changed:") < text.index("Previously:") < text.index("Settled:")
    assert text.index("Hull") < text.index("Leeds") < text.index("interview") < text.index("bees")
    assert [text.count(word) for word in ("Hull", "Leeds", "interview", "bees")] == [1, 1, 1, 1], text
    assert "York" not in text
    assert "Previously" not in year.text("2026-03-05T10:00:00Z")


def test_forgetting_reaches_each_sentence_at_once(year, traces):
    ok(year.api.delete(f"{year.url}/profile/{year.fact('Leeds', history='true')['fact_id']}"))
    assert traces.of("Leeds") == []
    for event in year.events("interview"):
        year.api.delete(f"{year.url}/timeline/{event['event_id']}")
    assert traces.of("interview") == []
    work()
    assert "Hull" in story(year)
    assert traces.of("Leeds") == []


def test_a_correction_reaches_it_at_once(year):
    year.correct("Hull", "Lives in Bath", "wrong")
    assert "Hull" not in story(year)


def test_it_says_how_a_series_moved_and_loses_a_reading_at_once(anna, traces):
    for month, weight in enumerate((91.37, 88.5, 86.25), 1):
        anna.talk(f"I weighed {weight} kg today. I keep bees.", at=f"2025-{month:02}-03T10:00:00Z")
    for day, line in enumerate(["I love hiking.", "I have a cat.", "I play the viola."], 1):
        anna.talk(line, at=f"2026-03-{day:02}T10:00:00Z")

    assert story(anna).startswith("Changed: weight down to 86.25 kg. Previously: 91.37 kg.")
    assert "Changed" not in anna.text("2026-03-05T10:00:00Z")

    ok(anna.api.delete(f"{anna.url}/timeline/{anna.event('91.37', kind='reading')['event_id']}"))
    assert traces.of("91.37") == []
    work()
    assert "Previously: 88.5 kg." in story(anna)


def test_an_ending_is_told_once(anna):
    anna.talk("I play tennis every Saturday.", at="2025-01-06T10:00:00Z")
    anna.talk("I quit tennis.", at="2025-04-03T10:00:00Z")
    for day, line in enumerate(["I love hiking.", "I have a cat.", "I play the viola."], 1):
        anna.talk(line, at=f"2026-03-{day:02}T10:00:00Z")

    assert (story(anna).count("tennis"), story(anna).count("quit")) == (1, 1)
