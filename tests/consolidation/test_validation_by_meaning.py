"""The checks as a whole, and what is left of them for a learner that judges meaning itself."""

import pytest

from consolidation.learners.interface import Citation, FactMention, NewEvent, NewFact, Proposal
from consolidation.validation import validate
from memory.language.quotations import quotation
from memory.providers.embedder import local_embedder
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
