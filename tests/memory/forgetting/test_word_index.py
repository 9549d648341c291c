import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.forgetting.term_signatures import Signature, signature_of, terms_in
from memory.forgetting.word_index import WordIndex

PIECES = ["My", "dog", "DOGS", "O’Brien's", "café", "C++", "東京", "85,000", "85k", "07700 900123", "'ex'"]
MARKS = [" ", ", ", "-", "—", "\n", "“", "\u00a0", "/"]
TEXTS = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(MARKS)), max_size=6).map(
    lambda pairs: "".join(piece + mark for piece, mark in pairs)
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(TEXTS, max_size=5))
def test_it_finds_every_text_that_has_a_term(texts):
    index = WordIndex(enumerate(texts))
    for number, text in enumerate(texts):
        assert all(number in index.with_any([term]) for term in terms_in(text))


def test_it_leaves_out_the_texts_that_have_none():
    index = WordIndex(enumerate(["I keep bees.", "", "Beer?", "The BEE stung.", "I earn 85k."]))
    assert index.with_any(["bee"]) == [0, 3]
    assert index.with_any([], ["bee"]) == [0, 2, 3]
    assert index.stating([signature_of("Earns 85,000")]) == [4]


@pytest.mark.parametrize(("within", "found"), [(0, []), (1, []), (2, [2])])
def test_the_words_of_a_mention_may_lie_some_rows_apart(within, found):
    index = WordIndex(enumerate(["A cat.", "Oh?", "Juno.", "Hm.", "Hm.", "A cat."]))
    assert index.stating([Signature(frozenset({frozenset({"cat", "juno"})}))], within) == found
