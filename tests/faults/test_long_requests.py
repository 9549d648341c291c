"""Imports and exports that are too long for a web thread, on real processes."""

import json
from concurrent.futures import ThreadPoolExecutor

import psycopg

from memory.db.large_stores import LARGE_STORE_TURNS
from tests.support.files import lines
from tests.support.service import eventually, kill

WHEN = "2026-03-02T16:00:00Z"


def large_export(name):
    times = {"started_at": WHEN, "received_at": WHEN, "ended_at": WHEN}
    turn = {"conversation_id": name, "role": "user", "learned": True, "said_at": WHEN, "received_at": WHEN}
    return {
        "format": "throughline.store",
        "version": 2,
        "store": {"pal_id": "tutor", "participant": {"tag": name}},
        "conversations": [{"conversation_id": name, "next_position": 0, **times}],
        # With no words, so that the workers are left nothing to embed.
        "turns": [turn | {"position": n, "text": "..."} for n in range(LARGE_STORE_TURNS + 1)],
    }


def test_a_large_store_is_left_to_a_helper_which_is_replaced_if_it_dies(service, runtime):
    def restore(export):
        return service.request("POST", "/v2/memory-stores/import", export, timeout=120)

    broken = large_export("long") | {"pins": [{"text": ""}]}
    assert (restore(broken).status_code, list(restore(broken).json()["fields"])) == (400, ["pins.0.text"])

    with psycopg.connect(service.database_url) as other, ThreadPoolExecutor() as background:
        other.execute("LOCK memory_turn IN SHARE MODE")
        cut_short = background.submit(restore, large_export("long"))
        eventually(lambda: service.sql("SELECT 1 FROM pg_stat_activity WHERE query LIKE 'COPY memory_turn%'"))
        kill(*service.processes("spawn_main"))
        assert (cut_short.result().status_code, "Retry-After" in cut_short.result().headers) == (503, True)

    url = f"/v2/memory-stores/{restore(large_export('long')).json()['memory_store_id']}"
    assert len(runtime.call("GET", f"{url}/export").json()["turns"]) == LARGE_STORE_TURNS + 1
    assert runtime.call("POST", f"{url}/off-limits/preview", {"topic": "health"}).json()["facts"] == []
    assert runtime.call("POST", f"{url}/off-limits", {"topic": "health"}).json()["topic"] == "health"
    assert runtime.call("DELETE", url).ok


def test_an_upload_outlives_the_web_server_and_its_importer(service, runtime):
    runtime.hand_over()
    padding = json.dumps(list(range(20_000)))
    log = lines(
        *(
            {"participant_tag": f"pupil-{n}", "role": "user", "content": "I play the cello.", "x": padding}
            for n in range(30)
        )
    )
    assert "30 people" in service.upload(log, button="preview", pal="tutor").text

    with psycopg.connect(service.database_url) as other:
        other.execute("LOCK memory_importrecord IN SHARE MODE")
        assert service.upload(log, pal="tutor").ok
        eventually(lambda: service.sql("SELECT 1 FROM memory_participant WHERE tag = 'pupil-0'"), 120)
        kill(*service.processes("gunicorn"), *service.processes("importuploads"))

    # In place of waiting for the minute to come round.
    service.sql("UPDATE django_q_schedule SET next_run = now() WHERE name LIKE '%start_importer'")
    eventually(lambda: service.sql("SELECT state FROM memory_import") == [("finished",)], 150)
    assert service.sql("SELECT count(*) FROM memory_importrecord") == [(30,)]
    assert service.sql("SELECT count(*) FROM memory_turn WHERE text = 'I play the cello.'") == [(30,)]
    assert service.sql("SELECT count(*) FROM memory_uploadchunk") == [(0,)]
    eventually(service.is_healthy)
    # The next test's model must not be asked about these.
    eventually(lambda: not service.sql("SELECT 1 FROM memory_conversation WHERE status = 'pending'"), 120)
