"""The command, from a file to what the API then serves."""

import io
import json

import pytest

from consolidation import runs
from memory.access.actors import SYSTEM
from memory.actions.imports import begin_import, stop_import
from memory.imports.formats.entries import ImportOptions
from memory.imports.running import run_import
from memory.models import Conversation, Import, Pal, Participant
from tests.support.api import ok, work
from tests.support.files import LOG, MONDAY, Importer, as_bytes, chat
from tests.support.traces import in_database

MEM0 = {
    "results": [
        {"id": "m1", "memory": "Collects teapots", "user_id": "anna", "created_at": "2025-05-01T10:00:00Z"},
        {"id": "m2", "memory": "Lives in Leeds", "user_id": "anna"},
    ]
}
PINS = "participant_tag,memory,key\nanna,Reads at grade 3,reading\nanna,Likes teapots,\n"
WEEKS = [chat(str(n), f"I fed {n + 2} hens today.", at=MONDAY + n * 604_800) for n in range(3)]


@pytest.fixture
def importfile(acme, tmp_path):
    return Importer(tmp_path)


def erase(acme, tag):
    ok(acme.delete("/v2/participants", participant_tag=tag))


def run_watched(content, watcher):
    job = begin_import(Pal.objects.get())
    options = ImportOptions(participant="anna")
    run_import(job, io.BytesIO(as_bytes(content)), options, actor=SYSTEM, watcher=lambda *_: watcher(job))
    return Import.objects.get(id=job.id)


def test_a_log_is_learned_from_into_each_persons_own_store_at_its_own_time(acme, importfile):
    assert "CSV of messages: 2 imported." in importfile(LOG, "--timezone", "Europe/Oslo")
    work()
    anna, ben = acme.person("anna"), acme.person("ben")
    assert anna.fact("teapots")["valid_from"].startswith("2026-03-02T15:01")
    assert (len(ben.facts("oboe")), ben.facts("teapots"), anna.facts("oboe")) == (1, [], [])


def test_times_with_no_offset_are_in_the_participants_zone(acme, importfile):
    ok(acme.put("/v2/participants", {"timezone": "Asia/Tokyo"}, participant_tag="anna"))
    importfile("Anna: Hello", "--participant", "anna", "--started-at", "2 March 2026 16:00")
    assert Conversation.objects.get().started_at.isoformat() == "2026-03-02T07:00:00+00:00"


def test_a_preview_shows_the_reading_without_secrets_and_saves_nothing(importfile):
    output = importfile(LOG + "anna,c1,user,My card is 4242 4242 4242 4242,", "--preview")
    assert "user: I collect teapots" in output
    assert "2 imported" in output
    assert "4242" not in output
    assert not any(model.objects.exists() for model in (Pal, Participant, Conversation, Import))


@pytest.mark.parametrize(
    "content",
    [LOG, MEM0, PINS, WEEKS, "Maya: Hi\nAnna: Hello"],
    ids=["csv", "mem0", "pins", "chatgpt", "text"],
)
def test_a_repeat_changes_nothing_and_brings_back_nobody_who_was_erased(acme, importfile, content):
    assert " imported" in importfile(content, "--participant", "anna").splitlines()[-1]
    for preview in ([], ["--preview"]):
        again = importfile(content, "--participant", "anna", *preview)
        assert (" unchanged" in again, " imported" in again) == (True, False)
    erase(acme, "anna")
    importfile(content, "--participant", "anna")
    assert in_database("anna", "teapots", "hens", "hello") == []


def test_one_id_names_different_conversations_for_other_people_and_pals(importfile):
    importfile(LOG)
    importfile(LOG, pal="coach")
    assert Conversation.objects.count() == 4


@pytest.mark.parametrize("log", [LOG, LOG.replace("conversation_id", "room")], ids=["ids", "no ids"])
def test_a_log_that_has_grown_adds_only_its_new_turns(importfile, log):
    importfile(log)
    assert "1 updated, 1 unchanged" in importfile(
        log + "anna,c1,assistant,Which is the oldest?,2026-03-02 16:02"
    )
    assert sorted(Conversation.objects.values_list("turn_count", flat=True)) == [1, 3]


