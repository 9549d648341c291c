import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.language.second_person import in_second_person

REWORDED = {
    "Said they are eleven years old": "You said you are eleven years old",
    "Got nine out of ten on their division quiz": "You got nine out of ten on your division quiz",
    "Is allergic to penicillin.": "You are allergic to penicillin.",
    "Doesn't eat meat": "You don't eat meat",
    "Still studies law": "You still study law",
    "No longer works at the bakery": "You no longer work at the bakery",
    "Finds remainders confusing": "You find remainders confusing",
    "Will run on Tuesday mornings": "You will run on Tuesday mornings",
    "Lives in Leeds and works at a bakery": "You live in Leeds and work at a bakery",
    "Has two cats and loves them": "You have two cats and love them",
    "Likes cats and dogs a lot": "You like cats and dogs a lot",
    "Has a sister who sings and works in York": "You have a sister who sings and works in York",
    "Likes Radiohead and their early albums": "You like Radiohead and their early albums",
    "Visited the neighbours at their cottage": "You visited the neighbours at their cottage",
    "Name is Tansy": "Your name is Tansy",
    "Older sister Ana is a nurse": "Your older sister Ana is a nurse",
    "Parents sold their house": "Your parents sold their house",
    "The user prefers short answers": "You prefer short answers",
    "The student's rabbit is called Biscuit": "Your rabbit is called Biscuit",
    "Wants the PAL to call them Annie": "You want Maya to call you Annie",
    "Worried about their exam": "Worried about your exam",
    "Talked about their quiz and pets. The PAL explained fractions.": (
        "You talked about your quiz and pets. Maya explained fractions."
    ),
    "Worked on the problem “They have 3 hats. Is their sum odd?”": (
        "You worked on the problem “They have 3 hats. Is their sum odd?”"
    ),
}
LEFT_ALONE = [
    "Board meeting",
    "Fractions test",
    "Classes on Monday",
    "Drinks with Sam",
    "Damaged parcel",
    "Diagnosed with asthma",
    "Left knee hurts",
    "Will is a vet",
    "Dana changed their job",
    "Lessons are paid for",
    "Plays chess with my dad",
    "“They said their dog bites”",
    "Wohnt in Köln",
    "住在东京",
]


@pytest.mark.parametrize("note", REWORDED)
def test_a_note_is_reworded_for_the_person(note):
    assert in_second_person(note, pal="Maya") == REWORDED[note]


@pytest.mark.parametrize("note", LEFT_ALONE)
def test_what_is_not_plainly_about_them_is_left_alone(note):
    assert in_second_person(note, pal="Maya") == note


def test_their_own_words_settle_whose_a_thing_is():
    note = "Sister lives with their mother"
    assert in_second_person(note, pal="Maya", said="My sister lives with my mother").endswith("your mother")
    assert in_second_person(note, pal="Maya").endswith("their mother")


def test_the_pals_promise_does_not_become_the_persons():
    assert (
        in_second_person("Will email them their label", pal="Sam", by_pal=True) == "Will email you your label"
    )


@given(
    st.lists(st.sampled_from([*" ".join(REWORDED).split(), "They", "also", ",", '"', "\n", ""])).map(" ".join)
)
def test_any_text_keeps_its_numbers_and_names(note):
    reworded = in_second_person(note, pal="Maya")
    assert all(reworded.count(word) == note.count(word) for word in ("3", "Leeds", "Biscuit"))
