"""Pinned memories, of a store or of a whole PAL. Nothing but these actions and erasure ever changes one."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Count, Max
from django.utils import timezone

from memory import limits
from memory.access.actors import Actor
from memory.actions.audit import record
from memory.db.transactions import atomic, bump_revision, lock_store, reload
from memory.errors import Conflict, Forbidden, OverLimit, Refused
from memory.language.conflicts import contradicts
from memory.language.quotations import own_words
from memory.models import Audit, Pal, PinnedMemory, PinOwner, Store
from memory.screening.secrets import mask_text
from memory.text.cleaning import storable

Author = PinnedMemory.Author


def lock_pins(owner: PinOwner) -> None:
    if isinstance(owner, Pal):
        reload(owner, "PAL", lock=True)
    else:
        lock_store(owner)


def no_room(owner: PinOwner) -> OverLimit:
    holder = "PAL" if isinstance(owner, Pal) else "store"
    return OverLimit(f"A {holder} holds at most {limits.PINS} pins. Delete one first.", field="memory")


@atomic
def pin_memory(
    owner: PinOwner,
    text: str,
    *,
    key: str = "",
    hidden: bool = False,
    expires_at: datetime | None = None,
    actor: Actor,
) -> PinnedMemory:
    """Add a pin or, where `key` names one, update it."""
    lock_pins(owner)
    if key and (existing := owner.pins.filter(key=key).first()):
        return change_pin(existing, text=text, hidden=hidden, expires_at=expires_at, actor=actor)
    held = owner.pins.aggregate(count=Count("id"), last=Max("order"))
    if held["count"] >= limits.PINS:
        raise no_room(owner)
    pin = owner.pins.create(
        text=_pin_text(text),
        author=Author.PERSON if actor.kind == "person" else Author.DEVELOPER,
        key=key,
        hidden=hidden,
        expires_at=expires_at,
        order=(held["last"] or 0) + 1,
    )
    if isinstance(owner, Pal):
        record(owner.account_id, Audit.PAL_PIN_ADDED, actor=actor, target=pin)
    else:
        _note_conflicts(owner, pin)
        record(owner, Audit.PIN_ADDED, actor=actor, target=pin)
    return pin


@atomic
def change_pin(
    pin: PinnedMemory, *, version: int | None = None, actor: Actor, **changes: Any
) -> PinnedMemory:
    """Set any of `text`, `key`, `hidden` and `expires_at`. `version` is what the editor started from."""
    lock_pins(owner := pin.owner)
    reload(pin, "pinned memory")
    if (pin.author == Author.PERSON) != (actor.kind == "person"):
        raise Forbidden("A pin is changed only by the side that wrote it: the person or the developer.")
    if version is not None and version != pin.version:
        raise Conflict("Someone else changed this pin while you were editing it.", code="edit_conflict")
    old_text = pin.text
    for field, value in changes.items():
        setattr(pin, field, _pin_text(value) if field == "text" else value)
    pin.version += 1
    pin.save(update_fields=[*changes, "version"])
    if isinstance(owner, Pal):
        record(owner.account_id, Audit.PAL_PIN_CHANGED, actor=actor, target=pin)
        return pin
    if pin.text != old_text:
        _release_conflicts(owner, pin)
        _note_conflicts(owner, pin)
    record(owner, Audit.PIN_CHANGED, actor=actor, target=pin)
    return pin


@atomic
def move_pin(pin: PinnedMemory, *, to: int | None = None, by: int = 0, actor: Actor) -> None:
    """Move it among its author's pins: to a place counted from 0, or by so many places."""
    lock_pins(owner := pin.owner)
    reload(pin, "pinned memory")
    if pin.author != Author.DEVELOPER:
        raise Forbidden("The person's notes stay in the order in which they were written.")
    pins = list(owner.pins.filter(author=pin.author))
    old = pins.index(pin)
    new = min(max(old + by if to is None else to, 0), len(pins) - 1)
    if new == old:
        return
    pins.insert(new, pins.pop(old))
    for order, each in enumerate(pins, 1):
        each.order = order
    PinnedMemory.objects.bulk_update(pins, ["order"])
    if isinstance(owner, Pal):
        record(owner.account_id, Audit.PAL_PINS_ORDERED, actor=actor, target=owner)
    else:
        record(owner, Audit.PIN_CHANGED, actor=actor, target=pin)


@atomic
def unpin(pin: PinnedMemory, *, actor: Actor) -> None:
    lock_pins(owner := pin.owner)
    reload(pin, "pinned memory")
    if actor.kind == "person" and pin.author != Author.PERSON:
        raise Forbidden("Only the developer can remove the developer's pin.")
    if isinstance(owner, Pal):
        # The PAL is the target: once the pin has gone, its id would not say whose it was.
        record(owner.account_id, Audit.PAL_PIN_REMOVED, actor=actor, target=owner)
    else:
        record(owner, Audit.PIN_REMOVED, actor=actor, target=pin)
        _release_conflicts(owner, pin)
        bump_revision(owner)
    owner.pins.filter(id=pin.id).delete()


def opposing_pin(pins: Sequence[PinnedMemory], text: str) -> PinnedMemory | None:
    return next((pin for pin in pins if contradicts(pin.text, own_words(text))), None)


def _pin_text(text: str) -> str:
    text = storable(text)
    if not text.strip():
        raise Refused("A pin needs some text.", field="memory")
    if len(text) > limits.PIN_CHARACTERS:
        raise OverLimit(f"A pin holds at most {limits.PIN_CHARACTERS:,} characters.", field="memory")
    return mask_text(text)


def _note_conflicts(store: Store, pin: PinnedMemory) -> None:
    at = timezone.now()
    facts = store.facts.filter(ended="").unopposed(at).values_list("id", "text")
    opposed = [fact_id for fact_id, text in facts if contradicts(pin.text, own_words(text))]
    store.facts.filter(id__in=opposed).update(contradicts=pin)
    bump_revision(store)


def _release_conflicts(store: Store, pin: PinnedMemory) -> None:
    others = list(store.pins.exclude(id=pin.id))
    for fact in pin.conflicts.all():
        fact.contradicts = opposing_pin(others, fact.text)
        fact.save(update_fields=["contradicts"])
