"""Narrowing a store to what could be on a topic, by its words and by the vectors that search has stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, Func

from memory.forgetting.contents import StoreContents
from memory.models import Passage
from memory.providers.embedder import Vectors, local_embedder
from memory.screening.topics.matching import TopicMatcher
from memory.text.markers import has_words

# A store with no more turns than this is read whole.
READ_WHOLE = 200
# How many turns with no vector one request has the time to embed.
_MOST_EMBEDDED = 400
_VECTORS_AT_ONCE = 4000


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
    turns, items, sentences = contents.turn_words, contents.item_words, contents.sentence_words
    known: dict[str, Vectors] = {}
    matcher = TopicMatcher([topic], known)
    if len(turns.ids) <= READ_WHOLE:
        return Shortlist(matcher, turns.ids, items.ids, sentences.ids)
    worded = by_words(contents, matcher)
    wanted: set[int | UUID] = {*worded.turns, *worded.items}
    # Struck words have no vector, though the rest of their turn has.
    wanted.update(contents.store.turns.exclude(struck=[]).values_list("id", flat=True))
    embedded: set[int | UUID] = set()
    for places, vectors in _stored_vectors(contents):
        embedded.update(owner for owner, _, _ in places)
        wanted.update(places[row][0] for row in np.flatnonzero(matcher.may_match(vectors)))
        for (owner, start, end), vector in zip(places, vectors, strict=True):
            if owner in wanted:
                text = turns.texts.get(owner) if isinstance(owner, int) else items.texts.get(owner)
                known[(text or "")[start:end]] = vector.copy()
    lacking = sorted(
        id for id in turns.ids if id not in embedded and id not in wanted and has_words(turns.texts[id])
    )
    unread = 0 if thorough else max(len(lacking) - _MOST_EMBEDDED, 0)
    wanted.update(lacking[unread:], () if unread else (id for id in items.ids if id not in embedded))
    summaries = contents.store.sentences.filter(event__in=[id for id in wanted if isinstance(id, UUID)])
    return Shortlist(
        matcher,
        [id for id in turns.ids if id in wanted],
        [id for id in items.ids if id in wanted],
        list({*worded.sentences, *summaries.values_list("id", flat=True)}),
        unread,
    )


def _stored_vectors(contents: StoreContents) -> Iterator[tuple[list[tuple[int | UUID, int, int]], Vectors]]:
    """The local embedder's vectors, a batch at a time, each with its owner's id and its span."""
    passages = Passage.objects.filter(store=contents.store, embedder=local_embedder().name).order_by("id")
    packed = Func("embedding", function="halfvec_send", output_field=BinaryField())
    rows = passages.values_list("id", "turn_id", "fact_id", "event_id", "start", "end", packed)
    last = 0
    while batch := list(rows.filter(id__gt=last)[:_VECTORS_AT_ONCE]):
        last = batch[-1][0]
        # Each is sent as two 16-bit words of header, and then its numbers.
        numbers = np.frombuffer(b"".join(row[-1] for row in batch), ">f2").reshape(len(batch), -1)
        places = [(turn or fact or event, start, end) for _, turn, fact, event, start, end, _ in batch]
        yield places, numbers[:, 2:].astype(np.float32)
