"""Erasure wins against whatever else is going on."""

import pytest
from django.db import connection

from memory.models import Delivery, Store
from tests.support.api import ok
from tests.support.races import (
    ERASURES,
    MARK,
    InProcess,
    Race,
    elsewhere,
    someone_waits_for_a_lock,
    uncommitted,
)
from tests.support.service import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def test_every_kind_of_erasure_succeeds_amid_a_calls_traffic(acme, traces):
    races = [Race(InProcess, acme.secret, number).run() for number in range(len(ERASURES))]
    assert [race.faults for race in races if race.faults] == []
    assert traces.of(MARK) == []


@pytest.mark.parametrize("what", ["reset", "conversation", "person"])
def test_a_search_neither_waits_for_an_erasure_nor_serves_what_is_going(acme, anna, traces, what):
    call = anna.start("I am buying a zeppelin.")
    erase = {
        "reset": lambda: ok(acme.post(f"{anna.url}/reset")),
        "conversation": lambda: ok(acme.delete(call.url)),
        "person": lambda: ok(acme.delete("/v2/participants", participant_tag="anna")),
    }[what]
    # Requests with one key are counted in one row, which the open transaction holds.
    reader = acme.with_key("read")
    with uncommitted(erase):
        answer = reader.post(f"{anna.url}/search", {"query": "zeppelin", "conversation_id": call.id})
    assert answer.status_code == 404
    assert not Delivery.objects.exists()
    assert traces.of("zeppelin") == []


def test_a_group_that_is_being_erased_does_not_fail_a_members_context(acme, anna):
    group, reader = acme.group("choir"), acme.with_key("read")
    group.pin("Meets on Mondays")
    anna.pin("Sings alto")
    call = anna.start(group_tags=["choir"])
    with uncommitted(lambda: ok(acme.delete(group.url))):
        assert "alto" in ok(reader.get(f"{anna.url}/context", conversation_id=call.id))["text"]


@pytest.mark.parametrize("path", ["/v2/participants?participant_tag=anna", "/v2/pals/guide"])
def test_an_erasure_that_waits_for_a_writer_holds_nothing_that_the_writer_needs(acme, anna, traces, path):
    admin = acme.with_key("admin")
    with uncommitted(lambda: anna.start("I am buying a zeppelin.")) as pool:
        erasing = elsewhere(pool, lambda: InProcess(admin.secret).request("DELETE", path, None))
        eventually(someone_waits_for_a_lock)
        with connection.cursor() as cursor:
            # What the writer's foreign keys are about to do, as it commits.
            cursor.execute("SELECT 1 FROM memory_participant, memory_pal FOR KEY SHARE NOWAIT")
    assert erasing.result()[0] == 204
    assert not Store.objects.exists()
    assert traces.of("zeppelin") == []