@pytest.mark.parametrize("content", [LOG, MEM0], ids=["csv", "mem0"])
def test_a_forgotten_fact_stays_forgotten(anna, importfile, traces, content):
    importfile(content)
    work()
    anna.forget("teapots")
    importfile(content)
    work()
    assert traces.of("teapot") == []


def test_a_forgotten_mem0_fact_stays_forgotten_under_a_new_id_or_new_words(anna, importfile):
    importfile(MEM0)
    fact = anna.fact("teapots")
    assert (fact["origin"], fact["valid_from"][:10]) == ("imported", "2025-05-01")
    anna.forget("teapots")
    importfile(json.dumps(MEM0).replace("m1", "m9"))
    importfile(json.dumps(MEM0).replace("Collects", "Hoards"))
    assert anna.facts("teapots") == []


def test_a_conversation_that_came_live_is_neither_doubled_nor_brought_back(acme, anna, importfile):
    call = anna.talk("P: How was the weekend?", "I collect teapots at the café.", conversation_id="c1")
    assert "1 imported, 1 unchanged" in importfile(LOG)
    ok(acme.delete(call.url))
    assert "erased" in importfile(LOG, "--participant", "anna")
    assert in_database("teapots") == []


def test_a_spoken_forget_reaches_an_earlier_conversation_that_is_later_in_the_file(anna, importfile, traces):
    newest_first = [
        chat("b", "Forget what I told you about my teapots.", at=MONDAY + 604_800),
        chat("a", "I collect teapots. I live in Leeds."),
    ]
    importfile(newest_first, "--participant", "anna")
    work()
    assert anna.facts("Leeds")
    assert traces.of("collect teapots") == []


def test_secrets_and_off_limits_subjects_are_kept_out_of_every_kind_of_record(anna, importfile, traces):
    card = "My card is 4242 4242 4242 4242"
    anna.off_limits("my divorce")
    importfile(f"Anna: {card}\nMaya: Oh.\nAnna: My divorce from Quentin is final.", "--participant", "anna")
    importfile(f"tag,note\nanna,{card}")
    report = importfile(
        [{"memory": card}, {"memory": "Is going through a divorce from Quentin"}], "--participant", "anna"
    )
    assert "record 2: skipped. This is about a subject that is never kept" in report
    assert traces.of("4242 4242") == traces.of("Quentin") == []


def test_a_paused_person_keeps_nothing_and_the_report_says_so(anna, importfile):
    anna.set(paused=True)
    assert "line 2: skipped. Memory is paused" in importfile(LOG)
    assert "2 skipped" in importfile(MEM0)
    assert in_database("teapots") == []
    anna.set(paused=False)
    assert "2 imported" in importfile(MEM0)


def test_a_pins_key_updates_it(acme, anna, importfile):
    importfile(PINS)
    assert "1 updated, 1 unchanged" in importfile(PINS.replace("grade 3", "grade 4"))
    pins = ok(acme.get(f"{anna.url}/pinned"))["pinned_memories"]
    assert [pin["memory"] for pin in pins] == ["Reads at grade 4", "Likes teapots"]


def test_a_tag_in_another_letter_case_is_pointed_out(anna, importfile):
    assert "letter case" not in importfile(PINS, "--preview")
    assert "letter case" in importfile(PINS.replace("anna", "Anna"), "--preview")


