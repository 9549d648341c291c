"""Subjects that a person keeps coming back to: found, named, served, dismissed and forgotten."""

from datetime import timedelta

import pytest
from django.utils import timezone

from consolidation.themes.naming import as_usually_said
from memory.access.actors import PERSON
from memory.actions.items import confirm_item
from memory.actions.retention import apply_retention
from memory.actions.review import mark_wrong
from memory.models import ProfileFact, TimelineEvent, Turn
from tests.support.api import ok, under, work
from tests.support.merging import merge

ON_THEIR_MIND = "Often on their mind"
SOON = "2026-04-01T10:00:00Z"
GARDEN = [
    "I spent all weekend digging the allotment. The brambles had taken over half of the plot.",
    "The slugs have eaten every lettuce seedling that I planted out. I have sown another tray of them.",
    "I finally got the potatoes into the ground. My rhubarb is coming up beside the compost heap too.",
    "I built a frame for the runner beans on my plot. The soil is so much better since I dug in manure.",
]
MORE_GARDEN = [
    "My tomatoes have outgrown the greenhouse. I have been potting them on every evening this week.",
    "I pulled up the first carrots from my vegetable patch. The weeds are growing faster than I can hoe.",
    "I netted the strawberry bed against the pigeons. My courgette plants are in flower at last.",
]
VEGETABLES = [
    "I planted out the leeks and sowed a row of carrots. The weeds are growing faster than I can hoe.",
    "The slugs have been at my lettuces again. I have sown another tray of them.",
    GARDEN[3],
]
KAYAK = [
    "I am building a wooden kayak in the garage.",
    "I glued the deck onto the kayak at the weekend.",
    "The kayak needs three more coats of varnish before I can launch it.",
]
BOAT_BUILDING = [
    "I spent the evening in the garage sanding the wooden hull.",
    "The varnish on the deck has dried, and I have fitted the seat into the hull.",
    "I am carving a wooden paddle, so that I can launch as soon as the hull is finished.",
]
MONEY = [
    "My rent has gone up again and I cannot cover it. I lay awake adding up everything that I owe.",
    "The bank refused to extend my overdraft. I had to put the electricity bill on a credit card.",
    "I borrowed two hundred from a friend to last until payday. My debts are getting on top of me.",
]
DOG = [
    "My old dog could not get up the stairs last night. The vet thinks that his hips are failing.",
    "My dog has gone off his food and just lies in his basket. I am taking him back to the vet.",
    "I had to carry my dog home from our walk. He is fifteen and I do not want him to suffer.",
]


def talk(person, lines, month=3, first_day=1):
    return [
        person.talk(line, at=f"2026-{month:02}-{first_day + 3 * n:02}T10:00:00Z")
        for n, line in enumerate(lines)
    ]


def themes(person):
    return ok(person.api.get(f"{person.url}/themes"))["data"]


def shape(person):
    return [{name: value for name, value in each.items() if name != "event_id"} for each in themes(person)]


def dismiss(person, theme):
    return person.api.post(f"{person.url}/themes/{theme['event_id']}/dismiss")


def copy_of(person, api):
    imported = ok(api.post("/v2/memory-stores/import", ok(person.api.get(f"{person.url}/export"))))
    work()
    copy = api.person(person.tag, person.pal)
    assert copy.id == imported["memory_store_id"]
    return copy


def test_the_third_conversation_makes_a_theme_that_rests_on_the_persons_words(anna):
    talk(anna, GARDEN[:2])
    anna.talk(DOG[0], at="2026-03-05T10:00:00Z")
    assert themes(anna) == []
    anna.talk(GARDEN[2], at="2026-03-20T10:00:00Z")
    (theme,) = themes(anna)
    assert (theme["conversations"], theme["first_at"][:10], theme["last_at"][:10]) == (
        3,
        "2026-03-01",
        "2026-03-20",
    )
    said = " ".join(GARDEN)
    assert theme["name"] == "Gardening"
    assert all(source["quote"] in said for source in anna.event("", kind="theme")["sources"])
    assert theme["name"] in anna.text(SOON)
    assert ON_THEIR_MIND not in anna.text("2026-09-01T10:00:00Z")
    anna.talk(GARDEN[3], at="2026-03-25T10:00:00Z")
    assert [(each["event_id"], each["conversations"]) for each in themes(anna)] == [(theme["event_id"], 4)]


