"""What the retrieval agent has found, and how the model is shown it."""

from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from typing import Any
from uuid import UUID

from memory.models import PinnedMemory
from memory.search.hits import Hit, glimpse
from memory.text.tokens import count_tokens

Item = dict[str, Any]

NEIGHBOUR_CHARACTERS = 200
_SPEAKERS = {"user": "person", "assistant": "pal"}
# For the ref, the date and the other fields around an item's text.
_FRAME_TOKENS = 50


def in_date_order(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (hit.said_at, str(_talk(hit)), hit.turn.order if hit.turn else -1))


def within(hits: Iterable[Hit], tokens: int, *, frame: int = 0) -> list[Hit]:
    """The first hits that fit. One that is too long makes way for shorter ones behind it."""
    kept = []
    for hit in hits:
        sides = ((hit.before, True), (hit.after, False))
        texts = [hit.text, *(glimpse(turn, NEIGHBOUR_CHARACTERS, end=end) for turn, end in sides if turn)]
        if (cost := frame + sum(map(count_tokens, texts))) <= tokens:
            kept.append(hit)
            tokens -= cost
    return kept


class Evidence:
    """Each item keeps its ref for the whole of one question."""

    def __init__(self, pins: Sequence[PinnedMemory], zone: tzinfo) -> None:
        self.pins = {f"p{number}": pin for number, pin in enumerate(pins, 1)}
        self.hits: dict[str, Hit] = {}
        self._zone = zone
        self._refs: dict[UUID | int, str] = {}
        self._ranks: dict[str, int] = {}

    def add(self, hits: Sequence[Hit]) -> int:
        """Take in one look-up's hits, best first, and say how many are new."""
        before = len(self.hits)
        for rank, hit in enumerate(hits):
            ref = self._refs.setdefault(hit.id, f"e{len(self._refs) + 1}")
            self.hits.setdefault(ref, hit)
            self._ranks[ref] = min(rank, self._ranks.get(ref, rank))
        return len(self.hits) - before

    def best_first(self) -> list[Hit]:
        """Every look-up's best hit, then every second best, and so on."""
        return [self.hits[ref] for ref in sorted(self.hits, key=self._ranks.__getitem__)]

    def shown(self, tokens: int) -> dict[str, list[Item]]:
        pins = []
        for ref, pin in self.pins.items():
            if (cost := count_tokens(pin.text) + 12) <= tokens // 2:
                pins.append({"ref": ref, "text": pin.text})
                tokens -= cost
        hits = in_date_order(within(self.best_first(), tokens, frame=_FRAME_TOKENS))
        talks = {id: number for number, id in enumerate(dict.fromkeys(filter(None, map(_talk, hits))), 1)}
        present = {hit.id for hit in hits}
        return {"pins": pins, "evidence": [self._item(hit, talks, present) for hit in hits]}

    def day(self, moment: datetime) -> str:
        return f"{moment.astimezone(self._zone):%Y-%m-%d %A %H:%M}"

    def _item(self, hit: Hit, talks: dict[UUID, int], present: set[UUID | int]) -> Item:
        item: Item = {"ref": self._refs[hit.id], "kind": hit.kind, "said": self.day(hit.said_at)}
        if talk := _talk(hit):
            item["talk"] = talks[talk]
        if hit.event and hit.event.starts_on:
            days = dict.fromkeys(filter(None, (hit.event.starts_on, hit.event.ends_on)))
            item["about"] = " to ".join(map(str, days))
        if hit.turn:
            item["by"] = _SPEAKERS[hit.turn.role]
        elif (learned := hit.fact or hit.event) and learned.basis != "said":
            item["basis"] = learned.basis
        if hit.event and hit.event.by == "assistant":
            item["by"] = _SPEAKERS[hit.event.by]
        item["text"] = hit.text
        # A short turn may mean nothing without the question before it, and a question without its answer.
        if hit.before and len(hit.text) < 120 and hit.before.id not in present:
            item["previous"] = glimpse(hit.before, NEIGHBOUR_CHARACTERS, end=True)
        if (
            hit.after
            and item.get("by") == "pal"
            and hit.text.rstrip().endswith("?")
            and hit.after.id not in present
        ):
            item["next"] = glimpse(hit.after, NEIGHBOUR_CHARACTERS)
        return item


def _talk(hit: Hit) -> UUID | None:
    owner = hit.turn or hit.event
    return owner.conversation_id if owner else None
