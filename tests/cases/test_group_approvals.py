"""A group that waits for staff to approve each item, or holds pins only."""

import pytest

from tests.support.api import MONDAY, ok, work
from tests.support.center import Visitor
from tests.support.console import Staff
from tests.support.model_server import fact, learned, mention

CLASS = {"group_tags": ["3b"]}
TUESDAY = "2026-03-03T10:00:00Z"


@pytest.fixture
def group(acme, anna):
    group = acme.group("3b")
    assert group.set(learning="review")["learning"] == "review"
    return group


def waiting(group):
    return ok(group.api.get(f"{group.url}/approvals"))["data"]


def decide(group, verdict):
    (only,) = waiting(group)
    ok(group.api.post(f"{group.url}/approvals/{only['item_id']}/{verdict}"))


def context(acme):
    return acme.person("ben").text(TUESDAY, **CLASS)


def served(acme, group, query):
    """All that a classmate's PAL, or a key, can read of the group."""
    call = acme.person("ben").start(at=TUESDAY)
    joined = acme.person("ben").start(at=TUESDAY, **CLASS)
    reads = [ok(acme.get(f"{group.url}{path}")) for path in ("", "/profile", "/timeline", "/context")]
    recalled = ok(acme.post(f"{joined.url}/recall", {"message": query}))
    return str([call.context, joined.context, reads, recalled, group.search(query)])


@pytest.mark.parametrize(
    ("said", "word"),
    [("We finished the Aztec project.", "Aztec"), ("We're studying volcanoes.", "volcanoes")],
)
def test_an_item_is_served_nowhere_until_it_is_approved(acme, anna, group, said, word):
    anna.talk(said, at=MONDAY, **CLASS)
    assert word in waiting(group)[0]["text"]
    assert word not in served(acme, group, said) + str(ok(acme.get(f"{group.url}/export")))
    assert "Shared with" not in Visitor(anna).read()
    decide(group, "approve")
    assert word in context(acme)
    assert group.search(word)
    assert "Shared with" in Visitor(anna).read()
    assert waiting(group) == []


def test_a_rejected_item_does_not_come_back_from_the_same_words(acme, anna, group):
    call = anna.talk("We have a spelling test on Friday.", at=MONDAY, **CLASS)
    decide(group, "reject")
    call.reprocess()
    assert waiting(group) == group.events() == []
    assert "spelling" in call.words[0]
    anna.talk("We have a spelling test on Thursday.", at=TUESDAY, **CLASS)
    assert len(waiting(group)) == 1


def test_what_several_members_say_is_approved_once(acme, anna, group):
    cleo = acme.person("cleo")
    for member in (anna, cleo):
        member.talk("We finished chapter 4.", at=MONDAY, **CLASS)
    assert [item["members"] for item in waiting(group)] == [2]
    decide(group, "approve")
    acme.person("dev").talk("We finished chapter 4.", at=TUESDAY, **CLASS).reprocess()
    assert waiting(group) == []
    for member in (anna, cleo):
        ok(acme.delete(member.url))
    assert "chapter 4" in context(acme)


@pytest.mark.parametrize(
    ("news", "approved"),
    [("they moved it, its next tuesday now", "10 March"), ("They cancelled it.", "No longer")],
)
@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_a_plan_changes_only_when_the_news_is_approved(acme, anna, group, news, approved, verdict):
    anna.talk("We have a test on Friday.", at=MONDAY, **CLASS)
    decide(group, "approve")
    before = context(acme)
    call = acme.person("cleo").talk(news, at=TUESDAY, **CLASS)
    call.reprocess()
    assert context(acme) == before
    assert waiting(group)[0]["replaces"] == ["Test"]
    decide(group, verdict)
    call.reprocess()
    assert waiting(group) == []
    assert ("6 March" in context(acme), approved in context(acme)) == (
        verdict == "reject",
        verdict == "approve",
    )


