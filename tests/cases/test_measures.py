"""Readings, from the person's words or a runtime's request to the series and the context."""

import pytest

from consolidation import second_look, snapshots
from memory.actions.review import mark_wrong
from memory.db.transactions import bump_revision
from memory.models import ConsolidationRun, Conversation, TimelineEvent
from tests.support.api import ok

MARCH, APRIL, MAY = (f"2025-{month:02}-06T10:00:00Z" for month in (3, 4, 5))


def series(memory):
    found = ok(memory.api.get(f"{memory.url}/measures"))["data"]
    return {each["name"]: (each["unit"], [round(r["value"], 1) for r in each["readings"]]) for each in found}


def readings(memory, name):
    found = ok(memory.api.get(f"{memory.url}/measures"))["data"]
    return next(each["readings"] for each in found if each["name"] == name)


def post(memory, name, value, unit="", at=None):
    return memory.api.post(f"{memory.url}/measures", {"name": name, "value": value, "unit": unit, "at": at})


def reading(name, value, unit, turn, quote, **fields):
    """As a model gives one."""
    evidence = [{"turn": turn, "quote": quote}]
    return {"evidence": evidence, "name": name, "value": value, "unit": unit, **fields}


def asked(question, answer):
    return f"P: {question}", answer


def test_readings_form_one_series_across_wordings_and_units_in_any_order(anna):
    anna.talk(*asked("What did the scales say?", "Twelve stone four."), at=MAY)
    anna.talk("I weighed in at 84 kg this morning. My goal is 75 kg.", at=MARCH)
    anna.talk("Last Tuesday my weight was 82. My brother weighs 95 kilos.", at=APRIL)

    assert series(anna) == {"weight": ("kg", [84, 82, 78])}
    assert readings(anna, "weight")[1]["at"].startswith("2025-04-01")
    assert "weight: first 84 kg on 6 March, latest 78.02 kg on 6 May (down)" in anna.text(MAY)
    assert "latest 82 kg on 1 April" in anna.text(APRIL)
    assert anna.facts("84") == []


def test_only_the_first_reading_of_a_series_is_a_moment_too_and_it_goes_with_its_reading(anna, traces):
    anna.talk("I got seventeen out of twenty on my division quiz yesterday!", at=MARCH)
    anna.talk("I got nineteen out of twenty on my division quiz yesterday!", at=APRIL)

    [(name, (_, values))] = series(anna).items()
    assert values == [17, 19]
    moments = ok(anna.api.get(f"{anna.url}/timeline?kind=moment"))["data"]
    assert [each["text"] for each in moments] == ["Got seventeen out of twenty on their division quiz"]
    ok(anna.api.delete(f"{anna.url}/timeline/{readings(anna, name)[0]['event_id']}"))
    assert traces.of("seventeen") == []


def test_different_things_stay_apart(anna):
    anna.talk("My knee is a six today, and my back pain is 3/10.", at=MARCH)
    anna.talk("I ran the 5k in 28:30. My blood pressure was 130 over 85.", at=APRIL)
    anna.talk("I finished the 10k in 61 minutes. I've lost two kilos. My tinnitus is a four today.", at=MAY)

    assert series(anna) == {
        "knee pain": ("/10", [6]),
        "back pain": ("/10", [3]),
        "5k time": ("minutes", [28.5]),
        "10k time": ("minutes", [61]),
        "systolic blood pressure": ("mmHg", [130]),
        "diastolic blood pressure": ("mmHg", [85]),
        "tinnitus": ("", [4]),
    }


def test_an_uncommon_measure_is_named_from_the_talk_and_later_numbers_find_its_series(anna):
    anna.talk("My bilirubin came back at 46. The parking cost £4.", at=MARCH)
    anna.talk(*asked("Did you get the new result?", "Yes, 39."), at=APRIL)
    anna.talk("Bilirubin is 31 now. My brother is 35 on Sunday.", at=MAY)

    assert series(anna) == {"bilirubin": ("", [46, 39, 31])}


def test_a_terse_reading_is_kept_once_a_later_upload_opens_its_series(anna, traces):
    terse = anna.talk(*asked("Did you get the new result?", "Yes, thirty-nine."), at=APRIL)
    anna.talk("My brother is 41 on Sunday.", at=MAY)
    assert series(anna) == {}

    anna.talk("My bilirubin came back at 46.2.", at=MARCH)

    assert series(anna) == {"bilirubin": ("", [46.2, 39])}
    found = readings(anna, "bilirubin")
    terse.reprocess()
    assert readings(anna, "bilirubin") == found
    ok(anna.api.delete(f"{anna.url}/timeline/{found[1]['event_id']}"))
    assert traces.of("thirty-nine") == []


