import pytest

from memory.language.negation import is_negated


@pytest.mark.parametrize(
    "text", ["I don’t drive", "i dont drive", "Has no car", "Never drives", "I gave up wine"]
)
def test_a_denial_is_negated(text):
    assert is_negated(text)


@pytest.mark.parametrize("text", ["I can't wait", "No, I drive", "not only tea", "by the bus stop", "a knot"])
def test_words_that_only_look_like_a_denial_are_not(text):
    assert not is_negated(text)


def test_a_word_that_only_begins_like_a_negation_denies_nothing():
    assert not is_negated("I now keep notes in Norwegian")
