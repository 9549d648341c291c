"""A turn is ranked with the talk around it."""

import numpy as np
import pytest

from memory.models import Passage, ProfileFact
from memory.providers.embedder import search_embedder
from memory.search.corpus import read_corpus, read_similarity
from memory.search.index import embed_missing, index_items
from tests.memory.search.test_search import FILLER, turns


def exchange(*said):
    return [
        {"role": ("assistant", "user")[number % 2], "content": words} for number, words in enumerate(said)
    ]


@pytest.mark.parametrize(
    ("question", "answer", "query"),
    [
        ("What colour did you paint the nursery?", "Sage, in the end.", "colour of the nursery"),
        ("which team does your daughter play for", "the harriers", "my daughter's team"),
        (
            "Rest matters as much as the running does, so leave a day between the hard ones. " * 7
            + "Which brand of shoes do you run in?",
            "Saucony, mostly.",
            "brand of my running shoes",
        ),
    ],
)
def test_an_answer_is_found_by_its_question_when_only_the_person_is_searched(anna, question, answer, query):
    anna.talk(*FILLER)
    anna.send(messages=exchange(question, answer, "How was the weekend?", "Quiet, thanks."))
    embed_missing(anna.id)
    hit = anna.search(query, kinds=["turn"], roles=["user"])[0]
    assert hit["text"] == answer
    assert hit["score_parts"]["answer"] > 0


def test_the_end_of_one_conversation_lends_nothing_to_the_start_of_the_next(anna):
    anna.send(messages=exchange("Hello.", "Hello there.", "What colour did you paint the nursery?"))
    anna.send(messages=[{"role": "user", "content": "The nursery school rang about fees."}])
    embed_missing(anna.id)
    hit = anna.search("colour of the nursery", kinds=["turn"], roles=["user"])[0]
    assert "fees" in hit["text"]
    assert (hit["score_parts"]["answer"], hit["score_parts"]["neighbours"]) == (0, 0)


def test_a_statement_comes_before_a_question_on_the_same_subject(anna):
    anna.talk(*FILLER, "Is the pool open on Sundays?")
    anna.talk(*FILLER, "The pool is open on Sundays, it turns out.")
    assert turns(anna, "Is the pool open on Sundays?")[0] == "The pool is open on Sundays, it turns out."


def test_a_turn_is_found_by_the_fact_that_was_learned_from_it(anna):
    anna.talk(*FILLER, "I work at Halloran and Webb.")
    fact = ProfileFact.objects.get(sources__turn__text__contains="Halloran")
    fact.text = "Is a solicitor at a law firm"
    fact.save()
    index_items([fact])
    embed_missing(anna.id)
    hit = anna.search("solicitor or lawyer", kinds=["turn"])[0]
    assert "Halloran" in hit["text"]
    assert hit["score_parts"]["learned"] > 0


def test_passages_that_come_or_go_between_the_two_scans_shift_no_others_cosine(anna):
    anna.talk(*FILLER)
    embedder = search_embedder()
    corpus, vector = read_corpus(anna.id, embedder.name, turns=True), embedder.embed(["garden fence"])[0]
    expected = read_similarity(anna.id, corpus, embedder.name, vector)
    Passage.objects.filter(id=corpus.ids[1]).delete()
    anna.talk("Our puppy chewed the sofa.")
    assert not np.isnan(expected[1])
    expected[1] = np.nan
    np.testing.assert_array_equal(read_similarity(anna.id, corpus, embedder.name, vector), expected)
