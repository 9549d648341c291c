"""What a key reads is on record, without an entry for every request."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory.models import AuditEntry
from tests.support.api import ok
from tests.support.queries import statements


def readers():
    return list(AuditEntry.objects.filter(action="store.read").values_list("actor_id", flat=True))


@pytest.fixture
def call(anna):
    return anna.talk("My dog is called Quillon.", "I have a job interview in Tromsdal tomorrow.")


def test_every_way_of_reading_memory_is_recorded_under_its_key(acme, anna, call):
    fact, event = anna.fact("Quillon")["fact_id"], anna.event("Tromsdal")["event_id"]
    of_store = ["", "/learned", "/profile", "/timeline", "/pinned", "/off-limits", "/approvals", "/context"]
    of_store += [f"/profile/{fact}/preview-delete", f"/timeline/{event}/preview-delete"]
    of_store += [f"/profile/{fact}/related-corrections", "/skills", "/measures", "/themes"]
    reads = [("GET", anna.url + path, None) for path in of_store]
    reads += [("GET", call.url + path, None) for path in ("/messages", "/window", "/preview-delete")]
    reads += [
        ("POST", f"{anna.url}/search", {"query": "dog"}),
        ("POST", f"{anna.url}/ask", {"question": "What is the dog called?"}),
        ("POST", f"{anna.url}/off-limits/preview", {"topic": "pets"}),
        ("POST", "/v2/conversations", {"pal_id": anna.pal, "participant_tag": anna.tag}),
    ]
    for method, path, body in reads:
        reader = acme.with_key("runtime")
        ok(reader.request(method, path, body))
        assert readers().count(str(reader.key.id)) == 1, path


def test_a_status_a_refusal_and_the_log_itself_are_no_read(acme, rival, anna, call):
    for path in (call.url, f"{anna.url}/audit", f"{anna.url}/preview-delete", "/v2/memory-stores"):
        ok(acme.get(path))
    assert rival.get(anna.url).status_code == 404
    assert readers() == []


def test_an_hours_reads_by_one_key_are_one_entry_and_cost_a_context_no_query(acme, anna, monkeypatch):
    anna.pin("Call me Zinnia")
    with statements() as queries:
        anna.context()
    (recording,) = [query for query in queries if "memory_auditentry" in query]
    assert "INSERT INTO memory_delivery" in recording
    anna.context()
    anna.facts()
    assert len(readers()) == 1
    acme.person("ben").facts()
    assert len(readers()) == 2
    later = timezone.now() + timedelta(minutes=61)
    monkeypatch.setattr(timezone, "now", lambda: later)
    anna.facts()
    assert len(readers()) == 3


def test_the_stores_log_lists_reads_and_changed_details_when_asked(acme, anna):
    anna.facts()
    for _before_each_call in range(2):
        ok(acme.put("/v2/participants", {"name": "Anna Berg"}, participant_tag="anna"))

    def listed(**query):
        return [
            (entry["action"], entry["counts"]) for entry in ok(acme.get(f"{anna.url}/audit", **query))["data"]
        ]

    assert listed() == [("store.created", {})]
    assert listed(full="true") == [
        ("participant.changed", {"changed_name": 1}),
        ("store.read", {}),
        *listed(),
    ]
