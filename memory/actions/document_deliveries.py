"""Handing passages of documents to a conversation, and recording which."""

from collections.abc import Sequence
from uuid import UUID

from django.utils import timezone

from memory.db.prepared import fetch
from memory.knowledge.recall import relevant_passages
from memory.knowledge.search import PassageHit
from memory.models import Conversation, DocumentDelivery
from memory.search.query import Embed, embed_query

# The unique constraint picks one of several requests that race with the same passage, and the order keeps
# them from deadlocking. What is being deleted is skipped, so this waits for no delete and outlives none.
_RECORD = """
INSERT INTO memory_documentdelivery (conversation_id, document_id, digest, way, created_at)
SELECT call.id, document_id, digest, %(way)s, %(now)s::timestamptz + rank * interval '1 microsecond'
FROM unnest(%(documents)s::uuid[], %(digests)s::uuid[]) WITH ORDINALITY AS hit (document_id, digest, rank),
    (SELECT id FROM memory_conversation WHERE id = %(conversation)s FOR KEY SHARE SKIP LOCKED) call
WHERE document_id IN (
    SELECT id FROM memory_document WHERE id = ANY(%(documents)s::uuid[]) FOR KEY SHARE SKIP LOCKED
)
ORDER BY digest
ON CONFLICT (conversation_id, digest) DO NOTHING
RETURNING digest
"""


def recall_passages(conversation: Conversation, message: str, embed: Embed = embed_query) -> list[PassageHit]:
    """The passages that bear on the message, less those that the conversation has had."""
    # Chosen before the delivered ones are taken out, or each repeat of a message would dig up weaker matches.
    hits = relevant_passages(conversation, message, embed)
    new = record_passages(conversation, hits, DocumentDelivery.Way.RECALL)
    return [hit for hit in hits if hit.digest in new]


def record_passages(conversation: Conversation, hits: Sequence[PassageHit], way: str) -> set[UUID]:
    """Gives the digests of those that the conversation had not been handed before."""
    if not hits:
        return set()
    values = {
        "conversation": conversation.id,
        "documents": [hit.document_id for hit in hits],
        "digests": [hit.digest for hit in hits],
        "way": str(way),
        "now": timezone.now(),
    }
    return {digest for (digest,) in fetch(_RECORD, values)}
