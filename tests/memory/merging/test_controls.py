"""The stricter of each control wins, and what either tag ruled out or forgot stays so."""

from datetime import timedelta

import pytest
from django.db.models import F

from memory import limits
from memory.actions import merging
from memory.actions.topic_clearing import finish_clearing
from memory.merging import removals
from memory.models import Conversation, OffLimitsTopic, Store
from tests.support.api import ok, work
from tests.support.center import Visitor
from tests.support.learner import observed
from tests.support.merging import JANUARY, MARCH, changes, everything, merge, preview, texts, try_merge


@pytest.fixture(params=["the guest's", "Anna's"])
def sides(request, anna, guest):
    """The store that has the control, and the other."""
    return (guest, anna) if request.param == "the guest's" else (anna, guest)


def test_a_pause_wins_and_seals_the_other_tags_open_call(acme, anna, sides, traces):
    strict, other = sides
    call = other.start("I collect teapots.")
    strict.set(paused=True)
    assert preview(acme)["stores"][0]["withheld_because"] == "paused"
    merge(acme)
    assert ok(acme.get(anna.url))["paused"]
    anna.set(paused=False)
    call.end("I collect teapots.", "I am buying a zeppelin.")
    assert traces.of("zeppelin") == []


def test_two_pauses_end_with_one_press(acme, anna, guest):
    for memory in (anna, guest):
        memory.set(paused=True)
    merge(acme)
    anna.set(paused=False)
    assert Store.objects.get().pauses.filter(ended_at=None).count() == 0


def test_consent_holds_only_if_both_gave_it(acme, anna, sides):
    ok(acme.patch("/v2/pals/guide", {"memory_mode": "opt_in"}))
    sides[1].set(consent=True)
    merge(acme)
    assert not ok(acme.get(anna.url))["consent"]
    assert anna.talk("I collect teapots.").state["not_saved_because"] == "no_consent"


def test_agreeing_again_on_signing_up_does_not_cut_off_the_guests_call(acme, anna, guest):
    ok(acme.patch("/v2/pals/guide", {"memory_mode": "opt_in"}))
    guest.set(consent=True)
    call = guest.start("Hello.")
    anna.set(consent=True)
    merge(acme)
    call.end("Hello.", "I collect teapots.")
    assert anna.fact("teapots")


def test_a_withheld_name_stays_withheld(acme, anna, guest):
    ok(acme.put("/v2/participants", {"name": "Zinnia Berg"}, participant_tag="anna"))
    assert "Zinnia" in anna.text()
    guest.talk("Please forget my name.")
    merge(acme)
    assert "Zinnia" not in anna.text()


def test_the_merged_person_keeps_their_place_in_the_hold_out_and_counts_once(acme, anna, guest):
    ok(acme.patch("/v2/pals/guide", {"holdout_percent": 50}))
    for memory, lot in ((anna, 90), (guest, 10)):
        Store.objects.filter(id=memory.id).update(lot=lot)
        memory.talk("I collect teapots.")
    assert merge(acme)["stores"][0]["withheld_because"] == ""
    assert set(Conversation.objects.values_list("held_out", flat=True)) == {False, None}


def test_dont_ask_covers_the_other_tags_mention_of_the_same_matter(acme, anna, sides):
    strict, other = sides
    strict.talk("I have a job interview on Thursday.", at="2026-03-02T10:00:00Z")
    other.talk("I'm so nervous about my interview on Thursday.", at="2026-03-03T10:00:00Z")
    other.talk("I have a dentist appointment on Wednesday.", at="2026-03-03T11:00:00Z")
    ok(acme.patch(f"{strict.url}/timeline/{strict.event('interview')['event_id']}", {"ask": False}))
    assert len(other.follow_ups("2026-03-07T10:00:00Z")) == 2
    merge(acme)
    assert anna.follow_ups("2026-03-07T10:00:00Z") == [anna.event("dentist")["text"]]


