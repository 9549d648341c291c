"""The checks as a whole, and what is left of them for a learner that judges meaning itself."""

import pytest

from consolidation.learners.builtin import classifier
from consolidation.learners.interface import Citation, FactMention, NewEvent, NewFact, Proposal
from consolidation.validation import validate
from memory.language.quotations import quotation
from memory.providers.embedder import LocalEmbedder, local_embedder
from tests.benchmarks.ungrounded import FOLDER, is_wrong, read_cases, verdict
from tests.support.snapshots import known_fact, snapshot

LINES = ["P: Any injuries?", "Um, my my left knee gets, uh, cranky.", "P: I'll send you some stretches."]
QUESTION, ANSWER, PROMISE = (Citation(n, line.removeprefix("P: "), 0) for n, line in enumerate(LINES))
KNEE = "my left knee gets cranky"


def reasons(proposal, **known):
    talk = snapshot(*LINES, facts=[known_fact("f1", "Runs on trails")], **known)
    return [refusal.reason for refusal in validate(proposal, talk, by_meaning=False).refusals]


@pytest.fixture
def no_embedding(monkeypatch):
    monkeypatch.setattr(local_embedder(), "embed", lambda texts: pytest.fail("Something was embedded."))


@pytest.mark.parametrize("name", ["true", "ungrounded"])
def test_few_of_the_benchmarks_proposals_are_judged_wrongly(name):
    wrong = [case for case in read_cases(FOLDER / f"{name}.jsonl") if is_wrong(case, verdict(case))]
    assert len(wrong) <= 2, wrong


@pytest.mark.parametrize(
    ("text", "citations", "refused"),
    [
        (quotation(KNEE), [ANSWER], []),
        (quotation(KNEE, asked="Any injuries?"), [QUESTION, ANSWER], []),
        (quotation(KNEE, about="Runs on trails"), [ANSWER], []),
        (quotation(KNEE, asked="Any regrets?"), [QUESTION, ANSWER], ["misquoted"]),
        (quotation("my right knee gets cranky"), [ANSWER], ["misquoted"]),
        (quotation("send you some stretches"), [ANSWER, PROMISE], ["misquoted"]),
        (KNEE, [ANSWER], ["misquoted"]),
    ],
)
def test_a_quotation_may_leave_words_out_but_put_none_in(no_embedding, text, citations, refused):
    proposal = Proposal(facts=[NewFact("constraints", text, citations, form="quote")])
    assert reasons(proposal) == refused
    assert reasons(proposal, group="club") == (refused or ["not_for_a_group"])


def test_the_exact_checks_mind_who_spoke_and_trust_what_was_judged(no_embedding):
    promise = NewEvent("commitment", quotation(PROMISE.quote), [PROMISE], by="assistant", form="quote")
    assert reasons(Proposal(events=[promise], retired=[FactMention("f1", [ANSWER])])) == []
    assert reasons(Proposal(retired=[FactMention("f1", [PROMISE])])) == ["wrong_speaker"]
    assert reasons(Proposal(facts=[NewFact("goals", "Stretches", [PROMISE], basis="agreed")])) == [
        "wrong_speaker"
    ]
    assert reasons(Proposal(facts=[NewFact("goals", "Knee hurts after 5 miles", [ANSWER])])) == [
        "unknown_number"
    ]


def test_a_quotation_costs_no_embedding(no_embedding):
    facts = [NewFact("constraints", quotation(KNEE), [ANSWER], form="quote")]
    assert len(validate(Proposal(facts=facts), snapshot(*LINES)).facts) == 1


def checked(text, said, cited=None, **fields):
    fact = NewFact("constraints", text, [Citation(0, cited or said)], **fields)
    return validate(Proposal(facts=[fact]), snapshot(said))


def test_a_nearby_day_does_not_excuse_a_distant_year():
    said = "I keep bees. I went shopping yesterday."
    assert checked("Has kept bees since 1987", said, "I keep bees.").refusals[0].reason == "unknown_number"
    assert checked("Went shopping on 1 March 2026", said, "I went shopping yesterday.").refusals == []


def test_the_sentence_that_stands_in_for_a_note_is_tidied_and_short():
    said = f"I'm allergic to penicillin and um I found that out {'on a long and very dull trip ' * 15}abroad."
    (fact,) = checked("Is allergic to Amoxil and penicillin", said, essential=True).facts
    assert fact.text.startswith("“I'm allergic to penicillin and I found")
    assert len(fact.text) <= 300


def test_with_no_embedder_a_note_in_other_words_is_kept_as_a_quotation(monkeypatch, tmp_path):
    monkeypatch.setattr(classifier, "local_embedder", lambda: LocalEmbedder("missing/model", tmp_path))
    assert [fact.text for fact in checked("Is vegetarian", "I never eat meat.").facts] == [
        "“I never eat meat.”"
    ]
