"""What a group learns: its setting, and the items that wait for staff to approve them."""

from django.db.models import Q

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.db.queue import queue_upkeep
from memory.db.transactions import atomic, bump_revision, lock_store, reload
from memory.errors import Conflict, Refused
from memory.forgetting.contents import Item
from memory.forgetting.guards import rejection_digests
from memory.models import Audit, ProfileFact, Store, TimelineEvent


@atomic
def set_learning(store: Store, learning: str, *, actor: Actor) -> None:
    """Nothing is deleted, and what waits for approval goes on waiting."""
    if not lock_store(store).is_group:
        raise Refused("Only a group has this setting. Pause a person's store instead.", field="learning")
    if store.learning != learning:
        store.learning = learning
        store.save(update_fields=["learning"])
        bump_revision(store)
        record(store, Audit.LEARNING_CHANGED, actor=actor, target=None, **{learning: 1})


@atomic
def approve_item(item: Item, *, actor: Actor) -> None:
    """It is served from now on, for every member who said it, and what it replaces becomes history."""
    _lock(item)
    if not item.awaits_approval:
        return
    if item.in_history:
        raise Conflict("Something newer has replaced this.", code="not_current")
    for twin in item.twins().filter(awaits_approval=True):
        for rivals in (twin.store.facts, twin.store.events):
            for rival in rivals.filter(id__in=twin.will_close):
                _close(rival, twin)
    # Confirmed, so that learning from the conversation again does not reword what staff have read.
    confirmed_by = item.confirmed_by if actor.kind == "system" else item.Confirmer.DEVELOPER
    item.twins().update(awaits_approval=False, will_close=[], confirmed_by=confirmed_by)
    item.awaits_approval = False
    bump_revision(item.store)
    action = Audit.FACT_APPROVED if isinstance(item, ProfileFact) else Audit.EVENT_APPROVED
    record(item.store, action, actor=actor, target=item)


@atomic
def reject_item(item: Item, *, actor: Actor) -> None:
    """The group never gets it from those words. The members' own memories are untouched."""
    _lock(item)
    if not item.awaits_approval:
        raise Conflict("This is not waiting for approval. Forget it instead.", code="not_waiting")
    twins = type(item).objects.filter(
        Q(id=item.id) | Q(id__in=item.twins().values("id"), awaits_approval=True)
    )
    for twin in twins:
        # By its turns and not its wording: another "Spelling test" may well be approved.
        _, *turns = rejection_digests(twin.text, [source.turn for source in twin.sources.all()])
        item.store.rejections.create(digests=turns)
    action = Audit.FACT_REJECTED if isinstance(item, ProfileFact) else Audit.EVENT_REJECTED
    record(item.store, action, actor=actor, target=item)
    twins.delete()
    bump_revision(item.store)
    queue_upkeep(item.store)


def close_twins(item: Item) -> None:
    """An item has been replaced or settled. Do the same to other members' rows of it."""
    twins = item.twins().exclude(id__in=[item.replaced_by_id or item.id])
    twins.update(**{name: getattr(item, name) for name in item.CLOSING_FIELDS})


def _close(rival: Item, successor: Item) -> None:
    if rival.in_history:
        return
    if isinstance(rival, ProfileFact):
        until = max(successor.confirmed_at, rival.valid_from)
        rival.close(until, successor if isinstance(successor, ProfileFact) else None)
    elif isinstance(successor, TimelineEvent) and successor.follow_up and successor.kind == rival.kind:
        rival.supersede(successor)
    else:
        rival.follow_up = TimelineEvent.FollowUp.RESOLVED
        rival.save(update_fields=["follow_up"])
    close_twins(rival)


def _lock(item: Item) -> None:
    lock_store(item.store)
    reload(item, "item")
