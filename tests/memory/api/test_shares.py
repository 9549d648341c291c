"""Slow requests, on the threads that a web process really has."""

import pickle
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from django.db import OperationalError, connection, transaction
from django.test import Client

from config.errors import is_disk_full
from consolidation import tasks
from memory import helper_processes, shares
from memory.actions.tools import forget_in_call
from memory.db.transactions import lock_store
from memory.errors import Busy
from memory.models import Conversation, Store
from memory.providers.embedder import search_embedder
from memory.search.index import lacking_vectors
from memory.threads import WebThreads, has_stepped_aside
from tests.support.api import messages, ok, work
from tests.support.center import Visitor, fact_path, words_of
from tests.support.members import add_member, client_for
from tests.support.service import eventually

pytestmark = pytest.mark.django_db(transaction=True)

PATIENCE = 60
QUESTION = {"question": "What does she collect?"}
UNKNOWN = {"notes": "", "action": "unknown", "searches": [], "read": [], "answer": "", "cites": []}


@pytest.fixture
def web():
    threads = WebThreads(2)
    yield threads
    threads.shutdown()


@pytest.fixture
def collector(anna):
    anna.talk("I collect teapots.")
    return anna


@pytest.fixture
def slow_model(collector, model):
    """It answers nobody until `answer` is set."""
    model.answer = threading.Event()
    model.default = lambda request: model.answer.wait(PATIENCE) and UNKNOWN
    yield model
    model.answer.set()


@pytest.fixture
def resize(monkeypatch):
    def change(share, **sizes):
        for name, size in sizes.items():
            monkeypatch.setattr(share, name, size)

    return change


@contextmanager
def filled(share):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as places:
        patch.setattr(share, "waiting", 0)
        for _ in range(share.running):
            places.enter_context(share.place())
        yield


@contextmanager
def locked(memory):
    with transaction.atomic():
        lock_store(Store(id=memory.id))
        yield


def assert_busy(response):
    assert (response.status_code, response.json()["code"]) == (429, "busy")
    assert int(response["Retry-After"]) > 0


def append(call, words):
    return call.api.post(f"{call.url}/messages", {"messages": messages(words)})


def test_asks_past_their_share_are_refused_while_contexts_and_forgetting_go_on(
    acme, collector, web, slow_model, resize
):
    resize(shares.MODEL_CALLS, running=3, waiting=1, wait_seconds=PATIENCE)
    asks = [web.submit(acme.post, f"{collector.url}/ask", QUESTION | {"seconds": 120}) for _ in range(7)]
    eventually(lambda: len(slow_model.calls("chat")) == 3 and sum(ask.done() for ask in asks) == 3)

    assert "teapots" in web.submit(collector.text).result(PATIENCE)
    web.submit(collector.forget, "teapots").result(PATIENCE)
    for ask in filter(lambda ask: ask.done(), asks):
        assert_busy(ask.result())

    slow_model.answer.set()
    assert sorted(ask.result(PATIENCE).status_code for ask in asks) == [200] * 4 + [429] * 3


def test_a_preview_that_waits_for_the_model_does_not_hold_up_someone_elses_forget(
    acme, anna, web, resize, request
):
    resize(shares.SCANS, running=1, wait_seconds=10)
    ben = acme.person("ben")
    ben.talk("I play the oboe.")
    anna.talk("I collect teapots.", "My shelves are full of old china.")
    gate = request.getfixturevalue("model").hold({"related": []})
    preview = web.submit(acme.get, f"{anna.url}/profile/{anna.fact('teapots')['fact_id']}/preview-delete")
    gate.wait()
    web.submit(ben.forget, "oboe").result(PATIENCE)
    gate.release()
    assert ok(preview.result(PATIENCE))["facts"]


def test_the_time_that_an_ask_waited_for_a_thread_counts_against_its_deadline(acme, collector, model, web):
    model.default = UNKNOWN
    for _ in range(web.size):
        web.submit(threading.Event().wait, 1.2)
    late = web.submit(acme.post, f"{collector.url}/ask", QUESTION | {"seconds": 1})
    answer = ok(late.result(PATIENCE))
    assert (answer["outcome"], model.calls("chat")) == ("deadline", [])
    assert "teapots" in answer["evidence"][0]["text"]


