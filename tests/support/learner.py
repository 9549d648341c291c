"""A learner that proposes just what a test gives it, unchecked, to test what is done with a proposal.

    learner.proposes(quote("My knee is bad."), observed("Rushes", "2/5"))
    anna.talk("My knee is bad.", "2/5")

Each change is a function of the snapshot. The same ones are proposed for every run until they are replaced.
"""

import pytest

from consolidation import pipeline
from consolidation.learners.interface import (
    Citation,
    FactMention,
    FollowUpChange,
    NewEvent,
    NewFact,
    Proposal,
    SummaryLine,
)
from memory.language.quotations import quotation
from memory.providers.chat import Usage


class ScriptedLearner:
    name = "scripted"
    judges_meaning = True

    def __init__(self):
        self.usage, self.changes = Usage(), ()

    def proposes(self, *changes):
        self.changes = changes

    def propose(self, snapshot):
        proposal = Proposal()
        for change in self.changes:
            name, made = change(snapshot)
            getattr(proposal, name).append(made)
        return proposal

    def touching(self, topics, texts):
        return set()


@pytest.fixture
def learner(monkeypatch):
    scripted = ScriptedLearner()
    monkeypatch.setattr(pipeline, "configured_learner", lambda *_: scripted)
    monkeypatch.setattr(pipeline, "validate", lambda proposal, *_, **__: proposal)
    return scripted


def note(text, *cited, kind=None, replaces=(), **fields):
    """A fact or, given a `kind`, an event. `replaces` names known facts by a word of theirs."""

    def make(snapshot):
        citations = _cite(snapshot, cited)
        if kind:
            return "events", NewEvent(kind, text, citations, **fields)
        refs = [_ref(snapshot.facts, word) for word in replaces]
        return "facts", NewFact(
            text=text, citations=citations, replaces=refs, **{"section": "background"} | fields
        )

    return make


def quote(words, *, asked="", **fields):
    return note(quotation(words, asked=asked), *filter(None, (asked, words)), form="quote", **fields)


def observed(text, *cited, **fields):
    return note(text, *cited, basis="observed", **fields)


def reinforced(word, *cited):
    return lambda snapshot: ("reinforced", FactMention(_ref(snapshot.facts, word), _cite(snapshot, cited)))


def retired(word, *cited):
    return lambda snapshot: ("retired", FactMention(_ref(snapshot.facts, word), _cite(snapshot, cited)))


def resolved(word, *cited):
    return lambda snapshot: (
        "follow_ups",
        FollowUpChange(_ref(snapshot.events, word), "resolved", _cite(snapshot, cited)),
    )


def summary(text, *cited):
    return lambda snapshot: ("summary", SummaryLine(text, _cite(snapshot, cited)))


def _ref(known, word):
    return next(item.ref for item in known if word in item.text)


def _cite(snapshot, cited):
    turns = [next(turn for turn in snapshot.turns if words in turn.text) for words in cited]
    return [Citation(t.position, words, t.text.index(words)) for t, words in zip(turns, cited, strict=True)]
