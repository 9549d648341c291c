import pytest

from memory.language.negation import is_negated, negated_terms


@pytest.mark.parametrize(
    "text", ["I don’t drive", "i dont drive", "Has no car", "Never drives", "I gave up wine"]
)
def test_a_denial_is_negated(text):
    assert is_negated(text)


@pytest.mark.parametrize("text", ["I can't wait", "No, I drive", "not only tea", "by the bus stop", "a knot"])
def test_words_that_only_look_like_a_denial_are_not(text):
    assert not is_negated(text)


def test_a_negation_reaches_to_the_end_of_its_clause():
    assert negated_terms("I like tea. I don't drink coffee or wine, but I love juice") == {
        "drink",
        "coffe",
        "wine",
    }


def test_a_word_that_only_begins_like_a_negation_denies_nothing():
    assert negated_terms("I now keep notes in Norwegian") == set()
