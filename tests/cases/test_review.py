"""Staff flag a belief, the person marks one as wrong or right, and developers decide on the review list."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from memory.actions.retention import apply_retention
from memory.models import Flag, PinnedMemory, Store
from tests.support.api import MONDAY, ok
from tests.support.center import Visitor, event_path, fact_path
from tests.support.console import Staff, words_of
from tests.support.learner import note, observed, reinforced, summary
from tests.support.members import count_queries

FRIDAY = "2026-03-06T10:00:00Z"
SAID = ("I live in Leeds.", "My dog is called Quillon.", "2/5, I think")
LEEDS = note("Lives in Leeds", "I live in Leeds.")
DOG = note("Has a dog called Quillon", "My dog is called Quillon.")
NOTICED = observed("Adds numerators and denominators", "2/5")
SUMMARY = summary("They live in Leeds, up north, with a dog called Quillon", "My dog is called Quillon.")


@pytest.fixture
def call(anna, learner):
    learner.proposes(LEEDS, DOG, NOTICED, SUMMARY)
    return anna.talk(*SAID, at=MONDAY)


@pytest.fixture
def developer(anna):
    return Staff(anna)


@pytest.fixture
def support(anna):
    return Staff(anna, "support").with_reason()


def item_path(memory, word, action):
    (item,) = [*memory.facts(word), *memory.events(word)]
    return f"/review/{item.get('fact_id') or item['event_id']}/{action}"


def flag(staff, memory, word, reason="She has moved since"):
    staff.do(item_path(memory, word, "flag"), reason=reason)


def review_page(staff, show="flags", **query):
    return staff.client.get("/console/review", {"show": show, **query})


def listed(staff, show="flags", **query):
    return [row.item.text for row in review_page(staff, show, **query).context["rows"]]


def shown_flags(staff):
    return re.findall(r'name="flag" value="([^"]+)"', review_page(staff).text)


def actions(memory):
    return [entry["action"] for entry in ok(memory.api.get(f"{memory.url}/audit", limit=200))["data"]]


def test_a_flag_is_listed_with_its_reason_and_source_until_it_is_dismissed(anna, call, support, developer):
    for _ in range(2):
        flag(support, anna, "Leeds", "<b>She has moved</b>")
    page = words_of(review_page(developer))
    assert all(part in page for part in ("I live in Leeds.", "<b>She has moved</b>", "Flagged by support@"))
    assert "Lives in Leeds" in anna.text(MONDAY)
    assert "Asked for a memory to be checked" in Visitor(anna).read("/controls/history")
    seen = shown_flags(developer)
    for _ in range(2):
        developer.do(item_path(anna, "Leeds", "dismiss-flags"), flag=seen)
    assert "No flags" in words_of(review_page(developer))
    assert actions(anna).count("fact.flagged") == actions(anna).count("fact.flag_dismissed") == 1


def test_a_flag_raised_after_the_page_was_read_is_not_dismissed_with_it(anna, call, support, developer):
    flag(support, anna, "Leeds")
    seen = shown_flags(developer)
    flag(developer, anna, "Leeds", "Second thoughts")
    assert listed(developer) == ["Lives in Leeds"]
    developer.do(item_path(anna, "Leeds", "dismiss-flags"), flag=seen)
    assert [each.reason for each in Flag.objects.all()] == ["Second thoughts"]


@pytest.mark.parametrize(("reason", "cause"), [("…", "in words"), ("x" * 501, "at most 500")])
def test_a_bad_reason_names_the_cause(anna, call, support, reason, cause):
    assert cause in words_of(support.post(item_path(anna, "Leeds", "flag"), reason=reason))
    assert not Flag.objects.exists()


@pytest.mark.parametrize("reason", ["wrong", "changed"])
def test_a_correction_answers_the_flags_and_leads_back_to_the_list(anna, call, support, developer, reason):
    flag(support, anna, "Leeds")
    Visitor(anna).send(fact_path(anna, "Leeds", "mark-wrong"))
    link = re.search(r'href="([^"]+/correct\?[^"]+)"', review_page(developer).text)[1]
    answer = developer.client.post(
        link, {"text": "Lives in York", "reason": reason, "version": 1}, follow=True
    )
    assert "No flags" in words_of(answer)
    assert "Lives in York" in anna.text()


@pytest.mark.parametrize("word", ["Leeds", "Quillon"])
@pytest.mark.parametrize(
    "way",
    [
        lambda anna, call, word: anna.forget(word),
        lambda anna, call, word: ok(anna.start().use("forget", subject=word)),
        lambda anna, call, word: ok(anna.api.delete(call.url)),
    ],
    ids=["item", "spoken", "conversation"],
)
def test_forgetting_reaches_the_reason_of_any_flag(anna, learner, support, traces, way, word):
    learner.proposes(LEEDS)
    calls = {"Leeds": anna.talk(SAID[0], at=MONDAY)}
    learner.proposes(DOG)
    calls["Quillon"] = anna.talk(SAID[1], at=FRIDAY)
    flag(support, anna, "Leeds", "She left Leeds, and Quillon went too")
    way(anna, calls[word], word)
    assert Flag.objects.count() == (word == "Quillon")
    assert traces.of(word) == []


@pytest.mark.parametrize(
    "way",
    [
        lambda anna: ok(anna.api.post(f"{anna.url}/reset")),
        lambda anna: ok(anna.api.delete("/v2/participants", participant_tag="anna")),
        lambda anna: (
            ok(anna.api.patch("/v2/pals/guide", {"memory_days": 1})),
            apply_retention(timezone.now() + timedelta(days=2)),
        ),
    ],
    ids=["reset", "erasure", "retention"],
)
def test_a_reason_goes_with_the_memory(anna, call, support, traces, way):
    flag(support, anna, "Leeds", "She is in Tromsdal")
    way(anna)
    assert traces.of("Tromsdal") == []


def test_forgetting_something_else_leaves_a_reason(anna, call, support, developer):
    flag(support, anna, "Leeds", "She has moved to York")
    anna.forget("Quillon")
    assert "She has moved to York" in words_of(review_page(developer))


def test_a_reason_keeps_no_secret_and_no_topic_and_support_cannot_tell(
    anna, call, support, developer, traces
):
    anna.off_limits("health")
    flag(support, anna, "Leeds", "Wrong town. Her password is hunter2secret")
    flag(support, anna, "Quillon", "She was in hospital with diabetes")
    page = words_of(review_page(developer))
    assert "Wrong town" in page
    assert "The reason is not kept" in page
    assert support.read().count("Flagged by") == 2
    assert not re.search("Wrong town|not kept", support.read())
    assert traces.of("hunter2secret") == traces.of("diabetes") == []


def test_a_new_topic_reaches_a_reason_that_alone_speaks_of_it(anna, call, support, traces):
    flag(support, anna, "Leeds", "She was in hospital with diabetes")
    anna.off_limits("health")
    assert traces.of("diabetes") == []


def test_a_members_forgetting_reaches_the_reasons_in_their_group(acme, anna, traces):
    group = acme.group("3b")
    anna.talk("We finished the Aztec project.", "My dog is called Quillon.", group_tags=["3b"], at=MONDAY)
    flag(Staff(group), group, "Aztec", "Said by the girl with Quillon")
    assert "with Quillon" not in Visitor(anna).get("/controls/download.json").getvalue().decode()
    anna.forget("Quillon")
    assert Flag.objects.count() == 1
    assert traces.of("Quillon") == []


@pytest.mark.parametrize(
    ("word", "way"),
    [
        ("Quillon", lambda anna: anna.forget("Quillon")),
        ("Quillon", lambda anna: ok(anna.api.post(f"{anna.url}/reset"))),
        ("Ødegård", lambda anna: ok(anna.api.delete("/v2/participants", participant_tag="anna"))),
    ],
    ids=["forgetting", "reset", "erasure"],
)
def test_a_member_is_not_left_in_the_reason_for_what_another_said(acme, anna, traces, word, way):
    group = acme.group("3b")
    ok(acme.put("/v2/participants", {"name": "Anna Ødegård"}, participant_tag="anna"))
    anna.talk("My dog is called Quillon.", group_tags=["3b"], at=MONDAY)
    acme.person("ben").talk("We finished the Aztec project.", group_tags=["3b"], at=MONDAY)
    flag(Staff(group), group, "Aztec", f"Denied by the girl, {word}")
    flag(Staff(group, "owner"), group, "Aztec", "Not until June")
    way(anna)
    assert [each.reason for each in Flag.objects.all()] == ["", "Not until June"]
    assert traces.of(word) == []


def test_what_is_marked_wrong_is_not_served_until_the_person_takes_that_back(anna, call, developer):
    def served():
        recalled = ok(anna.api.post(f"{anna.start().url}/recall", {"message": "Do I live in Leeds?"}))
        return str([anna.text(MONDAY), anna.search("Leeds", kinds=["fact", "event"]), recalled])

    visitor = Visitor(anna)
    assert "Only mark it as wrong" in visitor.read(fact_path(anna, "Leeds", "wrong"))
    for _ in range(2):
        assert "You marked this as wrong" in visitor.send(fact_path(anna, "Leeds", "mark-wrong"))
    assert actions(anna).count("fact.marked_wrong") == 1
    assert anna.fact("Leeds")["marked_wrong"]
    assert "Leeds" not in served()
    assert "The person marked this as wrong" in words_of(review_page(developer))
    assert "The person marked it as wrong" in developer.read("/context")

    assert "You marked it as right" in visitor.send(fact_path(anna, "Leeds", "confirm"))
    assert "Lives in Leeds" in served()
    assert listed(developer) == []


def test_neither_staff_nor_later_talk_undo_the_persons_mark(anna, learner, call, developer):
    Visitor(anna).send(fact_path(anna, "Leeds", "mark-wrong"))
    developer.do(item_path(anna, "Leeds", "dismiss-flags"), flag=shown_flags(developer))
    assert developer.post(fact_path(anna, "Leeds", "confirm")).status_code == 409
    learner.proposes(note("Is living in Leeds", "I live in Leeds."), DOG)
    call.reprocess()
    learner.proposes(reinforced("Leeds", "I live in Leeds."))
    anna.talk("I live in Leeds.", at=FRIDAY)
    anna.correct("Leeds", "Lives in Leeds", "changed")
    assert "Leeds" not in anna.text()
    assert listed(developer) == []


def test_a_plan_that_is_marked_wrong_is_not_followed_up(anna, developer):
    anna.talk("I have a job interview in Tromsdal tomorrow.", at=MONDAY)
    assert anna.follow_ups(FRIDAY)
    Visitor(anna).send(event_path(anna, "Tromsdal", "mark-wrong"))
    assert "Tromsdal" not in str(anna.context(FRIDAY))
    assert anna.event("Tromsdal", at=FRIDAY)["follow_up"] == "resolved"
    assert len(listed(developer)) == 1


def test_a_dismissed_conflict_comes_back_only_with_another_pin(anna, call, developer):
    pin = anna.pin("Lives in York")
    page = words_of(review_page(developer, "conflicts"))
    assert all(part in page for part in ("Lives in York", "I live in Leeds."))
    for _ in range(2):
        developer.do(item_path(anna, "Leeds", "dismiss-conflicts"))
    assert listed(developer, "conflicts") == []
    assert actions(anna).count("fact.conflict_dismissed") == 1
    assert "Lives in Leeds" not in anna.text(MONDAY)
    ok(anna.api.delete(f"{anna.url}/pinned/{pin['memory_id']}"))
    anna.pin("Lives in Hull")
    assert listed(developer, "conflicts") == ["Lives in Leeds"]
    PinnedMemory.objects.update(expires_at=timezone.now())
    assert listed(developer, "conflicts") == []


@pytest.mark.parametrize(
    ("decide", "audited"),
    [
        (lambda anna: Staff(anna).do(fact_path(anna, "Adds", "confirm")), "fact.confirmed"),
        (lambda anna: Visitor(anna).send(fact_path(anna, "Adds", "confirm")), "fact.confirmed"),
        (
            lambda anna: Staff(anna).do(item_path(anna, "Adds", "dismiss-observations")),
            "fact.observation_dismissed",
        ),
    ],
)
def test_an_observation_is_listed_until_someone_decides(anna, call, developer, decide, audited):
    assert "2/5" in words_of(review_page(developer, "observations"))
    decide(anna)
    assert listed(developer, "observations") == []
    assert audited in actions(anna)
    assert "Adds numerators" in anna.text(MONDAY)


def test_the_list_is_paged_is_the_accounts_own_and_records_whose_memory_it_showed(
    acme, rival, anna, developer
):
    def notice(store_id, numbers):
        store, now = Store.objects.get(id=store_id), timezone.now()
        for n in numbers:
            common = {"text": f"Seen {n}", "basis": "observed", "confirmed_at": now}
            common["received_at"] = now - timedelta(days=n)
            if n % 2:
                store.facts.create(**common, section="background", valid_from=now)
            else:
                store.events.create(**common, kind="moment", said_at=now)

    url, ben = "/console/review?show=observations", acme.person("ben")
    notice(rival.person("anna").id, [0])
    notice(anna.id, [1, 2])
    count_queries(developer.client, url)
    few = count_queries(developer.client, url)
    notice(anna.id, range(3, 26))
    notice(ben.id, [26, 27])
    assert count_queries(developer.client, url) == few
    assert (actions(anna).count("store.viewed"), actions(ben).count("store.viewed")) == (1, 0)
    pages = listed(developer, "observations") + listed(developer, "observations", page=2)
    assert pages == [f"Seen {n}" for n in range(1, 28)]
    assert "store.viewed" in actions(ben)
    assert review_page(developer, "observations", page=3).url == url


def test_an_export_carries_flags_marks_and_dismissals(rival, anna, call, support, developer):
    anna.pin("Lives in York")
    flag(support, anna, "Leeds")
    Visitor(anna).send(fact_path(anna, "Quillon", "mark-wrong"))
    developer.do(item_path(anna, "Leeds", "dismiss-conflicts"))
    developer.do(item_path(anna, "Adds", "dismiss-observations"))
    ok(rival.post("/v2/memory-stores/import", ok(anna.api.get(f"{anna.url}/export"))))
    restored = rival.person("anna")
    theirs = Staff(restored)
    assert listed(theirs) == ["Has a dog called Quillon", "Lives in Leeds"]
    assert "She has moved since" in words_of(review_page(theirs))
    assert listed(theirs, "conflicts") == listed(theirs, "observations") == []
    assert "Quillon" not in restored.text(MONDAY)