def test_routine_readings_and_the_pals_words_are_no_theme(anna):
    for day, line in enumerate(GARDEN, 1):
        anna.talk(
            "Good morning! How are you today? It is raining here again, and I am having soup for lunch.",
            f"P: {line}",
            f"Okay. I weighed {80 + day} kilos this morning and I slept for seven hours last night.",
            at=f"2026-03-{day:02}T10:00:00Z",
        )
    assert themes(anna) == []


def test_the_order_of_upload_changes_nothing_and_the_pal_is_told_of_two(acme, anna):
    calls = [(line, f"2026-03-{day:02}T10:00:00Z") for day, line in enumerate([*GARDEN, *MONEY, *DOG], 1)]
    ben = acme.person("ben")
    for line, at in calls:
        anna.start(line, ended=True, at=at)
    for line, at in calls[::-2] + calls[::2]:
        ben.talk(line, at=at)
    assert [theme["conversations"] for theme in themes(anna)] == [3, 3, 4]
    assert shape(anna) == shape(ben)
    assert under(ON_THEIR_MIND, anna.text(SOON)).count("came up in") == 2


def test_deleting_a_conversation_changes_the_theme_at_once(anna, traces):
    first, second, *_ = talk(anna, GARDEN)
    ok(anna.api.delete(first.url))
    assert [(each["conversations"], each["first_at"][:10]) for each in themes(anna)] == [(3, "2026-03-04")]
    assert "came up in 3 conversations" in anna.text(SOON)
    assert traces.of("allotment") == []
    ok(anna.api.delete(second.url))
    assert themes(anna) == []
    assert ON_THEIR_MIND not in anna.text(SOON)
    work()
    assert themes(anna) == []
    assert traces.of("seedling") == []


def test_a_name_goes_with_the_words_that_gave_it(anna, traces):
    lines = [*KAYAK, *BOAT_BUILDING]
    calls = talk(anna, lines)
    assert "kayak" in themes(anna)[0]["name"].lower()
    for call in calls[: len(KAYAK)]:
        ok(anna.api.delete(call.url))
    assert len(themes(anna)) == 1
    assert traces.of("kayak") == []


def test_a_label_goes_with_the_words_that_backed_it(anna):
    first, *_ = talk(anna, [GARDEN[0], *VEGETABLES])
    assert themes(anna)[0]["name"] == "Gardening"
    ok(anna.api.delete(first.url))
    assert themes(anna)[0]["name"].lower() in " ".join(VEGETABLES).lower()
    work()
    assert themes(anna)[0]["name"].lower() in " ".join(VEGETABLES).lower()


def test_a_label_does_not_bring_back_a_word_that_was_forgotten(anna, traces):
    talk(anna, [*GARDEN[:3], "My hobby is gardening."])
    assert themes(anna)[0]["name"] == "Gardening"
    anna.forget("gardening")
    assert traces.of("gardening") == []
    work()
    assert themes(anna)
    assert traces.of("gardening") == []


def test_forgetting_a_fact_takes_its_conversation_from_the_theme_and_no_more(anna, traces):
    calls = talk(anna, [*GARDEN[1:], "I keep an allotment in Headingley. I grow leeks and onions on it."])
    assert themes(anna)[0]["conversations"] == 4
    anna.forget("Headingley")
    assert themes(anna)[0]["conversations"] == 3
    assert "slugs" in str(calls[0].turns)
    assert traces.of("Headingley") == []


def test_forgetting_a_theme_takes_its_words(anna, traces):
    talk(anna, MONEY)
    ok(anna.api.delete(f"{anna.url}/timeline/{themes(anna)[0]['event_id']}"))
    work()
    assert themes(anna) == []
    assert traces.of("overdraft") == []


def test_a_dismissed_theme_stays_away_in_other_words_and_after_an_export(anna, rival):
    calls = talk(anna, GARDEN[:3])
    (theme,) = themes(anna)
    assert dismiss(anna, theme).status_code == 204
    assert dismiss(anna, theme).status_code == 404
    assert ON_THEIR_MIND not in anna.text(SOON)
    assert "allotment" in str(calls[0].turns)
    copy = copy_of(anna, rival)
    for person in (anna, copy):
        talk(person, MORE_GARDEN, first_day=12)
        assert themes(person) == []
    for call in calls:
        ok(anna.api.delete(call.url))
    talk(anna, MONEY, first_day=20)
    assert [each["first_at"][:10] for each in themes(anna)] == ["2026-03-20"]


def test_only_a_theme_can_be_dismissed(anna):
    plan = ok(anna.api.post(f"{anna.url}/timeline", {"kind": "plan", "text": "Job interview"}))
    assert dismiss(anna, plan).status_code == 409


