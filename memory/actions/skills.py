"""Attempts at a skill that are given from outside, and corrections of any attempt."""

from datetime import datetime, timedelta

from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.corrections import correct_tracked
from memory.actions.forgetting import lock_item
from memory.actions.items import keepable_text, save_new_point, writable
from memory.db.transactions import atomic
from memory.errors import Conflict, OverLimit, Refused
from memory.models import Origin, Store, TimelineEvent
from memory.over_time.attempt_text import HELP_CHARACTERS, NAME_CHARACTERS, attempt_text

Kind = TimelineEvent.Kind


@atomic
def record_attempt(
    store: Store, name: str, outcome: str, *, helped_by: str = "", at: datetime | None = None, actor: Actor
) -> TimelineEvent:
    if writable(store).is_group:
        raise Conflict("A skill is one person's. Post it to a member's store.", code="group")
    name, at = _keepable(store, name, "name", NAME_CHARACTERS), at or timezone.now()
    helped_by = helped_by and _keepable(store, helped_by, "helped_by", HELP_CHARACTERS)
    day = at.astimezone(store.zone).date()
    # A quiz's answers may all bear one time. `said_at` keeps them in the order in which they came.
    ties = store.events.filter(kind=Kind.ATTEMPT, happened_at=at).order_by("said_at")
    said_at = last.said_at + timedelta(microseconds=1) if (last := ties.last()) else at
    attempt = TimelineEvent(
        store=store,
        kind=Kind.ATTEMPT,
        origin=Origin.STATED,
        text=attempt_text(name, _checked(outcome), helped_by),
        name=name,
        given_name=name,
        outcome=outcome,
        helped_by=helped_by,
        happened_at=at,
        said_at=said_at,
        confirmed_at=at,
        starts_on=day,
        ends_on=day,
    )
    return save_new_point(attempt, actor)


@atomic
def correct_attempt(
    attempt: TimelineEvent, outcome: str, *, version: int | None = None, actor: Actor
) -> TimelineEvent:
    lock_item(attempt)
    if attempt.kind != Kind.ATTEMPT:
        raise Conflict("Only an attempt at a skill has an outcome.", code="not_an_attempt", field="outcome")
    text = attempt_text(attempt.given_name, _checked(outcome), attempt.helped_by)
    return correct_tracked(attempt, text, outcome=outcome, version=version, actor=actor)


def _checked(outcome: str) -> str:
    if outcome not in TimelineEvent.Outcome.values:
        raise Refused(f"The outcomes are: {', '.join(TimelineEvent.Outcome.values)}.", field="outcome")
    return outcome


def _keepable(store: Store, text: str, field: str, longest: int) -> str:
    text = keepable_text(store, text, field=field)
    if len(text) > longest:
        raise OverLimit(f"This is past the limit of {longest} characters.", field=field)
    return text
