"""From ranked blocks to hits. Text is read last, from its own row, so nothing forgotten can be served."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar
from uuid import UUID

import numpy as np
from django.db import connection
from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from memory.db.prepared import AT, STORE, PreparedModels, among, fetch
from memory.models import Conversation, Passage, ProfileFact, Sentence, Store, TimelineEvent, Turn
from memory.models.learned import SERVED_TO_GROUP, TELLS_OF_WRONG
from memory.search.corpus import owner_id
from memory.search.ranking import Ranking, Rows
from memory.text import markers, spans
from memory.text.spans import Span

M = TypeVar("M", bound=Model)

LONGEST_WHOLE_TURN = 4000
SURROUNDINGS = 300

_COLUMNS = ", ".join(f'found."{field.column}"' for field in Turn._meta.concrete_fields)
_TURNS = f"""
SELECT hit.id, conversation.public_id, {_COLUMNS}
FROM memory_turn hit
JOIN memory_conversation conversation ON conversation.id = hit.conversation_id
JOIN memory_turn found ON found.conversation_id = hit.conversation_id
    AND found."order" BETWEEN hit."order" - 1 AND hit."order" + 1 AND NOT (found.held OR found.expired)
WHERE hit.id = ANY(%(ids)s)
"""


@dataclass(frozen=True)
class Hit:
    kind: Literal["turn", "fact", "event"]
    text: str
    score: float
    said_at: datetime
    parts: dict[str, float]
    """What the score is the sum of."""
    turn: Turn | None = None
    fact: ProfileFact | None = None
    event: TimelineEvent | None = None
    before: Turn | None = None
    after: Turn | None = None

    @property
    def owner(self) -> Turn | ProfileFact | TimelineEvent:
        owner = self.turn or self.fact or self.event
        assert owner is not None
        return owner

    @property
    def id(self) -> UUID | int:
        return self.owner.id


def hits_in_order(
    store: Store, ranking: Ranking, rows: Rows, at: datetime, *, expected: int
) -> Iterator[Hit]:
    """One hit for each turn, fact or event among the rows that may be served, best first."""
    rows = rows[np.argsort(-ranking.total[rows], kind="stable")]
    seen: set[UUID | int] = set()
    said: set[object] = set()
    size = expected + 2
    while len(rows):
        batch = {}
        for row in rows[:size].tolist():
            if (id := owner_id(ranking.headers[row])) not in seen:
                seen.add(id)
                batch[id] = row
        for hit in _load(store, ranking, batch, at):
            # Several members of a group may have said the same thing.
            item = (hit.fact or hit.event) if store.is_group else None
            if item is None or item.twin_key not in said:
                said.add(item and item.twin_key)
                yield hit
        rows, size = rows[size:], min(size * 4, 1000)


def _load(store: Store, ranking: Ranking, rows: dict[UUID | int, int], at: datetime) -> Iterator[Hit]:
    kinds = ranking.headers["kind"]
    facts = load_facts(store, [id for id, row in rows.items() if kinds[row] == Passage.Kind.FACT.value], at)
    events = load_events(store, [id for id, row in rows.items() if kinds[row] == Passage.Kind.EVENT.value])
    turns = load_turns(store, [id for id in rows if isinstance(id, int)])
    for id, row in rows.items():
        score = round(float(ranking.total[row]), 4)
        parts = {name: round(float(values[row]), 4) + 0 for name, values in ranking.parts.items()}
        if fact := facts.get(id):
            yield Hit("fact", fact.text, score, fact.dated_at, parts, fact=fact)
        elif event := events.get(id):
            yield Hit("event", event.text, score, event.said_at, parts, event=event)
        elif near := turns.get(id):
            before, turn, after = near
            text = excerpt(turn, Span(int(ranking.headers["start"][row]), int(ranking.headers["end"][row])))
            yield Hit("turn", text, score, turn.said_at, parts, turn=turn, before=before, after=after)


def excerpt(turn: Turn, block: Span) -> str:
    """The turn as it may be served or, if it is very long, the block with some of its surroundings."""
    text = turn.served_text
    if len(text) <= LONGEST_WHOLE_TURN:
        return text
    start, end = spans.follow(block, turn.struck_spans, markers.CORRECTED)
    start, end = max(start - SURROUNDINGS, 0), end + SURROUNDINGS
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"


def glimpse(turn: Turn, characters: int, *, end: bool = False) -> str:
    """A neighbouring turn or, if it is longer than this, its beginning or its end."""
    text = turn.served_text
    if len(text) <= characters:
        return text
    return f"…{text[1 - characters :]}" if end else f"{text[: characters - 1]}…"


def load_facts(store: Store, ids: Sequence[UUID | int], at: datetime) -> dict[UUID | int, ProfileFact]:
    return {fact.id: fact for fact in _FACTS(store.is_group, store=store.id, ids=ids, at=at)} if ids else {}


def load_events(store: Store, ids: Sequence[UUID | int]) -> dict[UUID | int, TimelineEvent]:
    return {event.id: event for event in _EVENTS(store.is_group, store=store.id, ids=ids)} if ids else {}


def _among(items: QuerySet[M], of_group: bool) -> QuerySet[M]:
    return items.filter(
        among("id", "ids"), SERVED_TO_GROUP if of_group else Q(), store=STORE, marked_wrong=False
    )


def _served_events() -> QuerySet[TimelineEvent]:
    """A summary is found whole, so it is held back while it tells of something marked as wrong."""
    wrong = Sentence.objects.filter(TELLS_OF_WRONG, event=OuterRef("id"))
    return TimelineEvent.objects.filter(~Exists(wrong), superseded=False)


_FACTS = PreparedModels(
    ProfileFact, lambda of_group: _among(ProfileFact.objects.current(AT).unopposed(AT), of_group)
)
_EVENTS = PreparedModels(TimelineEvent, lambda of_group: _among(_served_events(), of_group))


def load_turns(store: Store, ids: Sequence[int]) -> dict[UUID | int, tuple[Turn | None, Turn, Turn | None]]:
    """Each turn between its neighbours."""
    if not ids:
        return {}
    hits, placed = {}, {}
    for hit_id, public_id, *values in fetch(_TURNS, {"ids": ids}):
        turn = Turn.from_db(connection.alias, [], values)
        if turn.store_id == store.id:
            placed[turn.conversation_id, turn.order] = turn
            if turn.id == hit_id:
                known = [turn.conversation_id, public_id]
                turn.conversation = Conversation.from_db(connection.alias, ["id", "public_id"], known)
                hits[turn.id] = turn
    return {
        id: (
            placed.get((turn.conversation_id, turn.order - 1)),
            turn,
            placed.get((turn.conversation_id, turn.order + 1)),
        )
        for id, turn in hits.items()
    }
