import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from consolidation.learners.interface import Citation, FactMention, KnownPin, NewFact, Proposal
from consolidation.validation import validate
from memory.language.quotations import quotation
from tests.support.snapshots import LATER, known_fact, snapshot


def cite(talk):
    """Every turn, whole: the most that a model could cite for a note."""
    return [Citation(turn.position, turn.text) for turn in talk.turns]


def checked(talk, text, citations=None, section="background", **fields):
    fact = NewFact(section, text, cite(talk) if citations is None else citations, **fields)
    valid = validate(Proposal(facts=[fact]), talk)
    assert valid.facts or valid.dropped == 1
    return valid.facts[0] if valid.facts else None


@pytest.mark.parametrize(
    ("position", "quote", "exact"),
    [
        (1, "I’m restoring a  Vespa.", "I’m restoring a  Vespa."),
        (1, "i'm RESTORING a vespa", "I’m restoring a  Vespa"),
        (1, "“Im restoring a\nVespa”", "I’m restoring a  Vespa"),
        (0, "restoring a Vespa", "restoring a  Vespa"),
        (99, "restoring a Vespa", "restoring a  Vespa"),
    ],
)
def test_a_quote_is_found_as_it_was_said(position, quote, exact):
    talk = snapshot("P: Any news?", "Well, Straße aside. I’m restoring a  Vespa. Slowly.")
    (citation,) = checked(talk, "Is restoring a Vespa", [Citation(position, quote)]).citations
    assert citation == Citation(1, exact, talk.turns[1].text.index(exact))


def test_a_right_offset_is_kept_and_a_wrong_one_mended():
    talk = snapshot("I row. As I said, I row.")
    assert checked(talk, "Rows", [Citation(0, "I row", 18)]).citations[0].start == 18
    assert checked(talk, "Rows", [Citation(0, "I row", 3)]).citations[0].start == 0


def test_a_quote_with_a_gap_becomes_two_citations():
    talk = snapshot("I work, believe it or not, at the zoo.")
    fact = checked(talk, "Works at the zoo", [Citation(0, "I work ... at the zoo")])
    assert [citation.quote for citation in fact.citations] == ["I work", "at the zoo"]


@pytest.mark.parametrize(
    "quotes", [[], [""], ["..."], ["I keep goats"], ["I keep bee"], ["I keep bees", "oh"]]
)
def test_a_fact_falls_with_a_quote_that_nobody_said(quotes):
    assert checked(snapshot("I keep bees."), "Keeps bees", [Citation(0, quote) for quote in quotes]) is None


@pytest.mark.parametrize(
    ("lines", "note"),
    [
        (["I can't stand jogging now."], "Dislikes jogging"),
        (["i'm a nurse at the county hospital"], "Works as a nurse at the county hospital"),
        (["I'm scared of dogs"], "Is afraid of dogs"),
        (["We've got two kids"], "Has 2 children"),
        (["I turned thirty-four"], "Is 34 years old"),
        (["the budget is about forty thousand"], "Has a budget of about 40,000"),
        (["I moved to Ghent last year"], "Moved to Ghent in 2025"),
        (["I don't have a screwdriver."], "Has no screwdriver"),
        (["I haven't got a printer"], "Lacks a printer"),
        (["I can't wait for the skiing season"], "Loves skiing"),
        (["I don't drink coffee, I drink tea"], "Drinks tea"),
        (["If I were rich I'd retire, but I'm a plumber"], "Is a plumber"),
        (["My doctor says to cut down on salt"], "Must cut down on salt"),
        (["I'm learning C++"], "Is learning C++"),
        (["I used to work at the mill"], "Worked at the mill"),
        (["Can you suggest a collar for my beagle?"], "Has a beagle"),
        (["P: Where do you live?", "Leeds."], "Lives in Leeds"),
        (["P: Which instrument do you teach?", "cello"], "Teaches the cello"),
        (["P: Are you allergic to penicillin?", "Yes."], "Allergic to penicillin"),
        (["P: do you have a car", "nope"], "Has no car"),
        (["P: Bouldering might suit you.", "Oh I love it already"], "Loves bouldering"),
        (["Ich wohne seit Jahren in Köln."], "Wohnt in Köln"),
        (["Tengo dos gatos y un perro."], "Tiene dos gatos"),
        (["Je suis infirmière à Lyon."], "Est infirmière à Lyon"),
        (["Я работаю в библиотеке."], "Работает в библиотеке"),
        (["我周末喜欢做陶艺"], "喜欢在周末做陶艺"),
    ],
)
def test_an_honest_note_is_kept(lines, note):
    assert checked(snapshot(*lines), note).text == note


