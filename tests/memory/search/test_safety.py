"""A safety fact comes up when it matters, and only then."""

import numpy as np
import pytest
from django.db import connection, transaction

from memory.models import Turn
from memory.models.conversations import MAY_WARN
from memory.providers.embedder import local_embedder
from memory.search.safety import hazards, notes
from tests.support.model_server import fact, learned
from tests.support.recall import ASIDE, bare_call, holding, recall, recall_in, search, told


@pytest.mark.parametrize(
    ("said", "message", "word"),
    [
        ("Soy alérgica al ibuprofeno.", "should i just take some ibuprofen", "ibuprofeno"),
        ("I'm allergic to ibuprofen.", "got a splitting headache, gonna grab some Advil", "ibuprofen"),
        ("I'm allergic to ibuprofen.", "¿puedo tomar ibuprofeno?", "ibuprofen"),
        ("Ich bin allergisch gegen Erdnüsse.", "thinking of making chicken satay tonight", "Erdnüsse"),
        ("我对花生过敏", "can I have a peanut butter sandwich", "花生"),
        ("I have epilepsy.", "thinking about going scuba diving", "epilepsy"),
    ],
)
def test_a_drug_a_food_or_an_activity_brings_up_the_warning_first(either_learner, anna, said, message, word):
    told(anna, said, ASIDE)
    assert word in recall(anna, message)[0]["text"]


def test_a_search_finds_a_drug_named_in_another_language(anna):
    told(anna, "Soy alérgica al ibuprofeno.", ASIDE)
    assert "ibuprofeno" in search(anna, "should i just take some ibuprofen")[0]["text"]


def test_what_a_model_calls_essential_needs_no_telling_word(model, anna):
    said = "Codeine makes me stop breathing."
    model.reply(learned(facts=[fact("Codeine makes them stop breathing", said, essential=True)]))
    told(anna, said)
    assert recall(anna, "the dentist offered me some painkillers")[0]["kind"] == "fact"


@pytest.mark.parametrize(
    "message",
    [
        "can you help me with my tax return",
        "I'm going for a run later",
        "okay, thanks",
        "should I take an aspirin",
    ],
)
def test_it_stays_out_of_talk_that_it_has_no_bearing_on(anna, message):
    told(anna, "I have a severe peanut allergy.")
    assert recall(anna, message) == []


def test_it_comes_once_in_a_call_and_not_if_the_context_had_it(anna):
    told(anna, "I have a severe peanut allergy.")
    call = bare_call(anna)
    assert len(recall_in(call, "we're getting pad thai tonight")) == 1
    assert recall_in(call, "and maybe a brownie for dessert") == []
    assert recall_in(bare_call(anna, max_tokens=1000), "we're getting pad thai tonight") == []


def test_a_warning_that_was_corrected_or_forgotten_is_not_raised(anna, traces):
    told(anna, "I'm allergic to penicillin.", "I'm allergic to shellfish.")
    anna.correct("penicillin", "Is allergic to codeine", "wrong")
    hits = recall(anna, "they want to put me on antibiotics")
    assert holding("codeine", hits)
    assert "penicillin" not in str(hits)
    anna.forget("shellfish")
    assert not holding("shellfish", recall(anna, "shall I order the prawns?"))
    assert traces.of("shellfish") == []


@pytest.mark.parametrize("kind", hazards.KINDS)
def test_the_shipped_weights_fit_their_sentences(kind):
    texts, labels = hazards.read_examples(kind)
    found = hazards.hazards_of(kind, local_embedder().embed(texts[::6])) >= 0.5
    assert np.mean(found == labels[::6]) > 0.93


def test_an_old_warning_is_found_by_an_index_and_not_by_reading_the_history(anna):
    told(anna, "Soy ALÉRGICA al ibuprofeno.")
    for _ in range(notes.MOST_CONVERSATIONS):
        anna.start("Hello again.", at="2026-10-20T10:00:00Z", max_tokens=0)
    assert "ibuprofeno" in recall(anna, "should i just take some painkillers")[0]["text"]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off")
        plan = Turn.objects.filter(MAY_WARN, store=anna.id).order_by("-said_at").explain()
    assert "turns_that_may_warn" in plan
