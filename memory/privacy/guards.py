"""Keeping something forgotten out of the late transcript of a call that was open at the time."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db.models import Q

from memory.models import Account, Conversation, Store
from memory.models.history import LONGEST_CALL
from memory.privacy.mentions import Signature, find_mentions
from memory.text.spans import Span

GUARD_LIFE = timedelta(days=7)


def post_guard(store: Store, signatures: Sequence[Signature], spoken_in: Conversation | None = None) -> None:
    if signatures and not store.is_group:
        hashed = [signature.mapped(_hasher(store.account, store)).as_json() for signature in signatures]
        store.guards.create(signatures=hashed, spoken_in=spoken_in.id if spoken_in else None)


def guarded_spans(
    conversation: Conversation, store: Store, lines: Sequence[tuple[str, str]]
) -> dict[int, list[Span]]:
    known_before = Q(created_at__gte=conversation.received_at)
    under_way = Q(created_at__range=(conversation.started_at, conversation.started_at + LONGEST_CALL))
    # The same transcript under another id starts when the first one did.
    twins = store.conversations.filter(started_at=conversation.started_at).order_by("received_at")
    resent = Q(created_at__gte=twins.values("received_at")[:1])
    guards = store.guards.filter(known_before | under_way | resent).exclude(spoken_in=conversation.id)
    signatures = [Signature.from_json(signature) for guard in guards for signature in guard.signatures]
    if not signatures:
        return {}
    return find_mentions(signatures, lines, transform=_hasher(conversation.account, store))


def _hasher(account: Account, store: Store) -> Callable[[str], str]:
    return lambda term: account.keyed_hash(f"term {store.id}", term)