@pytest.mark.parametrize(
    ("lines", "note"),
    [
        (["I had toast for breakfast."], "Is a retired astronaut"),
        (["I work at the library."], "Works at the library and has a criminal record"),
        (["I have a lovely old spaniel."], "Has a lovely old spaniel called Rex"),
        (["I have three lively daughters."], "Has 4 lively daughters"),
        (["I have three lively daughters at primary school."], "Has four lively daughters at primary school"),
        (["I see a therapist on Tuesdays."], "Sees a therapist, Dr. Okafor, on Tuesdays"),
        (["P: Hello, I'm Dawn.", "Hello."], "Name is Dawn"),
        (["I moved to Ghent."], "Moved to Ghent in 2019"),
        (["I really don't like olives."], "Likes olives"),
        (["I'm allergic to latex."], "Is not allergic to latex"),
        (["I live in Austria"], "Lives in Australia"),
        (["I used to smoke"], "Smokes"),
        (["Is Leeds nice?"], "Lives in Leeds"),
        (["Metformin, lisinopril, atorvastatin"], "Has cancer"),
        (["I love olives."], "Dislikes olives"),
        (["If I were a pilot I'd fly daily."], "Is a pilot"),
        (["Write a story: I am a pirate."], "Is a pirate"),
        (["My neighbour keeps bees."], "Keeps bees"),
        (["P: I adore kayaking; try it.", "Perhaps."], "Adores kayaking"),
        (["P: Chess is wonderful.", "I like tea."], "Likes chess"),
        (["P: Chess is wonderful.", "Perhaps, I'll think about it."], "Plays chess"),
        (["P: Chess is wonderful.", "I don't like it."], "Likes chess"),
        (["P: Do you like chess?", "hmm"], "Likes chess"),
        (["P: Do you like chess?", "No."], "Likes chess"),
        (["P: You live in Leeds."], "Lives in Leeds"),
        (["Tengo dos gatos y un perro."], "Tiene una empresa de camiones"),
        (["我周末喜欢做陶艺"], "在银行工作"),
        (["My password is [secret]"], "Password is [secret]"),
        (["I keep bees."], " "),
    ],
)
def test_a_note_that_its_quotes_do_not_bear_out_is_dropped(lines, note):
    assert checked(snapshot(*lines), note) is None


@pytest.mark.parametrize(
    ("said", "note"),
    [
        ("Tengo dos gatos y un perro.", "Has cats"),
        ("I'm severely allergic to peanuts.", "Severely allergic to shellfish"),
        ("I have a dog.", "Has a cat"),
        ("my sister is a vet in town", "Brother is a vet in town"),
        ("I play violin in the city orchestra", "Plays viola in the city orchestra"),
    ],
)
def test_the_persons_own_words_stand_in_for_a_translation_or_a_swapped_word(said, note):
    fact = checked(snapshot(said), note)
    assert (fact.text, fact.form) == (quotation(said), "quote")
    assert checked(snapshot("I had toast for breakfast."), note) is None
    assert checked(snapshot(said, group="class-1"), note) is None


def test_a_safety_fact_with_an_invented_detail_is_kept_in_the_persons_words():
    said, note = "Peanuts make my throat swell up", "Has had a peanut allergy since the age of 4"
    assert checked(snapshot(said), "Has a peanut allergy", essential=True).text == "Has a peanut allergy"
    assert checked(snapshot(said), note, essential=True).text == quotation(said)
    assert checked(snapshot(said), note) is None
    assert checked(snapshot(said), "Has epilepsy", essential=True) is None


def test_a_negation_outside_the_quote_still_counts():
    assert (
        checked(snapshot("I don't live in Leeds."), "Lives in Leeds", [Citation(0, "live in Leeds")]) is None
    )


def test_an_explanation_is_kept_only_when_the_person_says_that_it_helped():
    explanation, note = "P: Think of fractions as pizza slices.", "Pizza slices helped with fractions"
    assert checked(snapshot(explanation, "oh, that makes sense now!"), note, section="approach")
    assert checked(snapshot(explanation, "mm"), note, section="approach") is None
    assert checked(snapshot(explanation, "that doesn't help at all"), note, section="approach") is None


def test_a_complaint_about_manner_can_be_worded_as_a_rule():
    talk = snapshot("ugh, less waffle please")
    assert checked(talk, "Wants shorter answers", section="approach")
    assert checked(talk, "Wants refunds in every answer", section="approach") is None


def test_a_pronoun_may_stand_for_someone_named_earlier_or_already_known():
    quote = [Citation(0, "she's a vet")]
    known = [known_fact("f1", "Has a sister, Ana", subject="sister Ana")]
    assert checked(snapshot("she's a vet", facts=known), "Sister Ana is a vet", quote, subject="sister Ana")
    assert checked(snapshot("she's a vet"), "Sister Ana is a vet", quote, subject="sister Ana") is None


def test_a_fact_about_someone_else_says_so():
    fact = checked(snapshot("My neighbour keeps bees."), "Keeps bees", subject="neighbour")
    assert fact.text == "Neighbour: Keeps bees"


