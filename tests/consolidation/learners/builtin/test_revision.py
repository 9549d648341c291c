import pytest

from consolidation.learners.interface import KnownPin
from tests.consolidation.learners.builtin.talk import JUNE, learn, propose, remembered, texts

CHANGES = [
    ("I work at the bakery.", "I left, I work at the library now."),
    ("i work for acme", "i got a new job at globex"),
    ("I live in Leeds.", "We moved to Cardiff last month."),
    ("I enjoy jogging.", "I can't stand jogging now."),
    ("I love coffee", "i don't like coffee anymore"),
    ("I have two kids.", "I have three kids now."),
    ("My sister Ana lives in York.", "My sister moved to Bath."),
    ("My favourite colour is blue.", "My favorite color is green."),
]


@pytest.mark.parametrize(("before", "after"), CHANGES)
def test_a_change_replaces_the_old_fact(before, after):
    (fact,) = learn(after, at=JUNE, **remembered(before)).facts
    assert fact.replaces == ("f0",)


@pytest.mark.parametrize(("before", "after"), CHANGES)
def test_the_two_are_linked_when_the_later_conversation_arrives_first(before, after):
    (fact,) = learn(before, **remembered(after, at=JUNE)).facts
    assert fact.replaces == ("f0",)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("I teach pottery at the hall.", "I joined the hall's choir."),
        ("I work at the cafe.", "I work out at the gym every morning."),
        ("I live in Leeds.", "My brother lives in Hull."),
        ("I go to the gym on Mondays.", "I don't go to the gym on Sundays."),
        ("I'm allergic to nuts.", "I'm allergic to latex."),
        ("My sister Ana lives in York.", "My sister Mia lives in Bath."),
    ],
)
def test_facts_that_can_both_hold_both_stay(before, after):
    proposal = propose(after, at=JUNE, **remembered(before))
    assert ([fact.replaces for fact in proposal.facts], proposal.retired) == ([()], [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("I smoke.", "I stopped smoking."),
        ("I drive a Fiat.", "I sold the Fiat."),
        ("I work at the bakery.", "I no longer work at the bakery."),
        ("I have a cat called Miso.", "My cat died last week."),
    ],
)
def test_an_ending_retires_the_fact_in_either_order(before, after):
    assert [mention.ref for mention in learn(after, at=JUNE, **remembered(before)).retired] == ["f0"]
    assert [fact.ended_by for fact in learn(before, **remembered(after, at=JUNE)).facts] == ["e0"]


def test_leaving_something_somewhere_retires_nothing():
    assert (
        propose("I left my keys at the bakery.", at=JUNE, **remembered("I work at the bakery.")).retired == []
    )


def test_only_the_persons_own_words_reinforce_a_fact():
    known = remembered("I play the oboe.")
    echoed = propose(*["P: Since you play oboe, do you want a tip?", "mm"] * 5, at=JUNE, **known)
    restated = learn("Yeah I still play oboe.", at=JUNE, **known)
    assert (echoed.facts, echoed.reinforced) == ([], [])
    assert (restated.facts, [mention.ref for mention in restated.reinforced]) == ([], ["f0"])


def test_within_a_conversation_repeats_merge_and_the_later_statement_wins():
    facts = learn(
        "I play oboe. I love sushi.", "P: Nice.", "I play the oboe. Actually no, I hate sushi."
    ).facts
    assert texts(facts) == ["Plays oboe", "Hates sushi"]
    assert [citation.position for citation in facts[0].citations] == [0, 2]


def test_a_fact_names_the_pin_that_it_contradicts():
    pins = [KnownPin("p0", "Likes trains."), KnownPin("p1", "Reads at grade 3.")]
    assert [fact.contradicts_pin for fact in learn("I read at grade 8. I like boats.", pins=pins).facts] == [
        "p1",
        None,
    ]


@pytest.mark.parametrize(
    ("fact", "other", "same"),
    [
        ("I play the piano.", "I stopped playing tennis.", "I stopped playing the piano."),
        ("I drink green tea.", "I stopped drinking coffee.", "I've stopped drinking green tea."),
        ("I eat a lot of fish.", "I've stopped eating meat.", "I've stopped eating fish."),
    ],
)
def test_an_ending_retires_only_the_fact_with_its_object(fact, other, same):
    known = remembered(fact)
    assert learn(other, at=JUNE, **known).retired == []
    assert [mention.ref for mention in learn(same, at=JUNE, **known).retired] == ["f0"]


def test_another_first_name_replaces_the_name():
    known = remembered("My name is Alex Jones.")
    assert [fact.replaces for fact in learn("My name is Sam Jones.", at=JUNE, **known).facts] == [("f0",)]
