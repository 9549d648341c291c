"""What went out to a PAL. A delivery holds ids only, so what has since been forgotten is a stub."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse

from memory.access.gates import Power, access_conversation_of
from memory.models import Basis, Delivery, Origin, PinnedMemory, ProfileFact, TimelineEvent, Turn
from memory.text.markers import has_words
from portal.common.paging import paginate
from portal.console.store.gate import Visit, store_view

KINDS: dict[str, Any] = {"pin": PinnedMemory, "fact": ProfileFact, "event": TimelineEvent, "turn": Turn}


@dataclass(frozen=True)
class Handed:
    kind: str
    text: str
    """As it reads today. Empty once it is gone."""
    corrected: bool = False
    observed: bool = False


@dataclass(frozen=True)
class DeliveryRow:
    delivery: Delivery
    items: list[Handed]
    key_name: str

    @property
    def gone(self) -> int:
        return sum(not item.text for item in self.items)


@store_view(get=Power.READ)
def deliveries(request: HttpRequest, visit: Visit, conversation_id: str = "") -> HttpResponse:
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


def delivery_rows(visit: Visit, found: Sequence[Delivery]) -> list[DeliveryRow]:
    stores = {delivery.store_id for delivery in found}
    held = {
        kind: model.objects.filter(store__in=stores).in_bulk(
            {item_id for delivery in found for item_id in getattr(delivery, f"{kind}_ids")}
        )
        for kind, model in KINDS.items()
    }
    visit.veil(held["pin"].values())
    keys: dict[Any, str] = dict(visit.caller.account.keys.values_list("id", "name"))
    return [
        DeliveryRow(
            delivery,
            [
                _handed(kind, held[kind].get(item_id), delivery)
                for kind in KINDS
                for item_id in getattr(delivery, f"{kind}_ids")
            ],
            keys.get(delivery.key_id, ""),
        )
        for delivery in found
    ]


def _handed(kind: str, item: Any, delivery: Delivery) -> Handed:
    if item is None:
        return Handed(kind, "")
    if kind == "turn":
        return Handed(kind, item.served_text if has_words(item.served_text) else "")
    corrected = kind != "pin" and item.origin == Origin.CORRECTED and item.received_at > delivery.created_at
    return Handed(kind, item.text, corrected, kind != "pin" and item.basis == Basis.OBSERVED)
