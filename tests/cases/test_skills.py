"""Attempts at skills: posted, learned by either learner, scheduled, corrected and forgotten."""

import json
from itertools import permutations

import pytest

from tests.support.api import ok, under
from tests.support.model_server import learned

DUE = "Skills due for review"
LATER = "2025-04-20T10:00:00Z"


def on(day):
    return f"2025-03-{day:02}T10:00:00Z"


def post(memory, name, outcome, day=1, **fields):
    body = {"name": name, "outcome": outcome, "at": on(day), **fields}
    return ok(memory.api.post(f"{memory.url}/skills", body))


def skills(memory, at=LATER):
    return ok(memory.api.get(f"{memory.url}/skills", at=at))["data"]


def outcomes(memory):
    return {skill["name"]: skill["last_outcome"] for skill in skills(memory)}


def review_on(memory, at=LATER):
    (only,) = skills(memory, at)
    return only["review_on"]


def attempt(skill, outcome, *quotes, helped_by=""):
    evidence = [{"turn": 0, "quote": quote} for quote in quotes]
    return {"evidence": evidence, "skill": skill, "outcome": outcome, "helped_by": helped_by}


def lesson(*turns):
    """The tutor speaks first, and then each in turn."""
    return [{"role": ("assistant", "user")[at % 2], "content": text} for at, text in enumerate(turns)]


@pytest.fixture
def pupil(acme):
    return acme.person_of("tutor")


def test_success_puts_the_review_off_and_a_struggle_brings_it_back(pupil):
    dates = [post(pupil, "Long division", "managed", day)["review_on"] for day in (1, 3, 14)]
    assert dates[0] < dates[1] < "2025-04-01" < dates[2]
    assert DUE not in pupil.text(on(20))

    post(pupil, "Long division", "struggled", 20)

    assert "2025-03-20" < review_on(pupil) < "2025-03-27"
    assert "Long division: struggled on 20 March" in pupil.text(on(27))
    assert review_on(pupil, on(10)) == dates[1]
    assert skills(pupil, "2025-02-01T00:00:00Z") == []


def test_the_order_of_upload_changes_neither_name_nor_date(acme):
    tries = [
        ("adding fractions", "struggled", 1),
        ("Fraction addition", "helped", 3),
        ("add fractions", "managed", 9),
    ]
    seen = set()
    for number, order in enumerate(permutations(tries)):
        person = acme.person(f"pupil-{number}")
        for each in order:
            post(person, *each)
        (only,) = skills(person)
        seen.add((only["name"], only["attempts"], only["last_outcome"], only["review_on"]))

    assert [each[:3] for each in seen] == [("adding fractions", 3, "managed")]


def test_a_day_is_one_review_that_goes_by_how_it_ended(acme):
    days = {
        "once": ["managed"],
        "drilled": ["managed"] * 6,
        "shown": ["struggled", "struggled", "managed"],
        "helped": ["helped"],
    }
    dates = {}
    for tag, tries in days.items():
        person = acme.person(tag)
        post(person, "Ratios", "managed", 1)
        for outcome in tries:
            post(person, "Ratios", outcome, 5)
        dates[tag] = review_on(person)
        assert outcomes(person) == {"Ratios": tries[-1]}

    assert dates["shown"] == dates["helped"] < dates["once"] == dates["drilled"]


def test_the_context_has_three_at_most_with_what_helped_last_time(pupil):
    post(pupil, "Rounding", "managed", 1)
    post(pupil, "Negative numbers", "helped", 1, helped_by="a thermometer")
    post(pupil, "Negative numbers", "helped", 2, helped_by="a number line")
    for name in ("negatives", "Ratios", "Angles"):
        post(pupil, name, "struggled", 4)

    listed = under(DUE, pupil.text(on(20)))

    assert sorted(listed.splitlines()[1:]) == [
        "- angles: struggled on 4 march",
        '- negative numbers: struggled on 4 march. what helped last time: "a number line"',
        "- ratios: struggled on 4 march",
    ]


