"""What chat apps, meeting recorders and transcribers export."""

import pytest

from memory import limits
from memory.errors import Refused, TooLarge
from memory.imports.formats.entries import Findings
from tests.support.files import MONDAY, chat, read, said, zipped

CALL = [("assistant", "How was the week?"), ("user", "Honestly: not great. I moved.")]


def only(content, kind, **options):
    findings = Findings()
    (talk,) = read(content, findings, participant="odile", **options)
    assert findings.format == kind
    return talk


@pytest.mark.parametrize(
    "stamp",
    [
        "14/03/2026, 21:05 - ",
        "3/14/26, 9:05\u202fPM - ",
        "14/3/26, 9:05\u00a0p.\u00a0m. - ",
        "14/3/2026 9:05 p.m. - ",
        "14.03.26, 9:05 abends - ",
        "14.3.2026 klo 21.05 - ",
        "14/03/26 21.05 - ",
        "14/03/2026 à 21:05 - ",
        "2026-03-14 21:05 - ",
        "2026/3/14 下午9:05 - ",
        "2026. 3. 14. 오후 9:05 - ",
        "١٤\u200f/٣\u200f/٢٠٢٦، ٩:٠٥ م - ",
        "[14/03/2026, 21:05:00] ",
        "\u200e[3/14/26, 9:05:00\u202fp.\u202fm.] ",
        "[21:05, 14/03/2026] ",
    ],
)
def test_whatsapps_times_are_read_in_each_phones_style(stamp):
    talk = only(f"{stamp}Maya: How was the week?\n{stamp}Odile: Honestly: not great. I moved.", "whatsapp")
    assert (talk.at.isoformat(), said(talk)) == ("2026-03-14T21:05:00", CALL)


def test_a_half_of_the_day_that_is_not_known_is_never_guessed():
    (problem,) = read("14/03/2026, 9:05 jioni - Odile: Hello", participant="odile")
    assert "cannot be read" in problem.cause


@pytest.mark.parametrize(
    "inserted",
    [
        "Messages and calls are end-to-end encrypted. Tap to learn more.",
        'Odile changed the subject from "Week" to "Plans: May"',
        "Bram added Odile",
        "Bram changed the group description: Walks",
        "Odile: <Media omitted>",
        "Odile: <Multimedia omitido>",
        "Odile: This message was deleted",
        "Odile: Diese Nachricht wurde gelöscht.",
        "Odile: null",
        "Odile:",
        "Odile: Missed voice call",
        "Odile: IMG-20260314-WA0001.jpg (file attached)",
        "Odile: location: https://maps.google.com/?q=54.1,-1.5",
        "Odile: POLL:\nLunch?\nOPTION: Soup (1 vote)",
        "Odile: \u200e<attached: 00000012-PHOTO-2026-03-14.jpg>",
        "Odile: Plan.pdf • \u200e3 pages \u200edocument omitted",
        "Odile: \u200eизображение отсутствует",
        "Walking group: \u200eOdile created this group",
    ],
)
def test_what_whatsapp_inserts_is_nobodys_words(inserted):
    texts = [inserted, "Maya: How was the week?", inserted, "Odile: Honestly: not great. I moved.", inserted]
    content = "\n".join(f"3/14/26, 9:05 PM - {text}" for text in texts)
    assert said(only(content, "whatsapp", format="text")) == CALL


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("I moved. <This message was edited>", "I moved."),
        ("I moved. \u200e<Se editó este mensaje.>", "I moved."),
        ("IMG-20260314-WA0001.jpg (file attached)\nMy new house", "My new house"),
        ("My new house \u200eimage omitted", "My new house"),
        ("Look:\n[13/03, 18:02] Bram: I am ill\nand so is Pia", "Look:"),
        ("My meals\nLunch: soup\n15/03/2026 10:00 dentist - bring card", None),
        ("The columns are\nName,Message", None),
        ("That scene was omitted <3", None),
    ],
)
def test_a_whatsapp_message_keeps_just_what_its_sender_wrote(written, kept):
    talk = only(f"14/03/2026, 21:05 - Odile: {written}\n14/03/2026, 21:06 - Maya: Oh.", "whatsapp")
    assert said(talk) == [("user", kept or written), ("assistant", "Oh.")]


def test_a_log_that_times_only_some_turns_is_not_taken_for_whatsapp():
    content = "[14/03/2026 09:00] Odile: Hi\nCoach: Hello\n[14/03/2026 09:05] Odile: Bye"
    assert [role for role, _text in said(only(content, "text"))] == ["user", "assistant", "user"]


