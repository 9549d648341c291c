"""Whether a PAL may get in touch first, and telling a runtime that it has a reason to."""

from datetime import date, datetime

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.context.due import to_announce_in
from memory.db.transactions import atomic, lock_store
from memory.errors import Conflict, Refused
from memory.models import Audit, Origin, Store, TimelineEvent
from memory.search.same_matter import mentions_among

_MOST_COMPARED = 25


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
    # A dated plan first, so that it is the one that stands for the other mentions of its matter.
    for due in sorted(to_announce_in(lock_store(store), now), key=lambda due: due.event.ends_on is None):
        event = store.events.get(id=due.event.id)
        if not _was_announced_in_other_words(event, since=due.due_on):
            record(store, Audit.FOLLOW_UP_ANNOUNCED, actor=actor, target=event)
        event.announced_on = now.astimezone(store.zone).date()
        event.save(update_fields=["announced_on"])


def _was_announced_in_other_words(event: TimelineEvent, since: date) -> bool:
    """A plan that is told twice may be learned twice. One that a runtime has posted stands for itself."""
    if event.origin == Origin.STATED:
        return False
    announced = event.store.events.filter(announced_on__gte=since).exclude(id=event.id)
    latest = list(announced.order_by("-announced_on", "id")[:_MOST_COMPARED])
    return bool(latest and mentions_among(event, latest, (), any_day=False))
