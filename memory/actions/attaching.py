"""Attaching documents to a PAL or a conversation."""

from collections.abc import Sequence, Set
from typing import Any
from uuid import UUID

from memory import limits
from memory.access.actors import Actor
from memory.access.gates import sort_document_ids
from memory.actions.audit import changed_fields, record
from memory.actions.documents import tidy_tags
from memory.db.transactions import atomic, lock_conversation, reload
from memory.errors import OverLimit
from memory.models import Audit, Conversation, Document, Pal


@atomic
def attach_documents(
    owner: Pal | Conversation,
    *,
    document_ids: Sequence[UUID | str] | None = None,
    document_tags: Sequence[str] | None = None,
    document_retrieval_strategy: str | None = None,
    among: Set[UUID] | None = None,
    actor: Actor,
) -> list[str]:
    """What is given replaces what was there. Returns the ids that are unknown, or not `among` those."""
    values: dict[str, Any] = {}
    ignored: list[str] = []
    if document_ids is not None:
        # A delete waits for the lock, and then finds the id where it was put.
        values["document_ids"], ignored = sort_document_ids(
            owner.account_id, document_ids, among=among, hold=True
        )
    if document_tags is not None:
        values["document_tags"] = tidy_tags(document_tags)
    if document_retrieval_strategy is not None:
        values["document_retrieval_strategy"] = document_retrieval_strategy
    if not values:
        return []
    if isinstance(owner, Pal):
        reload(owner, "PAL", lock=True)
    else:
        lock_conversation(owner)
    if changed := changed_fields(owner, values):
        for field, value in values.items():
            setattr(owner, field, value)
        owner.save(update_fields=list(values))
        if isinstance(owner, Pal):
            record(owner.account_id, Audit.PAL_CHANGED, actor=actor, target=owner, **changed)
        else:
            scope = owner.store or owner.account_id
            record(scope, Audit.CONVERSATION_ATTACHED, actor=actor, target=owner, **changed)
    return ignored


@atomic
def add_to_pal(pal: Pal, what: Document | str, *, strategy: str | None = None, actor: Actor) -> None:
    """Attach one more document or tag, and keep those that are attached."""
    reload(pal, "PAL", lock=True)
    ids, tags = None, None
    if isinstance(what, str):
        tags = list(dict.fromkeys([*pal.document_tags, what]))
        if len(tags) > limits.DOCUMENT_TAGS:
            raise OverLimit(f"A PAL draws on at most {limits.DOCUMENT_TAGS} tags.")
    else:
        ids = list(dict.fromkeys([*pal.document_ids, what.id]))
        if len(ids) > limits.ATTACHED_DOCUMENTS:
            raise OverLimit(
                f"At most {limits.ATTACHED_DOCUMENTS} documents are attached to a PAL one by one. "
                "Give them a tag, and attach that."
            )
    attach_documents(
        pal, document_ids=ids, document_tags=tags, document_retrieval_strategy=strategy, actor=actor
    )


@atomic
def remove_from_pal(pal: Pal, what: Document | str, *, actor: Actor) -> None:
    reload(pal, "PAL", lock=True)
    if isinstance(what, str):
        attach_documents(pal, document_tags=[tag for tag in pal.document_tags if tag != what], actor=actor)
    else:
        attach_documents(pal, document_ids=[id for id in pal.document_ids if id != what.id], actor=actor)