def test_a_second_look_leaves_the_readings_that_a_conversation_has(anna):
    anna.talk("I slept six hours.", *asked("Did you get the new result?", "Yes, 39.4."), at=APRIL)
    slept = readings(anna, "sleep")

    anna.talk("My bilirubin came back at 46.2.", at=MARCH)

    assert series(anna)["bilirubin"] == ("", [46.2, 39.4])
    assert readings(anna, "sleep") == slept


def terse_call(memory, *before):
    return memory.talk(*before, *asked("Did you get the new result?", "Yes, 39.4."), at=APRIL)


def open_bilirubin(memory):
    return memory.talk("My bilirubin came back at 46.2.", at=MARCH)


def test_a_second_look_is_counted_in_its_run(anna):
    terse_call(anna)
    open_bilirubin(anna)

    changes = ConsolidationRun.objects.latest("created_at").changes
    assert (changes["readings_added"], changes["readings_added_elsewhere"]) == (1, 1)


@pytest.mark.parametrize("how", ["forgotten", "marked wrong"])
def test_a_second_look_leaves_alone_a_call_in_which_something_was_taken_back(anna, how):
    terse_call(anna, "I slept six hours.")
    (event,) = TimelineEvent.objects.filter(kind="reading")
    if how == "marked wrong":
        mark_wrong(event)
    else:
        ok(anna.api.delete(f"{anna.url}/timeline/{event.id}"))

    open_bilirubin(anna)

    assert series(anna) == {"bilirubin": ("", [46.2])}


def test_a_second_look_does_not_go_back_for_a_subject_that_was_forgotten(anna):
    terse_call(anna)
    ok(anna.api.post(f"{anna.url}/profile", {"text": "Has high bilirubin"}))
    anna.forget("bilirubin")

    open_bilirubin(anna)

    assert series(anna) == {"bilirubin": ("", [46.2])}


def test_a_second_look_that_crashes_costs_the_conversation_nothing(anna, monkeypatch):
    terse_call(anna)
    monkeypatch.setattr(second_look, "missed_readings", lambda *_: 1 / 0)

    assert open_bilirubin(anna).status == "consolidated"
    assert series(anna) == {"bilirubin": ("", [46.2])}
    assert {run.attempts for run in ConsolidationRun.objects.all()} == {1}


@pytest.mark.parametrize("meanwhile", ["pinned", "erased", "moved"])
def test_a_second_look_goes_by_the_store_as_it_is_when_it_saves(anna, monkeypatch, meanwhile):
    terse_call(anna)
    terse, bea, read = Conversation.objects.get(), anna.api.person("bea"), snapshots.read
    url = f"/v2/conversations/{terse.public_id}"
    changes = [
        {
            "pinned": lambda: bump_revision(terse.store),
            "erased": lambda: ok(anna.api.delete(url)),
            "moved": lambda: ok(anna.api.post(f"{url}/identify", {"participant_tag": "bea"})),
        }[meanwhile]
    ]

    def read_after_a_change(run, conversation):
        if conversation == terse and changes:
            changes.pop()()
        return read(run, conversation)

    monkeypatch.setattr(snapshots, "read", read_after_a_change)
    call = open_bilirubin(anna)

    assert series(anna) == {"bilirubin": ("", [46.2, 39.4] if meanwhile == "pinned" else [46.2])}
    assert (call.status, series(bea), changes) == ("consolidated", {}, [])
    assert {run.attempts for run in ConsolidationRun.objects.all()} == {1}


def test_a_race_time_is_written_as_a_stopwatch_has_it(anna):
    anna.talk("I ran the 5k in 31:40.", at=MARCH)

    assert "5k time: 31:40 on 6 March" in anna.text(APRIL)
    assert [each["text"] for each in anna.events(kind="reading")] == ["5k time: 31:40"]


def test_a_spoken_number_joins_a_series_that_the_runtime_began(anna):
    ok(post(anna, "Rope climb time", 48, "seconds", MARCH))

    anna.talk("I got up the rope in 41 seconds today.", at=APRIL)

    assert series(anna) == {"Rope climb time": ("seconds", [48, 41])}


def test_a_posted_reading_joins_its_series_and_a_retry_adds_nothing(anna):
    for _ in range(2):
        ok(post(anna, "body weight", 176, "lb", MAY))
    ok(post(anna, "Weight", 84, "kg", MARCH))
    ok(post(anna, "weight", 82, at=APRIL))

    assert series(anna) == {"Weight": ("kg", [84, 82, 79.8])}


@pytest.mark.parametrize("unit", ["minutes", "/10", "bananas", "9**9**9"])
def test_a_unit_that_does_not_fit_is_refused(anna, unit):
    ok(post(anna, "weight", 84, "kg"))

    assert post(anna, "weight", 30, unit).status_code == 400
    assert series(anna) == {"weight": ("kg", [84])}