@pytest.mark.parametrize(
    ("content", "arguments", "advice"),
    [
        (
            "Maya: Hi\nOlive: Hello",
            ["--participant", "p1"],
            "The speakers are: Maya, Olive. See --person NAME.",
        ),
        (LOG.replace("2026-03-02", "02/03/2026"), [], "See --date-order day-first or month-first."),
        (WEEKS, [], "See --participant TAG."),
        (json.dumps(WEEKS)[:-40], ["--participant", "p1"], "cut short, at record 3"),
        (LOG, ["--timezone", "Mars"], "See --timezone."),
        (LOG, ["--encoding", "ascii"], "See --encoding."),
        ("role,content\n", [], "no records"),
    ],
    ids=["person", "dates", "participant", "cut short", "zone", "encoding", "header only"],
)
def test_what_is_unclear_names_its_option_and_saves_nothing(importfile, content, arguments, advice):
    assert advice in importfile(content, *arguments, fails=True)
    assert not Participant.objects.exists()
    assert in_database("Olive") == []


def test_a_faulty_record_is_reported_and_the_rest_are_imported(importfile):
    output = importfile(LOG + "carla,c9,user,Hi,someday", fails=True)
    assert "line 5: failed. The time at line 5 cannot be read." in output
    assert "2 imported, 1 failed" in output
    report = Import.objects.get().records.values_list("number", "outcome")
    assert list(report) == [(2, "imported"), (3, "imported"), (5, "failed")]


def test_a_person_erased_during_an_import_does_not_come_back(acme, anna, importfile):
    job = run_watched(WEEKS, lambda job: job.done == 1 and erase(acme, "anna"))
    assert job.counts == {"imported": 1, "skipped": 2}
    assert "3 skipped" in importfile(WEEKS, "--participant", "anna")
    assert in_database("anna", "hens") == []


def test_a_stopped_import_carries_on_when_it_is_repeated(anna, importfile):
    job = run_watched(WEEKS, stop_import)
    assert (job.state, job.done, job.total) == ("stopped", 1, 3)
    assert "2 imported, 1 unchanged" in importfile(WEEKS, "--participant", "anna")


def test_live_conversations_of_any_account_are_learned_from_before_an_import(anna, rival, importfile):
    callers = [rival.person("ben"), rival.person("carla"), anna]
    importfile(LOG)
    for caller in callers:
        caller.start("I keep bees.", ended=True)
    assert [runs.claim_next().bulk for _ in range(4)] == [False, False, False, True]


def test_the_preview_shows_people_speakers_dates_and_columns_and_options_change_each(importfile):
    table = "Kunde;Wer;Gesagt;Date\n" + "".join(
        f"{row};03/04/2026 09:00\n"
        for row in ("Pia;A;I keep quail.", "Pia;B;Lovely.", "Pia;C;Hi", "Quin;A;Hi")
    )
    assert "Columns: 1 Kunde (none), 2 Wer (none), 3 Gesagt (none), 4 Date (date)." in importfile(
        table, fails=True
    )
    options = [
        "--column",
        "tag=Kunde",
        "--column",
        "role=wer",
        "--column",
        "text=3",
        "--date-order",
        "day-first",
    ]
    options += ["--person", "A", "--leave-out", "C", "--tag", "Pia=p-17", "--tag", "Quin="]
    preview = importfile(table, *options, "--preview")
    assert "Tags: Quin = (none), Pia = p-17." in preview
    assert "Speakers: A (the person), B (the PAL), C (left out)." in preview
    assert "Dates: 3 April 2026, 09:00." in preview
    assert "1 imported, 1 skipped" in importfile(table, *options)
    assert (Participant.objects.get().tag, Conversation.objects.get().turn_count) == ("p-17", 2)
    assert in_database("Quin", "Kunde") == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--column", "mood=role"], "KIND is one of"),
        (["--column", "text=Said"], "not in the file. See --column"),
        (["--tag", "anna"], "NAME=TAG"),
    ],
)
def test_a_mistyped_choice_is_refused(importfile, arguments, advice):
    assert advice in importfile(LOG, *arguments, fails=True)


def test_a_name_that_is_not_in_the_file_is_pointed_out(importfile):
    assert "was not found in the file" in importfile(LOG, "--tag", "bne=", "--preview")
    assert "was not found in the file" not in importfile(LOG, "--tag", "ben=", "--preview")
