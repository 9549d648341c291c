"""Each kind of forgetting leaves no trace, and takes nothing else."""

import logging
from datetime import timedelta

import pytest
from django.db import DatabaseError, transaction
from django.utils import timezone
from django_q.tasks import async_task

from memory.access.actors import SYSTEM, Actor
from memory.actions.audit import record_view
from memory.actions.erasure import erase_account
from memory.models import AuditEntry, Store
from tests.support.api import MONDAY, ok, work
from tests.support.traces import in_database

WEEKLY = [
    "I have a cat called Mittens.",
    "I play the oboe.",
    "I love hiking.",
    "I work at the library.",
]


def weeks_go_by(person):
    for week, line in enumerate(WEEKLY):
        person.talk(line, at=f"2026-04-{6 + 7 * week:02}T10:00:00Z")


@pytest.fixture
def teapots(anna):
    """Said, echoed, rolled up and mentioned again, and once more in a call that is still queued."""
    call = anna.talk(
        "I live in Leeds and I collect teapots.", "P: Teapots, how lovely! What is Leeds like?", at=MONDAY
    )
    anna.talk(
        "P: How is your teapot collection?", "Fine. I bought a teapot in Kyoto.", at="2026-03-09T10:00:00Z"
    )
    weeks_go_by(anna)
    assert anna.events("teapot", kind="rollup")
    anna.start("My teapots need dusting. I speak Welsh.", ended=True, at="2026-05-04T10:00:00Z")
    return call


def test_the_search_for_traces_finds_a_word_wherever_it_is(anna, traces):
    anna.talk("I collect teapots.")
    async_task("math.floor", "a queued teapot")
    logging.getLogger("memory").warning("a logged teapot")
    found = traces.of("teapot")
    assert {"memory_turn.text", "memory_profilefact.text", "django_q_ormq.payload", "the log"} <= set(found)
    assert f"the answer to /search of {anna.id}" in found
    assert traces.of("samovar") == []


def test_a_forgotten_fact_is_nowhere_and_the_rest_stays(anna, teapots, traces):
    anna.forget("collects teapots")
    assert traces.of("teapot") == []
    work()
    assert traces.of("teapot") == []
    assert teapots.words == ["I live in Leeds [forgotten]", "[forgotten] What is Leeds like?"]
    assert anna.fact("Leeds")["sources"][0]["quote"] == "I live in Leeds"
    assert all(anna.facts(word) for word in ("Mittens", "oboe", "hiking", "library", "Welsh"))


def test_forgetting_in_other_words_leaves_the_sibling_statements(anna, traces):
    anna.talk(
        "i'm allergic to shellfish and i'm allergic to penicillin", "P: Noted: no shellfish.", at=MONDAY
    )
    anna.talk("P: Given your shellfish allergy, skip the bisque.", "ok", at="2026-03-03T10:00:00Z")
    anna.forget("shellfish")
    assert traces.of("shellfish") == []
    assert "penicillin" in anna.fact("penicillin")["sources"][0]["quote"]


def test_the_preview_lists_just_what_then_goes_and_changes_nothing(anna, teapots):
    pin = anna.pin("Give her a teapot for her birthday.")
    url = f"{anna.url}/profile/{anna.fact('collects teapots')['fact_id']}"
    before = {item.get("fact_id") or item["event_id"] for item in anna.facts() + anna.events()}
    preview = ok(anna.api.get(f"{url}/preview-delete"))
    assert preview["words"][0]["text"] == "and I collect teapots."
    assert preview["summary_sentences"]
    assert [staying["id"] for staying in preview["staying_pins"]] == [pin["memory_id"]]
    assert teapots.words[0] == "I live in Leeds and I collect teapots."
    ok(anna.api.delete(url))
    after = {item.get("fact_id") or item["event_id"] for item in anna.facts() + anna.events()}
    assert before - after == {item["id"] for item in preview["facts"] + preview["events"]}
    assert pin["memory"] in anna.text()


def test_it_stays_gone_through_reprocessing_and_resending(anna, teapots, traces):
    anna.forget("collects teapots")
    teapots.reprocess()
    lines = ("I live in Leeds and I collect teapots.", "P: Teapots, how lovely! What is Leeds like?")
    anna.talk(*lines, at=MONDAY, conversation_id=teapots.id)
    teapots.call_back("S: Be kind.", *lines)
    anna.talk(*lines, at=MONDAY)
    assert traces.of("teapot") == []
    assert len(teapots.turns) == 2