def test_a_value_that_is_no_finite_number_is_refused(anna):
    for value in (True, "NaN", "84", None, [1], 10**400, 1e300):
        assert post(anna, "weight", value).status_code == 400
    assert series(anna) == {}


def test_a_posted_reading_is_screened_and_is_its_owners_alone(anna, rival, traces):
    anna.off_limits("health")
    assert {post(anna, name, 60, "bpm").status_code for name in ("blood pressure", "pulse")} == {409}
    assert post(anna, "card 4242 4242 4242 4242", 1).status_code == 400
    assert rival.get(f"{anna.url}/measures").status_code == 404
    assert rival.post(f"{anna.url}/measures", {"name": "laps", "value": 1}).status_code == 404
    anna.set(paused=True)
    assert post(anna, "laps", 12).status_code == 409
    assert traces.of("4242 4242") == traces.of("laps:") == []


def test_forgetting_a_reading_takes_its_words_and_leaves_the_others(anna, traces):
    anna.talk(
        "I weighed 91.37 kg today, and I slept six hours.", *asked("91.37 kg, noted.", "Thanks."), at=MARCH
    )
    anna.talk("I weighed 180 pounds today.", at=APRIL)

    ok(anna.api.delete(f"{anna.url}/timeline/{readings(anna, 'weight')[0]['event_id']}"))

    assert series(anna) == {"weight": ("lb", [180]), "sleep": ("hours", [6])}
    assert traces.of("91.37") == []


def test_a_correction_outlasts_reprocessing(anna):
    call = anna.talk("I weighed 94 kg today, and I slept six hours.", at=MARCH)
    url, slept = f"{anna.url}/timeline/{readings(anna, 'weight')[0]['event_id']}", readings(anna, "sleep")

    ok(anna.api.patch(url, {"value": 84}))
    call.reprocess()

    assert series(anna) == {"weight": ("kg", [84]), "sleep": ("hours", [6])}
    assert readings(anna, "sleep") == slept
    assert "94" not in anna.text(APRIL)


def test_export_and_import_keep_the_series(anna, rival):
    anna.talk("I weighed 84 kg today.", at=MARCH)
    ok(post(anna, "weight", 176, "lb", MAY))

    ok(rival.post("/v2/memory-stores/import", ok(anna.api.get(f"{anna.url}/export"))))

    assert series(rival.person("anna")) == series(anna) == {"weight": ("kg", [84, 79.8])}


def test_a_models_reading_must_be_in_the_persons_words(anna, model):
    model.reply(
        {
            "readings": [
                reading("weight", 172, "lb", 1, "I'm twelve stone four"),
                reading("waist", 90, "cm", 1, "I'm twelve stone four"),
                reading("pulse", 70, "bpm", 0, "A pulse of 70 is common."),
            ]
        }
    )
    anna.talk(*asked("A pulse of 70 is common.", "I'm twelve stone four now."), at=MARCH)

    assert series(anna) == {"weight": ("lb", [172])}


def test_a_models_reading_has_the_number_and_the_unit_that_were_said(anna, model):
    said = {
        "It was 130 over 85.": [("systolic blood pressure", 130, ""), ("diastolic blood pressure", 85, None)],
        "I did 8,412 steps.": [("steps", 8400, "")],
        "My temperature is 37.9 degrees.": [("temperature", 37.9, "°C")],
        "I have 450 pounds saved.": [("savings", 450, "£")],
        "My waist is 90 cm.": [("waist", 90, "inches"), ("waist", "NaN", "cm"), ("waist", "ninety", "cm")],
    }
    model.reply({"readings": [reading(*each, 0, words) for words, found in said.items() for each in found]})

    anna.talk(" ".join(said), at=MARCH)

    assert series(anna) == {
        "systolic blood pressure": ("mmHg", [130]),
        "diastolic blood pressure": ("mmHg", [85]),
        "steps": ("", [8412]),
        "temperature": ("°C", [37.9]),
        "savings": ("£", [450]),
    }


def test_a_models_date_must_be_past_and_spoken_of(anna, model):
    said = ["Yesterday I was 84 kg.", "My waist is 90 cm.", "I slept 7 hours."]
    found = [("weight", 84, "kg", "03-05"), ("waist", 90, "cm", "01-01"), ("sleep", 7, "hours", "03-09")]
    replies = [reading(*each[:3], 2 * n, said[n], on=f"2025-{each[3]}") for n, each in enumerate(found)]
    model.reply({"readings": replies})

    anna.talk(said[0], "P: Thanks.", said[1], "P: I see.", said[2], at=MARCH)

    assert {name: readings(anna, name)[0]["at"][:10] for name in series(anna)} == {
        "weight": "2025-03-05",
        "waist": "2025-03-06",
    }


