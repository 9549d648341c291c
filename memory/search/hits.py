"""From ranked blocks to hits. Text is read last, from its own row, so nothing forgotten can be served."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from typing import Any, Literal, TypeVar
from uuid import UUID

import numpy as np
from django.db.models import Exists, JSONField, Model, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL

from memory.db.prepared import AT, STORE, PreparedModels, among, fetch, from_row
from memory.models import Conversation, Passage, ProfileFact, Sentence, Store, TimelineEvent, Turn
from memory.models.learned import SERVED_TO_GROUP, TELLS_OF_WRONG
from memory.search.corpus import owner_id
from memory.search.overtaken import EVENT_MARK, FACT_MARK, TURN_MARKS, Mark, Reason, read_mark, reason_of
from memory.search.ranking import Ranking, Rows
from memory.text import markers, spans
from memory.text.spans import Span

M = TypeVar("M", bound=Model)
Id = UUID | int

LONGEST_WHOLE_TURN = 4000
SURROUNDINGS = 300
LONGEST_QUESTION = 400
_OPENING = Span(0, 2000)

_COLUMNS = ", ".join(f'found."{field.column}"' for field in Turn._meta.concrete_fields)
# A short turn of the PAL's may be a question, so it comes with the turns in which the answer could be.
_TURNS = f"""
SELECT hit.id, conversation.public_id,
    CASE WHEN found.id = hit.id OR found.role = 'user' THEN {TURN_MARKS} END, {_COLUMNS}
FROM memory_turn hit
JOIN memory_conversation conversation ON conversation.id = hit.conversation_id
JOIN memory_turn found ON found.conversation_id = hit.conversation_id AND NOT (found.held OR found.expired)
    AND found."order" BETWEEN hit."order" - 1 AND hit."order"
        + CASE WHEN hit.role = 'assistant' AND octet_length(hit.text) <= {LONGEST_QUESTION} THEN 3 ELSE 1 END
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
    overtaken: tuple[Mark, ...] = ()
    """Why it no longer holds, or some of its words do not. Whatever hands it to a model must say so."""
    overtaken_neighbours: frozenset[int] = frozenset()
    following: tuple["Hit", ...] = ()
    """After a short turn of the PAL's, the person's next turns, up to the PAL's next."""

    @property
    def owner(self) -> Turn | ProfileFact | TimelineEvent:
        owner = self.turn or self.fact or self.event
        assert owner is not None
        return owner

    @property
    def id(self) -> Id:
        return self.owner.id

    @property
    def overtaken_reason(self) -> Reason | None:
        return reason_of(self.overtaken)

    @property
    def is_summary(self) -> bool:
        return self.event is not None and self.event.kind in TimelineEvent.SUMMARY_KINDS

    @property
    def is_history(self) -> bool:
        """A fact or an event that is never served, and is loaded only to lead to what took its place."""
        return self.turn is None and any(mark.is_history for mark in self.overtaken)

    def raised_to(self, score: float, part: str) -> "Hit":
        """With that score at least. What it gains becomes a part of the score."""
        gain = round(score - self.score + self.parts.get(part, 0), 4)
        return replace(self, score=score, parts=self.parts | {part: gain}) if score > self.score else self


def hits_in_order(
    store: Store, ranking: Ranking, rows: Rows, at: datetime, *, expected: int, history: bool = False
) -> Iterator[Hit]:
    """One hit for each turn, fact or event among the rows that may be served, best first.

    With `history`, the facts and events that have ended come too.
    """
    scores = ranking.total[rows]
    seen: set[Id] = set()
    said: set[object] = set()
    size = expected + 2
    while len(rows):
        batch = {}
        # Most searches need only the first few of thousands, so only those are sorted.
        first = scores >= np.partition(scores, -size)[-size] if size < len(rows) else np.full(len(rows), True)
        for row in rows[first][np.argsort(-scores[first], kind="stable")].tolist():
            if (id := owner_id(ranking.headers[row])) not in seen:
                seen.add(id)
                batch[id] = row
        for hit in _load(store, ranking, batch, at):
            if hit.is_history:
                yield from [hit] * history
                continue
            # Several members of a group may have said the same thing.
            item = (hit.fact or hit.event) if store.is_group else None
            if item is None or item.twin_key not in said:
                said.add(item and item.twin_key)
                yield hit
        rows, scores, size = rows[~first], scores[~first], min(size * 4, 1000)


