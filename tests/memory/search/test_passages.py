from hypothesis import given, settings
from hypothesis import strategies as st

from memory.search import passages

PIECES = [
    "word ",
    "Dr. Ana ",
    "and i went ",
    ". ",
    "?",
    "\n",
    "。",
    "陶艺",
    " " * 500,
    "x" * 450,
    "so " * 200,
]


def letters(text):
    return "".join(filter(str.isalnum, text))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_cutting_loses_no_word_repeats_none_and_keeps_to_its_limits(text):
    blocks = passages.blocks(text)
    assert letters("".join(block.of(text) for block in blocks)) == letters(text)
    for block in blocks:
        statements = passages.statements(text, block)
        assert 0 < len(block.of(text)) <= passages.BLOCK
        assert letters("".join(cut.of(text) for cut in statements)) == letters(block.of(text))
        if len(text) > passages.SHORT_PAL_TURN:
            assert all(
                0 < len(cut.of(text)) <= passages.PAL_OPENING for cut in passages.pals_cuts(text, block)
            )


def test_a_long_turn_of_the_pals_keeps_its_opening_and_the_question_that_it_ends_on():
    advice = "Stretch for a minute before you set off, and walk the first mile. " * 8
    for ending, kept in (("Which knee is the sore one?", True), ("That is all there is to it.", False)):
        text = advice + ending
        (block,) = passages.blocks(text)
        opening, *others = (cut.of(text) for cut in passages.pals_cuts(text, block))
        assert advice.startswith(opening)
        assert others == [ending] * kept


def test_a_title_ends_no_sentence_and_a_short_sentence_joins_the_next():
    text = "Oh. I saw Dr. Rao about my knee. It is healing well, she says."
    (block,) = passages.blocks(text)
    assert [cut.of(text) for cut in passages.statements(text, block)] == [
        "Oh. I saw Dr. Rao about my knee.",
        "It is healing well, she says.",
    ]
