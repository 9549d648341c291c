"""Recording what went out to a PAL."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any
from uuid import UUID

from django.db import connection
from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.audit import RECORD_READ
from memory.actions.stores import groups_of
from memory.context.building import DEFAULT_TOKENS, Context, build_anonymous_context, build_context
from memory.db.prepared import fetch
from memory.db.transactions import atomic, lock_conversation, store_id_after_merge
from memory.errors import Missing
from memory.models import Conversation, Delivery, Store
from memory.search.query import Hit, embed_query

# The foreign keys would take these locks anyway, but at commit, in any order, and waiting for them: that
# deadlocks with an erasure. Only an erasure, or the end of a merge, makes these locks be skipped.
_RECORD = """
WITH held AS (
    SELECT (SELECT id FROM memory_store WHERE id = %(store)s FOR KEY SHARE SKIP LOCKED) AS store,
        (SELECT id FROM memory_conversation WHERE id = %(conversation)s::uuid FOR KEY SHARE SKIP LOCKED)
        AS call
), recorded AS (
    INSERT INTO memory_delivery
        (store_id, conversation_id, key_id, way, pin_ids, fact_ids, event_ids, turn_ids, created_at)
    SELECT store, call, %(key)s::uuid, %(way)s, %(pins)s::uuid[], %(facts)s::uuid[], %(events)s::uuid[],
        %(turns)s::bigint[], %(now)s
    FROM held WHERE store IS NOT NULL AND call IS NOT DISTINCT FROM %(conversation)s::uuid
), audited AS ({record_read})
SELECT store, call{hurry} FROM held
"""
# A live call does not wait for the disk. A crash of the database can cost the last half second's deliveries.
_HURRY = ", set_config('synchronous_commit', 'off', true)"

# The store may not be locked, so an event can have been forgotten since the context was made.
_OFFER = """
INSERT INTO memory_offer (store_id, conversation_id, event_id)
SELECT store_id, %(conversation)s, id FROM memory_timelineevent WHERE id = ANY(%(ids)s::uuid[])
FOR KEY SHARE SKIP LOCKED ON CONFLICT DO NOTHING RETURNING id
"""


class StoreErased(Missing):
    def __init__(self) -> None:
        super().__init__("memory store")


def record_delivery(
    store: Store,
    way: str,
    *,
    conversation: Conversation | None = None,
    actor: Actor,
    pins: Iterable[UUID] = (),
    facts: Iterable[UUID] = (),
    events: Iterable[UUID] = (),
    turns: Iterable[int] = (),
) -> None:
    """Raises Missing if the store or the conversation is erased or being erased, to stop the answer."""
    ids = {"pins": list(pins), "facts": list(facts), "events": list(events), "turns": list(turns)}
    if not any(ids.values()):
        return
    values = {
        "store": store.id,
        "conversation": conversation and conversation.id,
        "key": UUID(actor.id) if actor.kind == "key" else None,
        "way": str(way),
        "now": timezone.now(),
    }
    sql = _RECORD.format(record_read=RECORD_READ, hurry="" if connection.in_atomic_block else _HURRY)
    held_store, held_conversation, *_ = fetch(sql, values | ids)[0]
    if not held_store and (merged := store_id_after_merge(store.id)):
        held_store, held_conversation, *_ = fetch(sql, values | ids | {"store": merged})[0]
    if conversation and not held_conversation:
        raise Missing("conversation")
    if not held_store:
        raise StoreErased


def record_hits(
    store: Store,
    way: str,
    hits: Sequence[Hit],
    conversation: Conversation | None,
    *,
    actor: Actor,
    pins: Sequence[UUID] = (),
) -> None:
    record_delivery(
        store,
        way,
        conversation=conversation,
        actor=actor,
        pins=pins,
        facts=[hit.fact.id for hit in hits if hit.fact],
        events=[hit.event.id for hit in hits if hit.event],
        turns=[hit.turn.id for hit in hits if hit.turn],
    )


def record_context(context: Context, *, conversation: Conversation | None, actor: Actor) -> None:
    """One delivery for each store that gave a line."""
    for store_id in dict.fromkeys(line.store_id for line in context.lines if line.store_id):
        ids: dict[str, list[Any]] = {"pins": [], "facts": [], "events": [], "turns": []}
        for line in context.lines:
            if line.store_id == store_id:
                ids[f"{line.kind}s"].append(line.id)
        # A group that is being erased must not fail its members' calls.
        with suppress(StoreErased):
            record_delivery(
                Store(id=store_id), Delivery.Way.CONTEXT, conversation=conversation, actor=actor, **ids
            )


@atomic
def deliver_context(conversation: Conversation, *, max_tokens: int = DEFAULT_TOKENS, actor: Actor) -> Context:
    """The context that a conversation starts with. This is what uses up an offer of a follow-up."""
    context = _build(
        conversation, groups_of(conversation) if conversation.store else [], max_tokens=max_tokens
    )
    _record_start(conversation, context, actor)
    return context


def deliver_context_on_topic(
    conversation: Conversation, topic: str, *, max_tokens: int = DEFAULT_TOKENS, actor: Actor
) -> Context:
    """The same with a topic. Call it outside any transaction, since a provider may take seconds to embed one.

    Raises Missing if the conversation is erased meanwhile.
    """
    build = partial(_build, conversation, max_tokens=max_tokens, topic=topic, embed=cache(embed_query))
    groups = groups_of(conversation)
    built_from = _versions(conversation, groups)
    return _record_unless_stale(conversation, build(groups), built_from, build, actor)


@atomic
def _record_unless_stale(
    conversation: Conversation,
    context: Context,
    built_from: object,
    build: Callable[[Sequence[Store]], Context],
    actor: Actor,
) -> Context:
    """If something was forgotten or paused meanwhile, or the call was moved, the context is built again."""
    groups = groups_of(lock_conversation(conversation))
    if _versions(conversation, groups) != built_from:
        context = build(groups)
    _record_start(conversation, context, actor)
    return context


def _versions(conversation: Conversation, groups: Sequence[Store]) -> object:
    stores = [conversation.store, *groups]
    return [(store.id, store.revision, store.serves_learned) for store in stores if store]


def _build(conversation: Conversation, groups: Sequence[Store], **options: Any) -> Context:
    if conversation.store is None:
        return build_anonymous_context(conversation)
    return build_context(
        conversation.store, conversation.started_at, conversation=conversation, groups=groups, **options
    )


def _record_start(conversation: Conversation, context: Context, actor: Actor) -> None:
    record_context(context, conversation=conversation, actor=actor)
    if context.follow_up_ids and conversation.ended_at is None:
        fetch(_OFFER, {"conversation": conversation.id, "ids": context.follow_up_ids})
