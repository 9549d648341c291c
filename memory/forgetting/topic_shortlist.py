"""Narrowing a store to what could be on a topic, by its words and by the vectors that search has stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, Func
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from memory.db.bulk import batches
from memory.forgetting.contents import StoreContents
from memory.models import Passage
from memory.providers.embedder import Vectors, local_embedder
from memory.screening.topics.matching import TopicMatcher
from memory.text.markers import has_words

# A store with no more turns than this is read whole.
READ_WHOLE = 200
# How many turns with no vector one request has the time to embed.
_MOST_EMBEDDED = 400
_VECTORS_AT_ONCE = 1500


class _Passage(NamedTuple):
    id: int
    owner: int | UUID
    start: int
    end: int


@dataclass(frozen=True)
class Shortlist:
    matcher: TopicMatcher
    turns: list[int]
    items: list[UUID]
    sentences: list[int]
    unread_turns: int = 0


def by_words(contents: StoreContents, matcher: TopicMatcher) -> Shortlist:
    wanted = matcher.key_terms, matcher.key_prefixes
    return Shortlist(
        matcher,
        contents.turn_words.with_any(*wanted),
        contents.item_words.with_any(*wanted),
        contents.sentence_words.with_any(*wanted),
    )


def by_meaning(contents: StoreContents, topic: str, *, thorough: bool) -> Shortlist:
    """Without readings and attempts, which have no vectors and are too many to embed one by one."""
    turns, items, sentences = contents.turn_words, contents.item_words, contents.sentence_words
    points = set(chain(*contents.points_alike.values()))
    item_ids = [id for id in items.ids if id not in points]
    known: dict[str, Vectors] = {}
    matcher = TopicMatcher([topic], known)
    if len(turns.ids) <= READ_WHOLE:
        return Shortlist(matcher, turns.ids, item_ids, sentences.ids)
    worded = by_words(contents, matcher)
    wanted: set[int | UUID] = {*worded.turns, *worded.items}
    # Struck words have no vector, though the rest of their turn has.
    wanted.update(contents.store.turns.exclude(struck=[]).values_list("id", flat=True))
    passages = _nearest_first(contents, matcher)
    embedded = {passage.owner for passage in passages}

    def remember(batch: Sequence[_Passage], vectors: Vectors) -> None:
        for (_, owner, start, end), vector in zip(batch, vectors, strict=True):
            text = turns.texts.get(owner) if isinstance(owner, int) else items.texts.get(owner)
            known[(text or "")[start:end]] = vector

    read = 0
    for batch in batches(passages, _VECTORS_AT_ONCE):
        remember(batch, vectors := _vectors_of(batch))
        read += len(batch)
        near = np.flatnonzero(matcher.may_match(vectors))
        wanted.update(batch[row].owner for row in near)
        # The rest lie further off than a whole batch in which there was nothing.
        if not len(near) and not thorough:
            break
    for batch in batches((each for each in passages[read:] if each.owner in wanted), _VECTORS_AT_ONCE):
        remember(batch, _vectors_of(batch))
    lacking = sorted(
        id for id in turns.ids if id not in embedded and id not in wanted and has_words(turns.texts[id])
    )
    unread = 0 if thorough else max(len(lacking) - _MOST_EMBEDDED, 0)
    wanted.update(lacking[unread:], () if unread else (id for id in item_ids if id not in embedded))
    summaries = contents.store.sentences.filter(event__in=[id for id in wanted if isinstance(id, UUID)])
    return Shortlist(
        matcher,
        [id for id in turns.ids if id in wanted],
        [id for id in item_ids if id in wanted],
        list({*worded.sentences, *summaries.values_list("id", flat=True)}),
        unread,
    )


def _nearest_first(contents: StoreContents, matcher: TopicMatcher) -> list[_Passage]:
    """Those with a vector from the local embedder."""
    passages = Passage.objects.filter(store=contents.store, embedder=local_embedder().name)
    if (direction := matcher.direction) is not None:
        passages = passages.order_by(MaxInnerProduct("embedding", HalfVector(direction)))
    rows = passages.values_list("id", "turn_id", "fact_id", "event_id", "start", "end")
    return [_Passage(id, turn or fact or event, start, end) for id, turn, fact, event, start, end in rows]


def _vectors_of(passages: Sequence[_Passage]) -> Vectors:
    """The caller reads in a snapshot, or under the store's lock, so none of them has gone."""
    packed = Func("embedding", function="halfvec_send", output_field=BinaryField())
    found = dict(Passage.objects.filter(id__in=[each.id for each in passages]).values_list("id", packed))
    # Each is sent as two 16-bit words of header, and then its numbers.
    numbers = np.frombuffer(b"".join(found[each.id] for each in passages), ">f2")
    return numbers.reshape(len(passages), -1)[:, 2:].astype(np.float32)
