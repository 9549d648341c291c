import pytest

from consolidation.learners.builtin import classifier
from memory.providers.embedder import LocalEmbedder
from memory.roles import PRESET_NAMES, build_role, preset
from tests.consolidation.learners.builtin.talk import everything, learn, propose, texts

CHATS = [
    ("I have an algebra test on Friday and I'm training for a half marathon.", "algebra", "marathon"),
    ("so i've got a geometry quiz on wednesday and then on sunday i'm running a 10k", "geometry", "10k"),
]


@pytest.mark.parametrize(("said", "schoolwork", "sport"), CHATS)
def test_a_tutor_and_a_coach_keep_different_things(said, schoolwork, sport):
    tutor, coach = (everything(learn(said, role=role)) for role in ("tutor", "coach"))
    assert (schoolwork in tutor, sport in tutor) == (True, False)
    assert (schoolwork in coach, sport in coach) == (False, True)


def test_with_no_embedder_plain_statements_are_still_learned(monkeypatch, tmp_path):
    monkeypatch.setattr(classifier, "local_embedder", lambda: LocalEmbedder("missing/model", tmp_path))
    proposal = learn("hello", "I live in Leeds. I have a board meeting on Thursday.", role="coach")
    assert texts([*proposal.facts, *proposal.events]) == ["Lives in Leeds", "Board meeting"]


@pytest.mark.parametrize("role", PRESET_NAMES)
def test_every_role_keeps_identity_and_safety_in_the_common_sections(role):
    facts = learn("My name is Ines and I'm allergic to latex.", role=role).facts
    assert [(fact.section, fact.essential) for fact in facts] == [("identity", True), ("constraints", True)]
    assert {"approach", "goals", "people", "preferences"} <= {
        section.key for section in preset(role).sections
    }


@pytest.mark.parametrize("role", ["general", "coach", "companion", "sales"])
def test_a_meeting_named_in_passing_is_kept(role):
    assert texts(learn("I've got a board meeting on Thursday", role=role).events) == ["Board meeting"]


def test_a_developers_own_role_decides_what_is_kept_and_where():
    sections = [
        {"key": "plot", "title": "Their garden", "description": "Soil, beds, and the plants they grow."},
        {"key": "kit", "title": "Equipment", "description": "Spades, mowers and other equipment they own."},
    ]
    role = build_role("general", {"objective": "Help this person with their garden.", "sections": sections})
    facts = learn("I grow tomatoes. I own a petrol mower. I play tennis on Fridays.", role=role).facts
    assert [(fact.section, fact.text) for fact in facts] == [
        ("plot", "Grows tomatoes"),
        ("kit", "Owns a petrol mower"),
    ]


def test_a_keep_rule_on_the_general_role_raises_salience_and_drops_nothing():
    pets, tennis = learn(
        "I have a parrot. I have a racket.", role=build_role("general", {"keep": ["pets"]})
    ).facts
    assert pets.salience > learn("I have a parrot.").facts[0].salience
    assert tennis.salience == learn("I have a racket.").facts[0].salience


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("We finished chapter 4. My parents are splitting up.", ["Finished chapter 4"]),
        ("the field trip is on friday my dad lost his job we might have to move house", ["Field trip"]),
        ("We have a spelling test on Thursday. Tom got detention. I have dyslexia.", ["Spelling test"]),
        ("My mum is ill. We went to see the specialist. We can't afford the textbook.", []),
    ],
)
def test_a_group_learns_only_what_concerns_the_group(said, kept):
    proposal = propose(said, role="tutor", group="classroom-1")
    assert (texts([*proposal.facts, *proposal.events]), proposal.summary) == (kept, [])
