"""Deciding, from what the person has just said, whether anything remembered is worth raising."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from uuid import UUID

import numpy as np
from django.db.models import Q
from django.utils import timezone

from memory.language.clauses import sentences
from memory.models import Conversation, Source, Store, TimelineEvent
from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder, search_embedder
from memory.search import passages
from memory.search.corpus import conversation_number
from memory.search.hits import Hit, hits_in_order
from memory.search.keywords import SMALL_TALK, keywords
from memory.search.query import Embed, Query, embed_query, rank_store
from memory.text import spans
from memory.text.cleaning import clean, one_line
from memory.text.spans import Span

Id = UUID | int

MOST = 3
CANDIDATES = 8
# In MiniLM's cosines. Words in common make up for some distance.
NEAR_ENOUGH = 0.55
WORDS_WEIGHT = 0.45
# With no vector to go by, the share of the message's words that an item must hold.
ENOUGH_WORDS = 0.5
SHARE_OF_BEST = 0.6
# A turn counts as a repeat if facts and events that were already chosen cite this share of it.
MOSTLY = 0.6


def recall(conversation: Conversation, message: str, embed: Embed = embed_query) -> list[Hit]:
    """The remembered items worth raising in reply to the message, which is most often none.

    The caller must record what it delivers: that is what stops an item from being recalled twice.
    """
    store = conversation.store
    if store is None or not store.serves_learned or conversation.memory == Conversation.Memory.OFF:
        return []
    text = without_small_talk(one_line(clean(message)))
    if not text:
        return []
    at = conversation.started_at + (timezone.now() - conversation.received_at)
    query, vector = Query(text, at=at, roles=["user"]), embed(text)
    stores = [
        store,
        *(group for group in conversation.groups.select_related("pal") if group.serves_learned),
    ]
    found = [hit for each in stores for hit in _candidates(each, conversation, query, vector)]
    if not found:
        return []
    found.sort(key=lambda hit: -hit.score)
    delivered = delivered_to(conversation)
    links = _read_links(store, found, at)
    # Chosen before the delivered ones are taken out, or each repeat of a message would dig up weaker matches.
    chosen: list[Hit] = []
    for hit in found:
        if hit.id not in links.outdated and not links.repeats(hit, {other.id for other in chosen}):
            chosen.append(hit)
    return [hit for hit in chosen[:MOST] if not links.repeats(hit, delivered)]


def without_small_talk(message: str) -> str:
    said = [sentence.of(message) for sentence in sentences(message)]
    return " ".join(sentence for sentence in said if set(keywords(sentence)) - SMALL_TALK)


def _candidates(store: Store, conversation: Conversation, query: Query, vector: Vectors | None) -> list[Hit]:
    ranking = rank_store(store, query, vector)
    if ranking is None:
        return []
    earlier = ranking.headers["conversation"] != conversation_number(conversation.id)
    calibrated = search_embedder() is local_embedder()
    if calibrated:
        earlier &= _is_near(ranking.similarity, ranking.coverage)
    if not earlier.any():
        return []
    hits = hits_in_order(store, ranking, np.flatnonzero(earlier), query.at, expected=CANDIDATES)
    # A summary is never recalled, so it must not set the score that the others have to come near.
    found = list(islice((hit for hit in hits if not _is_summary(hit)), CANDIDATES))
    found = [hit for hit in found if hit.score >= min(found[0].score, SHARE_OF_BEST * found[0].score)]
    return found if calibrated else _confirmed(found, query.text)


def _is_summary(hit: Hit) -> bool:
    return hit.event is not None and hit.event.kind in TimelineEvent.SUMMARY_KINDS


def _is_near(similarity: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    near = similarity + WORDS_WEIGHT * np.minimum(coverage, 1) >= NEAR_ENOUGH
    return np.where(np.isnan(similarity), coverage >= ENOUGH_WORDS, near)


def _confirmed(hits: Sequence[Hit], message: str) -> list[Hit]:
    """The hits that the local embedder also finds near. The thresholds hold only for its cosines."""
    wanted = set(keywords(message))
    coverage = np.array([len(wanted.intersection(keywords(hit.text))) / len(wanted) for hit in hits])
    try:
        asked = local_embedder().embed([message])[0]
        similarity = np.array([(local_embedder().embed(_sentences(hit.text)) @ asked).max() for hit in hits])
    except EmbedderUnavailable:
        similarity = np.full(len(hits), np.nan)
    return [hit for hit, near in zip(hits, _is_near(similarity, coverage), strict=True) if near]


def _sentences(text: str) -> list[str]:
    return [cut.of(text) for cut in passages.statements(text, Span(0, len(text)))[:12]] or [text]


def delivered_to(conversation: Conversation) -> set[Id]:
    rows = conversation.deliveries.values_list("fact_ids", "event_ids", "turn_ids")
    return {id for row in rows for ids in row for id in ids}


@dataclass(frozen=True)
class Links:
    """Which facts and events rest on which turns."""

    quoted: dict[int, list[tuple[Id, Span]]]
    outdated: set[Id]
    """Turns behind an item that is history, is marked as wrong, or that a pin contradicts."""

    def repeats(self, hit: Hit, delivered: set[Id]) -> bool:
        if hit.id in delivered:
            return True
        if hit.turn is None:
            return any(
                id == hit.id for turn, items in self.quoted.items() if turn in delivered for id, _ in items
            )
        known = spans.merge(span for id, span in self.quoted.get(hit.turn.id, ()) if id in delivered)
        return sum(end - start for start, end in known) >= MOSTLY * len(hit.turn.text)


def _read_links(store: Store, hits: Sequence[Hit], at: datetime) -> Links:
    sources = Source.objects.filter(
        Q(turn__in=[hit.id for hit in hits if hit.turn])
        | Q(fact__in=[hit.id for hit in hits if hit.fact])
        | Q(event__in=[hit.id for hit in hits if hit.event]),
        sentence=None,
    )
    quoted: dict[int, list[tuple[Id, Span]]] = defaultdict(list)
    outdated: set[Id] = set()
    for source in sources.select_related("fact__contradicts", "event"):
        item = source.fact or source.event
        assert item is not None
        quoted[source.turn_id].append((item.id, source.span))
        if source.store_id == store.id and (item.marked_wrong or not _still_holds(source, at)):
            outdated.add(source.turn_id)
    return Links(dict(quoted), outdated)


def _still_holds(source: Source, at: datetime) -> bool:
    if source.fact is None:
        return not (source.event and source.event.superseded)
    pin = source.fact.contradicts
    return source.fact.is_current(at) and (
        pin is None or (pin.expires_at is not None and pin.expires_at <= at)
    )
