"""Files that hold the words of several people, none of which may go to another."""

import pytest

from memory.errors import Refused
from memory.imports.formats.entries import Findings, Problem
from tests.support.files import lines, read, said

PIA = [("user", "I keep quail."), ("assistant", "How many?")]
ROWS = [
    ("Pia", "user", "09:00", "I keep quail."),
    ("Pia", "assistant", "09:01", "How many?"),
    ("Quin", "user", "09:30", "I have epilepsy."),
    ("Quin", "assistant", "09:31", "Noted."),
]


def table(header, row="{0},{1},2026-03-14 {2},{3}", rows=ROWS):
    return "\n".join([header, *(row.format(*each) for each in rows)])


def talks(content, **options):
    entries = read(content, **options)
    assert all(entry.harmless for entry in entries if isinstance(entry, Problem)), entries
    return [(entry.tag, said(entry)) for entry in entries if not isinstance(entry, Problem)]


def asked(content, **options):
    """The option that settles the file. Nothing of it is imported without that."""
    try:
        entries = read(content, **options)
    except Refused as refusal:
        return refusal.field
    (option,) = {entry.field for entry in entries}
    return option


NAMED = [
    table("Name,Role,Date,Message"),
    table("Speaker,Role,Date,Message"),
    table("Client name,Sender,Date,Message"),
    lines(*({"name": name, "role": role, "content": text} for name, role, _at, text in ROWS)),
    lines(
        *(
            {
                "name": name,
                "messages": [{"role": r, "content": text} for n, r, _at, text in ROWS if n == name],
            }
            for name in ("Pia", "Quin")
        )
    ),
]


@pytest.mark.parametrize("content", NAMED)
def test_names_beside_roles_keep_people_apart(content):
    assert talks(content, participant="pia") == [("pia", PIA)]
    assert talks(content, participant="p-17", person=("Pia",)) == [("p-17", PIA)]
    assert talks(content, people=(("Pia", "p-17"), ("Quin", ""))) == [("p-17", PIA)]


def test_names_are_the_tags_unless_a_participant_is_given_whom_none_fits():
    assert [tag for tag, _said in talks(NAMED[0])] == ["Pia", "Quin"]
    assert asked(NAMED[0], participant="p-17") == "people"
    assert talks(table("Name,Role,Date,Message", rows=ROWS[:2]), participant="p-17") == [("p-17", PIA)]


def test_the_names_of_conversations_are_titles_unless_one_is_the_participants():
    assert len(talks(NAMED[-1], participant="p-17")) == 2


def test_the_pals_reply_goes_to_nobody_where_it_could_be_for_either_person():
    rows = [
        ROWS[0],
        ("Maya", *ROWS[1][1:]),
        ("Pia", "user", "09:02", "Six."),
        ("Maya", "assistant", "09:29", "Quin?"),
    ]
    content = table("Name,Role,Date,Message", rows=[*rows, ROWS[2], ("Maya", *ROWS[3][1:])])
    assert talks(content) == [
        ("Pia", [*PIA, ("user", "Six.")]),
        ("Quin", [("user", "I have epilepsy."), ("assistant", "Noted.")]),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "Name,Speaker,Text\nPia,Pia,I keep quail.\nPia,Coach,How many?\nQuin,Quin,Ill.\nQuin,Coach,Get well.",
        "From,To,Text\nPia,Coach,I keep quail.\nCoach,Pia,How many?\nCoach,Quin,Get well.",
    ],
)
def test_what_the_pal_said_to_someone_else_is_left_out(content):
    assert talks(content, participant="pia") == [("pia", PIA)]


def test_a_persons_row_with_no_name_is_not_given_to_a_neighbour():
    rows = [*ROWS[:2], ("", "user", "09:05", "I am a stranger."), *ROWS[2:]]
    pia, stranger, _quin = read(table("Name,Role,Date,Message", rows=rows))
    assert (said(pia), stranger.harmless) == (PIA, False)


