"""A merge while calls, workers and erasures are going on."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from consolidation import runs
from consolidation.pipeline import process_run
from memory.actions import merging
from memory.models import Delivery, Participant, Store
from tests.support.api import ok, work
from tests.support.merging import JANUARY, MARCH, merge, texts, try_merge
from tests.support.races import elsewhere, someone_waits_for_a_lock, uncommitted
from tests.support.service import eventually

in_parallel = pytest.mark.django_db(transaction=True)


def after_waiting_for(first, second):
    """What `second` gives if it starts before `first` has committed. They need different keys."""
    with uncommitted(first) as pool:
        waiting = elsewhere(pool, second)
        eventually(someone_waits_for_a_lock)
    return waiting.result()


def test_runs_that_are_waiting_or_at_work_are_each_learned_once_in_order(acme, anna, guest):
    calls = [
        guest.start("I live in York.", at=MARCH, ended=True),
        anna.start("I live in Leeds.", at=JANUARY, ended=True),
        guest.start("I collect teapots.", ended=True),
    ]
    at_work = [runs.claim_next(), runs.claim_next()]
    assert {str(run.store_id) for run in at_work} == {anna.id, guest.id}
    merge(acme)
    for run in at_work:
        process_run(run)
    assert anna.facts() == []
    work()
    assert [call.status for call in calls] == ["consolidated"] * 3
    assert texts(anna.facts()) == ["Collects teapots", "Lives in York"]


@pytest.mark.parametrize("overtaken", [1, 99])
def test_turns_that_come_in_while_it_is_planned_are_screened_too(
    acme, anna, guest, traces, monkeypatch, overtaken
):
    anna.off_limits("health")
    call, lock, arrived = guest.start("I collect teapots."), merging._lock, []

    def lock_after_a_turn(*people):
        if len(arrived) < overtaken:
            arrived.append(call.say("I'm allergic to walnuts."))
        lock(*people)

    monkeypatch.setattr(merging, "_lock", lock_after_a_turn)
    assert not merge(acme)["stores"][0]["clearing"]
    assert traces.of("walnut") == []
    assert "teapots" in anna.text()


@in_parallel
@pytest.mark.parametrize("pal", ["guide", "tutor"])
def test_requests_that_meet_the_merge_wait_for_it_and_reach_the_merged_store(acme, anna, pal):
    runtime, guest = acme.with_key("runtime"), acme.person("guest-7", pal)
    acme.pal("coach")
    guest.api = runtime
    guest.talk("I collect teapots.")
    call, other = guest.start("Hello."), guest.start("Hello.")
    requests = [
        lambda: call.say("I play the violin."),
        lambda: other.call_back("Hello.", "I live in York."),
        lambda: guest.search("teapots", conversation_id=call.id),
        lambda: guest.start().started,
        lambda: guest.pin("Prefers large type."),
        lambda: runtime.person("guest-7", "coach").id,
    ]
    with ThreadPoolExecutor(len(requests)) as pool, uncommitted(lambda: merge(acme)):
        answers = [elsewhere(pool, request) for request in requests]
        eventually(lambda: len(someone_waits_for_a_lock()) == len(requests))
    said, called_back, hits, started, _, coached = (answer.result() for answer in answers)
    merged = acme.person("anna", pal)
    assert said["memory_store_id"] == started["memory_store_id"] == merged.id
    assert called_back["status"] == "pending"
    assert "teapots" in str(hits)
    assert str(Delivery.objects.get(way="search").store_id) == merged.id
    assert coached == acme.person("anna", "coach").id
    assert all(word in merged.text() for word in ("violin", "York", "large type"))


@in_parallel
def test_no_turn_is_lost_or_refused_amid_traffic_under_both_tags(acme, anna, guest):
    anna.off_limits("health")
    under_way, merged = threading.Barrier(5, timeout=60), threading.Event()

    def talk(memory):
        call, sent = memory.start(), []
        under_way.wait()
        while not (merged.is_set() and sent):
            call.say(line := f"Teapot number {len(sent)}.")
            sent.append(line)
            memory.search("teapot", conversation_id=call.id)
            ok(call.use("context")) if len(sent) < 20 else memory.start()
        return call, sent

    with ThreadPoolExecutor(4) as pool:
        talking = [elsewhere(pool, lambda memory=memory: talk(memory)) for memory in (anna, guest) * 2]
        try:
            under_way.wait()
            merge(acme)
        finally:
            merged.set()
    for call, sent in (each.result() for each in talking):
        assert (call.words, call.state["memory_store_id"]) == (sent, anna.id)


ERASURES = {
    "the old tag": lambda api, anna, guest: api.delete("/v2/participants", participant_tag="guest-7"),
    "the kept tag": lambda api, anna, guest: api.delete("/v2/participants", participant_tag="anna"),
    "the old store": lambda api, anna, guest: api.delete(guest.url),
    "a reset of the old store": lambda api, anna, guest: api.post(f"{guest.url}/reset"),
    "the PAL": lambda api, anna, guest: api.delete("/v2/pals/guide"),
}


@in_parallel
@pytest.mark.parametrize("what", ERASURES)
def test_an_erasure_that_waited_for_a_merge_takes_both_sides(acme, anna, guest, traces, what):
    anna.start("I collect teapots.")
    guest.start("I am buying a zeppelin.")
    eraser = acme.with_key("admin")
    assert (
        after_waiting_for(lambda: merge(acme), lambda: ERASURES[what](eraser, anna, guest)).status_code == 204
    )
    assert traces.of("teapot") == traces.of("zeppelin") == []


@in_parallel
@pytest.mark.parametrize(("erased", "left"), [("guest-7", "anna"), ("anna", "guest-7")])
def test_a_merge_that_waited_for_an_erasure_brings_nothing_back(acme, anna, guest, erased, left):
    merger = acme.with_key("admin")
    answer = after_waiting_for(
        lambda: ok(acme.delete("/v2/participants", participant_tag=erased)), lambda: try_merge(merger)
    )
    assert answer.status_code == 404
    assert (
        [person.tag for person in Participant.objects.all()]
        == [Store.objects.get().participant.tag]
        == [left]
    )


@in_parallel
@pytest.mark.parametrize(
    ("second", "status", "stores"),
    [
        (("guest-7", "anna"), 200, 2),
        (("anna", "guest-7"), 200, 2),
        (("guest-7", "bea"), 409, 2),
        (("bea", "guest-7"), 200, 1),
    ],
)
def test_two_merges_at_once_come_out_as_one_after_the_other(acme, anna, guest, second, status, stores):
    acme.person("bea")
    merger = acme.with_key("admin")
    assert after_waiting_for(lambda: merge(acme), lambda: try_merge(merger, *second)).status_code == status
    assert Store.objects.count() == stores
    assert acme.person("guest-7").id == anna.id
