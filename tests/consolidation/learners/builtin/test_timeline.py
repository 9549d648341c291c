from datetime import date

import pytest

from tests.consolidation.learners.builtin.talk import (
    FRIDAY,
    THURSDAY,
    WEDNESDAY,
    learn,
    propose,
    remembered,
    texts,
)

MEETING = "sorry, I'm distracted, I've got a board meeting on Thursday"


@pytest.mark.parametrize(
    ("said", "text", "day"),
    [
        (MEETING, "Board meeting", 14),
        ("um so i've got this dentist appointment tomorrow", "Dentist appointment", 12),
        ("Can you help me prepare for my driving test on Friday?", "Driving test", 15),
        ("Sorry if I'm slow, big presentation on Wednesday.", "Big presentation", 13),
        ("I was up late preparing for Thursday's investor call.", "Investor call", 14),
        ("My exam is on Thursday, no wait, Friday.", "Exam", 15),
        ("I'm flying to Lisbon in two weeks.", "Flying to Lisbon", 25),
        ("I'll call the bank tomorrow", "Will call the bank", 12),
    ],
)
def test_a_dated_plan_waits_for_a_follow_up(said, text, day):
    waiting = [event for event in learn(said).events if event.follow_up]
    assert [(text.lower() in e.text.lower(), e.starts_on) for e in waiting] == [(True, date(2024, 3, day))]


@pytest.mark.parametrize(
    ("said", "text", "day"),
    [
        ("I adopted a tortoise yesterday.", "Adopted a tortoise", 13),
        ("i bought a kayak two days ago", "Bought a kayak", 12),
        ("I passed my driving test last Friday!", "Passed their driving test", 8),
    ],
)
def test_what_happened_is_dated_by_the_conversations_clock(said, text, day):
    (event,) = learn(said, at=THURSDAY).events
    assert (event.text, event.starts_on, event.follow_up) == (text, date(2024, 3, day), False)


@pytest.mark.parametrize(
    ("said", "plan", "hope"),
    [
        ("My surgery is on the 12th. I'm hoping my sister can stay with me after.", "Surgery", "sister"),
        ("my operation's on the 12th um i'm not sure yet if my brother can come", "Operation", "brother"),
    ],
)
def test_a_hope_stays_open_beside_the_plan(said, plan, hope):
    first, second = learn(said, role="patient_education").events
    assert (plan.lower() in first.text.lower(), first.starts_on) == (True, date(2024, 3, 12))
    assert (second.kind, second.follow_up, hope in second.text) == ("thread", True, True)


@pytest.mark.parametrize(
    ("said", "obstacle"),
    [
        ("I'll run Tuesday mornings, but meetings keep landing on that slot.", "meetings"),
        ("my plan is to walk at lunchtime every day only thing is it's always raining", "raining"),
    ],
)
def test_a_goal_recurs_and_its_obstacle_is_followed_up(said, obstacle):
    events = learn(said, role="coach").events
    assert events[0].recurs_days == 7
    assert [event.follow_up for event in events if obstacle in event.text] == [True]


@pytest.mark.parametrize(
    "said",
    [
        "Security won't sign off until the data-retention questions are answered.",
        "procurement is holding things up over the liability clause",
        "The deal is stuck because our VP wants a discount.",
    ],
)
def test_a_blocker_is_an_open_thread(said):
    assert [(event.kind, event.follow_up) for event in learn(said, role="sales").events] == [("thread", True)]


def test_the_pals_promise_is_its_commitment():
    (event,) = learn("P: Sorry about that. I'll email you a returns label by Wednesday.", "ok").events
    assert (event.by, event.text, event.starts_on) == (
        "assistant",
        "“I'll email you a returns label by Wednesday.”",
        WEDNESDAY.date(),
    )


@pytest.mark.parametrize(
    ("lines", "outcomes"),
    [
        (["P: How did the board meeting go?"], ["asked"]),
        (["P: How did the meeting go?", "fine thanks"], ["asked", "resolved"]),
        (["P: How did the meeting go?", "I haven't had it yet"], ["asked", "mentioned"]),
        (["P: How did the meeting go?", "It was postponed to next Monday."], ["asked", "moved"]),
        (["the meeting went really well"], ["resolved"]),
        (["The board meeting got cancelled."], ["resolved"]),
        (["I have a staff meeting tomorrow."], []),
        (["P: How was your weekend?", "Lovely."], []),
    ],
)
def test_a_follow_up_is_asked_resolved_or_moved(lines, outcomes):
    assert [
        change.outcome for change in learn(*lines, at=FRIDAY, **remembered(MEETING)).follow_ups
    ] == outcomes


def test_the_pal_may_ask_in_other_words():
    known = remembered("I'm getting my wisdom teeth out on the 14th")
    proposal = learn("P: How are you feeling after the extraction?", at=FRIDAY, **known)
    assert [change.outcome for change in proposal.follow_ups] == ["asked"]


def test_a_moved_plan_takes_the_new_day_and_is_not_added_again():
    proposal = learn("They pushed the board meeting to the 28th.", at=WEDNESDAY, **remembered(MEETING))
    assert [(change.outcome, change.starts_on) for change in proposal.follow_ups] == [
        ("moved", date(2024, 3, 28))
    ]
    assert not any(event.follow_up for event in proposal.events)


def test_a_plan_that_arrives_after_its_outcome_is_already_settled():
    known = remembered("My board meeting went badly yesterday.", at=FRIDAY)
    assert [event.settled_by for event in learn(MEETING, **known).events] == ["e0"]


def test_a_conversation_that_taught_nothing_still_has_a_summary_unless_it_was_small_talk():
    assert texts(learn("Can you explain photosynthesis?").summary) == ["Talked about photosynthesis."]
    assert propose("hi how are you", "P: Well!", "ok bye").summary == []


def test_a_reply_of_only_noises_settles_nothing():
    proposal = learn("P: How did the board meeting go?", "Oh. Ugh.", at=FRIDAY, **remembered(MEETING))
    assert [change.outcome for change in proposal.follow_ups] == ["asked"]
