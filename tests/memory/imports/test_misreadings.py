"""Ordinary files in which words could go to the wrong speaker, person or time."""

import pytest

from memory.errors import Refused
from memory.imports.formats.entries import Problem
from portal.console.pals.trial import read_pasted
from tests.support.files import LOG, lines, read, said

CALL = [("assistant", "Tea?"), ("user", "Yes.")]


def cues(*texts):
    timed = (f"00:0{at}.000 --> 00:0{at}.900\n{text}" for at, text in enumerate(texts))
    return "\n\n".join(["WEBVTT", *timed])


@pytest.mark.parametrize(
    "content",
    [
        "[3/14/26, 4:00:00\u202fPM] Maya: Tea?\n\u200e[3/14/26, 4:01:00\u202fPM] Anna: Yes.",
        "14/03/2026, 16:00 - +47 123 456: Tea?\n14/03/2026, 16:01 - Anna: Yes.\n14/03/2026, 16:02 - Left",
        "2026-03-02T16:00:00+01:00 Maya: Tea?\n2026-03-02T16:01:00+01:00 Anna: Yes.",
        "00:00:01\nMaya: Tea?\n00:00:05\nAnna: Yes.",
        "00:01-00:04 Maya: Tea?\n00:05-00:06 Anna: Yes.",
        "### Maya:\nTea?\n### Anna:\nYes.",
        "- Maya: Tea?\n- Anna: Yes.",
        "ChatGPT said:\nTea?\nYou said:\nYes.",
        "```csv\nName,Message\nMaya,Tea?\nName,Message\nAnna,Yes.\n```",
        "role,text\nassistant,Tea?\nuser,<user_emotions>Sad.</user_emotions> Yes.",
    ],
)
def test_other_layouts_of_one_call(content):
    assert said(*read(content, participant="anna")) == CALL


@pytest.mark.parametrize(
    "more", ["- **Lunch**: soup\n- **Supper**: fish", "1. Lunch: soup", "Time: noon", "00:01 --> 00:02"]
)
def test_lists_and_labels_stay_in_their_turn(more):
    (talk,) = read(f"Maya: Tea?\n{more}\nAnna: Yes.", participant="anna", assistant=("Maya",))
    assert said(talk) == [("assistant", f"Tea?\n{more}"), CALL[1]]


@pytest.mark.parametrize(
    "content",
    [
        cues("Maya: Tea?", "Anna: Yes.", "ben's phone: I am ill."),
        cues("Maya: Tea?", "Anna: Yes.", "15551234567: I am ill."),
        cues("<v Maya>Tea?", "<v Anna>Yes.", "<v >I am ill."),
    ],
)
def test_a_guest_with_an_odd_name_or_none_is_not_taken_for_the_person(content):
    assert read(content, participant="anna")[0].field == "assistant"
    assert said(*read(content, participant="anna", assistant=("Maya",))) == CALL


def test_a_number_that_ends_a_cue_is_kept_where_cues_have_no_numbers():
    content = cues("Anna: I am\n42", "Maya: Tea?").replace("42\n", "42")
    assert said(*read(content, participant="anna"))[0] == ("user", "I am 42")


@pytest.mark.parametrize(
    ("content", "at"),
    [
        ("Date: 2026-03-14\nTime: 16:00\nAnna: Yes.", "2026-03-14T16:00:00"),
        ("role,text,Timestamp (UTC)\nuser,Yes.,2026-03-14 16:00", "2026-03-14T16:00:00+00:00"),
        ("role,text,timestamp_utc\nuser,Yes.,2026-03-14T16:00:00Z", "2026-03-14T16:00:00+00:00"),
        ([{"memory": "Likes tea", "created_at": "03/14/2026"}], "2026-03-14T00:00:00"),
    ],
)
def test_all_that_a_file_says_of_the_time_is_read(content, at):
    assert read(content, participant="anna")[0].at.isoformat() == at


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Date: 2026-03-02\nAnna: Hi\n\nDate: 2026-03-09\nAnna: Again", "line 4 seems to start another"),
        ("session,role,text\n1,user,Hi\n,assistant,Hello", "line 3 has no conversation id"),
        (LOG.replace("2026-", "26-"), "year first"),
        ("Student,Tag,Note\nanna,reading,Is slow", "Name the right one participant_tag"),
    ],
)
def test_what_would_need_a_guess_is_refused(content, cause):
    with pytest.raises(Refused, match=cause):
        read(content, participant="anna")


def test_a_column_of_names_keeps_a_classs_notes_apart():
    anna, ben = read(
        "Name,Date\nName,Comments,Expires on\nanna,Shy,2027-06-30\nben,Loud,", participant="anna"
    )
    assert (anna.text, anna.expires_at.year, ben.harmless) == ("Shy", 2027, True)


def test_tool_use_in_a_log_costs_nothing():
    log = lines(
        {"role": "assistant", "content": "Tea?"},
        {"role": "assistant", "tool_calls": [{"id": "c"}]},
        {"type": "function_call", "name": "look"},
        {"role": "tool", "content": {"found": 1}},
        {"role": "user", "content": "Yes."},
    )
    talk, *rest = read(log, participant="anna")
    assert said(talk) == CALL
    assert all(isinstance(entry, Problem) and entry.harmless for entry in rest)


@pytest.mark.parametrize(
    ("pasted", "turns"),
    [
        ("Maya: Tea?\nAnna: Yes.", CALL),
        ("System: Be kind.\n**PAL:** Tea?\n**Me:** Yes.", CALL),
        ("Yes.\nPAL: Tea?", CALL[::-1]),
        ("Person: Yes.\nTime: noon", [("user", "Yes.\nTime: noon")]),
        ("PAL: Tea?\nPerson: Yes.\nMilk: no", [CALL[0], ("user", "Yes.\nMilk: no")]),
        ("Hobbies: bees", [("user", "Hobbies: bees")]),
    ],
)
def test_a_pasted_trial_is_read_like_a_file(pasted, turns):
    assert [(message.role, message.text) for message in read_pasted(pasted, "Maya").messages] == turns


def test_a_pasted_trial_with_two_unknown_speakers_asks_which_is_the_person():
    with pytest.raises(Refused, match="which speaker is the person"):
        read_pasted("Bo: Tea?\nAnna: Yes.", "Maya")
