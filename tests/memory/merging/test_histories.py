"""Two tags' histories become one, by the conversations' clock."""

import pickle

import pytest

from memory.actions import merging
from memory.models import Delivery, Flag, ProfileFact
from tests.support.api import ok, work
from tests.support.learner import note, observed, summary
from tests.support.merging import APRIL, FEBRUARY, JANUARY, MARCH, changes, everything, merge, preview, texts


@pytest.mark.parametrize("guest_is_later", [True, False])
def test_the_later_fact_is_current_whichever_tag_said_it_and_whichever_came_in_first(
    acme, anna, guest, guest_is_later
):
    earlier, later = (anna, guest) if guest_is_later else (guest, anna)
    later.talk("I live in York.", at=MARCH)
    earlier.talk("I live in Leeds.", "I'm allergic to walnuts.", at=JANUARY)
    before = everything(acme)
    assert changes(preview(acme), "replaced") == ["Lives in Leeds"]
    assert everything(acme) == before

    (store,) = merge(acme)["stores"]
    assert (store["memory_store_id"], store["from_memory_store_id"]) == (anna.id, guest.id)
    assert store["effects"]["replaced"] == 1
    assert texts(anna.facts()) == ["Is allergic to walnuts", "Lives in York"]
    leeds = anna.fact("Leeds", history=True)
    assert (leeds["replaced_by"], leeds["valid_until"]) == (anna.fact("York")["fact_id"], MARCH)
    assert "Leeds" not in anna.text(APRIL)
    assert ok(acme.get(anna.url))["last_conversation_at"] == MARCH
    assert {"Leeds", "York"} == {town for town in ("Leeds", "York") if anna.search(town, kinds=["turn"])}


def test_a_fact_takes_its_place_between_two_of_the_other_tags(acme, anna, guest):
    anna.talk("I live in Leeds.", at=JANUARY)
    anna.talk("I live in Hull.", at=MARCH)
    guest.talk("I live in York.", at=FEBRUARY)
    merge(acme)
    leeds, york, hull = (anna.fact(town, history=True) for town in ("Leeds", "York", "Hull"))
    assert [fact["replaced_by"] for fact in (leeds, york, hull)] == [york["fact_id"], hull["fact_id"], None]
    assert [fact["valid_until"] for fact in (leeds, york, hull)] == [FEBRUARY, MARCH, None]


def test_a_merged_store_holds_what_one_store_would_have_learned(acme, anna, guest):
    first = [
        "I work at the bakery.",
        "I play tennis every Saturday.",
        "I take 20 mg of sertraline.",
        "My sister Ana lives in Porto.",
        "My brother Tom lives in Bath.",
        "My dog is called Rex.",
        "I prefer short answers.",
    ]
    second = [
        "I work at the library now.",
        "I quit tennis.",
        "I take 50 mg of sertraline now.",
        "My sister Ana moved to Lisbon.",
        "My brother Ben lives in Derby.",
        "My dog Rex died last week.",
        "Please give me longer, detailed answers.",
    ]
    always_one = acme.person("bea")
    for lines, at, memory in ((first, JANUARY, anna), (second, FEBRUARY, guest)):
        for line in lines:
            memory.talk(line, at=at)
            always_one.talk(line, at=at)
    merge(acme)
    assert texts(anna.facts()) == texts(always_one.facts())
    assert len(anna.facts(history=True)) - len(anna.facts()) == 6


def test_an_ending_closes_nothing_that_was_said_after_it_or_about_someone_else(acme, anna, guest):
    guest.talk("I quit tennis.", at=FEBRUARY)
    anna.talk("My sister Ana plays tennis.", at=JANUARY)
    anna.talk("I play tennis every Saturday.", at=MARCH)
    before = texts(anna.facts())
    merge(acme)
    assert texts(anna.facts()) == before != []


def test_what_both_said_is_one_fact_with_both_sources(acme, anna, guest, traces):
    first = guest.talk("I collect teapots.", at=JANUARY)
    second = anna.talk("I collect teapots.", at=MARCH)
    guest.start(at=APRIL)
    assert changes(preview(acme), "repeated") == ["Collects teapots"]
    merge(acme)
    fact = anna.fact("teapots", history=True)
    assert [source["conversation_id"] for source in fact["sources"]] == [first.id, second.id]
    assert fact["valid_from"] == JANUARY
    assert [list(map(str, each.fact_ids)) for each in Delivery.objects.all()] == [[fact["fact_id"]]]
    for call in (first, second):
        call.reprocess()
    assert anna.fact("teapots", history=True)["fact_id"] == fact["fact_id"]
    anna.forget("teapots")
    assert traces.of("teapot") == []


def test_a_repeat_keeps_its_flags_and_the_persons_mark(acme, anna, guest):
    for memory in (anna, guest):
        memory.talk("I collect teapots.")
    for fact in ProfileFact.objects.all():
        fact.flags.create(account=acme.account, store=fact.store, by="person")
    repeat = ProfileFact.objects.filter(store=guest.id)
    repeat.update(marked_wrong=True)
    repeat.get().flags.create(account=acme.account, store_id=guest.id, by="staff", reason="Ticket 4411")
    merge(acme)
    kept = ProfileFact.objects.get()
    assert kept.marked_wrong
    flags = sorted((flag.by, flag.fact_id, str(flag.store_id)) for flag in Flag.objects.all())
    assert flags == [("person", kept.id, anna.id), ("staff", kept.id, anna.id)]


