"""Saving the readings that a conversation gave."""

from collections.abc import Sequence
from datetime import timedelta

from consolidation.applying.tracked import save_tracked
from consolidation.applying.writer import CitedWords, ItemWriter
from consolidation.learners.interface import NewReading, Proposal
from memory.models import TimelineEvent


def apply_readings(writer: ItemWriter, proposal: Proposal) -> None:
    save_tracked(writer, TimelineEvent.Kind.READING, [_event(writer, new) for new in proposal.readings])


def add_readings(writer: ItemWriter, readings: Sequence[NewReading]) -> None:
    save_tracked(writer, TimelineEvent.Kind.READING, [_event(writer, new) for new in readings], afresh=False)


def _event(writer: ItemWriter, new: NewReading) -> tuple[TimelineEvent, CitedWords]:
    evidence = writer.evidence(new.citations)
    said_at = evidence.last_said.astimezone(writer.conversation.zone)
    event = TimelineEvent(
        text=new.text,
        given_name=new.name,
        given_value=new.value,
        given_unit=new.unit,
        happened_at=said_at - (said_at.date() - new.on if new.on else timedelta()),
    )
    return event, evidence
