import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.forgetting.mentions import find_mentions, mentions, similar
from memory.forgetting.term_signatures import Signature, signature_of, signature_of_subject
from memory.text.markers import FORGOTTEN
from memory.text.spans import Span, replace

# A note, what goes with it, and what stays.
NOTES = [
    ("Earns 85,000 a year", ["$85k is good", "With 85000 you can save"], ["I walked 85 miles"]),
    ("Phone number is 07700 900123", ["So that's 07700900123?", "+447700900123"], ["Call 07700 900456"]),
    ("Walks 10,000 steps", ["my 10,000 steps"], ["The car was 10k"]),
    ("Has type 2 diabetes", ["my diabetes"], ["Which type of pasta feeds 2 people?"]),
    ("Is pregnant", ["How is the pregnancy going?"], ["The pregnancy of an elephant is long"]),
    ("Works as a nurse at St Mary's", ["I'm a nurse", "St Mary's is busy"], ["The nurse was kind"]),
    ("Birthday is 3 May", ["my birthday is May 3rd"], ["I bought 3 apples"]),
    ("Teapots are a passion", ["a teapot"], ["passion fruit"]),
    (
        "Collects teapots",
        ["your teapot collection", "I bought a teapot in Kyoto", "TEAPOTS!"],
        ["I collect my kids at three", "I like tea"],
    ),
    (
        "Allergic to cats",
        ["your cat allergy", "im allergic to cats", "Cats set off my allergies"],
        ["I'm allergic to penicillin", "My neighbour has a cat"],
    ),
    ("Has a peanut allergy", ["I can't eat peanuts"], ["I have a pollen allergy", "I'm allergic to cats"]),
    (
        "Sister Ana is a nurse",
        ["Ana works as a nurse", "my sister is a nurse", "How is Ana's nursing job?"],
        ["Ana lives in Oslo", "My sister Ana is visiting", "The nurse was kind"],
    ),
    ("Ana lives in Oslo", ["Oslo is cold"], ["Ana is a nurse", "I live in Leeds"]),
    (
        "Brother Tom repairs harpsichords",
        ["a harpsichord"],
        ["Tom is tall", "My brother called", "I repair bikes"],
    ),
    ("Has a dog called Rex", ["Rex ate my shoe", "how is rex"], ["I called the vet", "Hot dogs for lunch"]),
    ("has a cat named biscuit", ["Biscuit is asleep"], ["I named the file"]),
    ("Lives in Leeds", ["Leeds is rainy", "i moved to leeds"], ["I live for football"]),
    ("Lives in New York", ["back in new york"], ["I have a new bike", "I live for football"]),
    ("Lives in Reading", ["I live in Reading"], ["I love reading"]),
    ("Works at Google", ["my Google badge"], ["I work late"]),
    ("Is a nurse", ["I'm a nurse", "i work as a nurse", "Since you're a nurse"], ["My sister is a nurse"]),
    ("Smokes", ["I smoke", "your smoking", "I'm a smoker"], ["The smoke alarm rang"]),
    ("Is vegetarian", ["a vegetarian dish for you"], ["I like vegetables"]),
    ("Likes coffee", ["I love coffee", "I drink coffee daily"], ["I like tea", "The coffee table broke"]),
    ("Plays the violin", ["as a violinist"], ["I play chess"]),
    ("Favourite colour is teal", ["I painted it teal"], ["My favourite film is Up", "What colour is it?"]),
    ("Has three children", ["my 3 kids"], ["I have three bikes"]),
    ("Is 34 years old", ["I'm 34", "as a 34 year old"], ["My son is six years old"]),
    ("Mother has diabetes", ["my mum is diabetic"], ["My mother has a garden"]),
    (
        "Goes running in the park every Sunday morning",
        ["my run in the park"],
        ["I sleep in on Sunday mornings"],
    ),
    ("Is writing a novel about zorblatts", ["the zorblatt chapter"], ["I'm writing an email"]),
    ("The user collects teapots.", ["a teapot"], ["The user guide", "I collect stamps"]),
    ("Neighbour keeps bees", ["the bees next door"], ["My neighbour is loud", "I keep forgetting"]),
    ("Tiene una colección de teteras", ["compré dos teteras"], ["tiene una casa de campo"]),
    ("我收集茶壶", ["你的茶壶很漂亮"], ["我收集邮票", "我喜欢喝茶"]),
    ("ティーポットを集めています", ["ティーポットを買った"], ["本を読んでいます"]),
]