@pytest.mark.parametrize(
    "content",
    [
        "Maya  0:01\nHow was the week?\n\nOdile  0:09\nHonestly: not great.\nI moved.\n\n"
        "Transcribed by https://otter.ai",
        "Maya 0:01\nHow was the week?\n\nOdile 59:09\nHonestly: not great.\n\nOdile 1:00:02\nI moved.",
        "Maya\nHow was the week?\n\nOdile\nHonestly: not great. I moved.\n\nTranscribed by https://otter.ai",
        "[Maya] 19:00:25\nHow was the week?\n\n[Odile (she/her)] 19:00:28\nHonestly: not great.\n\n"
        "[Odile (she/her)] 19:00:31\nI moved.",
        "0:0:0.0 --> 0:0:1.200\nMaya\nHow was the week?\n0:0:1.400 --> 0:0:3.100\nOdile\nHonestly: not great."
        "\n0:0:3.100 --> 0:0:4.0\nOdile\nI moved.",
        "00:00:00.000 --> 00:00:01.200\n\nMaya\n\nHow was the week?\n\n"
        "00:00:01.400 --> 00:00:03.100\n\nOdile\n\nHonestly: not great. I moved.",
        "Maya started transcription\n\nMaya   0:03\nHow was the week?\n\nOdile   0:09\nHonestly: not great.\n"
        "I moved.\n\nOdile left the meeting\nMaya stopped transcription",
    ],
    ids=["otter", "one space", "no times", "zoom", "old teams", "old teams from word", "teams"],
)
def test_a_speaker_may_be_named_on_the_line_above(content):
    assert said(only(content, "meeting")) == CALL


def test_otters_heading_gives_the_date_and_a_time_in_a_turn_names_nobody():
    content = (
        "Coaching: week 3\nSat, Mar 14, 2026 9:05AM • 45:12\n\nSUMMARY KEYWORDS\nweek, moved\n\n"
        "SPEAKERS\nMaya, Odile\n\nMaya  00:01\nWhen?\n\nOdile  00:09\nSee you at 10:30"
    )
    talk = only(content, "meeting")
    assert (talk.at.isoformat(), said(talk)[1]) == ("2026-03-14T09:05:00", ("user", "See you at 10:30"))


@pytest.mark.parametrize(
    "content",
    [
        "Odile  0:01\nHi\n\nUnknown Speaker  0:05\nI am ill.\n\nMaya  0:09\nHello",
        "Odile  0:01\nHi\n\n0:05\nI am ill.\n\nMaya  0:09\nHello",
        "[Odile] 19:00:25\nHi\n[bram's phone] 19:00:26\nI am ill.\n[Maya] 19:00:28\nHello",
        "0:0:0.0 --> 0:0:1.2\nOdile\nHi\n0:0:2.0 --> 0:0:3.1\nI am ill.\n0:0:4.0 --> 0:0:5.0\nMaya\nHello",
    ],
)
def test_a_meetings_guest_with_no_name_is_not_taken_for_the_person(content):
    assert read(content, participant="odile")[0].field == "assistant"
    assert said(only(content, "meeting", assistant=("Maya",))) == [("user", "Hi"), ("assistant", "Hello")]


def test_text_copied_out_of_teams_has_its_names_times_and_words_on_one_line():
    content = "Maya   0:03 How was the week?\nOdile   0:09 Honestly: not great. I moved."
    assert said(only(content, "text")) == CALL


def test_a_schedule_in_a_turn_does_not_make_a_meeting():
    content = "Maya: Your day\nLunch  12:30\nsoup\nWalk  14:00\nthe park\nOdile: Fine"
    assert len(said(only(content, "text"))) == 2


def telegram(sender, text, **more):
    own = {"id": 1, "type": "message", "date": "2026-03-02T17:00:00", "date_unixtime": str(MONDAY)}
    return own | {"from": sender, "from_id": f"user-{sender}", "text": text} | more


TELEGRAM = [
    {
        "id": 1,
        "type": "service",
        "date": "2026-03-02T16:59:00",
        "actor": "Odile",
        "action": "phone_call",
        "text": "",
    },
    telegram("Maya", "How was the week?"),
    telegram("Odile", "", photo="photos/photo_1.jpg"),
    telegram("Odile", "I am allergic to penicillin.", forwarded_from="Bram"),
    telegram(
        "Odile",
        ["Honestly: ", {"type": "bold", "text": "not"}, " great. ", {"type": "link", "text": "I moved."}],
    ),
]


@pytest.mark.parametrize("content", [{"name": "Maya", "id": 7, "messages": TELEGRAM}, TELEGRAM])
def test_telegram_gives_the_whole_text_and_nothing_that_was_forwarded(content):
    talk = only(content, "telegram")
    assert (talk.at.isoformat(), said(talk)) == ("2026-03-02T17:00:00+01:00", CALL)


def test_of_a_whole_telegram_account_only_chats_with_the_pal_are_read():
    private = [telegram("Odile", "Hi Mum"), telegram("Mum", "I am ill.")]
    export = {
        "about": "",
        "chats": {"list": [{"id": 7, "messages": TELEGRAM}, {"id": 8, "messages": private}]},
    }
    assert {entry.field for entry in read(export, participant="odile")} == {"assistant"}
    talk, other = read(export, participant="odile", assistant=("Maya",))
    assert (said(talk), other.harmless) == (CALL, True)


