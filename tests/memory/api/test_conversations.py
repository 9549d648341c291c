from datetime import timedelta

import pytest
from django.utils import timezone

from consolidation.tasks import sweep
from memory.models import ConsolidationRun, Conversation, Delivery, Pal, Store, Turn
from tests.support.api import MONDAY, Call, messages, ok, work


def test_the_next_conversation_starts_with_what_the_last_one_taught(anna):
    first = anna.start(at=MONDAY)
    assert first.status == "active"
    first.say("P: Where do you live?", "I live in Leeds.")
    assert anna.api.post(f"{first.url}/end").status_code == 202
    assert first.status == "pending"
    assert ok(anna.api.get(anna.url))["pending_conversations"] == 1
    work()
    assert first.status == "consolidated"
    assert "Leeds" in anna.start(at="2026-03-09T16:00:00Z").context
    (source,) = anna.fact("Leeds")["sources"]
    assert (source["conversation_id"], source["position"], source["quote"]) == (
        first.id,
        1,
        "I live in Leeds.",
    )


def test_a_finished_conversation_gets_no_context_and_no_delivery(anna):
    anna.pin("Prefers large type.")
    assert anna.talk("I live in Leeds.").context == ""
    assert not Delivery.objects.exists()
    call = anna.start()
    assert Delivery.objects.get().conversation.public_id == call.id


def test_a_start_names_its_store_and_makes_an_id_if_given_none(acme):
    started = acme.post(
        "/v2/conversations", {"pal_id": "tutor", "participant_tags": ["anna"], "group_tags": ["3b"]}
    )
    assert started.status_code == 201
    assert started.json()["memory_store_id"] == acme.person("anna", "tutor").id
    assert started.json()["group_store_ids"] == [acme.group("3b", "tutor").id]
    assert Call(acme, started.json()).status == "active"


def test_the_older_memory_stores_field_tells_groups_from_the_person(acme, anna):
    group = acme.group("3b")
    body = {"pal_id": "guide", "memory_stores": ["3b", "anna"]}
    started = ok(acme.post("/v2/conversations", body))
    assert (started["memory_store_id"], started["group_store_ids"]) == (anna.id, [group.id])
    assert acme.post("/v2/conversations", body | {"memory_stores": ["anna", "ben"]}).status_code == 400


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"participant_tag": ""}, "participant_tag"),
        ({"participant_tag": None}, "participant_tag"),
        ({"participant_tag": "a" * 201}, "participant_tag"),
        ({"participant_tag": "an\x00na"}, "participant_tag"),
        ({"anonymous": True}, "participant_tag"),
        ({"participant_tags": ["ben"]}, "participant_tags"),
        ({"pal_id": "no spaces"}, "pal_id"),
        ({"conversation_id": "call\n"}, "conversation_id"),
        ({"started_at": "last Tuesday"}, "started_at"),
        ({"started_at": "0001-01-01T00:00:00+05:00"}, "started_at"),
        ({"timezone": "Mars/Olympus"}, "timezone"),
        ({"memory": "sometimes"}, "memory"),
        ({"messages": "hello"}, "messages"),
        ({"messages": [{"content": "no role"}]}, "messages"),
        ({"ended": "yes"}, "ended"),
    ],
)
def test_a_bad_start_names_the_field_and_saves_nothing(acme, change, field):
    answer = acme.post("/v2/conversations", {"pal_id": "new", "participant_tag": "anna"} | change)
    assert answer.status_code == 400
    assert field in answer.json()["fields"]
    assert not Pal.objects.exists()


def test_tags_are_case_sensitive_and_kept_exactly(acme):
    tags = ["anna", "Anna", " anna", "アンナ/1 & co"]
    assert len({acme.person(tag).id for tag in tags}) == 4
    assert ok(acme.get("/v2/memory-stores", participant_tag=tags[3]))["data"][0]["participant_tag"] == tags[3]


def test_sending_a_conversation_again_adds_only_what_is_new(anna):
    call = anna.talk("I live in Leeds.", "P: Lovely.")
    again = anna.send("I live in Leeds.", "P: Lovely.", conversation_id=call.id, ended=True)
    assert (again.status_code, again.json()["status"]) == (200, "consolidated")
    longer = anna.send(
        "I live in Leeds.", "P: Lovely.", "I play the oboe.", conversation_id=call.id, ended=True
    )
    assert longer.json()["status"] == "pending"
    leeds = anna.fact("Leeds")
    work()
    assert call.words == ["I live in Leeds.", "Lovely.", "I play the oboe."]
    assert anna.fact("Leeds") == leeds
    assert anna.fact("oboe")


