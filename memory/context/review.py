"""What waits for a developer's review, across an account. It reads only.

Each list is read from an index that holds only its own rows, so it costs no more in a large account.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Prefetch, QuerySet, UUIDField
from django.db.models.functions import Coalesce

from memory.context.approvals import Item
from memory.models import Account, Flag, PinnedMemory, ProfileFact, Source, TimelineEvent
from memory.models.learned import CONFLICT_TO_REVIEW, OBSERVED_EVENT_TO_REVIEW, OBSERVED_FACT_TO_REVIEW

_ITEM = Coalesce("fact", "event", output_field=UUIDField())


@dataclass(frozen=True)
class ReviewList:
    """Facts and events, newest first."""

    parts: list[QuerySet[Any, Any]]
    """Each gives rows of a time and an item's id, newest first."""

    def ids(self, most: int) -> list[UUID]:
        rows = [row for part in self.parts for row in part[:most]]
        return [item_id for _, item_id in sorted(rows, key=lambda row: row[0], reverse=True)[:most]]

    def __getitem__(self, wanted: slice) -> list[Item]:
        ids = self.ids(wanted.stop)[wanted]
        sources = Source.objects.shown().select_related("turn__conversation")
        parts = (
            Prefetch("sources", sources.order_by("-turn__role", "-turn__said_at", "turn__order", "start")),
            Prefetch("flags", Flag.objects.select_related("member")),
        )
        found: dict[UUID, Item] = {}
        for items in (ProfileFact.objects.select_related("contradicts"), TimelineEvent.objects.all()):
            found |= (
                items.select_related("store__pal", "store__participant").prefetch_related(*parts).in_bulk(ids)
            )
        return [found[item_id] for item_id in ids if item_id in found]


def flagged_in(account: Account) -> ReviewList:
    """An item is listed once, by its latest flag."""
    later = Flag.objects.alias(item_id=_ITEM).filter(
        item_id=OuterRef("item_id"), created_at__gt=OuterRef("created_at")
    )
    flags = account.flags.annotate(item_id=_ITEM).exclude(Exists(later))
    return ReviewList([flags.order_by("-created_at", "id").values_list("created_at", "item_id")])


def pin_conflicts_in(account: Account, at: datetime) -> ReviewList:
    # Not a join: PostgreSQL would then expect few conflicts, and read and sort them all.
    in_force = ~Exists(PinnedMemory.objects.filter(id=OuterRef("contradicts"), expires_at__lte=at))
    return _newest_first(account, ProfileFact.objects.current(at).filter(CONFLICT_TO_REVIEW, in_force))


def observations_in(account: Account, at: datetime) -> ReviewList:
    facts = ProfileFact.objects.current(at).filter(OBSERVED_FACT_TO_REVIEW)
    return _newest_first(
        account, facts, TimelineEvent.objects.without_tracked().filter(OBSERVED_EVENT_TO_REVIEW)
    )


def _newest_first(account: Account, *parts: QuerySet[Any]) -> ReviewList:
    own = (items.filter(store__account=account).order_by("-received_at", "id") for items in parts)
    return ReviewList([items.values_list("received_at", "id") for items in own])