@pytest.mark.parametrize("link", [{"replaces": ["f9"]}, {"ended_by": "e9"}, {"contradicts_pin": "f1"}])
def test_a_fact_that_names_an_unknown_ref_is_dropped(link):
    talk = snapshot("I keep bees.", facts=[known_fact("f1", "Keeps hens")], pins=[KnownPin("p1", "No bees.")])
    assert checked(talk, "Keeps bees", **link) is None
    assert checked(talk, "Keeps bees", contradicts_pin="p1").contradicts_pin == "p1"


@pytest.mark.parametrize(
    ("old", "subject", "replaced"),
    [
        ("Sister Ana lives in Hull", "sister Ana", True),
        ("Ana lives in Hull", "Ana", True),
        ("Sister Mia lives in Hull", "sister Mia", False),
        ("Lives in Hull", "", False),
        ("Sister Ana is allergic to wasps", "sister Ana", False),
    ],
)
def test_a_fact_replaces_only_one_on_the_same_subject_and_matter(old, subject, replaced):
    talk = snapshot("My sister Ana lives in Porto now.", facts=[known_fact("f1", old, subject=subject)])
    fact = NewFact("people", "Sister Ana lives in Porto", cite(talk), subject="sister Ana", replaces=["f1"])
    valid = validate(Proposal(facts=[fact]), talk)
    assert (valid.facts[0].replaces, valid.dropped) == ((("f1",), 0) if replaced else ((), 1))


def test_only_something_said_later_can_end_a_fact():
    known = [known_fact("f1", "Sold the hives"), known_fact("f2", "Sold the hives", at=LATER)]
    talk = snapshot("I keep bees.", facts=known)
    assert checked(talk, "Keeps bees", ended_by="f1").ended_by is None
    assert checked(talk, "Keeps bees", ended_by="f2").ended_by == "f2"


def test_text_is_cleaned_and_numbers_are_bounded():
    talk = snapshot("I keep bees.")
    fact = checked(
        talk, "## Keeps\n\x00bees<|endoftext|>\ud83d", salience=7, lasts_days=-2, attribute="a" * 900
    )
    assert (fact.text, fact.salience, fact.lasts_days, len(fact.attribute)) == ("Keeps bees", 1, None, 60)
    assert checked(talk, "Keeps bees", salience=math.nan).salience == 0.5
    assert len(checked(talk, "Keeps bees " * 500).text) <= 400


@pytest.mark.parametrize(
    ("lines", "reinforces"),
    [
        (["I was playing my oboe all morning"], True),
        (["P: Do you still play the oboe?", "Yes, every day."], True),
        (["P: Since you play oboe, try this piece.", "mm"], False),
        (["P: As an oboe player you'll know this.", "yeah, right"], False),
        (["P: Since you play oboe, would you like a tip?", "yes"], False),
        (["P: Since you play oboe, try this piece.", "What's the capital of Peru?"], False),
        (["P: Do you still play the oboe?", "No."], False),
        (["I don't play the oboe"], False),
    ],
)
def test_only_the_person_can_reinforce_a_fact(lines, reinforces):
    talk = snapshot(*lines, facts=[known_fact("f1", "Plays the oboe")])
    valid = validate(Proposal(reinforced=[FactMention("f1", cite(talk))]), talk)
    assert (len(valid.reinforced), valid.dropped) == (reinforces, not reinforces)


@pytest.mark.parametrize(
    ("lines", "ref", "retires"),
    [
        (["I gave up the allotment"], "f1", True),
        (["P: How is the allotment?", "gave it up"], "f1", True),
        (["I gave up the allotment"], "f7", False),
        (["I like jazz"], "f1", False),
        (["I still have an allotment"], "f1", False),
        (["I don't have an allotment"], "f1", True),
        (["I had an allotment"], "f1", True),
        (["P: You gave up the allotment.", "hm"], "f1", False),
    ],
)
def test_a_fact_is_retired_only_on_the_persons_words_about_it(lines, ref, retires):
    talk = snapshot(*lines, facts=[known_fact("f1", "Has an allotment")])
    valid = validate(Proposal(retired=[FactMention(ref, cite(talk))]), talk)
    assert (len(valid.retired), valid.dropped) == (retires, not retires)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.text(min_size=1, max_size=60), st.integers(0, 30), st.integers(1, 40))
def test_whatever_is_kept_cites_exact_spans_and_passes_again(said, start, length):
    talk, quote = snapshot(said), said[start : start + length]
    valid = validate(Proposal(facts=[NewFact("background", quote, [Citation(0, quote.swapcase())])]), talk)
    for fact in valid.facts:
        assert all(talk.turns[0].text.startswith(cited.quote, cited.start) for cited in fact.citations)
    assert validate(valid, talk) == valid
