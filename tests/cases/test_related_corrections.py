"""Making one correction in several places, and correcting a date alone."""

from datetime import date

import pytest

from memory.models import OffLimitsTopic
from tests.support.api import MONDAY, ok, under
from tests.support.learner import quote


def add(memory, *texts):
    return [ok(memory.api.post(f"{memory.url}/profile", {"text": text})) for text in texts]


def correct(memory, fact, text, reason="wrong", **more):
    return memory.api.patch(
        f"{memory.url}/profile/{fact['fact_id']}", {"text": text, "reason": reason, **more}
    )


def offer_url(memory, fact):
    return f"{memory.url}/profile/{fact['fact_id']}/related-corrections"


@pytest.mark.parametrize(
    ("said", "word", "right", "old", "new", "detail"),
    [
        (
            ["I have a dog called Rex.", "My dog Rex is a labrador."],
            "called",
            "Has a dog called Max",
            "Rex",
            "Max",
            "labrador",
        ),
        (
            ["My sister is called Ana.", "My sister Ana lives in Porto."],
            "called",
            "Sister is called Hannah",
            "Ana",
            "Hannah",
            "Porto",
        ),
    ],
)
def test_a_corrected_name_is_offered_elsewhere_and_changes_only_if_chosen(
    anna, said, word, right, old, new, detail
):
    calls = [anna.talk(line, at=f"2026-03-0{day}T10:00:00Z") for day, line in enumerate(said, 1)]
    fact = anna.correct(word, right, "wrong")
    (offer,) = fact["related"]
    assert offer["corrected_text"] == offer["text"].replace(old, new)
    assert old in anna.fact(detail)["text"]
    assert ok(anna.api.get(offer_url(anna, fact)))["related"] == [offer]
    for count in (1, 0):
        answer = ok(anna.api.post(offer_url(anna, fact), {"also": [offer["ref"]]}))
        assert answer == {"corrected": count, "related": []}
    for call in calls:
        call.reprocess()
    assert new in anna.fact(detail)["text"]
    assert old not in anna.text() + str([hit["text"] for hit in anna.search(old)])


@pytest.mark.parametrize(
    ("wrong", "right", "other", "becomes"),
    [
        ("Has a dog called Rex", "The dog's name is Max", "Rex's lead is red", "Max's lead is red"),
        ("Has a dog called Rex", "Max", "Walks Rex daily", "Walks Max daily"),
        ("Has a dog called Rex", "Has a dog called Max", "Grew up in Wrexham", None),
        ("Son is called Will", "Son is called Bill", "Says she will retire soon", None),
        ("Works at Acme", "Works at Initech Labs", "Cycles to Acme", "Cycles to Initech Labs"),
        ("Plays the viola", "Plays the oboe", "Wants a viola teacher", "Wants an oboe teacher"),
        ("Has two cats", "Has three cats", "Speaks two languages", None),
        ("Has two cats", "Has three cats", "Feeds the two cats fish", "Feeds the three cats fish"),
        ("Wife is called Zoë", "Wife is called Chloé", "Met Zoë in Lyon", "Met Chloé in Lyon"),
        ("Likes jazz", "Is training for a marathon", "Goes to a jazz club", None),
    ],
)
def test_only_the_same_detail_is_offered(anna, wrong, right, other, becomes):
    fact, _ = add(anna, wrong, other)
    related = ok(correct(anna, fact, right))["related"]
    assert [offer["corrected_text"] for offer in related] == ([becomes] if becomes else [])


def test_all_takes_events_quotations_and_pins_in_one_request(anna, learner, traces):
    said, day = "Taking Rex to the vet tomorrow.", date(2026, 3, 3)
    learner.proposes(quote(said, kind="plan", follow_up=True, starts_on=day, ends_on=day))
    anna.talk(said, at=MONDAY)
    anna.pin("Always greet Rex.")
    (fact,) = add(anna, "Has a dog called Rex")
    assert ok(correct(anna, fact, "Has a dog called Max", also="all"))["related"] == []
    text = anna.text(MONDAY)
    assert "Rex" not in text
    assert "“Taking Max to the vet tomorrow.” (they said, 2 March" in text
    assert "Always greet Max." in text


def test_a_change_leaves_history_and_what_is_over(anna):
    fact, _ = add(anna, "Daughter is called Robin", "Robin plays chess")
    ok(anna.api.post(f"{anna.url}/timeline", {"kind": "moment", "text": "Robin won a cup"}))
    ok(correct(anna, fact, "Daughter is called Wren", "changed", also=["all"]))
    assert {fact["text"] for fact in anna.facts()} == {"Daughter is called Wren", "Wren plays chess"}
    assert not anna.fact("Robin plays", history="true")["current"]
    assert anna.event("Robin won")


