"""What the product is for, through the API and the built-in learner, each case in two wordings."""

import re
from datetime import date, timedelta

import pytest

from tests.support.api import MONDAY, ok, under

WEDNESDAY, FRIDAY, SATURDAY = (f"2026-03-{day:02}T10:00:00Z" for day in (4, 6, 7))
JUNE = "2026-06-08T10:00:00Z"


PLANS = pytest.mark.parametrize(
    ("said", "word", "asked", "told"),
    [
        (
            "sorry, I'm distracted, I've got a board meeting on Thursday",
            "board meeting",
            "P: How did the board meeting go?",
            "The board meeting went really well.",
        ),
        (
            "anyway um my driving test is this thursday so i should go",
            "driving test",
            "P: So, did you pass your driving test?",
            "i passed my driving test",
        ),
    ],
)


@PLANS
def test_a_plan_comes_up_then_is_followed_up_then_fades(anna, said, word, asked, told):
    anna.talk(said, at=MONDAY)
    assert word in under("Coming up", anna.text(WEDNESDAY))
    assert anna.follow_ups(WEDNESDAY) == []
    assert word in under("Follow up", anna.text(FRIDAY))
    (event,) = anna.context(FRIDAY)["follow_ups"]
    assert (event["starts_on"], event["follow_up"]) == ("2026-03-05", "waiting")
    assert word not in anna.text(JUNE).lower()
    assert anna.event(word, at=JUNE)["follow_up"] == "expired"


@PLANS
@pytest.mark.parametrize("outcome", ["asked", "resolved"])
def test_a_follow_up_ends_once_asked_or_answered(anna, said, word, asked, told, outcome):
    anna.talk(said, at=MONDAY)
    plan = anna.event(word)
    anna.talk(*([asked, "Can we talk about something else?"] if outcome == "asked" else [told]), at=FRIDAY)
    assert anna.follow_ups(SATURDAY) == []
    assert [e["follow_up"] for e in anna.events(at=SATURDAY) if e["event_id"] == plan["event_id"]] == [
        outcome
    ]


@PLANS
def test_an_outcome_that_arrives_first_still_settles_the_plan(anna, said, word, asked, told):
    anna.talk(told, at=FRIDAY)
    anna.talk(said, at=MONDAY)
    assert anna.follow_ups(SATURDAY) == []


def test_asking_ahead_of_the_day_does_not_use_up_the_follow_up(anna):
    anna.talk("I have a board meeting on Thursday.", at=MONDAY)
    anna.talk("P: How are you feeling about the board meeting?", "Okay.", at=WEDNESDAY)
    assert len(anna.follow_ups(FRIDAY)) == 1


def test_a_moved_plan_comes_due_on_its_new_date(anna):
    anna.talk("I have a board meeting on Thursday.", at=MONDAY)
    anna.talk("The board meeting has been moved to March 12.", at=WEDNESDAY)
    assert anna.follow_ups(FRIDAY) == []
    assert len(anna.follow_ups("2026-03-13T10:00:00Z")) == 1


def test_a_follow_up_is_offered_in_three_real_conversations_at_most(anna):
    anna.talk("I have a board meeting on Thursday.", at=MONDAY)
    for _ in range(4):
        anna.context(FRIDAY)
        anna.talk("Hello.", at=FRIDAY)
        anna.start(at=FRIDAY).end()
    for _ in range(3):
        call = anna.start(at=FRIDAY)
        assert "board" in under("Follow up", anna.start(at=FRIDAY, conversation_id=call.id).context)
        call.end("Hello.")
    assert "board" not in anna.start(at=FRIDAY).context.lower()
    assert anna.event("board", at=FRIDAY)["follow_up"] == "expired"


def test_a_context_leads_with_three_follow_ups_at_most(anna):
    plans = ["a dentist appointment", "a job interview", "a piano exam", "a board meeting", "a house viewing"]
    anna.talk(*(f"I have {plan} on Thursday." for plan in plans), at=MONDAY)
    assert (len(anna.events()), len(anna.follow_ups(FRIDAY))) == (5, 3)


