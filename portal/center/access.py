"""The person's gates: from an id in a URL to something of their own. Anything else is missing."""

from typing import TypeVar
from uuid import UUID

from django.db.models import Model, Q, QuerySet
from django.utils.translation import gettext as _

from memory.errors import Missing
from memory.forgetting.contents import Item
from memory.models import Conversation, OffLimitsTopic, PinnedMemory, ProfileFact, Store, TimelineEvent
from portal.models import CenterVisit

M = TypeVar("M", bound=Model)


class Gone(Missing):
    def __init__(self) -> None:
        super().__init__("page")
        self.message = _("This is not here. It may have been forgotten or deleted already.")


def stores_open_to(visit: CenterVisit) -> QuerySet[Store]:
    stores = Store.objects.filter(participant=visit.store.participant_id)
    if visit.key and visit.key.pal_ids is not None:
        stores = stores.filter(pal__public_id__in=visit.key.pal_ids)
    return stores.select_related("pal", "participant").order_by("pal__name", "id")


def own_facts(store: Store) -> QuerySet[ProfileFact]:
    """The store's, and those that the person gave to groups."""
    return ProfileFact.objects.filter(Q(store=store) | Q(contributor=store))


def own_events(store: Store) -> QuerySet[TimelineEvent]:
    return TimelineEvent.objects.filter(Q(store=store) | Q(contributor=store))


def access_item(store: Store, fact_id: UUID | None = None, event_id: UUID | None = None) -> Item:
    return _one(own_facts(store), fact_id) if fact_id else _one(own_events(store), event_id)


def access_event(store: Store, event_id: UUID) -> TimelineEvent:
    return _one(own_events(store), event_id)


def access_note(store: Store, pin_id: UUID) -> PinnedMemory:
    return _one(store.pins.filter(author=PinnedMemory.Author.PERSON), pin_id)


def access_conversation(store: Store, conversation_id: UUID) -> Conversation:
    return _one(store.conversations.all(), conversation_id)


def access_topic(store: Store, topic_id: UUID) -> OffLimitsTopic:
    return _one(store.topics.all(), topic_id)


def _one(rows: QuerySet[M], row_id: UUID | None) -> M:
    if row := rows.filter(pk=row_id).first():
        return row
    raise Gone
