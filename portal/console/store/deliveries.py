"""What went out to a PAL. A delivery holds ids only, so what has since been forgotten is a stub."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from memory.access.gates import Power, access_conversation_of
from memory.models import Delivery, PinnedMemory, ProfileFact, TimelineEvent, Turn
from portal.common.conversations import DeliveredItem, delivered_item
from portal.common.http import paginate
from portal.console.store.gate import StoreVisit, store_view

KINDS = ("pin", "fact", "event", "turn")


@dataclass(frozen=True)
class DeliveryRow:
    delivery: Delivery
    items: list[DeliveredItem]
    key_name: str

    @property
    def gone(self) -> int:
        return sum(not item.text for item in self.items)

    @property
    def changed(self) -> int:
        return sum(item.changed or item.corrected for item in self.items)


@store_view(get=Power.READ)
def deliveries(request: HttpRequest, visit: StoreVisit, conversation_id: str = "") -> HttpResponse:
    conversation = access_conversation_of(visit.store, conversation_id) if conversation_id else None
    found = conversation.deliveries.all() if conversation else visit.store.deliveries.all()
    if visit.store.is_group:
        found = found.filter(store=visit.store)
    page = paginate(request, found.select_related("conversation").order_by("-created_at", "-id"))
    return visit.render(
        request,
        "deliveries",
        tab="conversations",
        conversation=conversation,
        page=page,
        rows=delivery_rows(visit, page.rows),
    )


def delivery_rows(visit: StoreVisit, found: Sequence[Delivery]) -> list[DeliveryRow]:
    stores = {delivery.store_id for delivery in found}
    within: dict[str, Any] = {
        "pin": PinnedMemory.objects.filter(Q(store__in=stores) | Q(pal=visit.store.pal_id)),
        "fact": ProfileFact.objects.filter(store__in=stores),
        "event": TimelineEvent.objects.filter(store__in=stores),
        "turn": Turn.objects.filter(store__in=stores).select_related("conversation"),
    }
    held = {
        kind: within[kind].in_bulk({item_id for delivery in found for item_id in delivery.ids_of(kind)})
        for kind in KINDS
    }
    visit.mask_pins(held["pin"].values())
    keys: dict[Any, str] = dict(visit.caller.account.keys.values_list("id", "name"))
    return [
        DeliveryRow(
            delivery,
            [
                delivered_item(kind, held[kind].get(item_id), delivery)
                for kind in KINDS
                for item_id in delivery.ids_of(kind)
            ],
            keys.get(delivery.key_id, ""),
        )
        for delivery in found
    ]
