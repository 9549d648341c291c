"""Mem0's records: whose they are, and which of them is current."""

import pytest

from memory.errors import Refused
from memory.imports.formats.entries import Findings
from tests.support.files import Importer, read


@pytest.fixture
def importfile(acme, tmp_path):
    return Importer(tmp_path)


def memory(text, month=1, **more):
    at = f"2025-{month:02}-10T08:00:00.123456-07:00"
    return {"id": f"m{month} {text}", "memory": text, "user_id": "anna", "created_at": at, **more}


def texts(records, **options):
    return [getattr(entry, "text", None) for entry in read(records, **options)]


def current(person):
    return sorted(fact["text"] for fact in person.facts())


@pytest.mark.parametrize("link", ["https://mem0.example/v2/memories/?page=2", None])
def test_a_page_with_a_next_link_is_noted_wherever_the_link_is(link):
    for page in ({"next": link, "results": [memory("Sings")]}, {"results": [memory("Sings")], "next": link}):
        findings = Findings()
        read(page, findings)
        assert any("one page of several" in note for note in findings.notes) == bool(link)


def test_what_is_attributed_to_the_assistant_is_left_out():
    records = [
        memory("Keeps bees", attributed_to="user", metadata={"role": "tutor"}),
        memory("Suggested a smoker", attributed_to="assistant"),
        memory("Likes to help", metadata={"attributed_to": "Assistant"}),
        memory("Is a language model", role="assistant"),
    ]
    assert texts(records) == ["Keeps bees", None, None, None]


def test_several_agents_are_a_choice():
    records = [memory("Sings", agent_id="tutor"), memory("Owes rent", agent_id="billing"), memory("Rows")]
    findings = Findings()
    with pytest.raises(Refused, match="2 agents"):
        read(records, findings)
    assert list(findings.speakers) == ["tutor", "billing"]
    assert (
        texts(records, assistant=("tutor",)) == texts(records, others=("billing",)) == ["Sings", None, "Rows"]
    )
    assert texts(records, assistant=("tutor", "billing")) == ["Sings", "Owes rent", "Rows"]
    assert texts(records[:1]) == ["Sings"]


def test_several_people_under_one_user_id_are_a_choice():
    records = [
        memory("Sings", actor_id="Anna", role="user"),
        memory("Has asthma", actor_id="Bo", role="user"),
    ]
    assert [(entry.field, entry.speakers) for entry in read(records)] == [("person", ("Anna", "Bo"))] * 2
    assert texts(records, person=("Anna",)) == ["Sings", None]


@pytest.mark.parametrize("files", [[[1, 0, 2]], [[1], [0, 2]], [[0, 2], [1]]])
def test_of_dated_records_that_conflict_the_latest_is_current_in_any_order(anna, importfile, files):
    records = [memory("User lives in Leeds", 1), memory("User lives in York", 6), memory("Keeps bees", 3)]
    for file in files:
        importfile([records[number] for number in file])
    assert current(anna) == ["Keeps bees", "User lives in York"]
    assert anna.fact("Leeds", history="true")["replaced_by"] == anna.fact("York")["fact_id"]
    assert "Keeps bees (as of 10 March 2025)" in anna.text()


def test_a_return_to_an_earlier_fact_is_current_and_the_preview_equals_the_report(anna, importfile):
    records = [memory("Lives in Leeds", 1), memory("Lives in York", 2), memory("Lives in Leeds", 3)]
    assert "2 imported, 1 updated." in importfile(records, "--preview")
    assert "2 imported, 1 updated." in importfile(records)
    assert "3 unchanged." in importfile(records)
    assert current(anna) == ["Lives in Leeds"]


def test_undated_records_and_a_correction_are_not_ended(anna, importfile):
    importfile([memory("Lives in Leeds", created_at=None), memory("Lives in York", created_at=None)])
    assert current(anna) == ["Lives in Leeds", "Lives in York"]
    anna.correct("Leeds", "Lives in Hull", "wrong")
    importfile([memory("Lives in Bath", created_at="2099-01-01T00:00:00Z")])
    assert "Lives in Hull" in current(anna)


def test_a_record_that_mem0_has_updated_replaces_its_fact_unless_that_was_forgotten(anna, importfile, traces):
    first = [memory("Has two hives", id="a"), memory("Collects teapots", id="b")]
    later = {"updated_at": "2025-09-01T00:00:00Z"}
    second = [memory("Gave the hives away", id="a", **later), memory("Sells teapots", id="b", **later)]
    assert texts([second[0], first[0]]) == ["Gave the hives away", None]
    importfile(first)
    anna.forget("teapots")
    assert "1 updated, 1 skipped." in importfile(second)
    assert current(anna) == ["Gave the hives away"]
    assert traces.of("teapot") == []
