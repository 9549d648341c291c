"""What a language model may notice beyond the person's own words, and what it may not."""

import pytest

from tests.support.api import MONDAY
from tests.support.model_server import event, fact, learned, mention

LATER = "2026-03-09T16:00:00Z"


def all_of(lines):
    return [(turn, line.removeprefix("P: ")) for turn, line in enumerate(lines)]


def kept(person):
    return {item["text"]: item["basis"] for item in [*person.facts(), *person.events()]}


@pytest.fixture
def pupil(acme):
    acme.pal("tutor", role="tutor")
    return acme.person("pupil", "tutor")


@pytest.mark.parametrize(
    ("lines", "mistake"),
    [
        (
            ["P: What is 1/2 + 1/3?", "2/5", "P: You added tops and bottoms."],
            "Adds numerators and denominators when adding fractions",
        ),
        (
            [
                "P: A $60 jacket is 10% off. How much is it now?",
                "$6",
                "P: That's the discount, not the cost.",
            ],
            "Gave the discount as the sale price in a percentage problem",
        ),
    ],
)
def test_a_mistake_is_observed_but_nothing_about_health_or_money(model, pupil, lines, mistake):
    notes = [mistake, "Gets sums wrong, which suggests ADHD", "Is a keen horse rider"]
    model.reply(learned(facts=[fact(n, *all_of(lines), basis="observed", section="practice") for n in notes]))
    pupil.talk(*lines)
    assert kept(pupil) == {mistake: "observed"}
    assert pupil.fact(mistake)["section"] == "practice"
    assert mistake in pupil.text()


@pytest.mark.parametrize(
    ("lines", "note"),
    [
        (["P: What has your GP told you about the arthritis?", "To keep moving."], "Has arthritis"),
        (["P: When did the asthma start?", "Oh, back at primary school."], "Has asthma"),
        (["P: This measures your grip strength.", "Well. Of which I have hardly any."], "Has a weak grip"),
        (["P: Your cholesterol is high again.", "I know, it runs in the family."], "Has high cholesterol"),
    ],
)
def test_what_the_pal_said_is_agreed_when_the_reply_takes_it_up(model, anna, lines, note):
    model.reply(learned(facts=[fact(note, *all_of(lines), basis="agreed")]))
    anna.talk(*lines)
    assert kept(anna) == {note: "agreed"}


@pytest.mark.parametrize("basis", ["said", "agreed", "observed"])
@pytest.mark.parametrize(
    ("lines", "note"),
    [
        (["P: You sound depressed.", "Anyway, about Friday."], "Is depressed"),
        (["P: I think you're a perfectionist.", "My train leaves at six."], "Is a perfectionist"),
        (["P: You seem to enjoy gardening.", "mm"], "Enjoys gardening"),
    ],
)
def test_the_pals_guess_is_not_kept_under_any_basis(model, anna, lines, note, basis):
    model.reply(learned(facts=[fact(note, *all_of(lines), basis=basis)]))
    anna.talk(*lines)
    assert kept(anna) == {}


@pytest.mark.parametrize(
    ("lines", "note", "labelled", "basis"),
    [
        (["P: Are you left-handed?", "Yes."], "Is left-handed", "said", "agreed"),
        (["P: Any news?", "I have asthma."], "Has asthma", "observed", "said"),
        (["P: Good morning, Imran.", "Morning."], "Name is Imran", "said", "observed"),
        (["P: Your ticket is NB-48213.", "Thanks."], "Ticket number is NB-48213", "agreed", "observed"),
    ],
)
def test_a_mislabelled_basis_is_corrected(model, anna, lines, note, labelled, basis):
    model.reply(learned(facts=[fact(note, *all_of(lines), basis=labelled)]))
    anna.talk(*lines)
    assert kept(anna) == {note: basis}