@pytest.mark.parametrize(
    ("explained", "said", "worked", "practice"),
    [
        (
            "P: Think of a pizza cut into eight slices. Three slices are three eighths.",
            "oh, that makes sense now! I still get lost when the bottoms are different",
            "pizza",
            "bottoms",
        ),
        (
            "P: Picture a lift going down past the ground floor into the basement. Those are negatives.",
            "ahh okay now i get it but i keep messing up when you multiply them",
            "basement",
            "multiply",
        ),
    ],
)
def test_a_tutor_keeps_the_explanation_that_worked_and_what_needs_practice(
    acme, explained, said, worked, practice
):
    anna = acme.person_of("tutor")
    anna.talk(explained, said, at=MONDAY)
    assert worked in anna.text(JUNE)
    assert practice in anna.text(WEDNESDAY)
    assert {source["role"] for source in anna.fact(worked)["sources"]} == {"user", "assistant"}


@pytest.mark.parametrize(
    ("said", "past", "hope"),
    [
        ("My surgery is on the 12th. I'm hoping my sister can stay with me after.", "surgery", "sister"),
        ("they booked my hip operation for march 11 and i hope my son can drive me home", "operation", "son"),
    ],
)
def test_a_patients_surgery_is_past_and_their_hope_is_open(acme, said, past, hope):
    anna = acme.person_of("patient_education")
    anna.talk(said, at=MONDAY)
    lines = under("Follow up", anna.text("2026-03-14T10:00:00Z")).splitlines()
    assert any(past in line and "now past" in line for line in lines)
    assert any(hope in line and "open since" in line for line in lines)


@pytest.mark.parametrize(
    ("said", "word"),
    [("I don't have a screwdriver.", "screwdriver"), ("thing is i haven't got a ladder", "ladder")],
)
def test_support_holds_a_constraint(acme, said, word):
    anna = acme.person_of("support")
    anna.talk(said, at=MONDAY)
    assert word in under("Constraints", anna.text(WEDNESDAY))


@pytest.mark.parametrize(
    ("said", "goal", "obstacle"),
    [
        ("I'll run Tuesday mornings, but meetings keep landing on that slot.", "run", "meetings"),
        ("i want to meditate every evening but the kids keep interrupting", "meditate", "kids"),
    ],
)
def test_a_coach_follows_up_on_the_obstacle_as_well_as_the_goal(acme, said, goal, obstacle):
    anna = acme.person_of("coach")
    anna.talk(said, at=MONDAY)
    leading = under("Follow up", anna.text("2026-03-11T10:00:00Z"))
    assert goal in leading
    assert obstacle in leading


def test_an_ongoing_goal_comes_due_again(acme):
    anna = acme.person_of("coach")
    anna.talk("I want to meditate every evening.", at=MONDAY)
    assert anna.follow_ups("2026-03-09T10:00:00Z")
    anna.talk("P: How is the evening meditation going?", "Fine.", at="2026-03-09T10:00:00Z")
    assert anna.follow_ups("2026-03-10T10:00:00Z") == []
    assert "meditate" in anna.follow_ups("2026-04-20T10:00:00Z")[0]


@pytest.mark.parametrize(
    ("said", "word"),
    [
        ("Security won't sign off until the data-retention questions are answered.", "data-retention"),
        ("we're still waiting on legal to approve the contract", "legal"),
    ],
)
def test_sales_opens_at_the_blocker(acme, said, word):
    anna = acme.person_of("sales")
    anna.talk("We have forty agents.", said, at=MONDAY)
    assert word in anna.follow_ups(FRIDAY)[0]


@pytest.mark.parametrize(
    ("said", "school", "sport"),
    [
        ("I have an algebra test on Friday. I'm training for a half marathon.", "algebra", "marathon"),
        ("i'm struggling with my chemistry homework and i want to swim twice a week", "chemistry", "swim"),
    ],
)
def test_each_role_keeps_what_it_needs_of_the_same_chat(acme, said, school, sport):
    kept = {}
    for role in ("tutor", "coach"):
        anna = acme.person_of(role)
        anna.talk(said, at=MONDAY)
        text = anna.text(WEDNESDAY).lower()
        kept[role] = (school in text, sport in text)
    assert kept == {"tutor": (True, False), "coach": (False, True)}


