"""Each format, read with no database."""

import struct
import zipfile
from datetime import UTC, datetime

import pytest

from memory import limits
from memory.errors import Refused, TooLarge
from memory.imports.formats.entries import Findings, Problem
from tests.support.files import LOG, MONDAY, chat, lines, node, read, said, zipped

CALL = [("assistant", "How was the weekend?"), ("user", "Good. I keep bees & hens now.")]
ZOOM = """WEBVTT

NOTE recorded on a laptop

1
00:00:01.000 --> 00:00:02.000
Maya: How was the weekend?

2
00:00:03.000 --> 00:00:04.000
Anna Berg: Good.

NOTE a pause

3
00:00:04.000 --> 00:00:06.000
Anna Berg: I keep bees
&amp; hens now.
"""
TEAMS = """WEBVTT

0a1b-2c3d/12-0
00:01.000 --> 00:02.000 align:start
<v Maya>How was the weekend?</v>

0a1b-2c3d/13-0
00:03.000 --> 00:04.000
<v Anna Berg>Good. I keep <i>bees</i> & hens now.
"""
SRT = """1
00:00:01,000 --> 00:00:02,000
- Maya: How was the weekend?
- Anna Berg: Good.
2
00:00:03,000 --> 00:00:04,000
I keep bees & hens now.
"""


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (ZOOM, "vtt"),
        (TEAMS, "vtt"),
        (SRT, "srt"),
        ("Maya: How was the weekend?\n\nAnna Berg: Good. I keep bees & hens now.", "text"),
        ("**Maya:** How was the weekend?\n**ANNA BERG**: Good. I keep bees & hens now.", "text"),
        ("[00:01] Maya: How was the weekend?\nAnna Berg (00:03):\nGood. I keep bees & hens now.", "text"),
        ("Speaker;Text\nMaya;How was the weekend?\nAnna Berg;Good. I keep bees & hens now.", "csv"),
        (lines(*({"role": role, "content": text} for role, text in CALL)), "jsonl"),
        ([{"Role": role.upper(), "Content": text} for role, text in CALL], "jsonl"),
        (
            {"messages": [{"role": role, "content": text} for role, text in [("system", "Hi"), *CALL]]},
            "jsonl",
        ),
    ],
)
def test_the_same_call_reads_the_same_in_each_format(content, kind):
    findings = Findings()
    (talk,) = read(content, findings, participant="anna", person=("anna berg",))
    assert (findings.format, talk.tag, said(talk)) == (kind, "anna", CALL)


def test_interleaved_rows_are_gathered_by_person_and_conversation():
    anna, ben = read(LOG)
    assert (anna.tag, ben.tag, len(said(anna)), said(ben)) == (
        "anna",
        "ben",
        2,
        [("user", "I play the oboe, badly.")],
    )


def test_a_log_without_ids_is_split_at_long_silences_even_when_it_is_newest_first():
    rows = [
        "user,Back again,2026-03-09 10:00",
        "assistant,Hello,2026-03-02 16:01",
        "user,Hi,2026-03-02 16:01",
    ]
    later, earlier = read("\n".join(["role,text,time", *rows]), participant="anna")
    assert (said(earlier), said(later)) == (
        [("user", "Hi"), ("assistant", "Hello")],
        [("user", "Back again")],
    )


def test_the_pals_rows_may_leave_the_tag_out_but_a_blank_is_never_given_to_someone():
    log = "user_id,session,role,text\nanna,1,user,Hi\n,1,assistant,Hello\n,2,user,I am a stranger"
    talk, problem = read(log, participant="anna")
    assert (len(said(talk)), problem.cause) == (2, "Its participant tag is blank.")


def test_the_participant_option_picks_from_a_file_with_tags_and_never_merges_them():
    anna, ben = read(LOG, participant="anna")
    assert (anna.tag, ben.harmless, ben.field) == ("anna", True, "participant")


def test_a_tag_spelled_two_ways_does_not_halve_a_conversation():
    first, _ben, second = read(LOG.replace("anna", "ANNA", 1))
    assert "spelled in more than one way" in first.cause
    assert first.cause == second.cause