def test_correcting_and_forgetting_change_the_schedule_at_once(acme, pupil, traces):
    first = post(pupil, "Zither tuning", "managed", 1, helped_by="the quokka rhyme")
    second = post(pupil, "tuning a zither", "struggled", 4)
    assert DUE in pupil.text(on(7))

    ok(acme.patch(f"{pupil.url}/timeline/{second['event_id']}", {"outcome": "managed"}))
    assert review_on(pupil) > second["review_on"]
    assert DUE not in pupil.text(on(7))

    ok(acme.delete(f"{pupil.url}/timeline/{first['event_id']}"))
    assert outcomes(pupil) == {"tuning a zither": "managed"}
    assert DUE in pupil.text(on(7))
    assert traces.of("quokka") == []

    ok(acme.delete(f"{pupil.url}/timeline/{second['event_id']}"))
    assert traces.of("zither") == []


def test_only_an_attempt_has_an_outcome(acme, pupil):
    plan = ok(acme.post(f"{pupil.url}/timeline", {"kind": "plan", "text": "Has a test"}))

    assert acme.patch(f"{pupil.url}/timeline/{plan['event_id']}", {"outcome": "managed"}).status_code == 409


@pytest.mark.parametrize(
    ("field", "value"),
    [("name", " "), ("name", "?!"), ("name", "x" * 121), ("name", 7), ("outcome", "won"), ("at", "Monday")],
)
def test_bad_input_is_refused_by_its_field(acme, pupil, field, value):
    refusal = acme.post(f"{pupil.url}/skills", {"name": "Ratios", "outcome": "managed", field: value})

    assert refusal.status_code == 400
    assert field in refusal.json()["fields"]
    assert skills(pupil) == []


def test_a_posted_attempt_is_screened_and_audited_like_any_write(acme, pupil, traces):
    url, body = f"{pupil.url}/skills", {"name": "Ratios", "outcome": "helped"}
    pupil.off_limits("chess")

    post(pupil, "Ratios", "helped", helped_by="the digits of card 4111 1111 1111 1111")

    assert traces.of("4111 1111") == []
    assert "event_added" in str(ok(acme.get(f"{pupil.url}/audit"))).replace(".", "_")
    assert acme.post(url, body | {"helped_by": "a chess board"}).status_code == 409
    assert acme.with_key("read").post(url, body).status_code == 403
    assert acme.post(f"{acme.group('class').url}/skills", body).status_code == 409
    pupil.set(paused=True)
    assert acme.post(url, body).status_code == 409
    assert "Ratios" not in pupil.text(LATER)


def test_export_and_import_keep_them(acme, pupil):
    post(pupil, "Ratios", "helped", 1, helped_by="a bar model")
    post(pupil, "ratio", "struggled", 1)
    before, export = skills(pupil), acme.get(f"{pupil.url}/export")
    body = b"".join(export.streaming_content) if export.streaming else export.content
    ok(acme.delete("/v2/participants", participant_tag=pupil.tag))

    ok(acme.post("/v2/memory-stores/import", json.loads(body)))

    after = skills(acme.person(pupil.tag, pupil.pal))
    for skill in (*before, *after):
        skill["history"] = [(each["outcome"], each["at"]) for each in skill["history"]]
    assert after == before


def test_the_built_in_learner_keeps_what_is_plainly_said(pupil):
    turns = lesson(
        "Hello! How was your week?",
        "Okay. I still don't get fractions.",
        "Let's put them on a line from 0 to 1. Where does a half go?",
        "In the middle. Oh, the number line helped!",
        "And you got the long division on your own.",
    )
    call = pupil.talk(messages=turns, at=on(3))

    assert outcomes(pupil) == {"fractions": "helped", "long division": "managed"}
    listed = under(DUE, pupil.text(on(10)))
    assert 'fractions: managed with help on 3 march. what helped last time: "the number line"\n' in listed
    assert "long division: managed on 3 march (observed, not said)" in listed
    before = skills(pupil)
    call.reprocess()
    assert skills(pupil) == before


@pytest.mark.parametrize(
    ("question", "reply", "kept"),
    [
        ("Are you still stuck on decimals?", "Yes.", {"decimals": "struggled"}),
        ("Do you understand decimals?", "No.", {"decimals": "struggled"}),
        ("Do you understand decimals?", "Yes.", {}),
        ("How did you get on with decimals?", "I still don't get it.", {"decimals": "struggled"}),
    ],
)
def test_a_reply_is_read_with_the_tutors_question(pupil, question, reply, kept):
    pupil.talk(messages=lesson(question, reply), at=on(3))

    assert outcomes(pupil) == kept