@pytest.mark.parametrize(
    ("header", "row", "label"),
    [
        ("First name,Last name,Role,Date,Text", "Sam,{0},{1},2026-03-14 {2},{3}", "Sam Pia"),
        ("Name,E-mail,Role,Date,Text", "Sam,{0}@example.com,{1},2026-03-14 {2},{3}", "Sam (Pia@example.com)"),
    ],
)
def test_namesakes_are_asked_about(header, row, label):
    assert asked(table(header, row), participant="sam") == "people"
    assert talks(table(header, row), participant="sam", people=((label, "sam"),)) == [("sam", PIA)]


def test_an_unknown_column_that_holds_the_participant_is_asked_about():
    content = table("Kunde,Role,Date,Message")
    assert asked(content, participant="Pia") == "columns"
    assert talks(content, participant="Pia", columns=(("tag", "Kunde"),)) == [("Pia", PIA)]


def test_two_users_in_one_conversation_are_told_apart_by_their_names():
    messages = [{"role": role, "content": text, "name": name} for name, role, _at, text in ROWS[:3]]
    assert talks({"messages": messages}, participant="pia") == [("pia", PIA)]
    assert asked({"messages": messages}, participant="p-17") == "person"


def test_speakers_may_go_by_name_inside_a_json_conversation():
    record = {
        "messages": [{"speaker": "Pia", "text": "I keep quail."}, {"speaker": "Maya", "text": "How many?"}]
    }
    assert talks(record, participant="pia") == [("pia", PIA)]
    assert asked(record, participant="p-17") == "person"


@pytest.mark.parametrize("layout", ["{}: {}", "[00:05] {}: {}", "[14/03/2026, 21:06:00] {}: {}"])
@pytest.mark.parametrize("guest", ["🌻 Bram", "🌻", "Odile 🌻", "Odile (2)", "Visitor"])
def test_a_third_speaker_with_any_name_is_left_out(layout, guest):
    turns = [("Odile", "I keep quail."), (guest, "I am allergic to penicillin."), ("Coach", "How many?")]
    content = "\n".join(layout.format(*turn) for turn in turns)
    assert asked(content, participant="odile") in ("person", "assistant")
    assert talks(content, participant="p", person=("Odile",), assistant=("Coach",)) == [("p", PIA)]
    assert talks(content, participant="odile", others=(guest,)) == [("odile", PIA)]


@pytest.mark.parametrize("layout", ["[00:05] {}: {}", "14/03/2026, 21:06 - {}: {}"])
def test_a_timed_line_is_a_turn_however_odd_its_name(layout):
    turns = [
        ("Odile", "I keep quail."),
        ("(new) bram from no. 9, do not call!", "I am ill."),
        ("Coach", "How many?"),
    ]
    content = "\n".join(layout.format(*turn) for turn in turns)
    assert talks(content, participant="odile", assistant=("Coach",)) == [("odile", PIA)]


@pytest.mark.parametrize("layout", ["{}: {}", "[14/03/2026, 21:06:00] {}: {}"])
def test_a_person_whose_name_starts_with_an_emoji_is_kept(layout):
    content = "\n".join([layout.format("🌻 Odile", "I keep quail."), layout.format("Maya", "How many?")])
    assert talks(content, participant="odile") == [("odile", PIA)]


def test_names_that_differ_only_in_their_vowel_signs_or_brackets_are_two_speakers():
    for one, other in [("राम", "रमा"), ("Sam (Mum)", "Sam (Dad)")]:
        content = f"{one}: I keep quail.\n{other}: I am ill.\nCoach: How many?"
        assert talks(content, participant="p", person=(one,), assistant=("Coach",)) == [("p", PIA)]
    assert talks("Sam (Client): Hi\nSam (laughs): Ha\nSam: Bye", participant="sam")[0][1][1] == ("user", "Ha")


