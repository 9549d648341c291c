"""Reading around a hit, and checking that what was read is still held."""

from collections.abc import Sequence
from datetime import datetime

from memory.models import PinnedMemory, Store
from memory.search.hits import Hit, excerpt, load_events, load_facts, load_turns
from memory.text.spans import Span

AROUND = 2
MOST_SOURCES = 4


def read_around(store: Store, hit: Hit) -> list[Hit]:
    """The turns on either side of a turn, or those that a fact or an event rests on."""
    places: dict[int, Span] = {}
    if hit.turn:
        orders = (hit.turn.order - AROUND, hit.turn.order + AROUND)
        near = store.turns.filter(conversation=hit.turn.conversation_id, order__range=orders)
        places = dict.fromkeys(near.values_list("id", flat=True), Span(0, 2000))
    elif item := hit.fact or hit.event:
        # A group's items rest on turns in their speakers' own stores, which this leaves out.
        sources = item.sources.filter(turn__store=store).order_by("-id")[:MOST_SOURCES]
        places = {source.turn_id: source.span for source in sources}
    return [
        Hit("turn", excerpt(turn, places[turn.id]), 0.0, turn.said_at, {}, turn, before=before, after=after)
        for before, turn, after in load_turns(store, list(places)).values()
    ]


def still_held(store: Store, hits: Sequence[Hit], pins: Sequence[PinnedMemory], at: datetime) -> bool:
    """Whether all of it could be served now, word for word. A delete does not wait for the model."""
    fresh = Store.objects.select_related("pal").filter(id=store.id).first()
    if fresh is None or fresh.withheld_because:
        return False
    turns = [turn for hit in hits for turn in (hit.before, hit.turn, hit.after) if turn]
    facts = [hit.fact for hit in hits if hit.fact]
    events = [hit.event for hit in hits if hit.event]
    now = {
        *((id, near[1].served_text) for id, near in load_turns(store, [turn.id for turn in turns]).items()),
        *((id, fact.text) for id, fact in load_facts(store, [fact.id for fact in facts], at).items()),
        *((id, event.text) for id, event in load_events(store, [event.id for event in events]).items()),
        *store.pins.values_list("id", "text"),
    }
    items = {(item.id, item.text) for group in (facts, events, pins) for item in group}
    return now.issuperset(items) and now.issuperset((turn.id, turn.served_text) for turn in turns)
