"""Searching one store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np
from django.db.models import Q
from django.utils.timezone import now

from memory.models import Passage, ProfileFact, Store, TimelineEvent, Turn
from memory.models.learned import CONTRIBUTOR_ALLOWS
from memory.providers.embedder import EmbedderUnavailable, search_embedder
from memory.search import ranking
from memory.search.corpus import read_corpus
from memory.search.keywords import keywords
from memory.text.cleaning import clean

Kind = Passage.Kind


@dataclass(frozen=True)
class Query:
    text: str
    limit: int = 10
    at: datetime = field(default_factory=now)
    """The clock that "last week" and "current" are read by. It is not a cut-off."""
    since: datetime | None = None
    until: datetime | None = None
    kinds: Sequence[str] = ("turn", "fact", "event")
    roles: Sequence[str] = ("user", "assistant")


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


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    keywords_only: bool = False


def search(store: Store, query: Query) -> Results:
    text = clean(query.text)
    if store.withheld_because or not text.strip():
        return Results([])
    embedder = search_embedder()
    try:
        vector = embedder.embed([text])[0]
    except EmbedderUnavailable:
        vector = None
    names = [*(query.roles if "turn" in query.kinds else ()), *query.kinds]
    corpus = read_corpus(
        store.id, [kind for kind in Kind if kind.name.lower() in names], embedder.name, vector
    )
    if not len(corpus.ids):
        return Results([], vector is None)
    parts, related = ranking.score(corpus, keywords(text))
    total = np.sum(list(parts.values()), axis=0)
    order = np.flatnonzero(related)[np.argsort(-total[related], kind="stable")]
    order = order[np.sort(np.unique(corpus.headers["owner"][order], return_index=True)[1])]
    facts = store.facts.current(query.at).unopposed(query.at).filter(CONTRIBUTOR_ALLOWS)
    events = store.events.filter(CONTRIBUTOR_ALLOWS, superseded=False)
    servable = store.passages.filter(Q(turn__held=False) | Q(fact__in=facts) | Q(event__in=events))
    rows = servable.select_related("turn__conversation", "fact", "event").defer("embedding")
    found = rows.in_bulk(corpus.ids[order[: query.limit * 5]].tolist())
    hits = []
    for row in order:
        if passage := found.get(int(corpus.ids[row])):
            hit = _hit(passage, {name: float(values[row]) for name, values in parts.items()})
            if (query.since or hit.said_at) <= hit.said_at <= (query.until or hit.said_at):
                hits.append(hit)
        if len(hits) == query.limit:
            break
    return Results(hits, vector is None)


def _hit(passage: Passage, parts: dict[str, float]) -> Hit:
    score = sum(parts.values())
    if fact := passage.fact:
        return Hit("fact", fact.text, score, fact.confirmed_at, parts, fact=fact)
    if event := passage.event:
        return Hit("event", event.text, score, event.said_at, parts, event=event)
    turn = passage.turn
    assert turn is not None
    others = turn.conversation.turns.filter(held=False, expired=False)
    before, after = others.filter(order__lt=turn.order).last(), others.filter(order__gt=turn.order).first()
    return Hit("turn", turn.served_text, score, turn.said_at, parts, turn=turn, before=before, after=after)
