import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.language.clauses import clauses, sentences


def test_sentences_end_at_stops_and_lines_but_not_at_abbreviations():
    text = "I saw Dr. Lee. It cost $3.50! Why?\nno idea 好的。谢谢"
    assert [span.of(text) for span in sentences(text)] == [
        "I saw Dr. Lee.",
        "It cost $3.50!",
        "Why?",
        "no idea 好的。",
        "谢谢",
    ]


@pytest.mark.parametrize(
    "expected",
    [
        ["I collect teapots", " ", "and my wife hates them."],
        ["I left", ", ", "I work at the library now."],
        ["I'll run on Tuesdays", ", ", "but meetings keep landing there."],
        [
            "um so i work nights",
            " ",
            "i have two kids",
            " ",
            "and uh my sister lives in york",
            " ",
            "can you help",
        ],
        ["i have a quiz on monday", " ", "and then on sunday i'm racing"],
        ["My sister and I went to Rome."],
        ["Last week, I bought a car."],
        ["If I were a pilot, I'd fly daily."],
        ["i think i lost the book i bought for her"],
        ["I like fish and chips."],
    ],
)
def test_a_clause_makes_one_statement(expected):
    text = "".join(expected)
    assert [span.of(text) for span in clauses(text)] == expected[::2]


@settings(derandomize=True, max_examples=300, database=None)
@given(
    st.lists(
        st.sampled_from(
            ["i", "my", "dog", "is", "and", "but", "um", "if", ",", ".", ";", "-", "—", "\n", "陶。"]
        )
    )
)
def test_clauses_are_in_order_and_cover_every_word(pieces):
    text = " ".join(pieces)
    spans = clauses(text)
    covered = [index for span in spans for index in range(*span)]
    assert covered == sorted(set(covered))
    assert {index for index, character in enumerate(text) if character.isalnum()} <= set(covered)
