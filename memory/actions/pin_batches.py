"""Pins that come many at a time. A preview and the save that follows it both go by `PinPlanner`."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import Any

from memory import limits
from memory.access.actors import Actor
from memory.actions.pins import change_pin, lock_pins, pin_memory
from memory.db.transactions import atomic
from memory.errors import OverLimit
from memory.models import Pal, PinnedMemory, PinOwner
from memory.screening.secrets import mask_text
from memory.text.imported import ImportedPin, same_words_key


class Verdict(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    SAME = "same"
    EXPIRED = "expired"
    NO_ROOM = "no_room"


@dataclass(frozen=True)
class PinStep:
    verdict: Verdict
    pin: PinnedMemory
    """The pin as it would be afterwards. It is a copy, and is not saved."""
    changes: dict[str, Any] = field(default_factory=dict)

    @property
    def saves(self) -> bool:
        return self.verdict in (Verdict.NEW, Verdict.CHANGED)


class PinPlanner:
    """Works out what rows would do to one store's or PAL's pins. It touches no database."""

    def __init__(self, held: Iterable[PinnedMemory], zone: tzinfo, now: datetime) -> None:
        self._held = {pin.id: pin for pin in held}
        self._zone, self._now = zone, now

    def plan(self, row: ImportedPin) -> PinStep:
        """What the row leaves blank stays as it is, so that a file cannot uncover a pin by an omission."""
        text, expires_at = mask_text(row.text), row.expires_at
        if expires_at and expires_at.tzinfo is None:
            expires_at = expires_at.replace(tzinfo=self._zone)
        own = [pin for pin in self._held.values() if pin.author == PinnedMemory.Author.DEVELOPER]
        words = same_words_key(text)
        twins = [pin for pin in own if same_words_key(pin.text) == words]
        candidates = [
            *(pin for pin in own if row.key and pin.key == row.key),
            *(pin for pin in twins if not (row.key and pin.key)),
        ]
        if not candidates:
            hidden = any(pin.hidden for pin in twins) if row.hidden is None else row.hidden
            return self._adding(PinnedMemory(text=text, key=row.key, hidden=hidden, expires_at=expires_at))
        pin = copy(candidates[0])
        wanted: dict[str, Any] = {"text": text, "key": row.key} if row.key else {}
        if row.hidden is not None:
            wanted["hidden"] = row.hidden
        if expires_at or row.never_expires:
            wanted["expires_at"] = expires_at
        changes = {name: value for name, value in wanted.items() if value != getattr(pin, name)}
        for name, value in changes.items():
            setattr(pin, name, value)
        return PinStep(Verdict.CHANGED if changes else Verdict.SAME, pin, changes)

    def assume(self, step: PinStep) -> PinStep:
        """Plan later rows as if this step had been saved."""
        if step.saves:
            self._held[step.pin.id] = step.pin
        return step

    def _adding(self, pin: PinnedMemory) -> PinStep:
        if not pin.is_in_force(self._now):
            return PinStep(Verdict.EXPIRED, pin)
        return PinStep(Verdict.NEW if len(self._held) < limits.PINS else Verdict.NO_ROOM, pin)


def plan_pins(owner: PinOwner, rows: Sequence[ImportedPin], zone: tzinfo, now: datetime) -> list[PinStep]:
    """A step for each row. Raises OverLimit unless all fit."""
    held = list(owner.pins.all())
    planner = PinPlanner(held, zone, now)
    steps = [planner.assume(planner.plan(row)) for row in rows]
    new, room = sum(step.verdict in (Verdict.NEW, Verdict.NO_ROOM) for step in steps), limits.PINS - len(held)
    if new > max(room, 0):
        holder = "PAL" if isinstance(owner, Pal) else "store"
        raise OverLimit(f"These are {new} new pins, and the {holder} has room for {max(room, 0)}.")
    return steps


def save_step(owner: PinOwner, step: PinStep, *, actor: Actor) -> None:
    """The caller has held the owner's lock since before it planned."""
    pin = step.pin
    if step.verdict == Verdict.NEW:
        pin_memory(owner, pin.text, key=pin.key, hidden=pin.hidden, expires_at=pin.expires_at, actor=actor)
    elif step.verdict == Verdict.CHANGED:
        change_pin(pin, **step.changes, actor=actor)


@atomic
def pin_many(
    owner: PinOwner, rows: Sequence[ImportedPin], *, zone: tzinfo, now: datetime, actor: Actor
) -> int:
    """Save all of them or none. Gives the number that were added or changed."""
    lock_pins(owner)
    # Counts the room first. Each row is then planned against what is saved, since a later one may change it.
    plan_pins(owner, rows, zone, now)
    saved = 0
    for row in rows:
        step = PinPlanner(owner.pins.all(), zone, now).plan(row)
        save_step(owner, step, actor=actor)
        saved += step.saves
    return saved