@pytest.mark.parametrize(
    "requests",
    [
        (
            "Please keep your answers shorter.",
            "Shorter answers, please.",
            "Can you make your answers shorter?",
        ),
        ("that's way too long", "be brief please", "could you keep it short"),
    ],
)
def test_repeated_requests_become_one_standing_rule(anna, requests):
    calls = [
        anna.talk("P: Here is a long answer.", said, at=at)
        for said, at in zip(requests, (MONDAY, WEDNESDAY, FRIDAY), strict=True)
    ]
    (rule,) = anna.facts()
    assert rule["section"] == "approach"
    assert [source["conversation_id"] for source in rule["sources"]] == [call.id for call in calls]


@pytest.mark.parametrize(
    ("said", "passing", "lasting"),
    [
        ("I've got a cold this week. I'm allergic to peanuts.", "cold", "peanuts"),
        ("i have a headache today also i'm allergic to latex", "headache", "latex"),
    ],
)
def test_a_passing_state_lapses_and_an_allergy_does_not(anna, said, passing, lasting):
    anna.talk(said, at=MONDAY)
    assert passing in anna.text("2026-03-02T18:00:00Z")
    assert passing not in anna.text("2026-04-02T10:00:00Z")
    assert lasting in anna.text("2028-04-02T10:00:00Z")


THINGS = re.findall(
    r"\w+",
    """kayak banjo telescope loom canoe easel kiln drum accordion tandem hammock sundial abacus harp
    microscope trampoline anvil birdhouse compass lantern typewriter wheelbarrow snorkel kite tuba bonsai""",
)


@pytest.mark.parametrize("wording", ["I bought a {} {} yesterday.", "how do i look after a {} {}"])
def test_two_years_of_weekly_talks_fit_the_same_budget(anna, wording):
    first = date(2024, 3, 4)
    anna.talk("I'm allergic to peanuts.", at=f"{first - timedelta(days=1)}T10:00:00Z")
    topics = [(colour, thing) for colour in ("red", "green", "wooden", "silver") for thing in THINGS]
    for week, topic in enumerate(topics):
        anna.start(wording.format(*topic), ended=True, at=f"{first + timedelta(weeks=week)}T10:00:00Z")
    anna.talk("Hello.", at="2026-02-24T10:00:00Z")
    context = anna.context(MONDAY)
    assert context["tokens"] <= 1200
    assert all(" ".join(topic) in context["text"] for topic in topics[-3:])
    assert all(
        label in under("Earlier", context["text"]) for label in ("week of", "november 2025", "in 2024")
    )
    assert {event["period"] for event in anna.events(kind="rollup")} == {"week", "month", "year"}
    assert sum(event["rolled_into"] is None for event in anna.events(kind="conversation")) == 3
    assert "peanuts" in anna.text(MONDAY, max_tokens=60)
    assert anna.search("red kayak", kinds=["turn"])[0]["said_at"].startswith("2024-03-04")


@pytest.mark.parametrize(
    ("pinned", "said", "word"),
    [("Reads at grade 3.", "I read at grade 8.", "grade 8"), ("Lives in Leeds.", "i live in york", "ork")],
)
@pytest.mark.parametrize("pin_first", [True, False])
def test_a_pin_wins_over_what_is_learned_and_the_conflict_is_recorded(anna, pinned, said, word, pin_first):
    pin = anna.pin(pinned) if pin_first else None
    anna.talk(said, "I speak Welsh.", at=MONDAY)
    pin = pin or anna.pin(pinned)
    text = anna.text(WEDNESDAY)
    assert text.split("\n- ")[1].startswith(f"{pinned}\n")
    assert word not in text
    assert anna.fact(word)["conflicts_with_pin"] == pin["memory_id"]
    ok(anna.api.delete(f"{anna.url}/pinned/{pin['memory_id']}"))
    assert word in anna.text(WEDNESDAY)
