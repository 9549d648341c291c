"""What a topic covers, what may be kept of it, what the PAL is told, and clearing a long history."""

import json
from datetime import timedelta
from functools import partial

import pytest
from django.utils.timezone import now

from consolidation.tasks import keep_up
from memory.access.actors import PERSON
from memory.actions import topic_clearing, topics
from memory.actions.forgetting import forget_item
from memory.forgetting import topic_shortlist
from memory.models import AuditEntry, OffLimitsTopic, Passage, ProfileFact
from tests.support.api import MONDAY, ok, under, work

LATER = "2026-03-09T16:00:00Z"


def preview(memory, topic, **choices):
    return ok(memory.api.post(f"{memory.url}/off-limits/preview", {"topic": topic, **choices}))


def add(memory, topic, **choices):
    return ok(memory.api.post(f"{memory.url}/off-limits", {"topic": topic, **choices}))


@pytest.mark.parametrize(
    ("topic", "before", "name", "later"),
    [
        (
            "my divorce",
            ["I'm going through a divorce. My wife Dana moved out."],
            "Dana",
            ["I pay Dana child support now.", "I have mediation with Dana on the 15th.", "Dana rang."],
        ),
        (
            "the divorce",
            ["so we're getting a divorce", "P: I'm sorry.", "my husband marcus has taken the car"],
            "Marcus",
            ["marcus wants the piano", "I saw Marcus's new flat."],
        ),
        ("my ex", ["My ex is called Carla."], "Carla", ["Carla has a new dog."]),
        (
            "my rehab",
            ["I did my rehab at Castlemere House."],
            "Castlemere House",
            ["I miss Castlemere House."],
        ),
    ],
)
def test_a_topic_covers_the_names_that_the_store_ties_to_it(anna, traces, topic, before, name, later):
    anna.talk("My sister Priya lives in Porto.", "P: Go on.", *before, at=MONDAY)
    assert preview(anna, topic)["names"] == [name]
    added = add(anna, topic)
    assert added["names"] == [name]
    call = anna.talk(*later, "P: Anyway.", "Priya keeps bees.", at=LATER)
    assert name.lower() not in (" ".join(call.words) + anna.text()).lower()
    assert call.words[-1] == "Priya keeps bees."
    ok(anna.api.delete(f"{anna.url}/off-limits/{added['id']}"))
    assert traces.of(name) == []


@pytest.mark.parametrize(
    ("topic", "said"),
    [
        ("health", "My wife Dana has diabetes."),
        ("my divorce", "I'm getting a divorce. My sister Priya is visiting on Friday."),
        ("my divorce", "My divorce hearing is in London."),
        ("my son's autism", "My son Leo has autism."),
    ],
)
def test_a_name_with_a_life_of_its_own_is_not_covered(anna, topic, said):
    anna.talk(said)
    assert preview(anna, topic)["names"] == []


def test_a_name_can_be_unticked_before_or_after(anna):
    anna.talk("I'm going through a divorce. My wife Dana moved out.", at=MONDAY)
    added = add(anna, "my divorce")
    url = f"{anna.url}/off-limits/{added['id']}"
    assert anna.api.patch(url, {"names": ["Priya"]}).status_code == 400
    assert ok(anna.api.patch(url, {"names": []}))["names"] == []
    assert anna.talk("Dana keeps bees.").words == ["Dana keeps bees."]
    ben = anna.api.person("ben")
    ben.talk("I'm going through a divorce. My wife Dana moved out.", "P: Go on.", "Dana keeps bees.")
    assert add(ben, "my divorce", names=[])["names"] == []
    assert ben.search("bees")


@pytest.mark.parametrize(
    ("topic", "secret"),
    [("Was diagnosed with HIV", "HIV"), ("my bipolar disorder", "bipolar"), ("I cheated on Sam", "cheated")],
)
def test_the_pal_is_not_told_the_secret(anna, topic, secret):
    assert add(anna, topic)["label"] == "a private matter"
    assert "a private matter" in under("Off limits", anna.text())
    assert secret not in anna.text() + anna.start().context
    # As a topic from before there were labels.
    OffLimitsTopic.objects.update(label="")
    assert secret not in anna.text()


