import pytest

from tests.support.api import MONDAY, ok, work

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
    assert traces.of("Vesuvius") == []


def test_a_group_that_was_reset_does_not_learn_it_again(acme, classroom, pupil):
    call = pupil.talk("We finished chapter 4.", at=MONDAY, **CLASS)
    waiting = pupil.start("We started chapter 5.", ended=True, at=MONDAY, **CLASS)
    ok(acme.post(f"{classroom.url}/reset"))
    call.reprocess()
    work()
    assert "chapter" not in told_to_classmate(acme)
    assert waiting.status == "consolidated"
