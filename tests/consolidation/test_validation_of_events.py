from datetime import date

import pytest

from consolidation.learners.interface import Citation, FollowUpChange, NewEvent, Proposal, SummaryLine
from consolidation.validation import validate
from tests.support.snapshots import known_event, snapshot


def cite(talk):
    return [Citation(turn.position, turn.text) for turn in talk.turns]


def checked(talk, kind, text, **fields):
    events = validate(Proposal(events=[NewEvent(kind, text, cite(talk), **fields)]), talk).events
    return events[0] if events else None


def march(day):
    return date(2026, 3, day)


def test_only_a_commitment_can_rest_on_the_pals_words_alone():
    talk = snapshot("P: I'll send the reading list.")
    assert checked(talk, "commitment", "Send the reading list", by="assistant").by == "assistant"
    assert checked(talk, "commitment", "Send a full refund", by="assistant") is None
    assert checked(talk, "commitment", "Send the reading list") is None
    assert checked(talk, "plan", "Send the reading list", by="assistant") is None


def test_the_pals_proposal_becomes_the_persons_commitment_only_when_they_agree():
    proposal, note = "P: Try ten minutes of scales each day.", "Will practise scales for 10 minutes a day"
    assert checked(snapshot(proposal, "Deal."), "commitment", note)
    assert checked(snapshot(proposal, "Hmm, perhaps."), "commitment", note) is None


def test_the_persons_words_stand_in_for_a_doubtful_event():
    said = "The replacement card never arrived."
    assert checked(snapshot(said), "milestone", "Received the replacement card").text == f"“{said}”"
    assert checked(snapshot(said), "thread", "Replacement card has not arrived").form == "note"


def test_an_invented_event_is_dropped():
    talk = snapshot("I have a board meeting on Thursday")
    assert checked(talk, "plan", "Board meeting")
    assert checked(talk, "plan", "Board meeting with Ingrid") is None
    assert checked(talk, "plan", "Having a tooth out") is None
    assert checked(talk, "party", "Board meeting") is None
    assert checked(talk, "plan", "Board meeting", settled_by="e4") is None


@pytest.mark.parametrize(
    ("said", "given", "expected"),
    [
        ("The audit is on Thursday", (march(5), march(5)), (march(5), march(5))),
        ("The audit is on Thursday", (march(6), march(6)), (march(5), march(5))),
        ("The audit is tomorrow", (march(2), None), (march(3), None)),
        ("The audit is the day after tomorrow", (march(4), None), (march(4), None)),
        ("The audit is next week", (march(15), march(9)), (march(9), march(15))),
        ("The audit is due by the 20th", (None, march(20)), (march(20), march(20))),
        ("The audit is on the 20th", (date(2023, 3, 20), None), (None, None)),
        ("The audit is on Thursday", (date.max, date.max), (None, None)),
    ],
)
def test_a_plans_dates_are_mended_or_cleared(said, given, expected):
    event = checked(snapshot(said), "plan", "Audit", starts_on=given[0], ends_on=given[1])
    assert (event.starts_on, event.ends_on) == expected


def test_a_milestone_may_lie_far_back():
    event = checked(snapshot("I graduated in 1998"), "milestone", "Graduated", starts_on=date(1998, 1, 1))
    assert event.starts_on == date(1998, 1, 1)


@pytest.mark.parametrize(
    ("lines", "outcome", "holds"),
    [
        (["P: How did the board meeting go?"], "asked", True),
        (["P: Lovely weather today."], "asked", False),
        (["The board meeting was awful"], "asked", False),
        (["The board meeting was awful"], "resolved", True),
        (["P: How did the board meeting go?", "Fine, thanks."], "resolved", True),
        (["P: How did the board meeting go?"], "resolved", False),
        (["P: I hope that the board meeting went well.", "mm"], "resolved", False),
        (["I baked a lemon cake"], "resolved", False),
        (["They pushed the meeting to Friday"], "moved", True),
    ],
)
def test_a_follow_up_changes_only_on_words_about_it(lines, outcome, holds):
    talk = snapshot(*lines, events=[known_event("e1", "Board meeting")])
    changes = [FollowUpChange(ref, outcome, cite(talk), march(6)) for ref in ("e1", "e2")]
    valid = validate(Proposal(follow_ups=changes), talk)
    assert [change.ref for change in valid.follow_ups] == ["e1"] * holds
    assert valid.dropped == 2 - holds


def test_a_summary_line_may_cite_the_pal_but_not_invent():
    talk = snapshot("P: Soak the kettle in vinegar overnight.")
    texts = ["The PAL suggested soaking the kettle in vinegar", "Confessed to cheating in an exam"]
    valid = validate(Proposal(summary=[SummaryLine(text, cite(talk)) for text in texts], dropped=2), talk)
    assert ([line.text for line in valid.summary], valid.dropped) == (texts[:1], 3)


def test_a_group_gets_no_summary():
    talk = snapshot("We finished chapter 4.", group="classroom-1")
    assert validate(Proposal(summary=[SummaryLine("Finished chapter 4", cite(talk))]), talk) == Proposal()
