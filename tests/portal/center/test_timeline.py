from datetime import timedelta

import pytest
from django.utils.timezone import localdate, now

from tests.support.api import ok
from tests.support.center import event_path

HOBBIES = ["oboe", "chess", "tennis", "piano", "golf", "cricket", "banjo"]


def plan(memory, text, days):
    day = localdate() + timedelta(days=days)
    ok(memory.api.post(f"{memory.url}/timeline", {"kind": "plan", "text": text, "starts_on": str(day)}))


def test_what_is_coming_up_is_on_top_soonest_first(anna, visitor):
    anna.talk("I play the oboe.")
    plan(anna, "Driving test", 9)
    plan(anna, "Board meeting", 2)
    page = visitor.read("/timeline")
    places = [page.index(words) for words in ("Coming up", "Board meeting", "Driving test", "You talked")]
    assert places == sorted(places)


def test_do_not_ask_keeps_the_event_and_drops_the_question(anna, visitor):
    plan(anna, "Board meeting", -1)
    assert anna.follow_ups() == ["Board meeting"]
    assert "will ask how it went" in visitor.read("/timeline")
    page = visitor.send(event_path(anna, "Board", "do-not-ask"))
    assert "Board meeting" in page
    assert "will ask how it went" not in page
    assert anna.follow_ups() == []


def test_a_plan_can_be_moved_to_another_day(anna, visitor):
    plan(anna, "Board meeting", 2)
    later = str(localdate() + timedelta(days=20))
    page = visitor.send(event_path(anna, "Board", "changed"), text="Board meeting", day=later, version=1)
    assert "What it was before" in page
    assert later in [event["starts_on"] for event in anna.events("Board") if event["follow_up"]]


@pytest.mark.parametrize("day", ["0001-01-01", "9999-12-31", ""])
def test_any_date_or_none_leaves_the_pages_and_the_context_working(anna, visitor, day):
    plan(anna, "Board meeting", 2)
    page = visitor.send(event_path(anna, "Board", "wrong"), text="Board dinner", day=day, version=1)
    assert "Board dinner" in page
    assert anna.event("Board")["starts_on"] == (day or None)
    assert "Board meeting" not in anna.text()


def test_older_times_are_folded_under_their_roll_ups_and_nothing_is_left_out(anna, visitor):
    for hobby, days in zip(HOBBIES, (500, 499, 100, 20, 3, 2, 1), strict=True):
        anna.talk(f"I play {hobby}.", at=(now() - timedelta(days=days)).isoformat())
    stretches = visitor.get("/timeline").context["stretches"]
    folded = " ".join(entry.item.text for stretch in stretches if stretch.rollup for entry in stretch.entries)
    assert [hobby for hobby in HOBBIES if hobby in folded] == HOBBIES[:3]
    page = visitor.read("/timeline")
    assert all(summary["text"].removeprefix("Talked") in page for summary in anna.events(kind="conversation"))


def test_a_roll_up_can_be_forgotten_but_not_edited(anna, visitor):
    for hobby, days in zip(HOBBIES, (100, 3, 2, 1), strict=False):
        anna.talk(f"I play {hobby}.", at=(now() - timedelta(days=days)).isoformat())
    assert visitor.get(event_path(anna, "oboe", "wrong", kind="rollup")).status_code == 404
    visitor.send(event_path(anna, "oboe", "forget", kind="rollup"))
    assert "oboe" not in visitor.read("/timeline")