SUBJECTS = [
    ("my ex", ["My ex called", "your ex-husband"], ["the next example"]),
    ("daniel", ["Daniel's car"], ["David's car"]),
    ("my sister's wedding", ["My sister's wedding is in May"], ["My sister is tall", "a wedding cake"]),
    ("I smoke", ["I smoke ten a day"], ["The smoke alarm rang"]),
    ("i live in leeds", ["Leeds is rainy"], ["I live for football"]),
    ("my job", ["I hate my job"], ["Good job!"]),
    ("my trip to Kyoto", ["Kyoto was lovely"], ["My trip to Rome"]),
    ("", [], ["anything at all"]),
]

# The person speaks after "U:", the PAL after "P:". What stands between « and » goes.
CONVERSATIONS = [
    (
        "Collects teapots",
        ["U:I live in Leeds and «I collect teapots»", "P:«What a fine collection!» How is Leeds?"],
    ),
    ("Lives in Leeds", ["U:«i live in leeds» and i collect teapots"]),
    ("Neighbour keeps bees", ["U:«My neighbour keeps bees» and can't eat gluten"]),
    ("Neighbour can't eat gluten", ["U:My neighbour keeps bees and «can't eat gluten»"]),
    (
        "Sister Ana is a nurse",
        ["U:My sister Ana lives in Oslo. «She's a nurse.»", "P:«Nursing is hard work.» Oslo is lovely."],
    ),
    (
        "Sister Ana is a nurse",
        ["P:What does Ana do?", "U:«She's a nurse.»", "P:I see.", "U:The school nurse rang."],
    ),
    ("Allergic to cats", ["P:Do you have any allergies?", "U:«Cats.»", "P:«I'll remember the cats.»"]),
    (
        "Allergic to cats",
        ["U:«I'm allergic to cats.» I'm allergic to penicillin.", "P:A penicillin allergy matters."],
    ),
    (
        "Allergic to cats",
        ["U:«I'm allergic to cats.»", "P:«Then avoid homes with a cat.»", "U:Fine.", "P:Draw a cat."],
    ),
    (
        "Collects teapots",
        ["U:«I collect teapots.» I collect my kids at three.", "P:Then collect your kids first."],
    ),
]


def keyed(term):
    return hashlib.blake2s(term.encode(), key=b"test").hexdigest()


def without(lines, found):
    return [replace(text, found.get(index, []), FORGOTTEN) for index, (_, text) in enumerate(lines)]


def words_left(text):
    return [word for word in text.replace(FORGOTTEN, " ").split() if word not in ("and", ".")]


@pytest.mark.parametrize(("note", "goes", "stays"), NOTES, ids=[note for note, *_ in NOTES])
def test_a_note_takes_its_mentions_and_leaves_its_neighbours(note, goes, stays):
    signature = signature_of(note)
    assert [text for text in [note, *goes, *stays] if mentions([signature], text)] == [note, *goes]


@pytest.mark.parametrize(("subject", "goes", "stays"), SUBJECTS, ids=[subject for subject, *_ in SUBJECTS])
def test_a_spoken_subject_takes_its_mentions(subject, goes, stays):
    assert [text for text in goes + stays if mentions([signature_of_subject(subject)], text)] == goes


@pytest.mark.parametrize("transform", [None, keyed])
@pytest.mark.parametrize(("note", "script"), CONVERSATIONS)
def test_only_the_clauses_that_state_or_echo_it_go(note, script, transform):
    lines = [
        ("user" if line[0] == "U" else "assistant", line[2:].replace("«", "").replace("»", ""))
        for line in script
    ]
    signature = signature_of(note).mapped(transform or str)
    left = without(lines, find_mentions([signature], lines, transform=transform))
    wanted = [" ".join(piece.rpartition("»")[2] for piece in line[2:].split("«")) for line in script]
    assert list(map(words_left, left)) == list(map(words_left, wanted))


def test_known_sources_go_even_in_other_words_and_make_the_reply_an_echo():
    lines = [("user", "They make me sneeze. I like jazz."), ("assistant", "Cats can do that. Jazz is great.")]
    found = find_mentions([signature_of("Allergic to cats")], lines, known={0: [Span(0, 20)]})
    assert without(lines, found) == ["[forgotten] I like jazz.", "[forgotten] Jazz is great."]


