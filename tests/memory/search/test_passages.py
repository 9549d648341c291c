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
        assert 0 < len(passages.opening(text, block).of(text)) <= passages.PAL_OPENING


def test_a_title_ends_no_sentence_and_a_short_sentence_joins_the_next():
    text = "Oh. I saw Dr. Rao about my knee. It is healing well, she says."
    (block,) = passages.blocks(text)
    assert [cut.of(text) for cut in passages.statements(text, block)] == [
        "Oh. I saw Dr. Rao about my knee.",
        "It is healing well, she says.",
    ]