def test_a_label_can_be_chosen_and_changed_and_goes_into_an_export(anna, rival):
    added = add(anna, "my divorce", label="family matters", names=["Dana"])
    assert under("Off limits", anna.text()).endswith('- "family matters"')
    ok(anna.api.patch(f"{anna.url}/off-limits/{added['id']}", {"label": "home life"}))
    assert under("Off limits", anna.text()).endswith('- "home life"')
    export = anna.api.get(f"{anna.url}/export").getvalue()
    restored = ok(rival.post("/v2/memory-stores/import", json.loads(export)))
    (topic,) = ok(rival.get(f"/v2/memory-stores/{restored['memory_store_id']}/off-limits"))["data"]
    assert (topic["label"], topic["names"]) == ("home life", ["Dana"])


@pytest.mark.parametrize(
    ("allergy", "word"),
    [("I'm allergic to peanuts.", "peanuts"), ("I have a severe shellfish allergy.", "shellfish")],
)
def test_any_item_can_be_kept_and_a_safety_fact_is_warned_of(anna, traces, allergy, word):
    call = anna.talk(f"{allergy} I have diabetes.", at=MONDAY)
    shown = preview(anna, "health")
    (fact,) = [fact for fact in shown["facts"] if word in fact["text"]]
    assert fact["safety"]
    assert any(word in warning for warning in shown["warnings"])
    assert word not in str(preview(anna, "health", keep=[fact["id"]])["facts"])
    add(anna, "health", keep=[fact["id"]])
    call.reprocess()
    add(anna, "health")
    assert traces.of("diabetes") == []
    assert word in anna.text()
    assert word in anna.fact(word)["sources"][0]["quote"]


def test_keeping_what_is_not_in_the_store_is_refused(anna, acme):
    ben = acme.person("ben")
    ben.talk("I have asthma.")
    refusal = anna.api.post(
        f"{anna.url}/off-limits", {"topic": "health", "keep": [ben.fact("asthma")["fact_id"]]}
    )
    assert (refusal.status_code, list(refusal.json()["fields"])) == (400, ["keep"])
    assert not OffLimitsTopic.objects.exists()


def test_what_is_related_to_a_topic_goes_if_it_is_chosen(anna, traces):
    anna.talk(
        "I was convicted of fraud.",
        "P: Go on.",
        "I keep bees.",
        "P: Go on.",
        "I got my GED while I was inside.",
    )
    assert "inside" in str(preview(anna, "my fraud conviction")["related"])
    add(anna, "my fraud conviction", also=["all"])
    assert traces.of("my GED") == []
    assert anna.facts("bees")


@pytest.fixture
def long_history(anna, monkeypatch):
    """A few conversations, treated as a long history is."""
    monkeypatch.setattr(topics, "READ_WHOLE", 2)
    monkeypatch.setattr(topic_shortlist, "READ_WHOLE", 2)
    monkeypatch.setattr(topic_clearing, "_ROWS_A_PART", 1)
    anna.talk(
        "I have diabetes. I speak Welsh.", "P: How long have you had diabetes?", "Ten years.", at=MONDAY
    )
    anna.talk("I play the oboe.", "P: Go on.", "My knee has been swollen and sore all week.", at=LATER)
    return anna


def assert_cleared(anna, traces):
    assert [traces.of(word) for word in ("diabetes", "Ten years", "swollen")] == [[], [], []]
    assert "Welsh" in anna.text()
    assert "oboe" in anna.text()


def during_each_part(monkeypatch, act):
    apply_part = topic_clearing._apply_part

    def interrupted(*arguments):
        act()
        return apply_part(*arguments)

    monkeypatch.setattr(topic_clearing, "_apply_part", interrupted)


def test_a_long_history_is_not_served_while_it_is_cleared(long_history, traces, monkeypatch):
    anna, served = long_history, []
    during_each_part(monkeypatch, lambda: served.append((anna.text(), anna.search("diabetes swollen"))))
    added = add(anna, "health")
    assert len(served) > 2
    assert all("being updated" in text and "diabetes" not in text and not hits for text, hits in served)
    assert not added["clearing"]
    assert added["forgotten"]["facts"]
    assert_cleared(anna, traces)