@pytest.mark.parametrize(
    ("row", "cause"),
    [("anna,c1,user,Bye,soon", "time at line 5"), ("anna,c1,,Bye,", "who is speaking")],
)
def test_a_faulty_row_takes_its_conversation_with_it_and_no_other(row, cause):
    ben, problem = read(LOG + row)
    assert (ben.tag, problem.place.number) == ("ben", 5)
    assert cause in problem.cause


def test_a_quote_left_open_refuses_the_file_rather_than_swallow_other_peoples_rows():
    with pytest.raises(Refused, match="line 2 is not closed"):
        read(LOG.replace("How was", '"How was'))


def test_a_broken_json_line_costs_only_itself():
    record = {"participant_tag": "anna", "messages": [{"role": "user", "content": "Hi"}]}
    broken, talk = read('{"messages": [{"ro\n' + lines(record))
    assert (str(broken.place), said(talk)) == ("line 1", [("user", "Hi")])


@pytest.mark.parametrize("more", [{"memory": "off"}, {"pal_id": "coach"}])
def test_a_record_that_is_not_meant_for_this_pals_memory_is_left_out(more):
    (problem,) = read(
        {"messages": [{"role": "user", "content": "Hi"}], **more}, participant="anna", pal_id="guide"
    )
    assert problem.harmless


@pytest.mark.parametrize(
    ("text", "options", "settled_by"),
    [
        ("Maya: Hi\nAnna: Hello", {}, "person"),
        ("Maya: Hi\nAnna: Hello", {"person": ("Ana",)}, "person"),
        ("Maya: Hi\nAnna: Hello\nBen: I am ill", {"person": ("Anna",)}, "assistant"),
    ],
)
def test_unclear_speakers_are_asked_about_and_not_named_in_the_cause(text, options, settled_by):
    (problem,) = read(text, participant="p1", **options)
    assert (problem.field, problem.speakers[:2]) == (settled_by, ("Maya", "Anna"))
    assert "Maya" not in problem.cause


@pytest.mark.parametrize(
    ("pal", "options"),
    [
        ("Assistant", {"participant": "p1"}),
        ("Maya", {"participant": "anna"}),
        ("Maya", {"participant": "p1", "pal_name": "Maya"}),
    ],
)
def test_one_known_speaker_settles_the_other(pal, options):
    (talk,) = read(f"{pal}: Hi\nAnna: Hello", **options)
    assert said(talk) == [("assistant", "Hi"), ("user", "Hello")]


def test_a_third_speakers_words_go_to_nobody():
    (talk,) = read("Maya: Hi\nBen: I am ill\nAnna: Hello", participant="anna", assistant=("Maya",))
    assert said(talk) == [("assistant", "Hi"), ("user", "Hello")]


def test_a_colon_in_a_turn_or_a_heading_starts_no_speaker():
    turn = "Two things.\nNote: bring boots\nHere is the plan: walk\nhttps://example.com/map\nMeet at 10:30"
    (talk,) = read(f"Call notes\nDate: 2 March 2026\n---\nMaya: {turn}\nAnna: Fine", participant="anna")
    assert said(talk) == [("assistant", turn), ("user", "Fine")]
    assert talk.at.date().isoformat() == "2026-03-02"


