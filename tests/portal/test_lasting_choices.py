"""Don't ask, and offered corrections, in the memory center and the console."""

from datetime import timedelta

from django.utils.timezone import localdate

from tests.support.api import ok
from tests.support.center import Visitor, event_path, fact_path
from tests.support.console import Staff


def add(memory, *texts):
    for text in texts:
        ok(memory.api.post(f"{memory.url}/profile", {"text": text}))


def plan(memory, text, days):
    day = str(localdate() + timedelta(days=days))
    return ok(memory.api.post(f"{memory.url}/timeline", {"kind": "plan", "text": text, "starts_on": day}))


def test_the_person_stops_a_question_and_allows_it_again(anna):
    visitor = Visitor(anna)
    plan(anna, "Biopsy", -1)
    page = visitor.send(event_path(anna, "Biopsy", "do-not-ask"))
    assert "is told not to ask about this. Allow asking" in page
    assert anna.follow_ups() == []
    assert "do not bring this up" in anna.text()
    assert "will ask how it went" in visitor.send(event_path(anna, "Biopsy", "ask"))
    assert anna.follow_ups() == ["Biopsy"]


def test_staff_see_the_choice_and_can_undo_it(anna):
    staff, event = Staff(anna), plan(anna, "Biopsy", 3)
    staff.do(f"/timeline/{event['event_id']}/dismiss")
    assert "Coming up Don't ask" in staff.read("/timeline")
    staff.do(f"/timeline/{event['event_id']}/ask")
    assert anna.event("Biopsy")["ask"]


def test_the_person_ticks_where_else_to_correct_and_never_sees_the_developers_pins(anna):
    visitor = Visitor(anna)
    add(anna, "Has a dog called Rex", "Rex is a labrador", "Uncle Rex lives in Hull")
    anna.pin("Rex bit the courier.", hidden=True)
    visitor.send("/notes", text="Ask after Rex")
    offer = fact_path(anna, "called", "related-corrections")
    page = visitor.send(fact_path(anna, "called", "wrong"), text="Has a dog called Max", version=1)
    assert "Becomes: Max is a labrador" in page
    assert "Becomes: Ask after Max" in page
    assert "courier" not in page
    ticked = [anna.fact("labrador")["fact_id"], "no longer offered"]
    assert "Changed in 1 more place" in visitor.send(offer, also=ticked)
    assert "Nothing else was changed" in visitor.send(offer, also=ticked)
    assert anna.fact("Max is a labrador")
    assert anna.fact("Uncle Rex")
    visitor.send(offer, also="all")
    assert [line for line in anna.text().splitlines() if "Rex" in line] == ["- Rex bit the courier."]


def test_staff_are_offered_the_correction_too(anna):
    staff = Staff(anna)
    add(anna, "Works at Acme", "Cycles to Acme")
    path = f"/facts/{anna.fact('Works')['fact_id']}"
    staff.do(f"{path}/correct", text="Works at Initech", reason="wrong", version=1)
    assert "Becomes: Cycles to Initech" in staff.read(f"{path}/related-corrections")
    staff.do(f"{path}/related-corrections", also="all")
    assert "Acme" not in anna.text()


def test_a_member_is_not_offered_what_others_gave_to_the_group(acme, anna):
    group = acme.group("class")
    anna.talk("We finished chapter 4.", group_tags=["class"])
    add(group, "The test covers chapter 4")
    (own,) = group.facts("finished") + group.events("finished")
    path = f"/facts/{own['fact_id']}" if "fact_id" in own else f"/events/{own['event_id']}"
    page = Visitor(anna).send(f"{path}/wrong", text=own["text"].replace("4", "5"), version=1)
    assert "chapter 5" in page
    assert "covers" not in page
