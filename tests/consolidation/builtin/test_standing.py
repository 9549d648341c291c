import pytest

from tests.consolidation.builtin.talk import learn, texts


@pytest.mark.parametrize(
    "said",
    [
        "I'm trying to improve my technique.",
        "I have a clearer picture of the costs.",
        "I have a train to catch.",
        "My lamp has a narrow base.",
        "I'm a beginner.",
        "I already have lentils on hand.",
        "I'm using a cheaper brand.",
        "I have a favourite poem.",
        "I have a boiler inspection.",
        "We usually take turns hosting.",
        "I don't understand why the empire fell.",
    ],
)
def test_what_leans_on_the_talk_is_no_fact_and_no_follow_up(said):
    proposal = learn(said)
    assert proposal.facts == [event for event in proposal.events if event.follow_up] == []


@pytest.mark.parametrize(
    "lines",
    [
        ["I'm moving to Ghent soon."],
        ["I'll check the museum's website. The lift is still broken."],
        ["PAL: Do you have a favourite composer?", "Yes!"],
        ["PAL: Do you have any pets?", "That's good to know."],
        ["Don't use bullet points this time."],
    ],
)
def test_what_is_not_so_yet_or_says_nothing_is_no_fact(lines):
    assert learn(*lines).facts == []


def test_with_a_figure_it_stays_as_a_remark():
    proposal = learn("I've had the strap for 9 months.")
    assert (proposal.facts, texts(proposal.events)) == ([], ["Has had the strap for 9 months"])


def test_what_is_already_an_event_is_not_a_remark_too():
    proposal = learn("I graduated last week.")
    assert (proposal.facts, [event.kind for event in proposal.events]) == ([], ["milestone"])


@pytest.mark.parametrize(
    ("said", "role", "fact"),
    [
        ("I'm trying to improve my Italian.", "general", "Is trying to improve their Italian"),
        ("I'm using a standing desk.", "general", "Is using a standing desk"),
        ("I have the flu.", "general", "Has the flu"),
        ("My boat is a small sloop.", "general", "Boat is a small sloop"),
        ("As for flowers, I love dahlias.", "general", "Loves dahlias"),
        ("I don't understand why the empire fell.", "tutor", "Doesn't understand why the empire fell"),
    ],
)
def test_what_can_stand_does(said, role, fact):
    assert texts(learn(said, role=role).facts) == [fact]
