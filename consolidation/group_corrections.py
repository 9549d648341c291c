"""A member's correction of a group's item is their own text, so it waits until it has passed the gate."""

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.sharing import note_may_be_shared
from memory.access.actors import SYSTEM
from memory.actions.approvals import approve_item
from memory.context.approvals import Item, waiting_in
from memory.db.transactions import atomic, lock_store
from memory.models import Origin, Store


def release_corrections(store: Store) -> None:
    """In a group that learns freely, share those that are the group's business. The rest wait for staff."""
    if store.is_group and store.learning == Store.Learning.ON:
        for item in (waiting.item for waiting in waiting_in(store)):
            if item.origin == Origin.CORRECTED and note_may_be_shared(item.text, VectorCache()):
                _release(store, item)


@atomic
def _release(store: Store, item: Item) -> None:
    learns_freely = lock_store(store).learning == Store.Learning.ON
    if learns_freely and type(item).objects.filter(id=item.id, version=item.version).exists():
        approve_item(item, actor=SYSTEM)
