import pytest

from tests.support.api import MONDAY, ok, under
from tests.support.learner import note, quote

WEDNESDAY, AHEAD, AFTER = "2026-03-04T10:00:00Z", "2026-03-05T10:00:00Z", "2026-03-27T10:00:00Z"
INTERVIEW = "I have a job interview on 12 March."


def change(memory, event, **fields):
    return memory.api.patch(f"{memory.url}/timeline/{event['event_id']}", fields)


def silenced(memory, said=INTERVIEW):
    call = memory.talk(said, at=MONDAY)
    (event,) = memory.events()
    return call, ok(change(memory, event, ask=False))


def assert_listed_and_never_asked(memory):
    assert "do not bring this up" in under("Coming up", memory.text(AHEAD))
    for at in (AHEAD, "2026-03-13T10:00:00Z", AFTER):
        assert memory.follow_ups(at) == []
        assert not under("Follow up", memory.text(at)) + under("Still open", memory.text(at))


@pytest.mark.parametrize(
    ("plan", "later"),
    [
        (INTERVIEW, "I'm so nervous about my interview on 12 March."),
        (INTERVIEW, "I'm really worried about the interview."),
        (INTERVIEW, "I'm meeting the hiring manager on 12 March."),
        (INTERVIEW, "They moved my interview to 19 March."),
        (INTERVIEW, "My interview is on 20 March."),
        (INTERVIEW, "I need to prepare for the interview this weekend."),
        ("I'm having knee surgery on 12 March.", "My operation is on the 12th and I'm terrified."),
        ("I'm having knee surgery on 12 March.", "I can't sleep, I keep worrying about the surgery."),
        ("My driving test is on 12 March.", "I'm dreading the 12th."),
        ("My driving test is on 12 March.", "The test has been postponed until 24 March."),
        ("I've got a court hearing on 12 March.", "I have to be in court on 12 March at ten."),
        ("I have a biopsy on 12 March.", "I'm going to the hospital for the biopsy next Thursday."),
    ],
)
def test_it_outlasts_a_later_mention_and_can_be_undone(anna, plan, later):
    first, event = silenced(anna, plan)
    second = anna.talk(later, at=WEDNESDAY)
    assert_listed_and_never_asked(anna)
    first.reprocess()
    second.reprocess()
    assert_listed_and_never_asked(anna)
    assert ok(change(anna, event, ask=True))["ask"] is True
    assert anna.follow_ups(AFTER)


@pytest.mark.parametrize(
    ("plan", "other", "word"),
    [
        (INTERVIEW, "I have a dentist appointment on 12 March.", "dentist"),
        (INTERVIEW, "I have another interview on 20 March.", "interview"),
        (INTERVIEW, "I'm flying to Lisbon on 12 March.", "Lisbon"),
        ("I have a maths exam on 12 March.", "I have a history exam on 13 March.", "history"),
        ("I have a board meeting on 12 March.", "I have a meeting with my landlord on 16 March.", "landlord"),
        ("I have a doctor's appointment on 12 March.", "I have a hair appointment on 12 March.", "hair"),
    ],
)
def test_another_plan_is_still_asked_about(anna, plan, other, word):
    silenced(anna, plan)
    anna.talk(other, at=WEDNESDAY)
    (asked,) = anna.follow_ups(AFTER)
    assert word.lower() in asked.lower()


def test_a_new_occasion_after_it_is_over_is_asked_about(anna):
    silenced(anna)
    anna.talk("I have a job interview on 25 March.", at="2026-03-20T10:00:00Z")
    assert len(anna.follow_ups(AFTER)) == 1


@pytest.mark.parametrize("reason", ["wrong", "changed"])
@pytest.mark.parametrize("fields", [{"starts_on": "2026-03-19"}, {"text": "Has a panel interview"}])
def test_it_outlasts_a_correction(anna, reason, fields):
    call, event = silenced(anna)
    event = ok(change(anna, event, reason=reason, **fields))
    call.reprocess()
    assert_listed_and_never_asked(anna)
    ok(change(anna, event, ask=True))
    assert len(anna.follow_ups(AFTER)) == 1


def test_it_covers_the_mentions_that_are_there_already_and_so_does_undoing_it(anna, learner):
    worry = "I'm so nervous about the interview."
    learner.proposes(note("Has a job interview", INTERVIEW, kind="plan", follow_up=True))
    anna.talk(INTERVIEW, at=MONDAY)
    learner.proposes(quote(worry, kind="thread", follow_up=True))
    anna.talk(worry, at=WEDNESDAY)
    ok(change(anna, anna.event("job"), ask=False))
    assert anna.follow_ups(AFTER) == []
    ok(change(anna, anna.event("job"), ask=True))
    assert len(anna.follow_ups(AFTER)) == 2


def test_it_covers_a_mention_that_is_added_directly(anna):
    for text in ("Is worried about the mortgage", "Has no answer on the mortgage"):
        event = ok(anna.api.post(f"{anna.url}/timeline", {"kind": "thread", "text": text}))
        if "worried" in text:
            ok(change(anna, event, ask=False))
    assert anna.follow_ups() == []


def test_it_is_carried_by_an_export(anna, rival):
    silenced(anna)
    ok(rival.post("/v2/memory-stores/import", ok(anna.api.get(f"{anna.url}/export"))))
    moved = rival.person("anna")
    moved.talk("I'm so nervous about my interview on 12 March.", at=WEDNESDAY)
    assert_listed_and_never_asked(moved)


def test_an_older_client_sees_it_as_closed_and_a_second_press_adds_nothing(anna):
    _, event = silenced(anna)
    assert (event["ask"], event["follow_up"]) == (False, "resolved")
    ok(change(anna, event, ask=False))
    assert str(ok(anna.api.get(f"{anna.url}/audit"))).count("follow_up.dismissed") == 1
    hits = anna.search("interview")
    assert [hit["ask"] for hit in hits if hit.get("event_id") == event["event_id"]] == [False]


def test_what_cannot_be_asked_about_is_refused(anna):
    _, event = silenced(anna)
    assert "ask" in change(anna, event, ask="no").json()["fields"]
    assert change(anna, anna.event("", kind="conversation"), ask=False).json()["code"] == "no_follow_up"
    ok(change(anna, event, starts_on="2026-03-19", reason="changed"))
    assert change(anna, event, ask=True).json()["code"] == "not_current"


@pytest.mark.parametrize(
    "promise",
    ["I'll ask you how the interview went next time.", "I'll remind you about your job interview tomorrow."],
)
def test_the_pals_promise_to_ask_does_not_undo_the_choice(anna, promise):
    silenced(anna)
    anna.talk("Bye for now.", f"P: {promise}", at=WEDNESDAY)
    assert any(event["by"] == "assistant" for event in anna.events("interview"))
    assert_listed_and_never_asked(anna)
