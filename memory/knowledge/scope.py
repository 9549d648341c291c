"""Which documents a search may read, and how hard it looks."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from memory.models import Conversation, Strategy


@dataclass(frozen=True)
class Scope:
    """The account's documents that have one of the ids or one of the tags. With neither, all of them."""

    account_id: UUID
    document_ids: Sequence[UUID] = ()
    document_tags: Sequence[str] = ()
    strategy: str = Strategy.BALANCED


def scope_of(conversation: Conversation) -> Scope | None:
    """What is attached to the conversation or to its PAL, or None if nothing is."""
    pal = conversation.pal
    ids = [*pal.document_ids, *conversation.document_ids]
    tags = [*pal.document_tags, *conversation.document_tags]
    strategy = conversation.document_retrieval_strategy or pal.document_retrieval_strategy
    return Scope(conversation.account_id, ids, tags, strategy or Strategy.BALANCED) if ids or tags else None
