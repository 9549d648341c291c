"""Recording what went out to a PAL."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db import IntegrityError

from memory.access.actors import Actor
from memory.actions.stores import groups_of
from memory.context.building import DEFAULT_TOKENS, Context, build_context
from memory.db.prepared import fetch, insert
from memory.db.transactions import atomic
from memory.errors import Missing
from memory.models import Conversation, Delivery, Store
from memory.search.query import Hit

_OFFER = """
INSERT INTO memory_offer (store_id, conversation_id, event_id)
SELECT %(store)s, %(conversation)s, unnest(%(ids)s::uuid[]) ON CONFLICT DO NOTHING RETURNING id
"""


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
    ids = {"pin_ids": list(pins), "fact_ids": list(facts), "event_ids": list(events), "turn_ids": list(turns)}
    if not any(ids.values()):
        return
    key_id = UUID(actor.id) if actor.kind == "key" else None
    try:
        # A live call does not wait for the disk. A crash of the database can cost the last half second's.
        insert(Delivery(store=store, conversation=conversation, way=way, key_id=key_id, **ids), durable=False)
    except IntegrityError:
        # It was erased while the answer was being made, so the answer must not go out.
        raise Missing("conversation" if conversation else "memory store") from None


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
        record_delivery(
            Store(id=store_id), Delivery.Way.CONTEXT, conversation=conversation, actor=actor, **ids
        )


@atomic
def deliver_context(conversation: Conversation, *, max_tokens: int = DEFAULT_TOKENS, actor: Actor) -> Context:
    """The context that a conversation starts with. This is what uses up an offer of a follow-up."""
    store = conversation.store
    if store is None:
        return Context()
    groups = groups_of(conversation)
    context = build_context(
        store, conversation.started_at, max_tokens=max_tokens, conversation=conversation, groups=groups
    )
    record_context(context, conversation=conversation, actor=actor)
    if context.follow_up_ids and conversation.ended_at is None:
        fetch(_OFFER, {"store": store.id, "conversation": conversation.id, "ids": context.follow_up_ids})
    return context