def test_the_model_is_shown_the_series_in_use_and_may_answer_with_a_bare_number(anna, model):
    ok(post(anna, "Rope climb", 48, "seconds", MARCH))
    model.reply({"readings": [reading("Rope climb", 41, "", 1, "Forty-one")]})

    anna.talk(*asked("How long did the rope take?", "Forty-one."), at=APRIL)

    (request,) = model.calls("learner")
    assert request.data["measures"] == ["Rope climb"]
    assert series(anna) == {"Rope climb": ("seconds", [48, 41])}


def test_a_value_that_was_posted_without_a_unit_keeps_the_one_that_it_was_taken_in(anna):
    first = ok(post(anna, "weight", 84, "kg", MARCH))
    ok(post(anna, "weight", 176, "lb", APRIL))
    for _ in range(2):
        ok(post(anna, "weight", 78, at=MAY))

    ok(anna.api.delete(f"{anna.url}/timeline/{first['event_id']}"))

    assert series(anna) == {"weight": ("lb", [176, 172])}


def test_a_series_with_no_unit_so_far_takes_only_one_that_fits(anna):
    for name in ("steps", "sleep"):
        ok(post(anna, name, 7, at=MARCH))

    assert [post(anna, name, 8, "kg").status_code for name in ("steps", "sleep")] == [400, 400]
    assert [post(anna, *each).status_code for each in (("steps", 8, "steps"), ("sleep", 8, "h"))] == [
        201,
        201,
    ]


def test_a_posted_series_stays_apart_when_it_is_corrected(anna):
    for name in ("knee pain", "calories in", "calories out"):
        ok(post(anna, name, 6, at=MARCH))
    vague = ok(post(anna, "pain", 4, at=APRIL))

    ok(anna.api.patch(f"{anna.url}/timeline/{vague['event_id']}", {"value": 5}))

    assert series(anna).keys() == {"knee pain", "pain", "calories in", "calories out"}


def test_confirming_one_of_two_readings_in_the_same_words_keeps_both_through_a_reprocess(anna):
    call = anna.talk("My blood pressure was 130 over 85.", at=MARCH)
    before, (systolic,) = series(anna), readings(anna, "systolic blood pressure")

    ok(anna.api.post(f"{anna.url}/timeline/{systolic['event_id']}/confirm"))
    call.reprocess()

    assert series(anna) == before


def test_a_spoken_request_takes_the_series_and_what_was_said_of_it_in_the_same_call(anna, traces):
    anna.talk("I weighed 91.37 kg today. I slept six hours.", at=MARCH)

    anna.talk("I weighed 88.62 kg today.", "P: Noted.", "Forget what I said about my weight.", at=APRIL)

    assert series(anna) == {"sleep": ("hours", [6])}
    assert traces.of("91.37") == traces.of("88.62") == []


def test_forgetting_a_reading_leaves_other_talk_of_the_thing_and_an_open_calls_new_reading(anna):
    ok(post(anna, "tinnitus", 4, at=MARCH))
    call = anna.talk(
        "My tinnitus is a six today.", "P: I see.", "My tinnitus keeps me from working.", at=APRIL
    )
    live = anna.start("Hello.")

    ok(anna.api.delete(f"{anna.url}/timeline/{readings(anna, 'tinnitus')[1]['event_id']}"))
    live.end("Hello.", "My tinnitus is a two today.")

    assert (call.words[0], call.words[2]) == ("[forgotten]", "My tinnitus keeps me from working.")
    assert series(anna)["tinnitus"][1] == [4, 2]


@pytest.mark.parametrize(
    ("goal", "progress", "reached"),
    [
        ("run a half marathon", "I ran the 5k in 31:10 today.", "I ran the half marathon in 2:05 yesterday!"),
        ("swim across the lake", "I swam 800 metres today.", "I swam across the lake in 50 minutes today!"),
    ],
)
def test_a_figure_on_the_way_to_a_goal_does_not_settle_it(anna, goal, progress, reached):
    def follow_up():
        events = ok(anna.api.get(f"{anna.url}/timeline"))["data"]
        return next(each["follow_up"] for each in events if goal in each["text"] and each["follow_up"])

    anna.talk(*asked("What would you like to work on?", f"I'm going to {goal}."), at=MARCH)
    anna.talk(progress, at="2025-03-13T10:00:00Z")
    assert follow_up() != "resolved"
    anna.talk(reached, at="2025-03-20T10:00:00Z")
    assert follow_up() == "resolved"
