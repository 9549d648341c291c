"""What the PAL was handed in a conversation. Deliveries hold only ids, so each reads as it does today."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from memory.forgetting.contents import Item
from memory.models import Basis, Conversation, Delivery, Store
from memory.text.markers import has_words
from portal.center.access import own_events, own_facts


@dataclass(frozen=True)
class Line:
    kind: str
    text: str = ""
    """Empty for something that has since been forgotten."""
    observed: bool = False


@dataclass
class Told:
    lines: list[Line] = field(default_factory=list)
    hidden_notes: int = 0
    of_groups: int = 0
    """What belongs to a group or to its other members is only counted."""

    def __len__(self) -> int:
        return len(self.lines) + self.hidden_notes + self.of_groups


def told_in(store: Store, conversation: Conversation) -> tuple[Told, Told]:
    """At the start, and looked up later."""
    deliveries = list(conversation.deliveries.order_by("id"))
    wanted = {
        kind: [i for each in deliveries for i in _ids(each, kind)] for kind in ("fact", "event", "turn")
    }
    pins = list(store.pins.all())
    turns = store.turns.filter(id__in=wanted["turn"])
    items: list[Item] = [
        *own_facts(store).filter(id__in=wanted["fact"]),
        *own_events(store).filter(id__in=wanted["event"]),
    ]
    observed = {item.id for item in items if item.basis == Basis.OBSERVED}
    texts: dict[Any, str] = {
        **{pin.id: pin.text for pin in pins},
        **{item.id: item.text for item in items},
        **{turn.id: turn.served_text for turn in turns if has_words(turn.served_text)},
    }
    hidden = {pin.id for pin in pins if pin.hidden}

    def told(deliveries: Sequence[Delivery]) -> Told:
        found, kinds = Told(), ("pin", "fact", "event", "turn")
        handed = {i: (kind, each.store_id) for kind in kinds for each in deliveries for i in _ids(each, kind)}
        for item_id, (kind, store_id) in handed.items():
            if item_id in hidden:
                found.hidden_notes += 1
            elif store_id != store.id and item_id not in texts:
                found.of_groups += 1
            else:
                found.lines.append(Line(kind, texts.get(item_id, ""), item_id in observed))
        return found

    first = [each for each in deliveries if each.way == Delivery.Way.CONTEXT]
    return told(first), told([each for each in deliveries if each.way != Delivery.Way.CONTEXT])


def _ids(delivery: Delivery, kind: str) -> list[Any]:
    return getattr(delivery, f"{kind}_ids")
