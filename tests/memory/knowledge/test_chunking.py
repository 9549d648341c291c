from hypothesis import given, settings
from hypothesis import strategies as st

from memory.knowledge.chunking import chunks, texts_to_embed
from memory.knowledge.reading import Block

SENTENCES = [f"Sentence number {n} tells of the harbour and its {n * 7} boats." for n in range(60)]


def texts(*blocks):
    return [chunk.text for chunk in chunks(blocks)]


def test_short_blocks_share_a_passage_but_not_across_a_heading_or_a_page():
    blocks = [Block("One.", ("A", "B"), 1), Block("Two.", ("A", "B"), 1), Block("Three.", ("A", "B"), 2)]
    found = chunks([*blocks, Block("Four.", ("A",), 2)], "https://shop.example/")
    assert [(each.text, each.heading, each.page) for each in found] == [
        ("One.\nTwo.", "A > B", 1),
        ("Three.", "A > B", 2),
        ("Four.", "A", 2),
    ]


def test_a_long_paragraph_is_cut_between_sentences_and_three_passages_fit_the_budget():
    found = texts(Block(" ".join(SENTENCES)))
    assert all(any(sentence in text for text in found) for sentence in SENTENCES)
    assert len("\n\n".join(sorted(found, key=len)[-3:])) <= 3000
    assert min(map(len, found)) > 400


def test_every_part_of_a_long_row_names_the_row_and_the_column():
    found = texts(Block(f"Plan: Pro; Price: $20; Terms: {' '.join(SENTENCES)}; Support: By phone"))
    assert len(found) > 3
    assert all(text.startswith("Plan: Pro; ") for text in found)
    assert all("Terms: Sentence" in text for text in found if "harbour" in text)
    assert all(part in " ".join(found) for part in ("Price: $20", "Support: By phone", *SENTENCES))


def test_every_sentence_is_embedded_under_its_heading():
    embedded = texts_to_embed(" ".join(SENTENCES[:15]), "Town > Port")
    assert all(text.startswith("Port: ") and len(text) < 420 for text in embedded)
    assert " ".join(text.removeprefix("Port: ") for text in embedded) == " ".join(SENTENCES[:15])


@settings(max_examples=60, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "é ", "b. ", "k: ", "; k: ", "\n", " ", "。"]), st.integers(1, 600)),
        max_size=8,
    )
)
def test_any_text_is_kept_in_passages_that_fit_and_can_be_embedded(runs):
    text = "".join(piece * count for piece, count in runs)
    found = texts(Block(text))
    assert all(0 < len(each) < 1000 and texts_to_embed(each, "") for each in found)
    assert all("".join(found).count(letter) >= text.count(letter) for letter in "aéb")


def test_a_few_words_left_over_join_the_passage_before_or_borrow_its_last_sentence():
    start = f"{SENTENCES[0]} Install all of the tools"
    assert texts(Block(start, page=1), Block("before building.", page=2)) == [f"{start}\nbefore building."]
    assert texts(Block("red", page=1), Block("green", page=2)) == ["red", "green"]
    full = "a" * 930 + ". The harbour is closed on Sundays and holidays."
    assert texts(Block(full), Block("See above for more.")) == [
        full,
        "The harbour is closed on Sundays and holidays.\nSee above for more.",
    ]
    assert texts(Block(full), Block("Plan: Pro; Price: $20")) == [full, "Plan: Pro; Price: $20"]