def test_a_chat_apps_dated_lines_keep_their_times():
    first, second = read("02/03/2026, 16:00 - Anna: Hi\n[14/03/2026, 09:30] Anna: Again", participant="anna")
    assert [talk.at.isoformat() for talk in (first, second)] == ["2026-03-02T16:00:00", "2026-03-14T09:30:00"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHello there", "name no speakers"),
        (ZOOM.replace("00:00:03.000", "00:0x:03"), "timing at line 10"),
        ("Just some prose.", "none of the formats"),
        ("name,age\nanna,7", "say which is which"),
        ("participant_tag,content\nanna,Hi", "needs a header"),
        (b"%PDF-1.7 and so on", "not a text file"),
        (" \n", "empty"),
        ("[" + '{"a":' * 100, "nested deeper"),
        (zipped({"[Content_Types].xml": ""}), "Office document"),
        (zipped({"chat.html": ""}), "no conversations.json"),
        (zipped({"conversations.json": []})[:-30], "damaged"),
        (zipped({"conversations.json": []}, zipfile.ZIP_BZIP2), "unusual way"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(content, cause):
    with pytest.raises(Refused, match=cause):
        read(content, participant="anna")


def test_chatgpt_gives_the_branch_last_seen_and_only_what_was_said():
    voice = {"content_type": "audio_transcription", "text": "I keep bees."}
    mapping = {
        "hidden": node(
            None, "user", "My instructions", metadata={"is_visually_hidden_from_conversation": True}
        ),
        "edited": node("hidden", "user", "I keep wasps.", at=MONDAY + 9),
        "asked": node(
            "hidden", "user", {"content_type": "image_asset_pointer"}, voice, kind="multimodal_text"
        ),
        "search": node("asked", "assistant", "bees", recipient="web"),
        "result": node("search", "tool", "Bees are insects."),
        "thought": node("result", "assistant", "Hmm.", kind="thoughts"),
        "answer": node("thought", "assistant", "Lovely.\ue200cite\ue202turn0search1\ue201"),
    }
    named, newest = read(
        [{"mapping": mapping, "current_node": "answer"}, {"mapping": mapping}], participant="anna"
    )
    assert said(named) == [("user", "I keep bees."), ("assistant", "Lovely.")]
    assert said(newest) == [("user", "I keep wasps.")]
    assert named.at == datetime(2026, 3, 2, 16, tzinfo=UTC)


def test_chatgpt_survives_a_cycle_and_half_an_emoji():
    looped = {
        "mapping": {"a": node("b", "user", "Bees \udc1d\ud83d \U0001f41d \\ud83d"), "b": {"parent": "a"}}
    }
    (talk,) = read([looped | {"current_node": "a"}], participant="anna")
    assert said(talk) == [("user", "Bees  \U0001f41d \\ud83d")]


def test_a_zip_is_read_shard_by_shard_without_what_is_not_to_be_remembered():
    export = {
        "export/conversations-001.json": {"conversations": [chat("c", "Third")]},
        "export/conversations-000.json": [chat("a", "First"), chat("b", "Second", is_do_not_remember=True)],
        "export/shared_conversations.json": [{"id": "a"}],
    }
    first, second, third = read(zipped(export), participant="anna")
    assert (said(first), said(third)) == ([("user", "First")], [("user", "Third")])
    assert (str(second.place), second.harmless) == ("file 1, record 2", True)


def declaring(size):
    packed = bytearray(zipped({"conversations.json": [chat("a", "Hi")]}))
    struct.pack_into("<I", packed, packed.index(b"PK\x01\x02") + 24, size)
    return bytes(packed)


def test_a_zip_past_the_limit_is_refused_by_its_directory_and_one_that_lies_is_not_unpacked():
    with pytest.raises(TooLarge, match="2 GB"):
        read(declaring(limits.IMPORT_BYTES + 1), participant="anna")
    with pytest.raises(Refused, match="damaged"):
        read(declaring(20), participant="anna")


def test_one_endless_record_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_RECORD_BYTES", 200_000)
    assert len(read([chat(str(n), "x" * 50_000) for n in range(9)], participant="anna")) == 9
    with pytest.raises(TooLarge, match="One record"):
        read([chat("a", *["x" * 50_000] * 9)], participant="anna")


@pytest.mark.parametrize(
    "wrap",
    [list, lambda items: {"count": 1, "next": None, "results": items}, lambda items: lines(*items)],
)
def test_mem0_memories_are_facts(wrap):
    memory = {
        "id": "m1",
        "memory": "Keeps bees",
        "user_id": "anna",
        "updated_at": None,
        "metadata": {"data": []},
    }
    (fact,) = read(wrap([memory | {"created_at": "2026-03-02T08:00:00-08:00"}]))
    assert (fact.tag, fact.text, fact.at) == ("anna", "Keeps bees", datetime(2026, 3, 2, 16, tzinfo=UTC))


def test_a_table_of_notes_gives_pins():
    anna, ben, blank = read(
        "Class 4B\n\nStudent;Note;Hidden\nanna;Reads at grade 3;Yes\nben;Shy;maybe\ncarla;;\n"
    )
    assert (anna.tag, anna.text, anna.hidden) == ("anna", "Reads at grade 3", True)
    assert (type(ben), ben.harmless, blank.harmless) == (Problem, False, True)
