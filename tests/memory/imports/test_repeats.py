"""Importing a file again, grown or with a date, and the preview of each."""

import re

import pytest

from memory import limits
from memory.models import Conversation, Pal, ProfileFact, Store
from tests.support.api import ok, work
from tests.support.files import LOG, MONDAY, Importer, chat, lines
from tests.support.traces import in_database

CALL = "role,text\nassistant,How was the week?\nuser,I collect teapots.\n"
MORE = "assistant,Which is the oldest?\n"


@pytest.fixture
def importfile(acme, tmp_path):
    """Previews the file, imports it, and checks that both report the same of every record."""
    importer = Importer(tmp_path)

    def results(output):
        return re.findall(
            r"^(?:line|record|message) \d+: (?:imported|updated|unchanged|skipped|failed).*", output, re.M
        )

    def both(content, *arguments, whose=("--participant", "anna"), **options):
        arguments = [*whose, *arguments, "--verbosity", "2"]
        preview = importer(content, *arguments, "--preview", **options)
        report = importer(content, *arguments, **options)
        assert results(preview) == results(report) != []
        return report

    return both


def test_an_undated_conversation_that_has_grown_stays_one(importfile):
    importfile(CALL)
    assert "1 updated" in importfile(CALL + MORE + "user,The blue one.")
    assert "1 unchanged" in importfile(CALL + MORE)
    assert "1 unchanged" in importfile(CALL)
    assert Conversation.objects.get().turn_count == 4


def test_conversations_that_only_open_alike_stay_apart(importfile):
    importfile("role,text\nassistant,How was the week?")
    importfile(CALL)
    importfile(CALL + MORE)
    assert "1 imported" in importfile(CALL + "assistant,Since when?")
    assert sorted(Conversation.objects.values_list("turn_count", flat=True)) == [1, 3, 3]


def test_an_erased_conversation_does_not_come_back_longer_or_with_a_date(acme, importfile):
    importfile(CALL)
    ok(acme.delete("/v2/participants", participant_tag="anna"))
    assert "erased" in importfile(CALL + MORE)
    assert "erased" in importfile("Date: 2026-03-02\nCoach: How was the week?\nAnna: I collect teapots.")
    assert in_database("teapots") == []


def test_a_date_given_later_moves_the_conversation_and_what_was_learned(anna, importfile):
    call = "Anna: I live in Ripon. I have a job interview tomorrow."
    anna.talk("I live in Leeds.", started_at="2026-06-01T10:00:00Z")
    importfile(call)
    work()
    assert anna.facts("Ripon")
    assert "moved to the new date" in importfile(call, "--started-at", "2026-03-02 16:00")
    work()
    current = ProfileFact.objects.filter(ended="").values_list("text", flat=True)
    assert [text for text in current if "ive" in text] == ["Lives in Leeds"]
    assert ProfileFact.objects.get(text__contains="Ripon").valid_from.month == 3
    store = Store.objects.get()
    (plan,) = store.events.without_summaries().filter(text__contains="interview")
    assert (plan.starts_on.isoformat(), store.last_conversation_at.month) == ("2026-03-03", 6)
    assert "1 unchanged" in importfile(call, "--started-at", "2026-03-02 16:00")


def test_a_moved_conversation_still_replaces_what_was_said_before_it(anna, importfile):
    anna.talk("I live in Leeds.", started_at="2026-01-05T10:00:00Z")
    for dated in ([], ["--started-at", "2026-03-02 16:00"]):
        importfile("Anna: I live in Ripon.", *dated)
        work()
    leeds = ProfileFact.objects.get(text__contains="Leeds")
    assert (leeds.replaced_by.text, leeds.valid_until.month) == ("Lives in Ripon", 3)


def test_a_date_that_was_given_is_changed_only_when_asked(importfile):
    importfile(CALL, "--started-at", "2026-03-02")
    assert "See --redate." in importfile(CALL, "--started-at", "2026-04-06")
    assert Conversation.objects.get().started_at.month == 3
    assert "1 updated" in importfile(CALL, "--started-at", "2026-04-06", "--redate")
    assert {turn.said_at.month for turn in Conversation.objects.get().turns.all()} == {4}


def test_a_date_written_into_the_file_later_moves_the_conversation(importfile):
    importfile("Anna: I collect teapots.")
    assert "1 updated" in importfile("Date: 2026-03-02\nAnna: I collect teapots.")
    assert "1 unchanged" in importfile("Date: 2026-03-02\nAnna: I collect teapots.")
    assert Conversation.objects.get().started_at.month == 3


def test_a_forgotten_fact_stays_forgotten_when_its_conversation_grows_and_moves(anna, importfile, traces):
    importfile(CALL)
    work()
    anna.forget("teapots")
    importfile(CALL + MORE, "--started-at", "2026-03-02")
    work()
    assert traces.of("teapot") == []


