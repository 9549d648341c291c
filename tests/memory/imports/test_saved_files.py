"""Files as people really save them, and files of any content at all."""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory import limits
from memory.errors import Refused
from memory.imports.formats import FORMATS
from memory.imports.formats.entries import Findings, Problem
from memory.text.cleaning import storable
from memory.text.imported import ImportedConversation, naive_utc
from tests.support.files import LOG, as_bytes, chat, lines, read, said, zipped

SAMPLES = {
    "csv": LOG,
    "pins": "participant_tag,memory,expires_at\nanna,Likes the café,2027-06-30\n",
    "jsonl": lines(
        {"conversation_id": "c1", "role": "user", "content": "Hi", "timestamp": 1772467200},
        {"id": "c2", "started_at": "2026-03-02", "messages": [{"role": "user", "content": "Café?"}]},
    ),
    "text": "Date: 2026-03-02\nMaya: Tea?\nAnna: At the café.\n",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Maya>Tea?\n\n00:03.000 --> 00:04.000\n<v Anna>Café.\n",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\nMaya: Tea?\n\n2\n00:00:03,000 --> 00:00:04,000\nAnna: Café.\n",
    "whatsapp": "14/03/2026, 16:00 - Maya: Tea?\n14/03/2026, 16:01 - Anna: At the café.\nAt four.\n",
    "meeting": "Maya  0:01\nTea?\n\nAnna  0:03\nAt the café.\n",
    "whisperx": json.dumps(
        {"segments": [{"speaker": "Anna", "text": "Café."}]}, indent=1, ensure_ascii=False
    ),
    "claude": json.dumps(
        [{"chat_messages": [{"sender": "human", "text": "Café?"}]}], indent=1, ensure_ascii=False
    ),
    "telegram": json.dumps(
        {
            "messages": [
                {"id": 1, "type": "message", "date": "2026-03-02T16:00:00", "from": "Anna", "text": "Café"}
            ]
        },
        indent=1,
        ensure_ascii=False,
    ),
    "chatgpt": json.dumps([chat("a", "At the café.", "Nice.")], indent=1, ensure_ascii=False),
    "mem0": json.dumps({"results": [{"id": "m", "memory": "Likes the café"}]}, indent=1, ensure_ascii=False),
}
SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: f"\n{text}\n \n",
    "code fence": lambda text: f"```\n{text}\n```\n",
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}
SPREADSHEETS = {
    "semicolons": lambda text: "sep=;\n" + re.sub(",(?! )", ";", text),
    "tabs": lambda text: re.sub(",(?! )", "\t", text),
    "title": lambda text: f"Chat log, spring term\nExported by,Olive\n,,,,\n{text}",
    "header words": lambda text: text.replace("participant_tag", "Participant Tag").replace("role", "ROLE"),
    "roles": lambda text: text.replace(",user,", ",Human,").replace(",assistant,", ",AI,"),
    "header again": lambda text: text + text.partition("\n")[0],
    "day first": lambda text: re.sub(r"2026-03-(\d\d)", r"\1/03/2026", text),
    "month first": lambda text: re.sub(r"2026-03-(\d\d)", r"3/\1/26", text),
    "date and time apart": lambda text: re.sub(r"(-\d\d) ", r"\1,", text.replace("timestamp", "Date,Time")),
}


def result(content):
    found = []
    for entry in read(content, participant="anna"):
        if isinstance(entry, ImportedConversation):
            found.append((entry.tag, entry.at, said(entry)))
        else:
            found.append({name: value for name, value in vars(entry).items() if name != "place"})
    return found


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", SAMPLES)
def test_encodings_and_line_endings_change_nothing(kind, saving):
    assert "caf" in str(result(SAMPLES[kind])).lower()
    assert result(SAVINGS[saving](SAMPLES[kind])) == result(SAMPLES[kind])


@pytest.mark.parametrize("saving", SPREADSHEETS)
def test_a_spreadsheets_habits_change_nothing(saving):
    assert result(SPREADSHEETS[saving](LOG)) == result(LOG)


def test_a_guessed_encoding_is_said_and_can_be_overruled():
    russian, findings = "Привет, я живу в Казани и по выходным развожу пчёл на даче у бабушки.", Findings()
    assert said(*read(f"Anna: {russian}".encode("cp1251"), findings, participant="anna")) == [
        ("user", russian)
    ]
    assert list(findings.notes.values()) == ["encoding"]
    polish = read("Anna: Łódź".encode("cp1250"), participant="anna", encoding="cp1250")
    assert said(*polish) == [("user", "Łódź")]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("It’s £5", "cp1252"),
        ("Jeg bor på Tøyen", "cp1252"),
        ("Γεια σου, μένω στην Αθήνα.", "cp1253"),
        ("東京に住んでいて猫を二匹飼っています。", "cp932"),
    ],
)
def test_an_encoding_is_guessed_from_one_line_at_the_end_of_a_long_file(words, encoding):
    content, findings = ("Anna: " + "Hello. " * 100 + "\n") * 400 + f"Anna: {words}", Findings()
    assert said(*read(content.encode(encoding), findings, participant="anna"))[-1] == ("user", words)
    assert list(findings.notes.values()) == ["encoding"]


def test_a_file_joined_from_utf8_and_windows_1252_is_read_whole():
    content = "Anna: “Café”\n".encode() + "Maya: Café’s shut.".encode("cp1252")
    assert said(*read(content, participant="anna")) == [("user", "“Café”"), ("assistant", "Café’s shut.")]