def test_said_again_in_a_new_conversation_it_is_learned_again(anna, teapots):
    anna.forget("collects teapots")
    anna.talk("I collect teapots.")
    assert len(anna.fact("teapots")["sources"]) == 1


def test_the_late_transcript_of_an_open_call_does_not_bring_it_back(anna, traces):
    anna.talk("I collect teapots.", at=MONDAY)
    known, began = anna.start(), (timezone.now() - timedelta(minutes=5)).isoformat()
    anna.forget("teapots")
    known.call_back("P: How are the teapots?", "I still collect teapots. I speak Welsh.")
    anna.talk("I polished my teapots. I play the oboe.", at=began)
    assert traces.of("teapot") == []
    assert anna.fact("Welsh")
    assert anna.fact("oboe")


@pytest.mark.parametrize(
    ("secret", "word"), [("I collect teapots.", "teapot"), ("i breed axolotls", "axolotl")]
)
def test_a_turn_forgotten_mid_call_stays_gone_when_the_whole_transcript_comes(anna, traces, secret, word):
    anna.talk(secret, at=MONDAY)
    call = anna.start("Hello.", "P: Hello!", secret, "P: Anything else?")
    anna.forget(word)
    call.say("I speak Welsh.")
    call.call_back(
        "S: Be kind.", "Hello.", "P: Hello!", secret, "P: Anything else?", "I speak Welsh.", "P: Bye!"
    )
    assert [text.strip(".") for text in call.words] == [
        "Hello", "Hello!", "[forgotten]", "Anything else?", "I speak Welsh", "Bye!"
    ]  # fmt: skip
    assert traces.of(word) == []


@pytest.fixture
def two_jobs(anna):
    anna.talk("I work at the bakery.", at="2026-01-05T10:00:00Z")
    return anna.talk("I work at the library now.", at="2026-06-01T10:00:00Z")


def test_forgetting_a_fact_takes_its_earlier_versions(anna, two_jobs, traces):
    anna.forget("library")
    assert traces.of("library") == traces.of("bakery") == []


def test_forgetting_an_old_version_leaves_the_current_one(anna, two_jobs, traces):
    ok(anna.api.delete(f"{anna.url}/profile/{anna.fact('bakery', history='true')['fact_id']}"))
    assert traces.of("bakery") == []
    assert anna.fact("library")["current"]


def test_deleting_the_conversation_that_replaced_a_fact_does_not_revive_the_old_one(anna, two_jobs):
    ok(anna.api.delete(two_jobs.url))
    assert anna.facts() == []
    assert not anna.fact("bakery", history="true")["current"]


def test_a_forgotten_event_is_nowhere(anna, traces):
    call = anna.talk(
        "I have a colonoscopy on Thursday. I speak Welsh.", "P: Good luck at the colonoscopy.", at=MONDAY
    )
    ok(anna.api.delete(f"{anna.url}/timeline/{anna.event('colonoscopy')['event_id']}"))
    call.reprocess()
    assert traces.of("colonoscopy") == []
    assert anna.fact("Welsh")


def test_a_forgotten_summary_is_not_written_again(anna, traces):
    call = anna.talk("How do I descale a samovar?", "P: With vinegar.")
    ok(anna.api.delete(f"{anna.url}/timeline/{anna.event('samovar', kind='conversation')['event_id']}"))
    call.reprocess()
    assert traces.of("samovar") == anna.events(kind="conversation") == []


def test_a_deleted_conversation_takes_what_rests_on_it_alone(anna, traces):
    call = anna.talk("I collect teapots. I live in Leeds.", at=MONDAY)
    later = anna.talk("P: How are your teapots?", "Fine. I live in Leeds.", at="2026-03-09T10:00:00Z")
    weeks_go_by(anna)
    assert [fact["text"] for fact in ok(anna.api.get(f"{call.url}/preview-delete"))["facts"]] == [
        "Collects teapots"
    ]
    assert anna.api.delete(call.url).status_code == 204
    assert traces.of("teapot") == in_database(f"{call.id}") == []
    assert [source["conversation_id"] for source in anna.fact("Leeds")["sources"]] == [later.id]
    again = anna.send("I collect teapots.", conversation_id=call.id, ended=True)
    assert (again.status_code, again.json()["status"], call.status) == (200, "deleted", "deleted")
    assert (
        call.call_back("I collect teapots.")["status"]
        == call.say("I collect teapots.")["status"]
        == "deleted"
    )
    assert traces.of("teapot") == []