def test_an_off_limits_topic_is_never_a_theme(anna):
    talk(anna, MONEY)
    assert themes(anna)
    anna.off_limits("money")
    assert themes(anna) == []
    talk(anna, MONEY, month=4)
    assert themes(anna) == []


def test_dont_ask_holds_a_theme_back_until_it_is_undone(anna):
    talk(anna, DOG)
    text = "Taking the old dog to the vet about his hips"
    plan = ok(anna.api.post(f"{anna.url}/timeline", {"kind": "plan", "text": text}))
    url = f"{anna.url}/timeline/{plan['event_id']}"
    assert themes(anna)
    ok(anna.api.patch(url, {"ask": False}))
    assert themes(anna) == []
    work()
    assert themes(anna) == []
    ok(anna.api.patch(url, {"ask": True}))
    work()
    assert themes(anna)


def test_a_group_has_no_themes(acme, anna):
    group = acme.group("club")
    for day, line in enumerate(GARDEN, 1):
        anna.talk(line, at=f"2026-03-{day:02}T10:00:00Z", group_tags=["club"])
    assert (len(themes(anna)), themes(group)) == (1, [])


def test_an_export_keeps_a_theme(anna, rival):
    talk(anna, GARDEN)
    assert shape(copy_of(anna, rival)) == shape(anna) != []


@pytest.mark.parametrize(("kept", "left"), [("transcript_days", 4), ("memory_days", 3)])
def test_a_theme_outlives_transcripts_and_not_memory(acme, kept, left):
    acme.pal("brief", **{kept: 30})
    person = acme.person("anna", "brief")
    talk(person, GARDEN)
    long_ago = timezone.now() - timedelta(days=40)
    Turn.objects.filter(text=GARDEN[0]).update(received_at=long_ago)
    TimelineEvent.objects.filter(kind="theme").update(received_at=long_ago)
    apply_retention(timezone.now())
    work()
    assert [theme["conversations"] for theme in themes(person)] == [left]


def test_a_dismissal_outlasts_all_of_the_themes_words_and_a_move_to_another_account(anna, rival, traces):
    calls = talk(anna, GARDEN)
    ok(dismiss(anna, themes(anna)[0]))
    for call in calls:
        ok(anna.api.delete(call.url))
    assert traces.of("allotment") == []
    for person in (copy_of(anna, rival), anna):
        talk(person, [*MORE_GARDEN, *DOG], month=4)
        assert [each["first_at"][:10] for each in themes(person)] == ["2026-04-10"]


def test_a_theme_that_one_tag_dismissed_goes_from_the_other_in_a_merge(acme, anna):
    guest = acme.person("guest-7")
    talk(guest, GARDEN)
    ok(dismiss(guest, themes(guest)[0]))
    talk(anna, MORE_GARDEN, month=4)
    assert themes(anna)
    merge(acme)
    work()
    assert themes(anna) == []


def test_words_that_were_corrected_leave_a_theme_and_stay_out(anna):
    talk(anna, [*GARDEN[1:], "I keep an allotment in Headingley. I grow leeks and onions on it."])
    assert themes(anna)[0]["conversations"] == 4
    anna.correct("Headingley", "Has no plot of their own", "wrong")
    for _ in range(2):
        assert themes(anna)[0]["conversations"] == 3
        assert "Headingley" not in f"{anna.events(kind='theme')} {anna.text(SOON)}"
        work()


def test_words_behind_what_is_marked_as_wrong_leave_a_theme_until_that_is_taken_back(anna):
    talk(anna, [*GARDEN[1:], "I keep an allotment in Headingley. I grow leeks and onions on it."])
    fact = ProfileFact.objects.get(text__contains="Headingley")
    mark_wrong(fact)
    for _ in range(2):
        assert themes(anna)[0]["conversations"] == 3
        assert "Headingley" not in f"{anna.events(kind='theme')} {anna.text(SOON)}"
        work()
    confirm_item(fact, actor=PERSON)
    work()
    assert themes(anna)[0]["conversations"] == 4


@pytest.mark.parametrize(
    ("name", "said", "wanted"),
    [
        ("Sunday Rufus", ["On Sunday Rufus ran off.", "Rufus is limping.", "I walked Rufus."], "Rufus"),
        ("New York", ["I miss New York.", "We flew to New York.", "York, I mean New York."], "New York"),
        ("Retirement flats", ["Retirement flats again.", "The flats.", "Those flats."], "Retirement flats"),
    ],
)
def test_a_name_does_not_take_in_a_word_that_once_came_before_it(name, said, wanted):
    assert as_usually_said(name, said) == wanted