def dated(*times, **options):
    rows = "".join(f'{number},user,Hi,"{time}"\n' for number, time in enumerate(times))
    return read(f"conversation,role,text,time\n{rows}", participant="anna", **options)


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-02T17:00:00+0100",
        "2026/03/02 16:00",
        "2 March 2026, 4:00 PM",
        "Mar 2, 2026 11:00 EST",
        "Mon Mar 02 2026 17:00:00 GMT+0100 (Central European Time)",
        "02.03.2026 16:00",
        "1772467200",
        "1772467200000",
        "46083,666667",
    ],
)
def test_a_time_is_read_however_it_is_spelled(written):
    assert naive_utc(dated(written)[0].at).isoformat() == "2026-03-02T16:00:00"


@pytest.mark.parametrize(
    "written", ["March 2", "March 2026", "12", "2026-02-30", "2 March 2026 16:00 IST", "1.77E+09"]
)
def test_a_time_that_would_need_a_guess_is_not_read(written):
    assert "cannot be read" in dated(written)[0].cause


def test_day_or_month_first_is_settled_by_another_date_or_by_the_option():
    assert dated("02/03/2026", "03/14/2026")[0].at.month == 2
    assert dated("02/03/2026", date_order="day-first")[0].at.month == 3
    assert dated("03/14/2026", date_order="day-first")[0].field == "date_order"
    for times in (["02/03/2026"], ["02/03/2026", "14/03/2026", "03/14/2026"]):
        with pytest.raises(Refused) as refusal:
            dated(*times)
        assert refusal.value.field == "date_order"


@pytest.mark.parametrize("filler", [" ", "<v ", "[1:11", "a:", "\\", "&", "\ue200", "1"])
def test_a_longest_turn_of_awkward_characters_is_read(filler):
    turn = "Hi " + filler * ((limits.MESSAGE_CHARACTERS - 9) // len(filler)) + " bye"
    cue = f"WEBVTT\n\n00:01.000 --> 00:02.000\nAnna: {turn}"
    for content in (f"Anna: {turn}", cue, f"role,text\nuser,{turn}", [chat("a", turn)]):
        ((_role, text),) = said(*read(content, participant="anna"))
        assert text.endswith("bye")


quick = settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
KEYS = st.sampled_from(
    [
        "role",
        "content",
        "messages",
        "timestamp",
        "started_at",
        "timezone",
        "user_id",
        "id",
        "memory",
        "results",
        "mapping",
        "current_node",
        "parent",
        "message",
        "author",
        "parts",
        "create_time",
        "expiration_date",
        "name",
        "text",
        "speaker",
        "sender",
        "from",
        "date",
        "date_unixtime",
        "account",
        "uuid",
        "chat_messages",
        "segments",
        "chats",
    ]
)
ODD = st.sampled_from(
    ["user", "text", "\x00", "\ud83d", "0001-01-01T00:00+23:59", "1 May 2026 1:00 +99", "9" * 400]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12) | ODD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=12,
)
DAMAGE = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4)), min_size=1, max_size=4
)


def check(content, **options):
    try:
        entries = read(content, participant="anna", **options)
    except Refused as refusal:
        entries = [Problem.of(None, refusal)]
    for entry in entries:
        if isinstance(entry, Problem):
            assert entry.cause.endswith(".")
        else:
            texts = (
                [text for _, text in said(entry)] if isinstance(entry, ImportedConversation) else [entry.text]
            )
            assert texts
            assert all(text and storable(text) == text for text in [*texts, entry.tag])


@pytest.mark.parametrize("kind", [*SAMPLES, "zip"])
@quick
@given(damage=DAMAGE)
def test_a_damaged_file_gives_records_or_a_clear_error(kind, damage):
    content = zipped({"conversations.json": SAMPLES["chatgpt"]}) if kind == "zip" else as_bytes(SAMPLES[kind])
    for share, length, new in damage:
        at = int(share * len(content))
        content = content[:at] + new + content[at + length :]
    check(content)


@pytest.mark.parametrize("kind", ["", *FORMATS])
@quick
@given(content=st.binary() | st.text(' \n,;":[]{}<>-.019Aa'))
def test_any_bytes_give_records_or_a_clear_error(kind, content):
    check(content, format=kind)


@pytest.mark.parametrize("kind", ["jsonl", "chatgpt", "mem0", "claude", "telegram", "whisperx"])
@quick
@given(changes=st.dictionaries(KEYS, VALUES, max_size=3), inner=st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_json_gives_records_or_a_clear_error(kind, changes, inner):
    message = {"role": "user", "content": "Hi"} | inner
    talk = chat("a", "Hi")
    talk["mapping"]["1"]["message"] |= inner
    records = [message, {"messages": [message]} | changes, {"memory": "Hi"} | changes, talk | changes]
    spoken = {
        "id": 1,
        "type": "message",
        "date": "2026-03-02",
        "from": "Anna",
        "sender": "human",
        "text": "Hi",
    }
    records += [
        {key: [spoken | {"speaker": "Anna"} | inner]} | changes
        for key in ("chat_messages", "messages", "segments")
    ]
    check(lines(*records), format=kind)
    check(records, format=kind)


def test_a_few_stray_nuls_do_not_make_a_file_binary():
    content = b"Anna: I keep bees, and also a few hens in the garden.\0\0\0\nMaya: That is very nice to hear."
    assert [role for role, _ in said(*read(content, participant="anna"))] == ["user", "assistant"]
