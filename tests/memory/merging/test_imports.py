"""A file that was imported before a merge, imported again after it under either tag."""

import pytest

from memory.models import Conversation, Participant
from tests.support.api import ok, work
from tests.support.files import Importer
from tests.support.merging import merge, texts


@pytest.fixture
def importfile(acme, tmp_path):
    return Importer(tmp_path)


def log_of(tag, *lines):
    rows = (f"{tag},c{number},user,{line}\n" for number, line in enumerate(lines))
    return "participant_tag,conversation_id,role,content\n" + "".join(rows)


def memories_of(tag, *facts):
    return {"results": [{"id": f"m{n}", "memory": text, "user_id": tag} for n, text in enumerate(facts)]}


@pytest.mark.parametrize("tag", ["guest-7", "anna"])
def test_nothing_is_doubled_and_nothing_forgotten_comes_back(acme, anna, guest, importfile, traces, tag):
    def import_both(tag):
        importfile(log_of(tag, "I play the violin.", "I am buying a zeppelin."))
        importfile(memories_of(tag, "Collects teapots", "Lives in Leeds"))
        work()

    import_both("guest-7")
    guest.forget("teapots")
    ok(
        acme.delete(
            f"/v2/conversations/{Conversation.objects.get(turns__text__contains='zeppelin').public_id}"
        )
    )
    merge(acme)
    import_both(tag)
    assert texts(anna.facts()) == ["Lives in Leeds", "Plays the violin"]
    assert Conversation.objects.count() == Participant.objects.filter(merged_into=None).count() == 1
    assert traces.of("teapot") == traces.of("zeppelin") == []


def test_the_same_id_under_each_tag_is_not_taken_for_one_record(acme, anna, guest, importfile):
    merge(acme)
    for tag, line, fact in (
        ("guest-7", "I play the violin.", "Has a kayak"),
        ("anna", "I live in York.", "Has a kite"),
    ):
        importfile(log_of(tag, line))
        importfile(memories_of(tag, fact))
    work()
    assert Conversation.objects.count() == 2
    assert len(anna.facts()) == 4
