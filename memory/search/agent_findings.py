"""What the retrieval agent has found, and how the model is shown it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any
from uuid import UUID

from memory.models import PinnedMemory, Store
from memory.search.hits import Hit, excerpt, load_hits
from memory.search.wording import hits_within, neighbours, overtaken_words
from memory.text.spans import Span
from memory.text.token_count import count_tokens

JsonObject = dict[str, Any]

_SPEAKERS = {"user": "person", "assistant": "pal"}
# For the ref, the date and the other fields around an item's text.
_FRAME_TOKENS = 50

TURNS_EACH_SIDE = 2
MOST_SOURCES = 4


def in_date_order(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(
        hits, key=lambda hit: (hit.said_at, str(_conversation_id(hit)), hit.turn.order if hit.turn else -1)
    )


class AgentFindings:
    """What has been found for one question. Each item keeps one ref ("e1", "p1") for the model to cite."""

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

    def shown(self, tokens: int) -> dict[str, list[JsonObject]]:
        pins = []
        for ref, pin in self.pins.items():
            if (cost := count_tokens(pin.text) + 12) <= tokens // 2:
                pins.append({"ref": ref, "text": pin.text})
                tokens -= cost
        hits = in_date_order(hits_within(self.best_first(), tokens, frame=_FRAME_TOKENS))
        talks = {
            id: number
            for number, id in enumerate(dict.fromkeys(filter(None, map(_conversation_id, hits))), 1)
        }
        present = {hit.id for hit in hits}
        return {"pins": pins, "evidence": [self._item(hit, talks, present) for hit in hits]}

    def day(self, moment: datetime) -> str:
        return f"{moment.astimezone(self._zone):%Y-%m-%d %A %H:%M}"

    def _item(self, hit: Hit, talks: dict[UUID, int], present: set[UUID | int]) -> JsonObject:
        item: JsonObject = {"ref": self._refs[hit.id], "kind": hit.kind, "said": self.day(hit.said_at)}
        if talk := _conversation_id(hit):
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
        if reason := hit.overtaken_reason:
            item["overtaken"] = reason
            if words := overtaken_words(hit):
                item["overtaken_words"] = words
        # A short turn may mean nothing without the question before it, and a question without its answer.
        for side in neighbours(hit):
            name, needed = (
                ("previous", len(hit.text) < 120) if side.name == "before" else ("next", side.answers)
            )
            if needed and side.turn.id not in present:
                item[name] = side.text
                if side.overtaken:
                    item[f"{name}_overtaken"] = True
        return item


def _conversation_id(hit: Hit) -> UUID | None:
    owner = hit.turn or hit.event
    return owner.conversation_id if owner else None


def read_around(store: Store, hit: Hit, at: datetime) -> list[Hit]:
    """The turns on either side of a turn, or those that a fact or an event rests on."""
    places: dict[int, Span] = {}
    if hit.turn:
        orders = (hit.turn.order - TURNS_EACH_SIDE, hit.turn.order + TURNS_EACH_SIDE)
        near = store.turns.filter(conversation=hit.turn.conversation_id, order__range=orders)
        places = dict.fromkeys(near.values_list("id", flat=True), Span(0, 2000))
    elif item := hit.fact or hit.event:
        # A group's item cites turns in a member's private store. The filter keeps those out.
        sources = item.sources.filter(turn__store=store).order_by("-id")[:MOST_SOURCES]
        places = {source.turn_id: source.span for source in sources}
    hits = load_hits(store, at, turns=places).values()
    return [replace(hit, text=excerpt(hit.turn, places[hit.turn.id])) for hit in hits if hit.turn]


def still_held(store: Store, hits: Sequence[Hit], pins: Sequence[PinnedMemory], at: datetime) -> bool:
    """Whether the hits and pins are still in the store, unchanged: one may be deleted during a model call."""
    fresh = Store.objects.select_related("pal").filter(id=store.id).first()
    if fresh is None or not fresh.serves_learned:
        return False
    turns = [turn for hit in hits for turn in (hit.before, hit.turn, hit.after) if turn]
    facts = [hit.fact for hit in hits if hit.fact]
    events = [hit.event for hit in hits if hit.event]
    loaded = load_hits(
        store,
        at,
        facts=[fact.id for fact in facts],
        events=[event.id for event in events],
        turns=[turn.id for turn in turns],
    )
    now = {
        *(
            (id, hit.turn.served_text if hit.turn else hit.text)
            for id, hit in loaded.items()
            if not hit.is_history
        ),
        *store.pins.values_list("id", "text"),
    }
    items = {(item.id, item.text) for group in (facts, events, pins) for item in group}
    return now.issuperset(items) and now.issuperset((turn.id, turn.served_text) for turn in turns)
