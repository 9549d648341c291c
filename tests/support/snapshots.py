"""Snapshots written as dialogue, for tests of learners and of validation."""

from datetime import UTC, datetime

from consolidation.learners.interface import KnownEvent, KnownFact, SaidTurn, Snapshot
from memory.roles import preset

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
EARLIER = datetime(2026, 1, 12, 9, tzinfo=UTC)
LATER = datetime(2026, 6, 15, 9, tzinfo=UTC)


def snapshot(*lines, role="general", at=MONDAY, **known):
    """Lines that start with "P: " are the PAL's, and the others the person's."""
    turns = [
        SaidTurn(position, "assistant" if line.startswith("P: ") else "user", line.removeprefix("P: "), at)
        for position, line in enumerate(lines)
    ]
    return Snapshot(preset(role) if isinstance(role, str) else role, turns, **known)


def known_fact(ref, text, *, section="background", at=EARLIER, **fields):
    return KnownFact(ref, section, text, at, **fields)


def known_event(ref, text, *, kind="plan", at=EARLIER, waiting=True, **fields):
    return KnownEvent(ref, kind, text, at, waiting=waiting, **fields)
