"""What was observed or agreed is marked, ranks below what was said, and can be confirmed or rejected."""

import pytest

from tests.support.api import MONDAY, ok, work
from tests.support.center import Visitor, event_path, fact_path
from tests.support.console import Staff
from tests.support.learner import note, observed, quote, reinforced, retired, summary

FRIDAY = "2026-03-06T10:00:00Z"
LESSON = ("I keep bees.", "P: What is 1/2 + 1/3?", "2/5, I think", "P: You added tops and bottoms.")
MISTAKE = "Adds numerators and denominators"
BEES = note("Keeps bees", "I keep bees.")
NOTICED = observed(MISTAKE, "2/5", "You added tops and bottoms.")
REWORDED = observed("Sums fractions by adding straight across", "2/5, I think")


@pytest.fixture
def lesson(anna, learner):
    learner.proposes(BEES, NOTICED, summary(MISTAKE, "2/5"), summary("Talked of bees", "bees"))
    return anna.talk(*LESSON, at=MONDAY)


def review(memory, word, verdict):
    return memory.api.post(f"{memory.url}/profile/{memory.fact(word)['fact_id']}/{verdict}")


def actions(memory):
    return [entry["action"] for entry in ok(memory.api.get(f"{memory.url}/audit"))["data"]]


def test_the_basis_is_shown_wherever_the_item_is(anna, learner):
    grip = note("Has a weak grip", "Your grip is weak.", "It is.", basis="agreed")
    learner.proposes(BEES, NOTICED, grip, observed("Tried a sum", "2/5", kind="moment"))
    anna.talk(*LESSON, "P: Your grip is weak.", "It is.", at=MONDAY)
    marked = {"- Keeps bees", f"- {MISTAKE} (observed, not said)", "- Has a weak grip (they agreed)"}
    assert marked | {"- Monday 2 March: Tried a sum (observed, not said)"} <= set(
        anna.text(MONDAY).splitlines()
    )
    assert anna.fact("Adds")["basis"] == anna.event("sum")["basis"] == "observed"
    assert anna.search("numerators", kinds=["fact"])[0]["basis"] == "observed"
    center, console = Visitor(anna).read(), Staff(anna).read()
    assert center.count("Noticed, not something you said") == center.count("and you agreed") == 1
    assert f"{MISTAKE} Observed" in console
    assert "Has a weak grip Agreed" in console


@pytest.mark.parametrize(
    "changes",
    [
        [observed("Has no bees", "What hive?", replaces=["bees"])],
        [observed("Has no bees", "What hive?"), retired("bees", "What hive?")],
        [retired("bees", "No hives, then.")],
    ],
)
def test_an_observation_ends_nothing_that_was_said(anna, learner, lesson, changes):
    learner.proposes(*changes)
    anna.talk("What hive?", "P: No hives, then.", at=FRIDAY)
    assert anna.fact("Keeps bees")["current"]


def test_what_is_said_replaces_an_observation(anna, learner, lesson):
    learner.proposes(note("Can add fractions", "I can do them now.", replaces=["Adds"]))
    anna.talk("I can do them now.", at=FRIDAY)
    assert anna.facts("Adds") == []


@pytest.mark.parametrize(
    ("words", "change", "basis"),
    [
        ("I do that a lot.", note(MISTAKE, "I do that a lot."), "said"),
        (
            "I always add the numerators and denominators.",
            reinforced("Adds", "I always add the numerators"),
            "said",
        ),
        ("3/7", reinforced("Adds", "3/7"), "observed"),
        ("3/7", observed(MISTAKE, "3/7"), "observed"),
    ],
)
def test_saying_it_later_makes_it_said_and_doing_it_again_does_not(
    anna, learner, lesson, words, change, basis
):
    learner.proposes(change)
    anna.talk(words, at=FRIDAY)
    assert anna.fact("Adds")["basis"] == basis


def test_a_correction_makes_it_said(anna, lesson):
    assert anna.correct("Adds", "Misread the question", "wrong")["basis"] == "said"


