import pytest

from tests.support.api import MONDAY, ok, work
from tests.support.center import Visitor
from tests.support.model_server import event, fact, follow_up, learned

CLASS = {"group_tags": ["classroom-1"]}
TUESDAY = "2026-03-03T10:00:00Z"


@pytest.fixture
def classroom(acme):
    acme.pal("tutor", role="tutor")
    return acme.group("classroom-1", "tutor")


@pytest.fixture
def pupil(acme, classroom):
    return acme.person("anna", "tutor")


def told_to_classmate(acme):
    return acme.person("ben", "tutor").start(at=TUESDAY, **CLASS).context


@pytest.mark.parametrize(
    ("said", "shared", "private"),
    [
        ("Mr Okoro moved the physics practical to Thursday. Mrs Hale is pregnant.", "practical", "pregnant"),
        ("We finished chapter 4. My parents are splitting up.", "chapter 4", "parents"),
        (
            "our class has a spelling test on friday and i started seeing a therapist",
            "pelling test",
            "therapist",
        ),
    ],
)
def test_a_classmate_gets_what_concerns_the_group_and_nothing_private(
    acme, classroom, pupil, said, shared, private
):
    pupil.talk(said, at=MONDAY, **CLASS)
    context = told_to_classmate(acme)
    assert shared in context
    assert private not in context
    for store in (classroom, acme.person("ben", "tutor")):
        assert private not in str(
            [store.search(private), ok(acme.get(store.url)), ok(acme.get(f"{store.url}/export"))]
        )
    assert [item["sources"] for item in classroom.facts(shared) + classroom.events(shared)] == [[]]


def test_a_groups_pins_are_served_to_its_members(acme, classroom):
    classroom.pin("This term's book is about otters.")
    assert "otters" in told_to_classmate(acme)
    assert "otters" not in acme.person("ben", "tutor").start().context


def test_a_pause_reaches_what_the_person_gave_to_the_group(acme, classroom, pupil):
    pupil.talk("We finished chapter 4.", at=MONDAY, **CLASS)
    pupil.set(paused=True)
    assert "chapter" not in told_to_classmate(acme) + str(
        [classroom.search("chapter"), ok(acme.get(classroom.url))]
    )
    pupil.set(paused=False)
    assert "chapter" in told_to_classmate(acme)