def test_each_sides_topics_apply_to_the_others_memory(acme, anna, guest, traces):
    anna.talk("I'm allergic to walnuts.", "I play the violin.")
    guest.talk("I'm going through a divorce. My wife Dana moved out.", "I collect teapots.")
    anna.off_limits("my divorce")
    guest.off_limits("health")
    previewed = preview(acme)
    assert "Is allergic to walnuts" in changes(previewed, "off_limits", "fact")
    assert "Dana" in str(changes(previewed, "off_limits", "words"))
    assert ["walnuts" in warning for warning in previewed["warnings"]] == [True]

    merged = merge(acme)
    assert merged["stores"][0]["effects"] == previewed["stores"][0]["effects"]
    assert "walnuts" not in str(merged)
    assert texts(anna.facts()) == ["Collects teapots", "Plays the violin"]
    assert traces.of("walnut") == traces.of("moved out") == []
    assert "Dana" not in str(guest.talk("Dana rang today.").words)


def test_a_topic_that_both_have_keeps_both_sides_choices(acme, anna, guest, traces):
    anna.talk("I'm allergic to walnuts.", "Okafor sent me a parcel.")
    kept = anna.fact("walnuts")["fact_id"]
    ok(acme.post(f"{anna.url}/off-limits", {"topic": "health", "keep": [kept]}))
    ok(
        acme.post(
            f"{guest.url}/off-limits", {"topic": "Health", "names": ["Okafor"], "label": "a private matter"}
        )
    )
    merge(acme)
    (topic,) = ok(acme.get(f"{anna.url}/off-limits"))["data"]
    assert (topic["label"], topic["names"]) == ("a private matter", ["Okafor"])
    assert anna.fact("walnuts")["fact_id"] == kept
    assert traces.of("parcel") == []


def test_a_topic_reaches_words_that_a_correction_struck(acme, anna, guest, traces):
    anna.talk("I'm allergic to walnuts.")
    anna.correct("walnuts", "Plays the violin", "wrong")
    guest.off_limits("health")
    merge(acme)
    assert traces.of("walnut") == []


@pytest.mark.parametrize("cut_short", [False, True])
def test_a_long_history_is_cleared_after_the_merge_and_serves_nothing_meanwhile(
    acme, anna, guest, traces, monkeypatch, cut_short
):
    monkeypatch.setattr(removals, "READ_WHOLE", 1)
    anna.talk("I'm allergic to walnuts.", "I play the violin.")
    guest.off_limits("health")
    assert changes(preview(acme), "off_limits", "fact") == ["Is allergic to walnuts"]
    if cut_short:
        monkeypatch.setattr(merging, "clear", lambda *_: None)
    assert merge(acme)["stores"][0]["clearing"] == cut_short
    if cut_short:
        assert "walnuts" not in anna.text() + str(anna.search("walnuts"))
        OffLimitsTopic.objects.update(clearing_until=F("clearing_until") - timedelta(hours=1))
        assert finish_clearing()
    assert "violin" in anna.text()
    assert traces.of("walnut") == []


def test_with_a_model_the_merged_store_is_checked_against_the_topics(acme, anna, guest, settings):
    guest.off_limits("health")
    OffLimitsTopic.objects.update(checked=True)
    settings.MODEL = "scripted"
    merge(acme)
    assert not OffLimitsTopic.objects.get().checked
    assert Store.objects.get().runs.filter(job="screen", state="pending").exists()