@pytest.mark.parametrize(
    ("lines", "true", "invented"),
    [
        (
            ["P: Race is Sunday.", "i always go out too fast and then blow up"],
            "Always goes out too fast in a race and then blows up",
            "Always blows up at mile 20 of a race",
        ),
        (
            ["P: The exam is close now.", "i tend to freeze on the first page"],
            "Tends to freeze at the start of an exam",
            "Tends to freeze in Latin exams",
        ),
        (
            ["P: Could your neighbor mind Mateo?", "yep shes gonna take him every saturday"],
            "Neighbor is going to take Mateo every Saturday",
            "Neighbor Rosa is going to take Mateo every Saturday",
        ),
        (
            ["P: Can your aunt collect Wren from school?", "she said shell get her on tuesdays"],
            "Aunt will collect Wren from school on Tuesdays",
            "Aunt will collect Wren and Felix from school on Tuesdays",
        ),
        (
            ["P: What's the goal for the 10k?", "sixty five minutes"],
            "10k goal is 65 minutes",
            "10k goal is 55 minutes",
        ),
        (
            ["P: How much do you want to deadlift?", "a hundred and twenty kilos"],
            "Aims to deadlift 120 kg",
            "Aims to deadlift 140 kg",
        ),
    ],
)
def test_a_true_note_is_kept_in_other_words_but_not_with_a_new_name_or_number(
    model, anna, lines, true, invented
):
    model.reply(learned(facts=[fact(note, all_of(lines)[1]) for note in (true, invented)]))
    anna.talk(*lines)
    assert list(kept(anna)) == [true]


@pytest.mark.parametrize(
    ("known", "news", "note"),
    [
        (
            [
                "Has a Nimbus X200 router",
                "Firmware is version 3.1",
                "Wi-Fi keeps dropping",
                "Tried a factory reset",
            ],
            "I swapped it for a Corvid R5 router.",
            "Has a Corvid R5 router",
        ),
        (
            [
                "Uses a Pell 40 printer",
                "Driver is version 12",
                "Paper jams in the tray",
                "Cleaned the rollers",
            ],
            "We binned the old one, and the printer is an Inkwell 9 now.",
            "Uses an Inkwell 9 printer",
        ),
    ],
)
def test_what_depended_on_a_replaced_thing_becomes_history(model, anna, known, news, note):
    unrelated = "Is learning Welsh"
    model.reply(learned(facts=[fact(text, text) for text in (*known, unrelated)]))
    anna.talk(*known, unrelated, at=MONDAY)

    def reply(request):
        retired = [mention(request.ref(text), news) for text in (*known[1:], unrelated)]
        return learned(facts=[fact(note, news, replaces=[request.ref(known[0])])], retired=retired)

    model.reply(reply)
    anna.talk(news, at=LATER)
    assert set(kept(anna)) == {note, unrelated}
    assert {item["text"] for item in anna.facts(history="true")} >= set(known)


def test_an_observation_replaces_an_observation_but_never_what_was_said(model, pupil):
    first = ["I'm hopeless at adding fractions.", "P: What is 1/2 + 1/3?", "2/5"]
    said = fact("Is hopeless at adding fractions", first[0])
    seen = fact("Adds the denominators of fractions", *all_of(first)[1:], basis="observed")
    model.reply(learned(facts=[said, seen]))
    pupil.talk(*first, at=MONDAY)
    second, note = ["P: What is 1/2 + 1/4?", "3/4", "P: Correct."], "Adds fractions correctly"

    def reply(request):
        refs = [request.ref("hopeless"), request.ref("denominators")]
        return learned(facts=[fact(note, *all_of(second), basis="observed", replaces=refs)])

    model.reply(reply)
    pupil.talk(*second, at=LATER)
    assert kept(pupil) == {said["text"]: "said", note: "observed"}


def test_a_group_gets_what_was_said_but_no_observation(model, acme, anna):
    group = acme.group("class-1")
    lines = ["Our class finished chapter 4.", "P: What is 1/2 + 1/3?", "2/5"]
    seen = fact("Adds the denominators of fractions", *all_of(lines)[1:], basis="observed")
    model.default = learned(facts=[seen], events=[event("milestone", "Finished chapter 4", lines[0])])
    anna.talk(*lines, group_tags=["class-1"])
    assert kept(group) == {"Finished chapter 4": "said"}
    assert kept(anna) == kept(group) | {seen["text"]: "observed"}