@pytest.mark.parametrize("again", [[], [NOTICED], [observed("Adds the tops, then the bottoms", "2/5")]])
def test_a_confirmed_observation_is_served_as_one_and_outlasts_reprocessing(anna, learner, lesson, again):
    for _ in range(2):
        confirmed = ok(review(anna, "Adds", "confirm"))
    assert (confirmed["basis"], confirmed["confirmed"]) == ("observed", True)
    assert actions(anna).count("fact.confirmed") == 1
    learner.proposes(BEES, *again)
    lesson.reprocess()
    assert anna.fact("Adds")["fact_id"] == confirmed["fact_id"]
    assert f"{MISTAKE} (observed, and confirmed as right)" in anna.text(MONDAY)


def test_who_may_confirm_and_what_may_be_rejected(acme, rival, anna, lesson):
    path = f"/{anna.fact('Adds')['fact_id']}/confirm"
    assert acme.with_key("read").post(f"{anna.url}/profile{path}").status_code == 403
    assert rival.post(f"{anna.url}/profile{path}").status_code == 404
    support = Staff(anna, "support").with_reason()
    assert support.post(f"/facts{path}").status_code == 403
    assert "Confirm" not in support.read()
    assert review(anna, "bees", "reject").status_code == 409
    assert not anna.fact("Adds")["confirmed"]
    Staff(anna).do(f"/facts{path}")
    assert anna.fact("Adds")["confirmed"]


@pytest.mark.parametrize("again", [NOTICED, REWORDED])
def test_a_rejected_observation_stays_away_and_the_persons_words_stay(anna, learner, lesson, traces, again):
    Visitor(anna).send(fact_path(anna, "Adds", "reject"))
    learner.proposes(BEES, again)
    lesson.reprocess()
    anna.talk(*LESSON, at=MONDAY)
    assert [fact["text"] for fact in anna.facts(history=True)] == ["Keeps bees"]
    assert traces.of("numerators") == []
    assert lesson.words == [line.removeprefix("P: ") for line in LESSON]
    assert "fact.rejected" in actions(anna)


def test_rejecting_one_observation_leaves_another_from_the_same_words(anna, learner):
    both = (NOTICED, observed("Hedges answers", "2/5, I think"))
    learner.proposes(*both)
    call = anna.talk(*LESSON, at=MONDAY)
    Staff(anna).do(fact_path(anna, "Adds", "reject"))
    call.reprocess()
    assert [fact["text"] for fact in anna.facts()] == ["Hedges answers"]


def test_the_person_confirms_an_event_with_one_press(anna, learner):
    learner.proposes(observed("Tried a sum", "2/5", kind="moment"))
    anna.talk(*LESSON)
    visitor = Visitor(anna)
    assert "That’s right" in visitor.read("/timeline")
    page = visitor.send(event_path(anna, "sum", "confirm"))
    assert "You marked it as right" in page
    assert "That’s right" not in page


def test_the_pages_show_a_quotation_as_it_is_and_offer_plain_text_to_correct(anna, learner):
    learner.proposes(quote("They hurt, my knees.", asked="Any injuries?"))
    anna.talk("P: Any injuries?", "They hurt, my knees.", at=MONDAY)
    visitor, staff = Visitor(anna), Staff(anna)
    assert "When asked “Any injuries?”: “They hurt, my knees.” You said this on" in visitor.read()
    assert "Quotation" in staff.read()
    for page in (
        visitor.get(fact_path(anna, "knees", "wrong")),
        staff.get(fact_path(anna, "knees", "correct")),
    ):
        assert "Any injuries? They hurt, my knees.</textarea>" in page.text


def test_an_export_carries_basis_form_confirmation_and_rejection(rival, anna, learner):
    changes = (quote("I keep bees."), NOTICED, observed("Is polite", "Thanks!"))
    learner.proposes(*changes)
    call = anna.talk(*LESSON, "Thanks!", at=MONDAY)
    ok(review(anna, "polite", "confirm"))
    ok(review(anna, "Adds", "reject"))
    export = ok(anna.api.get(f"{anna.url}/export"))
    assert export["version"] == 2
    assert rival.post("/v2/memory-stores/import", export | {"version": 3}).status_code == 400
    ok(rival.post("/v2/memory-stores/import", export))
    ok(rival.post(f"{call.url}/reprocess"))
    work()
    found = {(fact["basis"], fact["form"], fact["confirmed"]) for fact in rival.person("anna").facts()}
    assert found == {("said", "quote", False), ("observed", "note", True)}
