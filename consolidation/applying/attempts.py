"""Saving the attempts at skills that a conversation showed."""

from collections.abc import Sequence
from datetime import timedelta

from consolidation.applying.tracked import save_tracked
from consolidation.applying.writer import ItemWriter
from consolidation.learners.interface import NewAttempt
from memory.models import TimelineEvent


def apply_attempts(writer: ItemWriter, attempts: Sequence[NewAttempt]) -> None:
    if not writer.rows.snapshot.keeps_attempts:
        return
    found = []
    in_order = sorted(attempts, key=lambda new: max((c.position, c.start or 0) for c in new.citations))
    for place, new in enumerate(in_order):
        evidence = writer.evidence(new.citations)
        event = TimelineEvent(
            text=new.text,
            given_name=new.skill,
            outcome=new.outcome,
            helped_by=new.helped_by,
            basis=new.basis,
            happened_at=evidence.last_said,
        )
        # Turns that came without times all have one, so `said_at` has to keep the attempts in order.
        found.append(
            (event, evidence._replace(first_said=evidence.last_said + timedelta(microseconds=place)))
        )
    save_tracked(writer, TimelineEvent.Kind.ATTEMPT, found)