def test_two_telegram_accounts_with_one_name_are_two_speakers():
    namesake = telegram("Odile", "I am ill.", from_id="user9")
    (problem,) = read({"messages": [*TELEGRAM, namesake]}, participant="odile")
    assert (problem.field, problem.speakers[-1]) == ("person", "Odile (user9)")


def claude(name, parent, sender, minute, *blocks, text=""):
    at = f"2026-03-02T16:0{minute}:00.000000Z"
    return {"uuid": name, "parent_message_uuid": parent, "sender": sender, "created_at": at} | {
        "text": text,
        "content": [{"type": kind, "text": words} for kind, words in blocks],
    }


def test_claude_gives_the_newest_branch_and_only_what_was_said():
    root = "00000000-0000-4000-8000-000000000000"
    messages = [
        claude("a", root, "human", 0, ("text", "I keep wasps.")),
        claude("b", root, "human", 1, ("injected_prompt_block", "Memory"), ("text", "I keep bees.")),
        claude("c", "b", "assistant", 2, ("thinking", "Hmm"), ("text", "Lovely."), text="Hmm Lovely."),
        claude("d", "c", "human", 3, text="Thanks."),
    ]
    export = [{"uuid": "c1", "name": "Bees", "account": {"uuid": "u1"}, "chat_messages": messages}]
    talk = only(zipped({"conversations.json": export, "users.json": []}), "claude")
    assert said(talk) == [("user", "I keep bees."), ("assistant", "Lovely."), ("user", "Thanks.")]
    assert (talk.tag, talk.source_id, talk.at.minute) == ("odile", "c1", 1)


def test_a_claude_teams_export_asks_whose_account_is_whose():
    export = [
        {"uuid": f"c-{who}", "account": {"uuid": who}, "chat_messages": [{"sender": "human", "text": who}]}
        for who in ("u1", "u2")
    ]
    with pytest.raises(Refused, match="several people"):
        read(export, participant="odile")
    own, other = read(export, participant="odile", people=(("u1", "odile"),))
    assert (own.tag, said(own), other.harmless) == ("odile", [("user", "u1")], True)


def test_whisperx_segments_are_joined_and_one_with_no_speaker_goes_to_nobody():
    segments = [
        {"start": 0.5, "text": " How was the week?", "speaker": "SPEAKER_00", "words": [{"word": "How"}]},
        {"start": 2, "text": " Honestly: not great.", "speaker": "SPEAKER_01"},
        {"start": 3, "text": " I am ill."},
        {"start": 4, "text": " I moved.", "speaker": "SPEAKER_01"},
    ]
    content = {"segments": segments, "word_segments": [], "language": "en"}
    assert read(content, participant="odile")[0].speakers == ("SPEAKER_00", "SPEAKER_01")
    assert said(only(content, "whisperx", person=("SPEAKER_01",))) == CALL
    assert "--diarize" in read({"segments": segments[2:3]}, participant="odile")[0].cause


def test_chatgpts_zips_are_found_inside_the_privacy_portals():
    export = {
        f"User Online Activity/Conversations__a1-chatgpt-000{number}.zip": zipped(
            {"conversations.json": [chat(str(number), f"Part {number}")]}
        )
        for number in (2, 1)
    }
    export |= {"User Online Activity/Files__a1-files-0001.zip": b"never opened", "report.html": ""}
    assert [said(talk)[0][1] for talk in read(zipped(export), participant="odile")] == ["Part 1", "Part 2"]


def test_a_zip_may_hold_one_export_under_any_name_but_not_two():
    inner = zipped({"conversations.json": [chat("a", "Hi")]})
    assert said(only(zipped({"mine.zip": inner, "__MACOSX/._mine.zip": "x"}), "chatgpt")) == [("user", "Hi")]
    for several in ({"pia.zip": inner, "quin.zip": inner}, {f"{n}/conversations.json": [] for n in "ab"}):
        with pytest.raises(Refused, match="several exports"):
            read(zipped(several), participant="odile")


def test_inner_zips_count_toward_the_limit_together(monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_BYTES", 10_000)
    inner = zipped({"conversations.json": "[]" + " " * 6_000})
    with pytest.raises(TooLarge, match="unpacks"):
        read(zipped({"a-0001.zip": inner, "a-0002.zip": inner}), participant="odile")


def test_an_iphones_zip_of_a_chat_is_read():
    export = zipped({"_chat.txt": "[14/03/2026, 21:05:00] Odile: Hi", "00000001-PHOTO.jpg": b"\xff\xd8"})
    assert said(only(export, "whatsapp")) == [("user", "Hi")]


def test_a_message_that_lists_its_segments_is_not_taken_for_a_recording():
    message = {"role": "user", "content": "I moved.", "segments": [{"text": "I moved."}]}
    assert said(only([message], "jsonl")) == [("user", "I moved.")]


def test_perception_markup_in_a_timed_log_is_not_taken_for_a_placeholder():
    content = "2026-03-14 21:05 - User: <user_appearance>\nWears a hat\n</user_appearance>\nI moved."
    assert said(only(content, "whatsapp")) == [("user", "I moved.")]
