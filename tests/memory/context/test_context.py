from datetime import UTC, datetime

import pytest

from memory.models import ProfileFact
from memory.text.token_count import count_tokens
from tests.support.api import MONDAY
from tests.support.queries import statements

WHEN = datetime(2026, 3, 1, tzinfo=UTC)


def add_facts(person, texts, **fields):
    fields = {"section": "background", "valid_from": WHEN, "confirmed_at": WHEN} | fields
    ProfileFact.objects.bulk_create(ProfileFact(store_id=person.id, text=text, **fields) for text in texts)


def chatter(count):
    return [f"Enjoyed episode {number} of a long series" for number in range(count)]


def test_pins_come_first_then_the_profile_then_the_timeline_and_no_model_is_called(anna, request):
    anna.talk("I live in Leeds. I adopted a tortoise yesterday.", "How do I descale a samovar?", at=MONDAY)
    anna.pin("Prefers large type.")
    model = request.getfixturevalue("model")
    text = anna.start(at=MONDAY).context
    assert text.index("large type") < text.index("Lives in Leeds") < text.index("samovar")
    assert "Use it where it helps, and say when you are recalling" in text
    assert model.requests == []


def test_a_new_person_gets_a_context_that_says_so(anna):
    assert "no memories" in anna.text()


@pytest.mark.parametrize("budget", [100, 300, 1200, 5000])
def test_the_budget_holds_and_is_used(anna, budget):
    add_facts(anna, chatter(800))
    context = anna.context(MONDAY, max_tokens=budget)
    assert 0.7 * budget < context["tokens"] <= budget
    assert context["tokens"] == count_tokens(context["text"])


def test_pins_are_never_cut(anna):
    pins = [f"{number} {'word ' * 300}end" for number in range(5)]
    for pin in pins:
        anna.pin(pin)
    assert all(pin in anna.text(max_tokens=0) for pin in pins)


def test_an_old_allergy_outlasts_any_amount_of_fresh_chatter(anna):
    old = datetime(2020, 1, 1, tzinfo=UTC)
    add_facts(anna, chatter(500), salience=1.0, mentions=9)
    add_facts(
        anna,
        [f"Was once known as Number {n}" for n in range(200)],
        section="identity",
        essential=True,
        salience=1.0,
    )
    add_facts(
        anna,
        ["Is allergic to walnuts"],
        section="constraints",
        essential=True,
        salience=0.4,
        confirmed_at=old,
    )
    assert "walnuts" in anna.text(MONDAY, max_tokens=80)


@pytest.mark.parametrize(
    "edge",
    [
        {"salience": 0.9},
        {"mentions": 4},
        {"confirmed_at": datetime(2026, 3, 2, tzinfo=UTC)},
        {"section": "goals"},
    ],
)
def test_salience_reinforcement_recency_and_the_role_each_decide(anna, edge):
    add_facts(anna, chatter(200), confirmed_at=datetime(2025, 6, 1, tzinfo=UTC))
    add_facts(anna, ["Keeps bees"], **{"confirmed_at": datetime(2025, 6, 1, tzinfo=UTC)} | edge)
    assert "bees" in anna.text(MONDAY, max_tokens=100)


def test_a_follow_up_looks_as_it_does_on_the_timeline(anna):
    anna.talk("I have a board meeting on Thursday.", at=MONDAY)
    anna.talk("I'm preparing for the board meeting.", at="2026-03-03T10:00:00Z")
    friday = "2026-03-06T10:00:00Z"
    assert anna.context(friday)["follow_ups"] == anna.events("board", kind="plan", at=friday) != []


@pytest.mark.parametrize(
    ("act", "most"),
    [(lambda person: person.context(MONDAY), 12), (lambda person: person.start(at=MONDAY), 24)],
)
def test_the_query_count_does_not_grow_with_the_history(anna, act, most):
    counts = []
    for months in (range(1, 2), range(2, 12)):
        for month in months:
            anna.talk(
                f"I bought {month} teapots yesterday. I speak Welsh.", at=f"2025-{month:02}-05T10:00:00Z"
            )
        with statements() as queries:
            act(anna)
        # A key's first request in a minute also notes when it was last used.
        counts.append(sum("last_used_at" not in query for query in queries))
    assert counts[0] == counts[1] <= most