@pytest.mark.parametrize(
    "content",
    [
        "14/03/2026, 09:00 - Odile: I keep quail.\n14/03/2026, 09:01 - Coach: How many?\n"
        "15/03/2026, 09:00 - Bram: I am ill.\n15/03/2026, 09:01 - Coach: Oh.",
        "session,speaker,text\n1,Odile,I keep quail.\n1,Coach,How many?\n2,Bram,I am ill.\n2,Coach,Oh.",
    ],
)
def test_nobody_stands_in_for_the_person_on_a_day_when_they_are_away(content):
    assert isinstance(read(content, participant="odile")[1], Problem)
    assert talks(content, participant="odile", others=("Bram",)) == [("odile", PIA)]


def test_words_before_a_colon_that_are_not_taken_for_a_name_are_pointed_out():
    content, findings = "Odile: I keep quail.\nbram's phone: I am ill.\nCoach: How many?", Findings()
    read(content, findings, participant="odile")
    assert "others" in findings.notes.values()
    assert talks(content, participant="odile", others=("bram's phone",)) == [("odile", PIA)]


def test_two_spellings_of_a_tag_can_be_declared_one_person():
    log = "tag,session,role,text\nPIA,1,user,I keep quail.\npia,1,assistant,How many?"
    assert asked(log) == "people"
    assert read(log, participant="pia")[1].field == "people"
    assert talks(log, people=(("PIA", "pia"),)) == [("pia", PIA)]


def test_a_coaching_data_set_is_read_by_its_own_headings():
    content = (
        "transcript_id,interlocutor,timestamp,utterance_text\n"
        "0,client,00:00:13,I keep quail.\n0,therapist,00:00:24,How many?\n1,client,00:00:02,Hello again."
    )
    assert talks(content, participant="p") == [("p", PIA), ("p", [("user", "Hello again.")])]


def test_an_unknown_column_of_numbers_is_asked_about_before_conversations_are_merged():
    content = "Case No,role,text\n7,user,I keep quail.\n7,assistant,How many?\n8,user,Hello again."
    assert asked(content, participant="p") == "columns"
    assert len(talks(content, participant="p", columns=(("conversation", "case no"),))) == 2
    assert len(talks(content, participant="p", columns=(("none", "1"),))) == 1


@pytest.mark.parametrize("header", ["Wer;Gesagt\n", "Export\n\nWer;Gesagt\n", ""])
def test_columns_with_unknown_headings_or_none_can_be_chosen(header):
    content = f"{header}client;I keep quail.\ncoach;How many?\ncoach;\nclient;\n"
    assert asked(content, participant="p") == "columns"
    assert talks(content, participant="p", columns=(("speaker", "1"), ("text", "2"))) == [("p", PIA)]


def test_a_chosen_column_takes_the_place_of_the_one_that_was_found():
    content = "role,text,English\nuser,Ich halte Wachteln.,I keep quail.\nassistant,Wie viele?,How many?"
    assert talks(content, participant="p", columns=(("text", "English"),)) == [("p", PIA)]


@pytest.mark.parametrize(
    "content",
    [
        "Role,From,To,Text\nuser,+15550101,+15550100,I keep quail.\nassistant,+15550100,+15550101,How many?",
        "Role,To,Text\nuser,desk@example.org,I keep quail.\nassistant,p.ash@example.org,How many?",
    ],
)
def test_a_reply_to_the_persons_own_address_is_kept(content):
    assert talks(content, participant="p-17") == [("p-17", PIA)]


def test_tags_keep_people_apart_in_a_log_that_is_shaped_like_telegrams():
    said = [("Pia", "user", "I keep quail."), ("Quin", "user", "I am ill."), ("Pia", "bot", "How many?")]
    log = [
        {"id": 1, "type": "message", "date": "2026-03-14T09:00", "user_id": tag, "from": role, "text": text}
        for tag, role, text in said
    ]
    assert talks(log, participant="Pia") == [("Pia", PIA)]