def test_a_correction_outranks_what_the_other_tag_said_before_it(acme, anna, guest):
    guest.talk("I live in Leeds.", "I have a cat.", at=JANUARY)
    anna.talk("I live in Hull.", "I have a cat.", at=MARCH)
    guest.correct("Leeds", "Lives in York", "wrong")
    guest.correct("cat", "Has a parrot", "wrong")
    merge(acme)
    assert texts(anna.facts()) == ["Has a parrot", "Lives in York"]
    assert not [hit for hit in anna.search("Leeds") if "Leeds" in hit["text"]]
    # A correction strikes the wrong words. It does not forget the subject.
    assert "I have a cat." in str(everything(acme))


def test_an_observation_replaces_nothing_that_was_said(acme, anna, guest, learner):
    learner.proposes(note("Lives in Leeds", "Leeds"))
    anna.talk("Leeds is home.", at=JANUARY)
    learner.proposes(observed("Lives in York", "York"))
    guest.talk("Deliver it to York.", at=MARCH)
    merge(acme)
    assert texts(anna.facts()) == ["Lives in Leeds", "Lives in York"]


def test_a_plan_is_asked_about_once_and_not_after_the_other_tag_told_how_it_went(acme, anna, guest):
    anna.talk("I have a job interview on Wednesday.", at="2026-03-02T11:00:00Z")
    guest.talk("The job interview went really well.", at="2026-03-05T09:00:00Z")
    for memory in (anna, guest):
        memory.talk("I have a board meeting on Friday.", at="2026-03-05T10:00:00Z")
    assert len(anna.follow_ups("2026-03-07T10:00:00Z")) == 2
    merge(acme)
    assert anna.follow_ups("2026-03-07T10:00:00Z") == [anna.event("board")["text"]]


def test_older_conversations_of_both_are_rolled_up_together(acme, anna, guest, learner):
    for day in range(5, 10):
        for memory, thing in ((anna, "kite"), (guest, "canoe")):
            learner.proposes(summary(f"Built {thing} {day}", thing))
            memory.talk(f"Another {thing}.", at=f"2026-01-{day:02}T10:00:00Z")
    merge(acme)
    work()
    (rollup,) = anna.events(kind="rollup")
    assert all(thing in rollup["text"] for thing in ("kite", "canoe"))


def test_each_tags_pins_are_kept_and_outrank_the_others_facts(acme, anna, guest):
    anna.pin("Prefers large type.")
    anna.pin("On the gold plan.", key="plan")
    anna.talk("I live in Leeds.")
    guest.pin("On the free plan.", key="plan")
    guest.pin("Prefers large type.", key="type", hidden=True)
    york = guest.pin("Lives in York.")
    previewed = preview(acme)
    assert changes(previewed, "pin_dropped") == ["On the free plan."]
    assert changes(previewed, "overruled") == ["Lives in Leeds"]
    merge(acme)
    assert [
        (pin["memory"], pin["key"], pin["hidden"])
        for pin in ok(acme.get(f"{anna.url}/pinned"))["pinned_memories"]
    ] == [
        ("Prefers large type.", "type", True),
        ("On the gold plan.", "plan", False),
        ("Lives in York.", "", False),
    ]
    assert anna.fact("Leeds")["conflicts_with_pin"] == york["memory_id"]
    assert "Leeds" not in anna.text()


def test_a_store_with_another_pal_only_changes_hands(acme, anna):
    tutored = acme.person("guest-7", "tutor")
    tutored.talk("I live in York.", at=MARCH)
    tutored.off_limits("teapots")
    tutored.set(paused=True)
    anna.talk("I live in Leeds.", "I collect teapots.", at=JANUARY)
    (store,) = merge(acme)["stores"]
    assert store["memory_store_id"] == store["from_memory_store_id"] == tutored.id
    assert acme.person("anna", "tutor").id == tutored.id
    assert texts(tutored.facts()) == ["Lives in York"]
    assert "leeds" in anna.text().lower()
    assert anna.fact("teapots")


def test_what_they_gave_to_a_group_follows_the_merged_person(acme, anna, guest, traces):
    choir = acme.group("choir")
    guest.talk("We finished chapter 4.", group_tags=["choir"])
    merge(acme)
    assert "chapter 4" in choir.text()
    anna.set(paused=True)
    assert "chapter 4" not in choir.text()
    ok(acme.delete(anna.url))
    assert traces.of("chapter 4") == []


def test_a_long_history_is_merged_from_copies_as_a_helper_process_gets_them(acme, anna, guest, monkeypatch):
    def copied(value):
        return pickle.loads(pickle.dumps(value))

    monkeypatch.setattr(merging, "needs_helper", lambda turns: turns.exists())
    monkeypatch.setattr(merging, "in_helper", lambda work: copied(copied(work)()))
    anna.talk("I live in Leeds.", at=JANUARY)
    guest.talk("I live in York.", at=MARCH)
    assert changes(preview(acme), "replaced") == ["Lives in Leeds"]
    assert merge(acme)["stores"][0]["effects"]["replaced"] == 1
    assert texts(anna.facts()) == ["Lives in York"]