def test_a_pal_that_asks_in_a_call_gets_the_evidence_when_the_share_is_full(acme, collector, model):
    pal = Client(headers={"Authorization": f"Bearer {collector.start().started['tools']['token']}"})
    with filled(shares.MODEL_CALLS):
        result = ok(pal.post("/v2/tools/memory_ask", QUESTION, content_type="application/json"))
    assert (result["answer"], "teapots" in str(result["evidence"])) == (None, True)


@pytest.mark.parametrize(
    ("share", "method", "route", "body"),
    [
        ("SCANS", "POST", "/off-limits", {"topic": "teapots"}),
        ("SCANS", "POST", "/off-limits/preview", {"topic": "teapots"}),
        ("SCANS", "GET", "/profile/{fact}/preview-delete", None),
        ("SCANS", "DELETE", "/profile/{fact}", None),
        ("SCANS", "POST", "/reset", None),
        ("SCANS", "DELETE", "", None),
        ("EXPORTS", "GET", "/export", None),
    ],
)
def test_a_route_past_its_share_does_nothing_and_can_be_tried_again(
    acme, collector, share, method, route, body
):
    url = collector.url + route.format(fact=collector.fact("teapots")["fact_id"])
    with filled(getattr(shares, share)):
        assert_busy(acme.request(method, url, body))
    assert collector.facts("teapots")
    ok(acme.request(method, url, body))


@pytest.mark.parametrize("share", ["IMPORTS", "LARGE_BODIES"])
def test_an_import_past_its_share_is_refused(rival, acme, collector, share):
    export = ok(acme.get(f"{collector.url}/export")) | {"padding": "x" * shares.LARGE_BODY_BYTES}
    with filled(getattr(shares, share)):
        assert_busy(rival.post("/v2/memory-stores/import", export))
    assert rival.post("/v2/memory-stores/import", export).status_code == 201


def test_the_pages_say_that_they_are_busy_and_when_to_come_back(acme, collector):
    visitor, console = Visitor(collector), client_for(add_member(acme.account))
    with filled(shares.SCANS), filled(shares.EXPORTS):
        pages = [
            visitor.post(fact_path(collector, "teapots", "forget")),
            visitor.post("/controls/download.json"),
            console.post(f"/console/stores/{collector.id}/reset"),
            console.get("/console/audit.csv", headers={"HX-Request": "true"}),
        ]
    for page in pages:
        assert page.status_code == 429
        assert f"Try again in {page['Retry-After']} seconds" in words_of(page)
    assert collector.facts("teapots")


def test_a_download_that_is_streamed_keeps_its_place_until_it_has_been_sent(acme, web, resize):
    resize(shares.EXPORTS, running=1, waiting=0)
    console = client_for(add_member(acme.account))

    def download():
        return web.submit(console.get, "/console/audit.csv").result(PATIENCE)

    first = download()
    assert download().status_code == 429
    assert first.getvalue()
    assert download().getvalue()


def test_one_stores_scans_wait_their_turn_and_leave_room_for_anothers(acme, collector, web, resize):
    resize(shares.SCANS, running=3, waiting=4)
    ben = acme.person("ben")
    ben.talk("I play the oboe.")
    with locked(collector):
        resets = [web.submit(acme.post, f"{collector.url}/reset") for _ in range(6)]
        eventually(lambda: sum(reset.done() for reset in resets) == 3)
        web.submit(ben.forget, "oboe").result(PATIENCE)
    assert sum(reset.result(PATIENCE).status_code < 300 for reset in resets) == 3
    assert (collector.facts(), ben.facts()) == ([], [])


