"""Searching one store."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

import numpy as np
from django.utils.timezone import now

from memory.models import Passage, Store
from memory.providers.embedder import EmbedderUnavailable, LocalEmbedder, Vectors, search_embedder
from memory.screening.secrets import mask_text
from memory.search.answers import with_answers
from memory.search.corpus import read_corpus, read_similarity
from memory.search.days import TalkAsked, talk_asked_for, talk_of, with_day_first
from memory.search.hits import Hit, hits_in_order
from memory.search.keywords import keywords
from memory.search.latest import latest_first
from memory.search.layout import lay_out
from memory.search.periods import find_period
from memory.search.questions import speakers_asked_for
from memory.search.ranking import REACH, Ranking, rank
from memory.text.cleaning import clean, one_line
from memory.threads import awaited, in_background

# With a cosine below this and no word in common, a block has nothing to do with the query.
UNRELATED = 0.1
# Unless it replies to a question that is this near.
ANSWERS = 0.3
# From this many passages on, laying them out is worth a thread.
_MANY_PASSAGES = 3000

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
    asking: UUID | None = None
    """The conversation that the query comes from, which is not the one that "last time" means."""

    def admits(self, hit: Hit) -> bool:
        of_role = hit.turn is None or hit.turn.role in self.roles
        return hit.kind in self.kinds and of_role and self.spans(hit.said_at)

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
    vector = in_background(embed_query, text)
    ranking = rank_store(store, query, vector)
    talk = talk_asked_for(text, query.at, store.zone, query.since, query.until)
    if ranking is None:
        return Results([], keywords_only=vector.result() is None)
    if talk and talk.has_subject:
        ranking = with_day_first(ranking, talk)
    wanted = (ranking.coverage > 0) | (ranking.similarity >= UNRELATED) | (ranking.answered >= ANSWERS)
    if query.since or query.until:
        said_at = ranking.headers["said_at"]
        inside = said_at >= (query.since.timestamp() - 1 if query.since else -np.inf)
        inside &= said_at <= (query.until.timestamp() + 1 if query.until else np.inf)
        # The index has a stale time for a fact that was said again, so facts are filtered below, once loaded.
        wanted &= inside | (ranking.headers["kind"] == Passage.Kind.FACT.value)
    hits = hits_in_order(store, ranking, np.flatnonzero(wanted), query.at, expected=query.limit, history=True)
    hits = with_answers(hits) if "user" in query.roles else hits
    best = first_hits(filter(query.admits, hits), query.limit)
    if talk and not talk.has_subject:
        best = _with_talk_first(store, query, talk, best)
    else:
        best = latest_first(store, best, text, query.at, query.admits)
    return Results(best[: query.limit], keywords_only=bool(np.isnan(ranking.similarity).all()))


def first_hits(hits: Iterable[Hit], count: int) -> list[Hit]:
    """History takes none of the places."""
    first = []
    for hit in hits:
        first.append(hit)
        count -= not hit.is_history
        if count <= 0:
            break
    return first


def _with_talk_first(store: Store, query: Query, asked: TalkAsked, others: list[Hit]) -> list[Hit]:
    roles = [role for role in speakers_asked_for(query.text) if role in query.roles and "turn" in query.kinds]
    talk = talk_of(
        store,
        asked,
        query.at,
        limit=query.limit,
        roles=roles,
        summaries="event" in query.kinds,
        asking=query.asking,
    )
    score = max((hit.score for hit in others), default=0) + 1
    first = {hit.id: hit.raised_to(score, "day") for hit in talk if query.admits(hit)}
    return [*first.values(), *(hit for hit in others if hit.id not in first and not hit.is_history)]


def embed_query(text: str) -> Vectors | None:
    embedder = search_embedder()
    try:
        return embedder.embed([text if isinstance(embedder, LocalEmbedder) else mask_text(text)])[0]
    except EmbedderUnavailable:
        return None


def rank_store(store: Store, query: Query, vector: Vectors | Future[Vectors | None] | None) -> Ranking | None:
    """None if the store holds nothing of the kinds asked for."""
    names = {*query.kinds, *(query.roles if "turn" in query.kinds else ())}
    kinds = [kind for kind in Passage.Kind if kind.name.lower() in names]
    embedder = search_embedder().name
    corpus = read_corpus(store.id, embedder, turns="turn" in query.kinds)
    if not len(corpus.ids):
        return None
    text, local = clean(query.text), query.at.astimezone(store.zone)
    arrange = partial(lay_out, corpus, keywords(text), kinds, gap=REACH)
    laid_out = in_background(arrange) if len(corpus.ids) > _MANY_PASSAGES else arrange()
    cosines = read_similarity(store.id, corpus, embedder, awaited(vector))
    if not (layout := awaited(laid_out)).wanted.any():
        return None
    offset = (local.utcoffset() or timedelta()).total_seconds()
    return rank(corpus, layout, cosines, find_period(text, local.date()), utc_offset=offset)