def test_a_quotation_that_takes_a_change_keeps_the_day_on_which_it_was_said(anna, learner):
    learner.proposes(quote("Robin is nine this week."))
    anna.talk("Robin is nine this week.", at=MONDAY)
    (fact,) = add(anna, "Daughter is called Robin")
    ok(correct(anna, fact, "Daughter is called Wren", "changed", also="all"))
    assert "“Wren is nine this week.” (they said, 2 March" in anna.text()


def test_an_offer_holds_no_words_and_lapses_when_its_item_changes(anna, traces):
    fact, breed, _ = add(anna, "Has a dog called Rex", "Rex is a labrador", "Rex sleeps in the porch")
    assert len(ok(correct(anna, fact, "Has a dog called Max"))["related"]) == 2
    ok(correct(anna, breed, "The dog is a poodle"))
    anna.forget("porch")
    assert ok(anna.api.post(offer_url(anna, fact), {"also": "all"}))["corrected"] == 0
    assert traces.of("Rex") == []


@pytest.mark.parametrize("also", [["nonsense"], "some", [3], None])
def test_a_bad_choice_is_refused_and_nothing_changes(anna, also):
    fact, _ = add(anna, "Has a dog called Rex", "Rex is a labrador")
    (field,) = correct(anna, fact, "Has a dog called Max", also=also).json()["fields"]
    assert field.startswith("also")
    assert "Max" not in anna.text()


@pytest.mark.parametrize("reason", ["wrong", "changed"])
@pytest.mark.parametrize(
    ("said", "word"),
    [
        ("I have a job interview at the bank on 12 March.", "interview"),
        ("Flying out to Lisbon next Thursday, can't wait.", "Lisbon"),
    ],
)
def test_correcting_only_a_date_keeps_the_words_and_their_source(anna, said, word, reason):
    call = anna.talk(said, at=MONDAY)
    before = anna.event(word)
    body = {"starts_on": "2026-03-19", "reason": reason}
    after = ok(anna.api.patch(f"{anna.url}/timeline/{before['event_id']}", body))
    assert before["sources"]
    assert all(after[name] == before[name] for name in ("text", "sources", "form", "basis", "said_at"))
    assert [hit["text"] for hit in anna.search(word, kinds=["turn"])] == [said]
    call.reprocess()
    anna.talk(said, at=MONDAY)
    assert [event["starts_on"] for event in anna.events(word) if not event["superseded"]] == ["2026-03-19"]
    assert "19 march" in under("Coming up", anna.text("2026-03-10T10:00:00Z"))


def test_a_date_that_is_corrected_in_the_text_too_keeps_the_source(anna):
    anna.talk("I have a job interview on 12 March.", at=MONDAY)
    before = anna.event("interview")
    body = {"text": f"{before['text']} on 19 March", "starts_on": "2026-03-19"}
    assert (
        ok(anna.api.patch(f"{anna.url}/timeline/{before['event_id']}", body))["sources"] == before["sources"]
    )


def test_a_corrected_date_is_offered_for_other_mentions_of_the_plan(anna):
    plans = [
        ok(anna.api.post(f"{anna.url}/timeline", {"kind": "plan", "text": text, "starts_on": "2026-03-12"}))
        for text in (
            "Has an interview on 12 March",
            "Is taking the train to the interview",
            "Sees the dentist",
        )
    ]
    body = {"starts_on": "2026-03-19", "also": "all"}
    ok(anna.api.patch(f"{anna.url}/timeline/{plans[0]['event_id']}", body))
    assert [anna.event(word)["starts_on"] for word in ("train", "dentist")] == ["2026-03-19", "2026-03-12"]
    assert "(date corrected to Thursday 19 March" in anna.text("2026-03-10T10:00:00Z")


def test_a_fact_that_was_kept_in_spite_of_a_topic_can_be_corrected(anna):
    allergy, hobby = add(anna, "Is allergic to peanuts", "Plays chess")
    OffLimitsTopic.objects.create(store_id=anna.id, topic="health", kept_ids=[allergy["fact_id"]])
    ok(correct(anna, allergy, "Is allergic to walnuts"))
    assert correct(anna, hobby, "Has diabetes").json()["code"] == "off_limits"