def test_a_language_model_replaces_and_retires_nothing_without_approval(model, acme, anna, group):
    ok(acme.post(f"{group.url}/profile", {"text": "Meets in room 4"}))
    said = "We meet in the library now instead of room 4."

    def replacing(request):
        refs = [known["ref"] for known in request.data["facts"]]
        new = fact("Meets in the library", (0, said), replaces=refs)
        return learned(facts=[new], retired=[mention(ref, (0, said)) for ref in refs])

    model.default = replacing
    anna.talk(said, **CLASS)
    assert [each["text"] for each in group.facts()] == ["Meets in room 4"]
    decide(group, "approve")
    assert [each["text"] for each in group.facts()] == ["Meets in the library"]


def test_a_waiting_item_follows_its_members_pause_export_and_erasure(acme, anna, group, traces):
    anna.talk("We finished the Aztec project.", at=MONDAY, **CLASS)
    export = ok(acme.get(f"{anna.url}/export"))
    anna.set(paused=True)
    assert waiting(group) == []
    ok(acme.delete(anna.url))
    assert traces.of("Aztec") == []
    group.set(learning="on")
    ok(acme.post("/v2/memory-stores/import", export, pal_id="guide"))
    work()
    assert (len(waiting(group)), group.events()) == (1, [])


def test_a_group_of_pins_only_learns_and_serves_nothing_else_and_loses_nothing(acme, anna, group):
    group.set(learning="on")
    group.pin("This term's book is about otters.")
    earlier = anna.talk("We finished chapter 4.", at=MONDAY, **CLASS)
    anna.start("We finished the Aztec project.", ended=True, at=MONDAY, **CLASS)
    group.set(learning="off")
    anna.talk("We're studying volcanoes.", at=MONDAY, **CLASS)
    earlier.reprocess()
    everything = served(acme, group, "We finished chapter 4.")
    assert "otters" in everything
    assert "chapter" not in everything
    assert acme.post(f"{group.url}/profile", {"text": "Meets in room 4"}).json()["code"] == "pins_only"
    group.set(learning="on")
    assert [item["text"] for item in group.facts() + group.events()] == ["Finished chapter 4"]


def test_the_setting_and_the_verdicts_refuse_what_they_cannot_do(acme, anna, group):
    assert acme.patch(anna.url, {"learning": "off"}).status_code == 400
    assert acme.patch(group.url, {"learning": "sometimes"}).status_code == 400
    anna.talk("We finished chapter 4.", at=MONDAY, **CLASS)
    path = f"/approvals/{waiting(group)[0]['item_id']}"
    assert acme.with_key("read").post(f"{group.url}{path}/approve").status_code == 403
    assert acme.post(f"{acme.group('4c').url}{path}/approve").status_code == 404
    verdicts = [acme.post(f"{group.url}{path}/{verdict}") for verdict in ("approve", "approve", "reject")]
    assert [answer.status_code for answer in verdicts] == [204, 204, 409]
    actions = [entry["action"] for entry in ok(acme.get(f"{group.url}/audit"))["data"]]
    assert (actions.count("store.learning_changed"), actions.count("event.approved")) == (1, 1)


def test_the_console_has_the_setting_and_the_list(acme, anna):
    group = acme.group("3b")
    developer = Staff(group)
    developer.do("/learning", learning="review")
    anna.talk("We finished chapter 4.", "We're studying volcanoes.", at=MONDAY, **CLASS)
    assert "We finished chapter 4" in developer.read("/approvals")
    assert "Waiting for approval" in developer.read("/timeline")
    ids = {item["kind"]: item["item_id"] for item in waiting(group)}
    assert Staff(group, "support").with_reason().post(f"/approvals/{ids['event']}/approve").status_code == 403
    developer.do(f"/approvals/{ids['event']}/approve")
    developer.do(f"/approvals/{ids['fact']}/reject")
    assert "Nothing is waiting" in developer.read("/approvals")
    assert ("chapter 4" in context(acme), "volcanoes" in context(acme)) == (True, False)
