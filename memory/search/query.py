"""Searching one store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

import numpy as np
from django.utils.timezone import now

from memory.models import Passage, Store
from memory.providers.embedder import EmbedderUnavailable, LocalEmbedder, Vectors, search_embedder
from memory.screening.secrets import mask_text
from memory.search.corpus import read_corpus
from memory.search.hits import Hit, hits_in_order
from memory.search.keywords import keywords
from memory.search.periods import find_period
from memory.search.ranking import Ranking, rank
from memory.text.cleaning import clean, one_line

# With a cosine below this and no word in common, a block has nothing to do with the query.
UNRELATED = 0.1

Embed = Callable[[str], Vectors | None]
"""`embed_query`, which a request that searches twice wraps in a cache of its own."""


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

    def spans(self, moment: datetime) -> bool:
        return (self.since or moment) <= moment <= (self.until or moment)


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    keywords_only: bool = False
    """There was no embedder to be had, or nothing in the store has a vector from it yet."""


def search(store: Store, query: Query) -> Results:
    if not store.serves_learned or not (text := one_line(clean(query.text))):
        return Results([])
    vector = embed_query(text)
    ranking = rank_store(store, query, vector)
    if ranking is None:
        return Results([], keywords_only=vector is None)
    wanted = (ranking.coverage > 0) | (ranking.similarity >= UNRELATED)
    if query.since or query.until:
        said_at = ranking.headers["said_at"]
        inside = said_at >= (query.since.timestamp() - 1 if query.since else -np.inf)
        inside &= said_at <= (query.until.timestamp() + 1 if query.until else np.inf)
        # The index has a stale time for a fact that was said again, so facts are filtered below, once loaded.
        wanted &= inside | (ranking.headers["kind"] == Passage.Kind.FACT.value)
    hits = hits_in_order(store, ranking, np.flatnonzero(wanted), query.at, expected=query.limit)
    best = list(islice((hit for hit in hits if query.spans(hit.said_at)), query.limit))
    return Results(best, keywords_only=bool(np.isnan(ranking.similarity).all()))


def embed_query(text: str) -> Vectors | None:
    embedder = search_embedder()
    try:
        return embedder.embed([text if isinstance(embedder, LocalEmbedder) else mask_text(text)])[0]
    except EmbedderUnavailable:
        return None


def rank_store(store: Store, query: Query, vector: Vectors | None) -> Ranking | None:
    """None if the store holds nothing of the kinds asked for."""
    names = {*query.kinds, *(query.roles if "turn" in query.kinds else ())}
    kinds = [kind for kind in Passage.Kind if kind.name.lower() in names]
    corpus = read_corpus(store.id, kinds, search_embedder().name, vector)
    if not len(corpus.headers):
        return None
    text, local = clean(query.text), query.at.astimezone(store.zone)
    offset = (local.utcoffset() or timedelta()).total_seconds()
    return rank(corpus, keywords(text), find_period(text, local.date()), utc_offset=offset)