def _load(store: Store, ranking: Ranking, rows: dict[Id, int], at: datetime) -> Iterator[Hit]:
    places = list(rows.values())
    headers = ranking.headers[places]
    facts, events = (
        list(compress(rows, headers["kind"] == kind.value))
        for kind in (Passage.Kind.FACT, Passage.Kind.EVENT)
    )
    turns = [id for id in rows if isinstance(id, int)]
    hits = load_hits(store, at, facts=facts, events=events, turns=turns)
    scores = np.array([values[places] for values in (ranking.total, *ranking.parts.values())]).round(4) + 0
    blocks = headers[["start", "end"]].tolist()
    for id, block, (score, *parts) in zip(rows, blocks, scores.T.tolist(), strict=True):
        if hit := hits.get(id):
            text = excerpt(hit.turn, Span(*block)) if hit.turn else hit.text
            yield replace(hit, text=text, score=score, parts=dict(zip(ranking.parts, parts, strict=True)))


def load_hits(
    store: Store,
    at: datetime,
    *,
    facts: Collection[Id] = (),
    events: Collection[Id] = (),
    turns: Collection[int] = (),
) -> dict[Id, Hit]:
    """With no scores, and with history among them. It takes one query for each kind that is asked for."""
    hits: list[Hit] = []
    for fact in _FACTS(store.is_group, store=store.id, ids=list(facts), at=at) if facts else ():
        marks = _marks_of(fact, Mark("changed", None, fact.replaced_by_id, True) if fact.ended else None)
        hits.append(Hit("fact", fact.text, 0.0, fact.dated_at, {}, fact=fact, overtaken=marks))
    for event in _EVENTS(store.is_group, store=store.id, ids=list(events)) if events else ():
        settled = Mark("settled") if event.follow_up == TimelineEvent.FollowUp.RESOLVED else None
        marks = _marks_of(
            event, Mark("changed", None, event.replaced_by_id, True) if event.superseded else settled
        )
        hits.append(Hit("event", event.text, 0.0, event.said_at, {}, event=event, overtaken=marks))
    return {hit.id: hit for hit in (*hits, *_turn_hits(store, list(turns), at))}


def _marks_of(item: Any, own: Mark | None) -> tuple[Mark, ...]:
    return tuple(filter(None, (own, item.later_words and read_mark(item.later_words))))


def _turn_hits(store: Store, ids: list[int], at: datetime) -> Iterator[Hit]:
    placed: dict[tuple[UUID, int], Turn] = {}
    marks: dict[int, tuple[Mark, ...]] = {}
    asked_for, public_ids = [], {}
    for hit_id, public_id, marked, *values in fetch(_TURNS, {"ids": ids, "at": at}) if ids else ():
        turn = from_row(Turn, values)
        if turn.store_id == store.id:
            placed[turn.conversation_id, turn.order] = turn
            public_ids[turn.conversation_id] = public_id
            if marked:
                marks[turn.id] = tuple(map(read_mark, marked))
            if turn.id == hit_id:
                asked_for.append(turn)

    def hit_of(turn: Turn, following: tuple[Hit, ...] = ()) -> Hit:
        known = [turn.conversation_id, public_ids[turn.conversation_id]]
        turn.conversation = from_row(Conversation, known, ["id", "public_id"])
        before, after = (placed.get((turn.conversation_id, turn.order + step)) for step in (-1, 1))
        return Hit(
            "turn",
            excerpt(turn, _OPENING),
            0.0,
            turn.said_at,
            {},
            turn,
            before=before,
            after=after,
            overtaken=marks.get(turn.id, ()),
            overtaken_neighbours=frozenset(each.id for each in (before, after) if each and each.id in marks),
            following=following,
        )

    for turn in asked_for:
        following = []
        for step in (1, 2) if turn.role == Turn.Role.ASSISTANT and len(turn.text) <= LONGEST_QUESTION else ():
            reply = placed.get((turn.conversation_id, turn.order + step))
            if reply is None or reply.role != Turn.Role.USER:
                break
            following.append(hit_of(reply))
        yield hit_of(turn, tuple(following))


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


def _among(items: QuerySet[M], of_group: bool) -> QuerySet[M]:
    return items.filter(
        among("id", "ids"), SERVED_TO_GROUP if of_group else Q(), store=STORE, marked_wrong=False
    )


def _facts(of_group: bool) -> QuerySet[ProfileFact]:
    facts = ProfileFact.objects.current(AT).unopposed(AT) | ProfileFact.objects.exclude(ended="")
    return _among(facts, of_group).annotate(later_words=RawSQL(FACT_MARK, [], JSONField()))


def _events(of_group: bool) -> QuerySet[TimelineEvent]:
    """A summary is found whole, so it is held back while it tells of something marked as wrong."""
    wrong = Sentence.objects.filter(TELLS_OF_WRONG, event=OuterRef("id"))
    events = TimelineEvent.objects.filter(~Exists(wrong))
    return _among(events, of_group).annotate(later_words=RawSQL(EVENT_MARK, [], JSONField()))


_FACTS = PreparedModels(ProfileFact, _facts, annotations=["later_words"])
_EVENTS = PreparedModels(TimelineEvent, _events, annotations=["later_words"])