@pytest.mark.parametrize("how", ["append", "start"])
def test_writes_to_a_locked_store_leave_the_threads_free_and_each_is_kept_or_refused(
    acme, anna, web, resize, how
):
    resize(shares.LOCK_WAITS, waiting=6)
    call, ben = anna.start(), acme.person("ben")
    write = {"append": lambda words: append(call, words), "start": anna.send}[how]
    with locked(anna):
        writes = {f"I fed {n} hens.": web.submit(write, f"I fed {n} hens.") for n in range(9)}
        eventually(lambda: sum(each.done() for each in writes.values()) == 5)
        web.submit(ben.start, "Hello.").result(PATIENCE)
        refused = [each.result() for each in writes.values() if each.done()]
    for response in refused:
        assert_busy(response)
    kept = [words for words, each in writes.items() if each.result(PATIENCE).status_code < 300]
    assert len(kept) == 4
    assert sorted(Store.objects.get(id=anna.id).turns.values_list("text", flat=True)) == kept


def test_a_spoken_request_is_carried_out_away_from_the_threads_for_live_calls(collector, web, traces):
    call = collector.start("Hello.")

    def steps_aside(line):
        call.say(line)
        return has_stepped_aside()

    assert not web.submit(steps_aside, "I row.").result()
    assert web.submit(steps_aside, "Forget what I told you about the teapots.").result()
    assert traces.of("teapots") == []


def test_the_forget_tool_counts_as_a_scan(collector):
    call = collector.start("Hello.")
    with filled(shares.SCANS), pytest.raises(Busy):
        forget_in_call(Conversation.objects.get(public_id=call.id), "teapots")
    assert collector.facts("teapots")


def fill_the_disk():
    with connection.cursor() as cursor:
        cursor.execute("DO $$ BEGIN RAISE disk_full; END $$")


def test_a_database_error_in_a_helper_keeps_its_cause(monkeypatch):
    class ThroughPickle:
        def submit(self, function, *arguments):
            return SimpleNamespace(result=lambda: pickle.loads(pickle.dumps(function(*arguments))))

    monkeypatch.setattr(helper_processes._helpers, "_pool", ThroughPickle())
    with pytest.raises(OperationalError) as raised:
        helper_processes.in_helper(fill_the_disk)
    assert is_disk_full(raised.value)


def test_a_write_gives_up_on_a_lock_that_is_never_let_go(anna, web, resize):
    resize(shares.LOCK_WAITS, wait_seconds=1)
    call = anna.start()
    with locked(anna):
        assert_busy(web.submit(append, call, "Hello?").result(PATIENCE))
    ok(web.submit(append, call, "Hello?").result(PATIENCE))


def test_an_export_leaves_out_what_was_forgotten_while_it_was_being_read(acme, collector, web):
    forgotten = []

    def forget_midway(execute, sql, *rest):
        if "memory_profilefact" in sql and not forgotten:
            forgotten.append(web.submit(collector.forget, "teapots").result(PATIENCE))
        return execute(sql, *rest)

    with connection.execute_wrapper(forget_midway):
        export = ok(acme.get(f"{collector.url}/export"))
    assert forgotten
    assert "teapots" not in str(export)


def test_a_slow_request_leaves_its_warm_connection_to_the_next_quick_one():
    def backend():
        with connection.cursor() as cursor:
            return cursor.execute("SELECT pg_backend_pid()").fetchone()[0]

    def slow():
        before = backend()
        with shares.SCANS.place():
            return before, backend()

    with WebThreads(1) as web:
        for _ in range(2):
            before, aside = web.submit(slow).result()
            assert web.submit(backend).result() == before != aside


def test_threads_that_stepped_aside_end_with_their_requests(web):
    share, together = shares.Share(6, 0, 0, "Busy."), threading.Barrier(6)

    def slow():
        with share.place():
            together.wait(PATIENCE)

    for request in [web.submit(slow) for _ in range(6)]:
        request.result(PATIENCE)
    assert eventually(lambda: sum(thread.name == "web" for thread in threading.enumerate()) == web.size)


def test_a_large_store_gets_its_vectors_in_parts_between_other_work(acme, rival, collector, monkeypatch):
    monkeypatch.setattr(tasks, "VECTORS_AT_ONCE", 1)
    ok(rival.post("/v2/memory-stores/import", ok(acme.get(f"{collector.url}/export"))))
    lacking = lacking_vectors(search_embedder())
    tasks.work_once()
    assert lacking.exists()
    work()
    assert not lacking.exists()
