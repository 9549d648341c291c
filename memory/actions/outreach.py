"""Whether a PAL may get in touch first, and telling a runtime that it has a reason to."""

from datetime import datetime

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.context.due import due_in, is_to_be_announced
from memory.db.transactions import atomic, lock_store
from memory.errors import Conflict, Refused
from memory.models import Audit, Store, TimelineEvent


@atomic
def set_outreach(store: Store, on: bool, *, actor: Actor) -> None:
    """Once the person has turned it off, nobody else can turn it on."""
    if lock_store(store).is_group:
        raise Refused("Outreach is chosen on a person's store, not on a group's.", field="outreach")
    declined = not on if actor.kind == "person" else store.outreach_declined
    if on and declined:
        raise Conflict(
            "The person turned outreach off in the memory center, and only they can turn it on again.",
            code="outreach_declined",
        )
    if (on, declined) == (store.outreach, store.outreach_declined):
        return
    store.outreach, store.outreach_declined = on, declined
    store.save(update_fields=["outreach", "outreach_declined"])
    record(store, Audit.OUTREACH_TURNED_ON if on else Audit.OUTREACH_TURNED_OFF, actor=actor)


@atomic
def announce_follow_ups(store: Store, now: datetime, *, actor: Actor) -> None:
    """Queue a `follow_up_due` for each that has had none. The lock makes a second worker find none left."""
    # What is being learned may settle one. And a learner saves events as it read them, without the mark.
    if lock_store(store).runs.filter(state__in=["pending", "running"]).exists():
        return
    for due in due_in(store, now):
        if is_to_be_announced(due, now):
            store.events.filter(id=due.event.id).update(announced_on=now.astimezone(store.zone).date())
            record(store, Audit.FOLLOW_UP_ANNOUNCED, actor=actor, target=TimelineEvent(id=due.event.id))
