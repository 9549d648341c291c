from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models import ConsolidationRun, Conversation
from tests.support.api import ok

LIST = "/v2/conversations"


def listed(api, **filters):
    return [each["conversation_id"] for each in ok(api.get(LIST, **filters))["data"]]


def test_conversations_are_listed_latest_first_and_filtered(acme, anna):
    anna.talk("I live in Leeds.", at="2026-03-02T09:00:00Z", conversation_id="first")
    acme.person("anna", "coach").start(at="2026-03-04T09:00:00Z", conversation_id="coached")
    acme.person("bo").start(at="2026-03-03T23:30:00Z", conversation_id="late")
    anna.start(at="2026-03-01T09:00:00Z", conversation_id="unknown", participant_tag=None, anonymous=True)
    assert listed(acme) == ["coached", "late", "first", "unknown"]
    assert listed(acme, pal_id="coach") == ["coached"]
    assert listed(acme, participant_tag="anna") == ["coached", "first"]
    assert listed(acme, participant_tag="anna", pal_id="guide") == ["first"]
    assert listed(acme, status="consolidated") == ["first"]
    assert listed(acme, status="active", pal_id="guide") == ["late", "unknown"]
    assert listed(acme, since="2026-03-03", until="2026-03-03") == ["late"]
    assert listed(acme, since="2026-03-02T09:00:00Z", until="2026-03-03T00:00:00Z") == ["first"]
    assert listed(acme, participant_tag="nobody") == listed(acme, pal_id="none") == []
    page = ok(acme.get(LIST, limit=3, page=2))
    assert ([each["participant_tag"] for each in page["data"]], page["total_count"]) == ([None], 4)
    for bad in ({"status": "done"}, {"until": "Tuesday"}, {"limit": 201}, {"participant_tag": "a\x00"}):
        assert list(acme.get(LIST, **bad).json()["fields"]) == list(bad)


def test_a_persons_days_are_those_of_their_time_zone(acme, anna):
    anna.start(at="2026-03-03T23:30:00Z", conversation_id="late", timezone="Asia/Tokyo")
    assert listed(acme, participant_tag="anna", since="2026-03-04", until="2026-03-04") == ["late"]
    assert listed(acme, participant_tag="anna", until="2026-03-03") == []


def test_an_entry_is_what_reading_the_conversation_gives(acme, anna):
    call = anna.start("We finished chapter 4.", ended=True, group_tags=["3b", "3a"], metadata={"lesson": 4})
    ConsolidationRun.objects.update(state="failed", error_code="model_refused")
    Conversation.objects.update(status="failed")
    (entry,) = ok(acme.get(LIST))["data"]
    assert entry == call.state
    assert (entry["pal_id"], entry["participant_tag"]) == ("guide", "anna")
    assert entry["error_code"] == "model_refused"


def test_a_merged_tag_is_followed_and_what_is_erased_is_not_listed(acme, anna):
    earlier = acme.person("guest").talk("I live in Leeds.", at="2026-03-02T09:00:00Z")
    later = anna.talk("I play the viola.", at="2026-03-03T09:00:00Z")
    ok(acme.post("/v2/participants/merge", {"from_tag": "guest", "into_tag": "anna"}))
    assert listed(acme, participant_tag="guest") == [later.id, earlier.id]
    ok(acme.delete(later.url))
    assert listed(acme) == [earlier.id]


def test_a_key_lists_only_its_own_account_and_pals(acme, anna, rival):
    guided, coached = anna.start(), acme.person("anna", "coach").start()
    limited = acme.with_key("read", ["coach"])
    assert listed(limited) == listed(limited, participant_tag="anna") == [coached.id]
    assert listed(limited, pal_id="guide") == listed(limited, pal_id="guide", participant_tag="anna") == []
    assert listed(rival) == listed(rival, pal_id="guide") == listed(rival, participant_tag="anna") == []
    assert guided.id in listed(acme.with_key("read"))


def test_a_longer_page_takes_no_more_queries(acme):
    for number in range(6):
        acme.person(f"person {number}").start("Hello.", ended=True, group_tags=["3b"])
    listed(acme)
    counts = set()
    for limit in (1, 6):
        with CaptureQueriesContext(connection) as queries:
            assert len(listed(acme, limit=limit)) == limit
        counts.add(len(queries))
    assert len(counts) == 1
