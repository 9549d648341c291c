"""Two web machines and two worker machines, each with its own data folder, on one PostgreSQL."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from django.conf import settings

from config.postgresql.server import LocalServer
from tests.support.faults import Runtime
from tests.support.service import Service, eventually

SECRET_KEY = "one key for all four machines, as long as a real one would be"


@pytest.fixture(scope="module")
def machines(tmp_path_factory, model_server):
    folder = tmp_path_factory.mktemp("machines")
    host = Service(folder / "database")
    database = LocalServer(host.data_dir, settings.CACHE_DIR)
    shared = model_server.environment | {
        "DATABASE_URL": host.database_url,
        "THROUGHLINE_SECRET_KEY": SECRET_KEY,
        "THROUGHLINE_MODEL_CONCURRENCY": "1",
    }
    web, workers = (
        [Service(folder / f"{role}-{number}", "--only", role, **shared) for number in (1, 2)]
        for role in ("web", "workers")
    )
    with ExitStack() as stack:
        stack.callback(database.leave)
        database.join()
        for machine in web + workers:  # All at once, on an empty database.
            stack.callback(machine.close)
            machine.launch()
        for machine in web + workers:
            machine.await_ready()
        yield SimpleNamespace(web=web, workers=workers)


@pytest.fixture
def runtime(machines, request):
    return Runtime(machines.web[0], machines.web[0].create_key(request.node.name[:60]))


def said(model, word):
    """What the person said in each conversation that the model was asked about, in order."""
    texts = (request.data["turns"][0]["text"] for request in model.calls("learner"))
    return [text for text in texts if word in text]


def test_each_machine_runs_only_its_own_part(machines):
    parts = ("gunicorn", "qcluster", "bin/postgres")
    assert [part for part in parts if machines.web[1].processes(part)] == ["gunicorn"]
    assert [part for part in parts if machines.workers[1].processes(part)] == ["qcluster"]


def test_a_stores_runs_go_one_at_a_time_in_the_order_of_its_conversations(machines, runtime, model):
    def hand_over(day):
        when = f"2026-03-{day:02}T10:00:00Z"
        runtime.hand_over(
            f"I read chapter {day}.", tag="reader", started_at=when, through=machines.web[day % 2]
        )

    gate = model.hold()
    hand_over(1)
    gate.wait()
    for day in (5, 2, 6, 4, 3):
        hand_over(day)
    runtime.await_learned(runtime.hand_over(), seconds=20)  # The other machine's worker is free.
    assert said(model, "chapter") == ["I read chapter 1."]
    gate.release()
    runtime.assert_each_learned_once()
    assert said(model, "chapter") == [f"I read chapter {day}." for day in range(1, 7)]


def test_what_one_machine_forgets_another_does_not_bring_back(machines, runtime, model):
    runtime.await_learned(runtime.hand_over(tag="shy"))
    gate = model.hold()
    name = runtime.hand_over("I am afraid of geese.", tag="shy")
    store = f"/v2/memory-stores/{runtime.stores[name]}"
    gate.wait()
    assert "geese" in runtime.call("POST", f"{store}/search", {"query": "geese"}).text
    assert runtime.call("DELETE", f"/v2/conversations/{name}", through=machines.web[1]).status_code == 204
    gate.release()
    runtime.await_learned(runtime.hand_over(tag="shy"))
    for machine in machines.web:
        hits = runtime.call("POST", f"{store}/search", {"query": "geese"}, machine).json()["data"]
        assert "geese" not in str(hits) + runtime.call("GET", f"{store}/learned", through=machine).text


def test_one_accounts_backlog_does_not_starve_anothers(machines, runtime, model):
    quiet = Runtime(machines.web[1], machines.web[1].create_key("quiet"))
    gates = [model.hold(), model.hold()]
    for number in range(20):
        runtime.hand_over(f"I queue in place {number}.")
    quiet.hand_over("I queue quietly.")
    assert machines.web[0].fetch("/readyz").json()["runs"]["due"] >= 19
    for gate in gates:
        gate.release()
    quiet.assert_each_learned_once()
    assert said(model, "I queue").index("I queue quietly.") < 6
    eventually(lambda: machines.web[0].fetch("/readyz").json()["runs"]["due"] == 0)


def test_a_keys_rate_limit_counts_its_requests_to_both_machines(machines, runtime):
    runtime.call("GET", "/v2/pals")
    # Four requests are left, in a minute that does not end during the test.
    machines.web[0].sql(
        "UPDATE memory_keyusage SET requests = %s, minute = now() + '1 hour' "
        "WHERE key_id = (SELECT id FROM memory_apikey ORDER BY created_at DESC LIMIT 1)",
        [settings.RATE_LIMIT - 4],
    )
    answers = [runtime.call("GET", "/v2/pals", through=machine).status_code for machine in machines.web * 3]
    assert answers == [200, 200, 200, 200, 429, 429]


def test_a_machine_with_another_secret_key_is_refused_until_the_key_is_changed_on_purpose(machines, tmp_path):
    stranger = Service(tmp_path, DATABASE_URL=machines.web[0].database_url)
    refused = stranger.manage("start", "--only", "workers")
    assert refused.returncode == 1
    assert "secret key is not the one" in refused.stderr
    assert stranger.manage("changekey").returncode == 0
    assert stranger.manage("prepare").returncode == 0
    assert "secret key is not the one" in machines.workers[0].manage("prepare").stderr
