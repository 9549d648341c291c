"""Talk can be found by its day, in the person's time zone."""

import pytest

from tests.support.recall import bare_call, by_tool, holding, recall, recall_in, search

RENT, OBOE = "My landlord is putting the rent up by 200 pounds.", "I can't decide between oboe and clarinet."
REPLIED, KAYAK = (
    "On Tuesday we talked so much at work. My landlord hasn't replied.",
    "The kayak trip was brilliant.",
)


@pytest.fixture
def week(anna):
    """Tuesday the 3rd has two calls. In UTC, the second is on the Wednesday."""
    for at, *lines in (
        ("2026-11-03T04:30:00Z", "I need to repot the monstera. We can talk about it on Tuesday."),
        ("2026-11-03T14:30:00Z", "Hi there.", "P: Hello!", RENT, "P: Write to him before Friday.", "bye"),
        ("2026-11-04T04:59:59Z", OBOE),
        ("2026-11-04T18:00:00Z", REPLIED),
        ("2026-11-05T15:00:00Z", KAYAK),
    ):
        anna.talk(*lines, at=at, timezone="America/New_York")
    return anna


def test_a_date_alone_covers_that_whole_day(week):
    day = {"since": "2026-11-03", "until": "2026-11-03", "kinds": ["turn"]}
    assert {hit["text"] for hit in search(week, "what did we talk about", **day)[:2]} == {RENT, OBOE}
    assert search(week, "oboe", **day)[0]["text"] == OBOE
    assert not holding("monstera", search(week, "monstera", **day))
    assert not holding("oboe", search(week, "oboe", **day | {"until": "2026-11-03T00:00:00"}))


def test_a_days_talk_comes_first_however_it_is_asked_for(either_learner, week):
    for question in (
        "what did we talk about on Tuesday",
        "recap Tuesday's call for me",
        "what were we chatting about on the 3rd?",
        "what came up three days ago?",
    ):
        for way in (recall, search, by_tool):
            assert {hit["text"] for hit in way(week, question)[:2]} == {RENT, OBOE}, (way, question)


def test_a_subject_on_a_day_and_the_pals_words_on_a_day(week):
    for way in (recall, search):
        assert "rent" in way(week, "what did I say about my landlord on Tuesday?")[0]["text"]
        assert "replied" in way(week, "what did I say about my landlord on Wednesday?")[0]["text"]
        assert "Write to him" in way(week, "what did you tell me on Tuesday?")[0]["text"]


def test_a_question_about_a_lesson_to_come_is_not_one_about_talk(week):
    week.talk("My piano lesson on Tuesday is at four.", at="2026-11-05T20:00:00Z")
    for way in (recall, search):
        assert "four" in way(week, "what time is my lesson on Tuesday?")[0]["text"]


def test_last_time_is_the_conversation_before_this_one(week):
    call = bare_call(week, memory="on")
    call.say("Good afternoon, I have been out picking sloes.")
    assert recall_in(call, "where did we leave off?")[0]["text"] == KAYAK
    assert recall_in(call, "what did we talk about last time?") == []
    assert search(week, "our last conversation", conversation_id=call.id)[0]["text"] == KAYAK


def test_recall_is_quiet_about_a_day_with_no_talk_and_about_pleasantries(week):
    for message in (
        "what did we talk about on Sunday",
        "nice talking to you yesterday",
        "what shall we talk about today?",
        "how was your day yesterday?",
    ):
        assert recall(week, message) == [], message