def test_what_was_forgotten_stays_so_however_it_is_sent_again(acme, anna, sides, traces):
    strict, other = sides
    said = ("I collect teapots.", "I play the violin.")
    call, erased = strict.talk(*said, at=JANUARY), strict.talk("I am buying a zeppelin.", at=MARCH)
    strict.forget("teapots")
    ok(acme.delete(erased.url))
    merge(acme)
    merge(acme, "anna", acme.person("anna-2").tag)
    call.reprocess()
    for memory in (strict, other):
        memory.talk(*said, at=JANUARY, conversation_id=call.id)
        memory.talk(*said, at=JANUARY)
        assert (
            memory.talk("I am buying a zeppelin.", conversation_id=erased.id).started["status"] == "deleted"
        )
        memory.talk("I am buying a zeppelin.", at=MARCH)
    assert texts(anna.facts()) == ["Plays the violin"]
    assert traces.of("teapot") == traces.of("zeppelin") == []


def test_what_one_tag_forgot_goes_from_the_others_memory_too(acme, anna, sides, traces):
    strict, other = sides
    other.talk("I collect teapots.", "P: Teapots are lovely.", "I play the violin.", at=JANUARY)
    strict.talk("I collect teapots.", at=MARCH)
    strict.forget("teapots")
    assert changes(preview(acme), "forgotten", "fact") == ["Collects teapots"]
    merge(acme)
    assert texts(anna.facts()) == ["Plays the violin"]
    assert traces.of("teapot") == []


def test_a_spoken_request_reaches_the_other_tags_earlier_calls_only(acme, anna, guest, traces):
    anna.talk("My ferret is called Quillon.", at=JANUARY)
    guest.talk(
        "Please forget what I told you about Quillon.",
        "Forget about my kayak, please.",
        at="2026-02-05T10:00:00Z",
    )
    anna.talk("I have a kayak.", at=MARCH)
    merge(acme)
    assert traces.of("Quillon") == []
    assert anna.fact("kayak")


def test_what_was_said_again_later_or_only_erased_with_a_conversation_stays(acme, anna, guest):
    anna.talk("I play the violin.", at=JANUARY)
    guest.talk("I collect teapots.", at=JANUARY)
    guest.forget("teapots")
    ok(acme.delete(guest.talk("I play the violin.", at=MARCH).url))
    anna.talk("I collect teapots.")
    merge(acme)
    assert texts(anna.facts()) == ["Collects teapots", "Plays the violin"]


def test_an_observation_that_one_tag_rejected_goes_and_is_not_learned_again(acme, anna, guest, learner):
    learner.proposes(observed("Rushes through fractions", "2/5"))
    calls = [memory.talk("It is 2/5.") for memory in (anna, guest)]
    ok(acme.post(f"{guest.url}/profile/{guest.fact('Rushes')['fact_id']}/reject"))
    merge(acme)
    for call in calls:
        assert anna.facts() == []
        call.reprocess()
    assert anna.facts() == []


def test_what_a_spoken_request_left_to_decide_is_still_offered(acme, anna, guest):
    guest.talk("I was diagnosed with depression.", "My GP put me on sertraline.", "P: How is the sertraline?")
    guest.talk("Please forget what I told you about my depression.")
    offered = Visitor(guest).read("/forget-too")
    assert "sertraline" in offered
    merge(acme)
    work()
    assert Visitor(anna).read("/forget-too").count("sertraline") == offered.count("sertraline")


def test_a_merge_that_would_pass_a_limit_names_it_and_changes_nothing(acme, anna, guest, monkeypatch):
    monkeypatch.setattr(limits, "PINS", 1)
    monkeypatch.setattr(limits, "TOPICS", 1)
    acme.person("guest-7", "another")
    pin = anna.pin("Prefers large type.")
    guest.pin("Lives in York.")
    anna.off_limits("money")
    guest.off_limits("health")
    for what in ("2 pins", "2 off-limits topics"):
        before, refusal = everything(acme), try_merge(acme)
        assert (refusal.status_code, refusal.json()["code"]) == (400, "limit_exceeded")
        assert what in refusal.json()["error"]
        previewed = acme.get("/v2/participants/preview-merge", from_tag="guest-7", into_tag="anna")
        assert previewed.json() == refusal.json()
        assert everything(acme) == before
        acme.delete(f"{anna.url}/pinned/{pin['memory_id']}")
