"""The name that a developer sets, facts that are added directly, and facts that age."""

import pytest

from memory.models import Store
from tests.support.api import MONDAY, ok
from tests.support.center import Visitor
from tests.support.learner import note, observed, quote
from tests.support.queries import statements


def set_name(memory, name):
    ok(memory.api.put("/v2/participants", {"name": name}, participant_tag=memory.tag))


def state(memory, text):
    return ok(memory.api.post(f"{memory.url}/profile", {"text": text}))


@pytest.fixture(params=["Imran", "Wen Xiulan"])
def name(request, anna):
    set_name(anna, request.param)
    return request.param


def test_a_name_that_was_set_is_in_the_context_and_the_center_at_no_extra_query(acme, anna, name):
    assert f"your name is {name}" in Visitor(anna).read()
    counts = []
    for person in (anna, acme.person("ben")):
        with statements() as queries:
            context = person.start(at=MONDAY, timezone="Europe/Oslo").context
        counts.append(sum("last_used_at" not in query for query in queries))
        assert (name in context) == (person is anna)
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    "forget",
    [
        lambda anna: anna.talk("Forget my name."),
        lambda anna: anna.talk("Could you forget my real name?"),
        lambda anna: (state(anna, "Goes by Immy"), anna.forget("Immy")),
        lambda anna: ok(anna.api.post(f"{anna.url}/reset")),
        lambda anna: Visitor(anna).send("/name/withhold"),
    ],
)
def test_once_forgotten_it_is_withheld_until_it_is_set_to_another(acme, anna, name, forget):
    forget(anna)
    set_name(anna, name.upper())
    assert name.lower() not in anna.text().lower()
    assert "your name is" not in Visitor(anna).read()
    assert name.upper() in acme.person("anna", "coach").text()
    set_name(anna, "Odile")
    assert "Odile" in anna.text()


def test_forgetting_something_else_leaves_it(anna, name):
    anna.talk("My dog is called Quillon.", "Forget my dog's name.")
    assert name in anna.text()


@pytest.mark.parametrize("settings", [{"memory_mode": "opt_in"}, {"holdout_percent": 50}, None])
def test_it_is_withheld_wherever_learned_memory_is(acme, anna, name, settings):
    Store.objects.update(lot=0)
    ok(acme.patch("/v2/pals/guide", settings) if settings else acme.patch(anna.url, {"paused": True}))
    assert name not in anna.text()


@pytest.mark.parametrize(
    "given",
    [note("Name is Dani", "I'm Dani.", attribute="name"), quote("I'm Dani.", attribute="nickname")],
)
def test_the_name_that_they_give_or_correct_comes_first(anna, name, learner, traces, given):
    learner.proposes(given)
    anna.talk("I'm Dani.", at=MONDAY)
    assert name not in anna.text()
    anna.correct("Dani", "Danny", "wrong")
    assert name not in anna.text()
    learner.proposes()
    anna.talk("Forget my name.")
    assert traces.of("Danny") == []
    assert name not in anna.text()


def test_an_observed_name_or_someone_elses_does_not_displace_it(anna, name, learner):
    sister = note("Sister's name is Ana", "Morning.", subject="sister", attribute="name")
    learner.proposes(observed("Answers to Im", "Morning.", attribute="name"), sister)
    anna.talk("P: Good morning, Im.", "Morning.")
    assert name in anna.text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Is allowed to drive", "Is not allowed to drive"),
        ("Doesn't eat pork", "Eats pork"),
        ("Lives in Hull", "Lives in York"),
    ],
)
def test_a_stated_fact_replaces_the_one_that_it_contradicts(anna, old, new):
    first, second = state(anna, old), state(anna, new)
    assert [fact["text"] for fact in anna.facts()] == [new]
    history = {fact["fact_id"]: fact["replaced_by"] for fact in anna.facts(history=True)}
    assert history == {first["fact_id"]: second["fact_id"], second["fact_id"]: None}
    state(anna, old)
    assert [fact["text"] for fact in anna.facts()] == [old]


@pytest.mark.parametrize(
    "both",
    [
        ("Is allowed to drive", "Is not allowed to swim"),
        ("Lives in Hull", "Sister lives in York"),
        ("Sister Ana lives in Hull", "Sister Bea lives in York"),
        ("Works at the library", "Also works at the cinema"),
    ],
)
def test_stated_facts_that_can_both_hold_both_stay(anna, both):
    for text in both:
        state(anna, text)
    assert len(anna.facts()) == 2


@pytest.mark.parametrize(
    ("text", "ages"),
    [
        *(
            (text, True)
            for text in ("Is eight weeks pregnant", "Baby is three months old", "Is 34", "Is pregnant")
        ),
        *(
            (text, True)
            for text in ("Only has 20 min", "Owes $8,400", "Is learning Welsh", "Recently moved house")
        ),
        *((text, False) for text in ("Lives in Leeds", "Is a nurse", "Dog is called Rex", "Name is Ana")),
    ],
)
def test_a_note_that_ages_is_dated_once_it_is_not_recent_and_any_note_after_a_year(anna, learner, text, ages):
    learner.proposes(note(text, "Hello"))
    anna.talk("Hello", at=MONDAY)
    assert "as of" not in anna.text("2026-03-06T10:00:00Z")
    assert (f"{text} (as of 2 March 2026)" in anna.text("2026-04-06T10:00:00Z")) == ages
    assert f"{text} (as of 2 March 2026)" in anna.text("2028-01-06T10:00:00Z")