def test_the_preview_knows_of_records_that_repeat_within_the_file(importfile):
    assert "1 imported, 1 updated, 1 unchanged" in importfile(
        [chat("a", "Hi"), chat("a", "Hi"), chat("a", "Hi", "Hello")]
    )
    said = [{"role": "user", "content": "I keep bees."}, {"role": "assistant", "content": "Lovely."}]
    assert "1 imported, 1 updated" in importfile(lines({"messages": said[:1]}, {"messages": said}))
    assert "1 imported, 1 unchanged" in importfile([{"memory": "Keeps bees"}] * 2)


def test_the_preview_knows_of_the_limit_on_pins(importfile, monkeypatch):
    monkeypatch.setattr(limits, "PINS", 2)
    table = "tag,note\n" + "".join(f"anna,Note number {number}\n" for number in (1, 1, 2, 3))
    assert "1 failed" in importfile(table, fails=True)


def test_the_preview_knows_of_a_changed_turn_and_of_a_pause(anna, importfile):
    importfile(LOG, whose=())
    assert "1 updated" in importfile(LOG.replace("teapots", "stamps"), whose=())
    anna.set(paused=True)
    assert "paused" in importfile(LOG + "anna,c1,user,Bye,2026-03-02 16:05", whose=())


def test_the_preview_knows_which_new_people_fall_in_the_hold_out_group(acme, importfile):
    acme.pal("guide")
    Pal.objects.update(holdout_percent=50)
    table = "tag,role,text\n" + "".join(f"p{number},user,Hello\n" for number in range(20))
    assert "hold-out" in importfile(table, whose=())


def telegram(*said):
    """Each has a day in March, an hour, a sender and a text. The times are an hour ahead of UTC."""
    messages = [
        {
            "id": number,
            "type": "message",
            "date": f"2026-03-{day:02}T{hour:02}:00:00",
            "date_unixtime": str(MONDAY + (day - 2) * 86_400 + (hour - 17) * 3600),
            "from": sender,
            "text": text,
        }
        for number, (day, hour, sender, text) in enumerate(said)
    ]
    return {"name": "Guide", "type": "personal_chat", "id": 77, "messages": messages}


FORMATTED = ["I collect teapots, see ", {"type": "link", "text": "example.org"}]
TELEGRAM = [(2, 9, "Anna", FORMATTED), (2, 10, "Guide", "How many?"), (4, 9, "Anna", "I play the oboe.")]
WHATSAPP = """[14/03/2026, 09:00:00] Guide: \u200eMessages and calls are end-to-end encrypted.
[14/03/2026, 09:05:00] Anna: I collect teapots. \u200e<This message was edited>
\u200e[14/03/2026, 10:30:00] Anna: \u200eimage omitted
[14/03/2026, 12:00:00] Guide: How many?
"""
# Each file, after one that gives the id and the turns which the first release gave it.
READ_DIFFERENTLY = {
    "telegram": (
        {
            "id": 77,
            "messages": [
                {"role": "user", "content": "I collect teapots, see", "timestamp": "2026-03-02 09:00"},
                {"role": "assistant", "content": "How many?", "timestamp": "2026-03-02 10:00"},
                {"role": "user", "content": "I play the oboe.", "timestamp": "2026-03-04 09:00"},
            ],
        },
        telegram(*TELEGRAM),
    ),
    "whatsapp": (
        "timestamp,role,text\n"
        "2026-03-14 09:00,assistant,Messages and calls are end-to-end encrypted.\n"
        "2026-03-14 09:05,user,I collect teapots. <This message was edited>\n"
        "2026-03-14 10:30,user,image omitted\n"
        "2026-03-14 12:00,assistant,How many?\n",
        WHATSAPP,
    ),
    "column of ids": (
        "timestamp,role,text\n2026-03-14 09:00,user,I collect teapots.\n",
        "ticket_id,timestamp,role,text\n41,2026-03-14 09:00,user,I collect teapots.\n",
    ),
}


@pytest.mark.parametrize(("before", "now"), READ_DIFFERENTLY.values(), ids=READ_DIFFERENTLY)
def test_what_an_earlier_release_imported_is_recognised(acme, anna, importfile, traces, before, now):
    importfile(before)
    work()
    anna.forget("teapots")
    assert not re.search(r"\d (imported|updated)", importfile(now))
    assert (Conversation.objects.count(), traces.of("teapot")) == (1, [])
    ok(acme.delete("/v2/participants", participant_tag="anna"))
    assert "erased" in importfile(now)
    assert not Conversation.objects.exists()


def test_a_telegram_chat_that_was_imported_whole_goes_on_in_new_conversations(importfile):
    importfile(READ_DIFFERENTLY["telegram"][0])
    grown = telegram(*TELEGRAM, (4, 10, "Guide", "Since when?"), (6, 9, "Anna", "I keep bees."))
    assert "1 imported, 1 updated, 1 unchanged" in importfile(grown)
    assert "3 unchanged" in importfile(grown)
    assert sorted(Conversation.objects.values_list("turn_count", flat=True)) == [1, 4]
