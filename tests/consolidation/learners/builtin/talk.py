"""A conversation put through the built-in learner and validation, with no database."""

from datetime import UTC, datetime, timedelta

from consolidation.learners.builtin import BuiltInLearner
from consolidation.learners.interface import KnownEvent, KnownFact, SaidTurn, Snapshot
from consolidation.validation import validate
from memory.roles import preset

MONDAY = datetime(2024, 3, 11, 10, tzinfo=UTC)
WEDNESDAY, THURSDAY, FRIDAY = (MONDAY + timedelta(days=days) for days in (2, 3, 4))
JUNE = datetime(2024, 6, 3, 10, tzinfo=UTC)


def snapshot(*lines, role="general", at=MONDAY, **known):
    """A line that starts with "PAL: " is the PAL's."""
    turns = [
        SaidTurn(
            position, "assistant" if line.startswith("PAL: ") else "user", line.removeprefix("PAL: "), at
        )
        for position, line in enumerate(lines)
    ]
    return Snapshot(preset(role) if isinstance(role, str) else role, turns, **known)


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