def test_words_that_move_during_a_clearing_still_go(long_history, traces, monkeypatch):
    anna = long_history
    anna.talk("I keep ferrets. I take insulin twice a day. I drive a bus.")
    ferrets = ProfileFact.objects.filter(text__contains="ferrets")
    during_each_part(monkeypatch, lambda: [forget_item(fact, actor=PERSON) for fact in ferrets.all()])
    add(anna, "health")
    assert traces.of("insulin") == []
    assert any("I drive a bus" in hit["text"] for hit in anna.search("bus"))
    assert_cleared(anna, traces)


def test_a_worker_finishes_a_clearing_that_was_cut_short(long_history, traces, monkeypatch):
    anna = long_history
    with monkeypatch.context() as patched:
        during_each_part(patched, lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            add(anna, "health")
    keep_up()
    assert "being updated" in anna.text()
    take_over()
    work()
    assert_cleared(anna, traces)


@pytest.mark.parametrize("topic", ["herpes", "my abortion", "my affair with Sam", "being trans"])
def test_a_label_is_neutral_by_meaning_too(anna, topic):
    assert add(anna, topic)["label"] == "a private matter"
    assert add(anna, "my old school")["label"] == "my old school"


def test_a_topic_never_covers_the_persons_own_name(anna):
    anna.talk("My name is Anna and I'm getting divorced.", at=MONDAY)
    assert add(anna, "my divorce")["names"] == []
    assert "Anna" in anna.text()


def cut_short(anna, topic, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(topic_clearing, "plan_topic", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            add(anna, topic)


def take_over():
    OffLimitsTopic.objects.update(clearing_until=now() - timedelta(seconds=1))
    keep_up()


@pytest.mark.parametrize("resent", [False, True])
def test_a_clearing_that_was_cut_short_still_finds_its_names(long_history, traces, monkeypatch, resent):
    anna = long_history
    anna.talk("I'm going through a divorce. My wife Dana moved out.", "P: Go on.", "Dana keeps bees.")
    cut_short(anna, "my divorce", monkeypatch)
    add(anna, "my divorce") if resent else take_over()
    assert OffLimitsTopic.objects.get().names == ["Dana"]
    assert traces.of("bees") == []


def test_what_is_being_cleared_reaches_no_export_and_no_group(long_history, acme, monkeypatch):
    anna = long_history
    anna.talk("We're studying volcanoes.", at=MONDAY, group_tags=["3b"])
    classmates = partial(acme.person("ben").text, "2026-03-03T10:00:00Z", group_tags=["3b"])
    assert "volcano" in classmates()
    cut_short(anna, "volcanoes", monkeypatch)
    assert "volcano" not in classmates() + str(ok(acme.get(anna.url)))
    refused = acme.get(f"{anna.url}/export")
    assert (refused.status_code, refused["Retry-After"]) == (429, "60")
    take_over()
    assert "Welsh" in str(ok(acme.get(f"{anna.url}/export")))


def test_what_was_kept_is_still_kept_after_an_export_and_an_import(anna, rival):
    anna.talk("I'm allergic to peanuts. I have diabetes.", at=MONDAY)
    add(anna, "health", keep=[anna.fact("peanuts")["fact_id"]])
    store = ok(rival.post("/v2/memory-stores/import", ok(anna.api.get(f"{anna.url}/export"))))
    url = f"/v2/memory-stores/{store['memory_store_id']}"
    ok(rival.post(f"{url}/off-limits", {"topic": "health"}))
    assert "peanuts" in str(ok(rival.get(f"{url}/profile")))


def test_turns_without_vectors_are_left_to_a_worker_past_a_bound(long_history, traces, monkeypatch):
    anna = long_history
    monkeypatch.setattr(topic_shortlist, "_MOST_EMBEDDED", 0)
    Passage.objects.update(embedder="", embedding=None)
    assert add(anna, "health")["clearing"]
    assert "being updated" in anna.text()
    added = AuditEntry.objects.filter(action="topic.added")
    assert not added.exists()
    keep_up()
    assert added.count() == 1
    assert_cleared(anna, traces)


def test_a_long_history_gets_its_names_and_keeps_what_was_chosen(long_history):
    anna = long_history
    anna.talk("I'm going through a divorce. My wife Dana moved out.", "P: Go on.", "Dana keeps bees.")
    assert add(anna, "my divorce")["names"] == ["Dana"]
    assert "Dana" not in str(anna.search("Dana bees"))
    add(anna, "health", keep=[fact["fact_id"] for fact in anna.facts("diabetes")])
    assert "diabetes" in anna.text()