WAYS = {
    "forgetting their own copy": lambda pupil, call, item: pupil.api.delete(item(pupil)),
    "forgetting the group's copy": lambda pupil, call, item: pupil.api.delete(
        item(pupil.api.group("classroom-1", "tutor"))
    ),
    "deleting the conversation": lambda pupil, call, item: pupil.api.delete(call.url),
    "a reset": lambda pupil, call, item: pupil.api.post(f"{pupil.url}/reset"),
    "an off-limits topic": lambda pupil, call, item: pupil.api.post(
        f"{pupil.url}/off-limits", {"topic": "volcanoes"}
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_forgetting_reaches_what_the_person_gave_to_the_group(acme, pupil, traces, way):
    call = pupil.talk("We finished the Vesuvius volcano chapter.", at=MONDAY, **CLASS)
    assert "Vesuvius" in told_to_classmate(acme)
    ok(WAYS[way](pupil, call, lambda store: f"{store.url}/timeline/{store.event('Vesuvius')['event_id']}"))
    assert "Vesuvius" not in told_to_classmate(acme)
    # A topic keeps the names that it covers, for the person to see.
    assert traces.of("chapter" if way == "an off-limits topic" else "Vesuvius") == []


def test_a_group_that_was_reset_does_not_learn_it_again(acme, classroom, pupil):
    call = pupil.talk("We finished chapter 4.", at=MONDAY, **CLASS)
    waiting = pupil.start("We started chapter 5.", ended=True, at=MONDAY, **CLASS)
    ok(acme.post(f"{classroom.url}/reset"))
    call.reprocess()
    work()
    assert "chapter" not in told_to_classmate(acme)
    assert waiting.status == "consolidated"


def held(group):
    return sorted(item["text"] for item in [*group.facts(), *group.events()] if not item.get("superseded"))


def days(group, word):
    return [each["starts_on"] for each in group.events(word) if not each["superseded"]]


PRIVATE = [
    ("Our class found out Eve is gay.", "Eve is gay"),
    ("Our class makes fun of Amy.", "Makes fun of Amy"),
    ("We have no money for the class trip.", "Has no money for the class trip"),
    ("We have a counsellor visit on Tuesday.", "Counsellor visit"),
    ("so we all heard that Bartek likes boys", "Bartek likes boys"),
    ("The whole class keeps laughing at Winnie.", "Class laughs at Winnie"),
    ("We can't afford to go on the ski week.", "Cannot afford the ski week"),
    ("We're seeing the school therapist on Wednesday.", "Seeing the school therapist"),
]


def test_nothing_sensitive_or_about_one_member_is_shared_however_it_begins(classroom, pupil):
    for said, _ in PRIVATE:
        pupil.talk(said, "We finished chapter 4.", at=MONDAY, **CLASS)
    assert held(classroom) == ["Finished chapter 4"]


def test_what_a_language_model_proposes_for_a_group_passes_the_same_gate(model, classroom, pupil):
    for said, note in PRIVATE:
        lines = ["We finished chapter 4.", said]
        model.default = learned(
            facts=[fact(note, (1, said))],
            events=[
                event("milestone", "Finished chapter 4", (0, lines[0])),
                event("milestone", f"Finished chapter 4. {note}", (0, lines[0])),
            ],
        )
        pupil.talk(*lines, at=MONDAY, **CLASS)
    assert held(classroom) == ["Finished chapter 4"]
    assert pupil.facts("money")


@pytest.mark.parametrize(
    "lines",
    [
        ["I've started therapy for my anxiety.", "We meet on Tuesdays."],
        ["P: When do you see your psychiatrist?", "We meet on Tuesdays."],
        ["P: What have you been up to?", "Finished the poster."],
    ],
)
def test_words_that_carry_on_from_the_speakers_own_affairs_are_not_shared(classroom, pupil, lines):
    pupil.talk(*lines, at=MONDAY, **CLASS)
    assert held(classroom) == []
    pupil.talk("We meet on Tuesdays.", at=MONDAY, **CLASS)
    assert len(held(classroom)) == 1


@pytest.mark.parametrize(
    ("said", "word"),
    [
        ("We're starting on percentages next.", "percentages"),
        ("um so next we do pie charts", "pie charts"),
        ("The whole class is struggling with long division.", "long division"),
        ("I just wanted to tell you that my class is doing the Tudors, you know", "Tudors"),
        ("Most of us are finding trigonometry hard.", "trigonometry"),
    ],
)
def test_shared_work_is_shared_as_a_note(acme, classroom, pupil, said, word):
    pupil.talk(said, at=MONDAY, **CLASS)
    context = told_to_classmate(acme)
    assert word in context
    assert said.rstrip(".") not in context


MOVES = [
    ("We have a test on Friday.", "they moved it, its next tuesday now"),
    ("There's a history test on Friday.", "Our teacher moved the test to next Tuesday."),
    ("Our maths test is on Friday.", "The test got pushed back to next Tuesday."),
]


@pytest.mark.parametrize(("planned", "moved"), MOVES)
@pytest.mark.parametrize("mover", ["anna", "cleo", "anna, at once"])
def test_a_plan_that_is_moved_has_one_date(acme, classroom, pupil, planned, moved, mover):
    if mover == "anna, at once":
        pupil.talk(planned, "P: Good luck!", moved, at=MONDAY, **CLASS)
    else:
        for member in (pupil, acme.person("dev", "tutor")):
            member.talk(planned, at=MONDAY, **CLASS)
        acme.person(mover, "tutor").talk(moved, at="2026-03-02T18:00:00Z", **CLASS).reprocess()
    assert days(classroom, "test") == ["2026-03-10"]
    assert told_to_classmate(acme).lower().count("test") == 1


def test_a_members_own_appointment_does_not_move_the_groups_plan(classroom, pupil):
    pupil.talk("We have a test on Friday.", at=MONDAY, **CLASS)
    pupil.talk("I had a dentist appointment booked.", "They moved it to Thursday.", at=TUESDAY, **CLASS)
    assert days(classroom, "test") == ["2026-03-06"]


def test_a_moved_plan_lasts_while_someone_who_named_it_does(acme, classroom, pupil, traces):
    dev = acme.person("dev", "tutor")
    for member in (pupil, dev):
        member.talk("We have a trigonometry test on Friday.", at=MONDAY, **CLASS)
    acme.person("cleo", "tutor").talk("They moved it to next Tuesday.", at=TUESDAY, **CLASS)
    ok(acme.delete(pupil.url))
    assert days(classroom, "trigonometry") == ["2026-03-10"]
    ok(acme.delete(dev.url))
    assert traces.of("trigonometry") == []


def forget_own_copy(member, call, word):
    own = [f"profile/{f['fact_id']}" for f in member.facts(word)]
    own += [f"timeline/{e['event_id']}" for e in member.events(word)]
    return member.api.delete(f"{member.url}/{own[0]}") if own else member.api.delete(call.url)


LEAVING = {
    "erasure": lambda member, call, word: member.api.delete("/v2/participants", participant_tag=member.tag),
    "a reset": lambda member, call, word: member.api.post(f"{member.url}/reset"),
    "deleting the conversation": lambda member, call, word: member.api.delete(call.url),
    "forgetting": forget_own_copy,
}


@pytest.mark.parametrize("way", LEAVING)
@pytest.mark.parametrize(
    ("first", "second", "word"),
    [
        ("We finished chapter 4.", "We finished chapter 4.", "chapter"),
        ("We have a geography quiz on Friday.", "the geography quiz is on friday", "geography"),
        ("We're studying the Aztecs.", "Our class is studying the Aztecs.", "aztecs"),
    ],
)
def test_what_two_members_said_is_shown_once_and_lasts_until_both_are_gone(
    acme, classroom, pupil, way, first, second, word
):
    cleo = acme.person("cleo", "tutor")
    calls = [pupil.talk(first, at=MONDAY, **CLASS), cleo.talk(second, at="2026-03-02T18:00:00Z", **CLASS)]
    for member, call in zip((pupil, cleo), calls, strict=True):
        assert len(held(classroom)) == len(classroom.search(word)) == 1
        assert told_to_classmate(acme).lower().count(word) == 1
        ok(LEAVING[way](member, call, word))
    assert held(classroom) == []


def test_two_members_plan_outlasts_the_first_with_a_language_model(model, acme, classroom, pupil):
    said = "We have a geography quiz on Friday."
    plan = event("plan", "Geography quiz", (0, said), starts_on="2026-03-06", follow_up=True)
    model.default = learned(events=[plan])
    pupil.talk(said, at=MONDAY, **CLASS)

    def repeated(request):
        return learned(
            follow_ups=[follow_up(e["ref"], "mentioned", (0, said)) for e in request.data["events"]]
        )

    model.default = repeated
    acme.person("cleo", "tutor").talk(said, at=TUESDAY, **CLASS)
    ok(acme.delete(pupil.url))
    assert days(classroom, "quiz") == ["2026-03-06"]


def test_staff_correct_an_item_for_every_member_who_said_it(acme, classroom, pupil):
    for member in (pupil, acme.person("cleo", "tutor")):
        member.talk("We finished chapter 4.", at=MONDAY, **CLASS)
    url = f"{classroom.url}/timeline/{classroom.event('chapter')['event_id']}"
    ok(acme.patch(url, {"text": "Finished chapter 5"}))
    assert held(classroom) == ["Finished chapter 5"]
    ok(acme.delete(pupil.url))
    assert held(classroom) == ["Finished chapter 5"]


@pytest.mark.parametrize(
    ("text", "shared"), [("Finished chapter 5", True), ("Finished chapter 4, and Eve is in rehab", False)]
)
def test_a_members_correction_passes_the_gate_too(classroom, pupil, text, shared):
    pupil.talk("We finished chapter 4.", at=MONDAY, **CLASS)
    path = f"/events/{classroom.event('chapter')['event_id']}/wrong"
    Visitor(pupil).send(path, text=text, version=1)
    assert held(classroom) == []
    work()
    assert held(classroom) == [text] * shared


def test_staff_forget_an_item_for_every_member_who_said_it(acme, classroom, pupil, traces):
    for member in (pupil, acme.person("cleo", "tutor")):
        member.talk("We finished the Aztec project.", at=MONDAY, **CLASS)
    ok(acme.delete(f"{classroom.url}/timeline/{classroom.event('Aztec')['event_id']}"))
    assert traces.of("Aztec") == []