def test_the_subject_never_suffices():
    signature = signature_of("Keeps alpacas", subject="neighbour Zbigniew")
    assert mentions([signature], "the alpacas")
    assert not mentions([signature], "Zbigniew, my neighbour, is away")
    assert not mentions([signature_of("Zbigniew teaches", subject="Zbigniew")], "Zbigniew is away")


def test_a_correction_keeps_what_its_new_text_says():
    signature = signature_of("Plays viola in Leeds", keep="Plays violin in Leeds")
    assert mentions([signature], "my viola")
    assert not mentions([signature], "I play violin in Leeds")


def test_a_quote_adds_the_persons_own_words_for_a_paraphrased_note():
    signature = signature_of("Has a pet", quotes=["I adopted an axolotl"])
    assert mentions([signature], "feeding the axolotl")


def test_a_wide_quote_does_not_take_its_other_half():
    signature = signature_of("Collects teapots", quotes=["I live in Leeds and I collect teapots"])
    assert not mentions([signature], "I live in Leeds")


def test_a_hashed_signature_holds_no_word_and_survives_json():
    hashed = signature_of("Collects teapots").mapped(keyed)
    saved = json.dumps(hashed.as_json())
    assert "teapot" in signature_of("Collects teapots").terms
    assert "teapot" not in saved
    assert Signature.from_json(json.loads(saved)) == hashed
    assert mentions([hashed], "a teapot", transform=keyed)


def test_a_marker_is_not_a_mention():
    assert not mentions([signature_of_subject("secrets")], "my password is [secret]")


@pytest.mark.parametrize(
    ("text", "same", "siblings"),
    [
        (
            "Allergic to cats",
            ["Has a cat allergy"],
            ["Allergic to dogs", "Has a cat", "Sister is allergic to cats"],
        ),
        ("Collects teapots", ["Has a teapot collection", "Is a collector of teapots"], ["Collects stamps"]),
        (
            "Lives in Leeds",
            ["Resides in Leeds", "Is living in Leeds"],
            ["Lives in York", "Works in Leeds", "Was born in Leeds"],
        ),
        (
            "Sister Ana is a nurse",
            ["Sister Ana works as a nurse"],
            ["Sister Ana is a doctor", "Sister Eva is a nurse", "Is a nurse"],
        ),
        ("Plays viola", ["Plays the viola"], ["Plays violin"]),
        ("Has two children", ["Has 2 kids"], ["Has three children"]),
        ("Is a physician", ["Is a doctor"], ["Is a nurse"]),
    ],
)
def test_a_paraphrase_is_similar_and_a_sibling_statement_is_not(text, same, siblings):
    assert similar(text, same + siblings) == [True] * len(same) + [False] * len(siblings)


PIECES = [text for note, goes, stays in NOTES for text in (note, *goes, *stays)]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=3).map(". ".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS, st.lists(st.tuples(st.sampled_from(["user", "assistant"]), TEXTS), max_size=4))
def test_any_note_gives_spans_in_range_and_the_same_spans_when_hashed(note, lines):
    signatures = [signature_of(note, quotes=[note]), signature_of_subject(note)]
    found = find_mentions(signatures, lines)
    for index, spans in found.items():
        assert all(0 <= span.start < span.end <= len(lines[index][1]) for span in spans)
    assert find_mentions([each.mapped(keyed) for each in signatures], lines, transform=keyed) == found


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.from_regex(r"z[bdgl][aeiou]{2}[kmx][aou]rp", fullmatch=True),
    st.sampled_from(
        [
            "Collects {}",
            "Has a dog called {}",
            "Sister works at {}",
            "Is allergic to {}",
            "{}",
            "Likes {} a lot",
            "{} is the name of the boat",
            "Hobby: {}",
        ]
    ),
    TEXTS,
)
def test_a_made_up_word_that_is_the_point_is_left_nowhere(word, note, other):
    lines = [("user", f"{other} {word}"), ("assistant", f"{word.title()}s, you say? {other}")]
    left = without(lines, find_mentions([signature_of(note.format(word))], lines))
    assert word not in " ".join(left).lower()