def test_a_deleted_conversation_is_not_learned_again_under_another_id(anna, traces):
    ok(anna.api.delete(anna.talk("I collect teapots.", at=MONDAY).url))
    anna.talk("I collect teapots.", at=MONDAY)
    assert traces.of("teapot") == []


def test_a_reset_keeps_the_developers_pins_and_the_persons_controls(anna, teapots, traces):
    anna.pin("Prefers large type.")
    anna.off_limits("religion")
    open_call = anna.start()
    anna.set(paused=True, consent=True)
    assert ok(anna.api.get(f"{anna.url}/preview-reset"))["conversations"] == 8
    assert anna.api.post(f"{anna.url}/reset").status_code == 204
    assert ok(anna.api.get(anna.url))["paused"]
    anna.set(paused=False)
    open_call.call_back("I collect teapots.")
    assert traces.of("teapot") == traces.of("Leeds") == []
    assert "Prefers large type." in anna.text()
    assert "religion" in anna.text()
    assert ok(anna.api.get(anna.url))["consent"]


ERASURES = {
    "store": lambda person: person.api.delete(person.url),
    "person": lambda person: person.api.delete("/v2/participants", participant_tag=person.tag),
    "PAL": lambda person: person.api.delete(f"/v2/pals/{person.pal}"),
}


@pytest.mark.parametrize("what", ERASURES)
def test_an_erasure_leaves_nothing_of_the_person_and_others_whole(acme, traces, what):
    person, other = acme.person("zinnia-77"), acme.person("ben", "tutor")
    person.pin("Fond of teapots.")
    call = person.talk("I collect teapots.", "We finished the teapot project.", group_tags=["3b"])
    assert traces.of("teapot project")
    record_view(
        Store.objects.get(id=person.id), actor=Actor("member", "1"), reason="zinnia-77 rang about a teapot"
    )
    other.talk("I am allergic to walnuts.")
    assert ERASURES[what](person).status_code == 204
    assert (
        person.send("I collect teapots.", conversation_id=call.id, ended=True).json()["status"] == "deleted"
    )
    assert traces.of("teapot") == traces.of("zinnia") == []
    assert other.fact("walnuts")
    assert AuditEntry.objects.filter(store_id=person.id, action="store.erased").exists()


def test_erasing_a_person_reaches_every_pal_and_an_empty_tag_is_refused(acme, anna, traces):
    for person in (anna, acme.person("anna", "other")):
        person.talk("I collect teapots.")
    acme.person("ben").talk("I speak Welsh.")
    for query in ({}, {"participant_tag": ""}, {"participant_tag": " "}):
        assert acme.delete("/v2/participants", **query).status_code == 400
    assert ok(acme.get("/v2/participants/preview-delete", participant_tag="anna"))["stores"] == 2
    ok(acme.delete("/v2/participants", participant_tag="anna"))
    assert traces.of("teapot") == []
    assert acme.person("ben").fact("Welsh")


def test_erasing_an_account_leaves_nothing_of_it(acme, anna, rival):
    anna.talk("I collect teapots.")
    rival.person().talk("I speak Welsh.")
    erase_account(acme.account, actor=SYSTEM)
    assert in_database("teapot") == in_database(str(acme.account.id)) == []
    assert rival.person().fact("Welsh")


def test_the_audit_log_names_actors_and_cannot_be_edited(acme, anna):
    anna.talk("I collect teapots.")
    anna.forget("teapots")
    latest, *earlier = ok(acme.get(f"{anna.url}/audit"))["data"]
    assert (latest["action"], latest["actor"], latest["actor_id"]) == (
        "fact.forgotten",
        "key",
        str(acme.key.id),
    )
    assert [entry["action"] for entry in earlier] == [
        "conversation.consolidated",
        "conversation.started",
        "store.created",
    ]
    for tamper in (lambda entries: entries.update(actor_kind="system"), lambda entries: entries.delete()):
        with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic():
            tamper(AuditEntry.objects.all())
