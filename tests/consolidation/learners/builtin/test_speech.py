import pytest

from consolidation.learners.builtin.units import tidied
from memory.language.quotations import LONGEST
from tests.consolidation.learners.builtin.talk import learn, texts


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Um, I-I smoked in college, uh, a bit.", "I smoked in college, a bit."),
        ("I think if I'm- if I'm able to", "I think if I'm able to"),
        ("some ac-activity [chuckles] helps, you know, a lot", "some activity helps, a lot"),
        ("the the dog and, um, the cat", "the dog and the cat"),
    ],
)
def test_fillers_and_stutters_are_taken_out(said, kept):
    assert tidied(said) == kept


@pytest.mark.parametrize(
    "said",
    ["I re-read Duran Duran's story", "it was so-so, 10-100 at most", "I like her", "she had had enough"],
)
def test_what_only_looks_like_a_stutter_stays(said):
    assert tidied(said) == said


def test_a_quotation_is_two_sentences_at_most_and_never_too_long():
    rambling = " ".join(f"I have loved her {thing} for years, which she knows." for thing in ["soup"] * 9)
    proposal = learn(
        f"My aunt, who runs a cafe, is called Ines. {rambling}", "I love " + "very " * 70 + "old maps"
    )
    assert proposal.facts
    assert all(len(fact.text) <= LONGEST and fact.text.count(".") <= 2 for fact in proposal.facts)


def test_a_drawn_out_hum_is_read_like_any_other_word():
    assert texts(learn(f"P: M{'m' * 200}, where is home?", "I live in Leeds.").facts) == ["Lives in Leeds"]