def test_an_id_of_another_store_is_a_conflict(acme, anna):
    call = anna.start()
    body = {"pal_id": "guide", "participant_tag": "ben", "conversation_id": call.id}
    assert acme.post("/v2/conversations", body).status_code == 409
    assert Store.objects.count() == 1


def test_dropped_messages_keep_their_numbers(anna):
    sent = [
        *messages("S: Be kind.", "Hello there.", "  "),
        {"role": "tool", "content": "42"},
        *messages("P: Hi."),
    ]
    call = anna.start(messages=sent)
    call.say("Bye.")
    assert [(turn["position"], turn["content"]) for turn in call.turns] == [
        (1, "Hello there."),
        (4, "Hi."),
        (5, "Bye."),
    ]


def test_a_position_makes_an_append_safe_to_retry_and_to_reorder(anna):
    call = anna.start()
    call.say("yes", position=0)
    call.say("third", position=2)
    call.say("yes", position=1)
    call.say("yes", "yes", position=0)
    assert call.words == ["yes", "yes", "third"]
    clash = anna.api.post(f"{call.url}/messages", {"messages": messages("other"), "position": 2})
    assert (clash.status_code, clash.json()["code"]) == (409, "position_taken")


def test_a_final_transcript_fills_in_a_turn_that_was_missed_live(anna):
    call = anna.start("one", "P: yes", "three", "P: yes")
    call.end("S: Be kind.", "One.", "P: Yes.", "two", "P: Yes.", "Three.", "P: Yes.", "four")
    assert [word.strip(".").lower() for word in call.words] == [
        "one",
        "yes",
        "two",
        "yes",
        "three",
        "yes",
        "four",
    ]
    assert len({turn["position"] for turn in call.turns}) == 7


def test_saved_turns_are_searchable_at_once(anna):
    call = anna.start("My locker is the zephyr one.")
    (hit,) = anna.search("zephyr")
    assert (hit["conversation_id"], hit["position"], hit["role"]) == (call.id, 0, "user")


def test_a_late_turn_requeues_an_ended_conversation(anna):
    call = anna.talk("I live in Leeds.")
    assert call.say("I play the oboe.")["status"] == "pending"
    work()
    assert anna.fact("oboe")


def test_an_idle_conversation_ends_by_itself_and_can_go_on(anna):
    idle, busy = anna.start("I live in Leeds."), anna.start("Hello.")
    Conversation.objects.filter(public_id=idle.id).update(
        last_activity_at=timezone.now() - timedelta(hours=1)
    )
    sweep()
    work()
    assert (idle.status, busy.status) == ("consolidated", "active")
    assert idle.say("I am back.")["status"] == "active"


@pytest.mark.parametrize("lines", [("", "   "), ("\n", "P: \t")])
def test_blank_turns_call_no_model_and_say_that_nothing_was_saved(anna, model, lines):
    call = anna.talk(*lines)
    assert (call.status, call.state["not_saved_because"]) == ("not_saved", "empty")
    assert (model.requests, anna.facts(), ConsolidationRun.objects.count()) == ([], [], 0)
    assert anna.api.post(f"{call.url}/reprocess").json()["code"] == "no_transcript"


def test_reprocessing_keeps_ids_and_adds_nothing(anna):
    call = anna.talk("I live in Leeds and I have a board meeting on Thursday.", at=MONDAY)
    before = ok(anna.api.get(anna.url))["learned"]
    answer = anna.api.post(f"{call.url}/reprocess")
    assert (answer.status_code, answer.json()["status"]) == (202, "pending")
    work()
    assert ok(anna.api.get(anna.url))["learned"] == before


@pytest.mark.parametrize("odd", ["\x00", "\ud83d", "<|endoftext|>"])
def test_odd_characters_are_cleaned_from_turns_queries_and_pins(anna, odd):
    call = anna.talk(f"I keep {odd}bees.")
    assert call.words == ["I keep bees."]
    assert anna.search(f"bees{odd}")
    assert "Large type" in anna.pin(f"Large type{odd}")["memory"]
    assert odd not in anna.text()


def test_a_messages_own_time_is_when_it_was_said(anna):
    sent = [
        {"role": "user", "content": "I adopted a tortoise yesterday.", "timestamp": "2024-03-14T10:00:00Z"}
    ]
    anna.talk(messages=sent)
    assert Turn.objects.get().said_at.year == 2024
    assert anna.event("tortoise")["starts_on"] == "2024-03-13"
