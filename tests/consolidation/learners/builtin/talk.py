"""A conversation put through the built-in learner and validation, with no database."""

from datetime import UTC, datetime, timedelta
from functools import partial

from consolidation.learners.builtin import BuiltInLearner
from consolidation.learners.interface import KnownEvent, KnownFact
from consolidation.validation import validate
from tests.support import snapshots

MONDAY = datetime(2024, 3, 11, 10, tzinfo=UTC)
WEDNESDAY, THURSDAY, FRIDAY = (MONDAY + timedelta(days=days) for days in (2, 3, 4))
JUNE = datetime(2024, 6, 3, 10, tzinfo=UTC)


snapshot = partial(snapshots.snapshot, at=MONDAY)


def learn(*lines, **parts):
    taken = snapshot(*lines, **parts)
    return validate(BuiltInLearner().propose(taken), taken, by_meaning=False)


def propose(*lines, **parts):
    """Unvalidated, for tests that the learner itself holds back."""
    return BuiltInLearner().propose(snapshot(*lines, **parts))


def remembered(*lines, at=MONDAY, **parts):
    """What a later snapshot would hold of this conversation."""
    proposal = learn(*lines, at=at, **parts)
    facts = [
        KnownFact(f"f{number}", fact.section, fact.text, at, fact.subject, fact.attribute)
        for number, fact in enumerate(proposal.facts)
    ]
    events = [
        KnownEvent(
            f"e{number}",
            event.kind,
            event.text,
            at,
            event.starts_on,
            event.ends_on,
            event.by,
            event.follow_up,
        )
        for number, event in enumerate(proposal.events)
    ]
    assert facts or events
    return {"facts": facts, "events": events}


def texts(items):
    return [item.text for item in items]


def everything(proposal):
    return " ".join(texts([*proposal.facts, *proposal.events, *proposal.summary])).lower()
