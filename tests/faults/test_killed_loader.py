import psycopg

from tests.support.service import eventually, kill

RULES = 300
FILLER = "Loosen the bow afterwards, and wipe the strings."


def test_a_small_text_is_loaded_without_starting_a_loader(service, runtime):
    added = runtime.call("POST", "/v2/documents", {"text": "Tune the cello daily."}).json()
    path = f"/v2/documents/{added['document_id']}"
    eventually(lambda: runtime.call("GET", path).json()["status"] == "ready", 120)
    assert service.processes("loaddocuments") == []
    runtime.call("DELETE", path)


def test_a_loader_killed_with_its_workers_halfway_through_a_document_loses_nothing(service, runtime):
    text = "\n\n".join(
        f"# Rule {number}\n\nTune the cello {number} times. {FILLER}" for number in range(RULES)
    )
    with psycopg.connect(service.database_url) as other:
        # The loader can embed, but it cannot write the audit entry that goes with the swap.
        added = runtime.call("POST", "/v2/documents", {"text": text}).json()
        other.execute("LOCK memory_auditentry IN SHARE MODE")
        path = f"/v2/documents/{added['document_id']}"
        eventually(lambda: service.sql("SELECT 1 FROM memory_segment WHERE embedder != ''"), 120)
        [loader, *_] = service.processes("loaddocuments")
        assert loader.nice() == service.processes("qcluster")[0].nice()
        kill(*service.processes("loaddocuments"), *service.processes("qcluster"))

    assert runtime.call("GET", path).json()["status"] == "processing"
    # In place of waiting for the lease to run out.
    service.sql("UPDATE memory_document SET due_at = now()")
    eventually(lambda: runtime.call("GET", path).json()["status"] == "ready", 150)
    assert service.sql("SELECT count(*), count(DISTINCT text) FROM memory_documentpassage") == [
        (RULES, RULES)
    ]
    hits = runtime.call("POST", "/v2/documents/search", {"query": "rule 271"}).json()["data"]
    assert hits[0]["heading"] == "Rule 271"
    runtime.await_learned(runtime.hand_over())