def test_exercises_praise_plans_and_the_pals_memory_are_no_attempts(pupil):
    turns = lesson(
        "Last time you found percentages hard. Sam can't carry 12 boxes, so he takes 5. How many are left?",
        "I took 5 from 12 and got 7.",
        "Well done, you're a star! Lots of pupils get subtraction wrong.",
        "I'll try decimals on my own tomorrow. My brother doesn't get algebra. I'm struggling with my wifi.",
    )
    pupil.talk(messages=turns, at=on(3))

    assert skills(pupil) == []


def test_a_role_that_does_not_teach_learns_none(acme):
    friend = acme.person_of("companion")
    friend.talk("I still don't get fractions.", at=on(3))

    assert skills(friend) == []


@pytest.mark.parametrize("said", ["I still don't get logarithms.", "You got the logarithms on your own."])
def test_a_learned_attempt_is_forgotten_with_its_words(acme, pupil, traces, said):
    turns = lesson("Hello.", said) if said.startswith("I") else lesson("Hello.", "Hi.", said)
    call = pupil.talk(messages=turns, at=on(3))

    ok(acme.delete(f"{pupil.url}/timeline/{skills(pupil)[0]['history'][0]['event_id']}"))
    call.reprocess()

    assert traces.of("logarithms") == []


def test_a_corrected_outcome_outlasts_reprocessing(acme, pupil):
    call = pupil.talk("I still don't get fractions.", at=on(3))

    ok(
        acme.patch(
            f"{pupil.url}/timeline/{skills(pupil)[0]['history'][0]['event_id']}", {"outcome": "managed"}
        )
    )
    call.reprocess()

    assert [(skill["attempts"], skill["last_outcome"]) for skill in skills(pupil)] == [(1, "managed")]


def test_the_model_observes_attempts_in_its_one_call(acme, pupil, model):
    post(pupil, "Adding fractions", "struggled", 1)
    turns = lesson("What is 1/2 + 1/3?", "It is 2/5.", "Cut both bars into sixths.", "Then it is 5/6.")
    quotes = ("It is 2/5.", "Cut both bars into sixths.", "Then it is 5/6.")
    found = [
        attempt("Fraction addition", "helped", *quotes, helped_by="cutting bars into equal parts"),
        attempt("Long division", "managed", "I divided it all by myself"),
        attempt("Injecting insulin", "struggled", "It is 2/5."),
        attempt("Ratios", "brilliant", "It is 2/5."),
    ]
    model.reply(learned() | {"attempts": found})

    pupil.talk(messages=turns, at=on(3))

    (request,) = model.calls("learner")
    assert request.data["skills"] == ["Adding fractions"]
    assert outcomes(pupil) == {"Adding fractions": "helped"}
    assert '"cutting bars into equal parts" (observed, not said)' in under(DUE, pupil.text(on(10)))

    ok(acme.post(f"{pupil.url}/timeline/{skills(pupil)[0]['history'][1]['event_id']}/reject"))
    assert outcomes(pupil) == {"Adding fractions": "struggled"}


def test_the_model_is_asked_for_attempts_only_where_the_role_teaches(acme, model):
    friend = acme.person_of("companion")
    model.reply(learned() | {"attempts": [attempt("Fractions", "struggled", "I don't get fractions")]})

    friend.talk("I don't get fractions", at=on(3))

    assert "helped_by" not in str(model.calls("learner")[0].body)
    assert skills(friend) == []


def test_an_attempt_takes_the_fact_from_the_same_words_after_the_transcript_has_expired(acme, traces):
    acme.pal("brief", role="tutor", transcript_days=0)
    pupil = acme.person("anna", "brief")
    pupil.talk("I still don't get logarithms. I live in Leeds.", at=on(3))

    ok(acme.delete(f"{pupil.url}/timeline/{skills(pupil)[0]['history'][0]['event_id']}"))

    assert pupil.fact("Leeds")
    assert traces.of("logarithms") == []
