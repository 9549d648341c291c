"""Keeping the index in step with turns, facts and events."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from uuid import UUID

from django.db.models import QuerySet

from memory.language.references import asks
from memory.models import Passage, ProfileFact, TimelineEvent, Turn
from memory.providers.embedder import Embedder, EmbedderUnavailable, Vectors, search_embedder
from memory.search import passages
from memory.search.corpus import fetch_with_vectors, half_vector, pack_header
from memory.search.keywords import count_details, keywords, pack
from memory.text import markers, spans
from memory.text.cleaning import one_line

logger = logging.getLogger(__name__)

Owner = Turn | ProfileFact | TimelineEvent
BATCH = 64

# A row that is locked is being deleted. Waiting for it could deadlock with the delete.
_SAVE_VECTORS = """
UPDATE memory_passage SET embedding = new.vector, embedder = %(embedder)s
FROM (VALUES {rows}) AS new (id, vector)
WHERE memory_passage.id = new.id
  AND new.id IN (SELECT id FROM memory_passage WHERE id = ANY(%(ids)s) FOR UPDATE SKIP LOCKED)
RETURNING new.id
"""


def index_turns(turns: Sequence[Turn]) -> None:
    """Call it in the transaction that saves or changes the turns. Vectors come later, by `embed_missing`."""
    Passage.objects.filter(turn__in=[turn.id for turn in turns]).delete()
    Passage.objects.bulk_create([passage for turn in turns for passage in passages_of(turn)], 500)


def index_items(items: Sequence[ProfileFact | TimelineEvent]) -> None:
    """Call it in the transaction that saves or changes the facts and events."""
    Passage.objects.filter(fact__in=[item.id for item in items if isinstance(item, ProfileFact)]).delete()
    Passage.objects.filter(event__in=[item.id for item in items if isinstance(item, TimelineEvent)]).delete()
    Passage.objects.bulk_create([passage for item in items for passage in passages_of(item)], 500)


def passages_of(owner: Owner) -> Iterator[Passage]:
    if owner.store_id is None or not _is_searchable(owner):
        return
    text, kind = _indexed_text(owner), _kind_of(owner)
    header = partial(
        pack_header,
        kind=kind,
        owner=owner.id,
        conversation=owner.conversation_id,
        said_at=owner.confirmed_at if isinstance(owner, ProfileFact) else owner.said_at,
        about=owner.starts_on if isinstance(owner, TimelineEvent) else None,
    )
    link = {{Passage.Kind.FACT: "fact_id", Passage.Kind.EVENT: "event_id"}.get(kind, "turn_id"): owner.id}
    is_pals = kind == Passage.Kind.ASSISTANT
    for number, block in enumerate(passages.blocks(text)):
        if not markers.has_words(block.of(text)):
            continue
        terms = pack(keywords(block.of(text)))
        for cut in passages.pals_cuts(text, block) if is_pals else passages.statements(text, block):
            details = 0 if is_pals else count_details(cut.of(text))
            is_question = isinstance(owner, Turn) and asks(cut.of(text))
            yield Passage(
                store_id=owner.store_id,
                kind=kind,
                start=cut.start,
                end=cut.end,
                header=header(block=block, terms=terms, details=details),
                terms=terms,
                asks=is_question,
                wants_vector=not is_pals or number == 0 or cut.start > block.start,
                **link,
            )
            terms = b""


def _is_searchable(owner: Owner) -> bool:
    if isinstance(owner, Turn):
        return not (owner.held or owner.expired)
    return isinstance(owner, ProfileFact) or not (owner.kind == TimelineEvent.Kind.ROLLUP or owner.is_tracked)


def _kind_of(owner: Owner) -> Passage.Kind:
    if isinstance(owner, Turn):
        return Passage.Kind.USER if owner.role == Turn.Role.USER else Passage.Kind.ASSISTANT
    return Passage.Kind.FACT if isinstance(owner, ProfileFact) else Passage.Kind.EVENT


def _indexed_text(owner: Owner) -> str:
    if isinstance(owner, Turn):
        return owner.learnable_text
    return spans.blank(owner.text, markers.find_markers(owner.text))


def lacking_vectors(embedder: Embedder) -> QuerySet[Passage]:
    return Passage.objects.filter(wants_vector=True).exclude(embedder=embedder.name)


def embed_missing(store_id: UUID, *, limit: int | None = None) -> int:
    """Give vectors to passages that have none from the current embedder. Call it outside any transaction."""
    done = 0
    try:
        for count in embed_in_batches(store_id, search_embedder(), limit=limit):
            done += count
    except EmbedderUnavailable as error:
        logger.warning("%s Passages with no vector are found by keyword until a later try works.", error)
    return done


def embed_in_batches(store_id: UUID, embedder: Embedder, *, limit: int | None = None) -> Iterator[int]:
    """Yields how many vectors each batch saved. Raises EmbedderUnavailable."""
    waiting = lacking_vectors(embedder).filter(store_id=store_id).order_by("id")
    ids = list(waiting.values_list("id", flat=True)[:limit])
    for first in range(0, len(ids), BATCH):
        # One statement reads a passage and its text, so the two belong together.
        rows = waiting.filter(id__in=ids[first : first + BATCH]).select_related("turn", "fact", "event")
        if texts := {passage.id: text_to_embed(passage) for passage in rows.defer("embedding")}:
            vectors = embedder.embed(list(texts.values()))
            yield _save_vectors(dict(zip(texts, vectors, strict=True)), embedder.name)


def text_to_embed(passage: Passage) -> str:
    owner = passage.turn or passage.fact or passage.event
    assert owner is not None
    return one_line(_indexed_text(owner)[passage.start : passage.end])


def _save_vectors(vectors: dict[int, Vectors], embedder: str) -> int:
    rows = ", ".join(f"({id:d}, %({id:d})s::halfvec)" for id in vectors)
    parameters = {str(id): half_vector(vector) for id, vector in vectors.items()}
    sql = _SAVE_VECTORS.format(rows=rows)
    return len(fetch_with_vectors(sql, {**parameters, "ids": list(vectors), "embedder": embedder}))
