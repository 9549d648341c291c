from datetime import datetime

from memory.context.explaining import Why, explain_context
from memory.models import Store
from tests.support.api import MONDAY, ok


def explain(memory, day="2026-03-03", **options):
    at = datetime.fromisoformat(f"{day}T12:00:00Z")
    return explain_context(Store.objects.get(id=memory.id), at, **options)


def why(memory, text, *arguments, **options):
    left_out = explain(memory, *arguments, **options).left_out
    return next((why for why, items in left_out.items() if any(i.text == text for i in items)), None)


def add_plan(memory, text, starts_on):
    return ok(
        memory.api.post(f"{memory.url}/timeline", {"kind": "plan", "text": text, "starts_on": starts_on})
    )


def test_every_item_is_either_in_the_context_or_left_out_for_one_reason(anna):
    anna.pin("Reads at grade 3.")
    anna.talk("I live in Leeds. I read at grade 8. I have an exam on Friday.", at="2026-01-05T10:00:00Z")
    anna.talk("I live in York. I play the oboe. I love olives.", at=MONDAY)
    store = Store.objects.get()
    everything = sorted(item.id for items in (store.pins, store.facts, store.events) for item in items.all())
    for budget in (0, 60, 1200):
        explanation = explain(anna, max_tokens=budget)
        left_out = [item.id for items in explanation.left_out.values() for item in items]
        assert sorted([*left_out, *(line.id for line in explanation.context.lines if line.id)]) == everything


def test_a_fact_is_left_out_for_the_reason_that_holds_on_the_day(anna):
    anna.pin("Reads at grade 3.", expires_at="2026-04-01T00:00:00Z")
    anna.talk("I live in Leeds.", at="2026-01-05T10:00:00Z")
    anna.talk("I live in York. I read at grade 8. I've got a cold this week.", at=MONDAY)
    cold, york = anna.fact("cold", history="true")["text"], anna.fact("York")["text"]
    grade = anna.fact("grade 8")["text"]
    assert why(anna, york) is None
    assert why(anna, york, max_tokens=0) == Why.BUDGET
    assert why(anna, "Lives in Leeds", max_tokens=0) == Why.HISTORY
    assert why(anna, grade) == Why.PIN_WINS
    assert why(anna, grade, "2026-05-01") is None
    assert why(anna, "Reads at grade 3.", "2026-05-01") == Why.PIN_EXPIRED
    assert (why(anna, cold), why(anna, cold, "2026-05-01")) == (None, Why.LAPSED)
    anna.set(paused=True)
    assert why(anna, york) == Why.WITHHELD


def test_a_plan_is_left_out_when_it_is_far_off_or_long_past(anna):
    for day in range(10, 18):
        add_plan(anna, f"Recital {day}", f"2026-03-{day}")
    assert why(anna, "Recital 10") is None
    assert why(anna, "Recital 17") == Why.FURTHER_AHEAD
    assert why(anna, "Recital 17", "2026-09-01") == Why.STALE


def test_what_a_paused_member_told_a_group_is_left_out(acme, anna):
    anna.talk("We finished chapter 4.", group_tags=["class"], at=MONDAY)
    group = acme.group("class")
    assert not explain(group).left_out
    anna.set(paused=True)
    assert list(explain(group).left_out) == [Why.SPEAKER_WITHHELD]
