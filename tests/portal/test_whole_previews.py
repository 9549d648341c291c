"""A preview says all that a delete does, also in other stores and to what stays."""

import re

import pytest

from memory.models import ProfileFact, TimelineEvent
from tests.support.api import MONDAY, ok
from tests.support.center import Visitor
from tests.support.console import Staff, words_of
from tests.support.learner import note, retired

CLASS = {"group_tags": ["3b"], "at": MONDAY}
FRIDAY = "2026-03-06T10:00:00Z"


def promised_and_done(staff, path):
    promised = re.search(r"In all: ([^.]+)\.", staff.read(path))[1]
    answer = staff.client.post(staff.url + path, follow=True)
    return promised, re.search(r"Forgotten: ([^.]+)\.", answer.text)[1]


def memories():
    return ProfileFact.objects.count() + TimelineEvent.objects.without_summaries().count()


@pytest.mark.parametrize("members", [["anna"], ["anna", "ben"]])
def test_forgetting_a_groups_fact_counts_what_goes_from_its_members(acme, learner, traces, members):
    group = acme.group("3b")
    learner.proposes(note("The class is studying volcanoes", "We're studying volcanoes."))
    for member in members:
        acme.person(member).talk("We're studying volcanoes.", **CLASS)
    fact_id, before = group.fact("volcanoes")["fact_id"], memories()
    totals = ok(acme.get(f"{group.url}/profile/{fact_id}/preview-delete"))["totals"]
    promised, done = promised_and_done(Staff(group), f"/facts/{fact_id}/forget")
    assert promised == done
    assert totals["memories"] == before - memories() == 2 * len(members)
    assert promised.startswith(f"{totals['memories']} memories")
    assert traces.of("volcanoes") == []


def test_deleting_a_call_counts_the_group_notes_that_took_their_words_from_it(acme, anna):
    acme.group("3b")
    call = anna.talk("We have a spelling test on Friday.", **CLASS)
    acme.person("ben").talk("They moved it to next Tuesday.", group_tags=["3b"], at="2026-03-03T10:00:00Z")
    before = memories()
    promised, done = promised_and_done(Staff(anna), f"/conversations/{call.id}/delete")
    assert promised.startswith(f"{before - memories()} memories")
    assert done.endswith(promised)


@pytest.mark.parametrize(
    "change", [note("Lives in York", "I moved to York.", replaces=["Leeds"]), retired("Leeds", "I moved")]
)
def test_deleting_the_call_that_ended_a_fact_says_that_it_stays_history(acme, anna, learner, change):
    learner.proposes(note("Lives in Leeds", "I live in Leeds."))
    first = anna.talk("I live in Leeds.", at=MONDAY)
    learner.proposes(change)
    call, visitor = anna.talk("I moved to York.", at=FRIDAY), Visitor(anna)
    for page in (
        Staff(anna).read(f"/conversations/{call.id}/delete"),
        visitor.read(f"{visitor.conversations()[0]}/delete"),
    ):
        assert re.search("stays as history.*: (Lives|You live) in Leeds", page)
    assert "stays as history" not in words_of(Staff(anna).get(f"/conversations/{first.id}/delete"))
    (staying,) = ok(acme.get(f"{call.url}/preview-delete"))["staying_history"]
    ok(acme.delete(call.url))
    assert staying["id"] == anna.fact("Leeds", history=True)["fact_id"]
    assert anna.facts() == []
