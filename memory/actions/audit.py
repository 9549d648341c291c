"""Writing the audit log. Actions call `record`; the others here are for reads that must be on record."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from django.db.models import Model
from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.webhook_events import announce
from memory.db.prepared import fetch, insert
from memory.db.transactions import atomic
from memory.models import Account, Audit, AuditEntry, AuditReason, Participant, Store
from memory.screening.secrets import mask_text
from memory.text.cleaning import clean

_changes: ContextVar[set[int] | None] = ContextVar("changes", default=None)


@contextmanager
def watching_changes() -> Iterator[set[int]]:
    """Gathers the ids of the entries made in the block, apart from looks. Some may be rolled back."""
    changes: set[int] = set()
    token = _changes.set(changes)
    try:
        yield changes
    finally:
        _changes.reset(token)


# One entry stands for a key's reads of a store during the next hour. Two first reads at the same instant may
# both be recorded, which is better than one waiting for the other. Nothing waits for an erasure either.
_RECORD_READS = f"""
INSERT INTO memory_auditentry (account_id, store_id, target_id, action, actor_kind, actor_id, counts, at)
SELECT account_id, id, '', '{Audit.STORE_READ}', 'key', %(key)s::uuid::text, jsonb_build_object(), %(now)s
FROM memory_store
WHERE id = {{stores}} AND %(key)s::uuid IS NOT NULL AND NOT EXISTS (
    SELECT FROM memory_auditentry
    WHERE action = '{Audit.STORE_READ}' AND store_id = {{store}} AND actor_id = %(key)s::uuid::text
        AND at > %(now)s - interval '1 hour'
)
FOR KEY SHARE SKIP LOCKED
RETURNING id
"""
RECORD_READ = _RECORD_READS.format(stores="%(store)s", store="%(store)s")


def record(
    scope: Store | Account | UUID, action: Audit, *, actor: Actor, target: Model | None = None, **counts: int
) -> AuditEntry:
    """`scope` is a store, an account or an account's id. Only ids and counts can get in."""
    if isinstance(scope, Store):
        account_id, store_id = scope.account_id, scope.id
    else:
        account_id, store_id = scope.id if isinstance(scope, Account) else scope, None
    entry = AuditEntry(
        account_id=account_id,
        store_id=store_id,
        action=action,
        actor_kind=actor.kind,
        actor_id=actor.id,
        target_id=str(target.pk) if target else "",
        counts={name: int(count) for name, count in counts.items() if count},
    )
    announce(insert(entry), target)
    if (changes := _changes.get()) is not None and not action.endswith(".viewed"):
        changes.add(entry.id)
    return entry


@atomic
def record_view(store: Store, *, actor: Actor, reason: str = "", target: Model | None = None) -> AuditEntry:
    """A member of staff looked at the store's content."""
    entry = record(store, Audit.STORE_VIEWED, actor=actor, target=target)
    if reason:
        AuditReason.objects.create(entry=entry, store=store, text=mask_text(clean(reason))[:500])
    return entry


@atomic
def record_views(stores: list[Store], *, actor: Actor) -> None:
    for store in stores:
        record_view(store, actor=actor)


def record_read(store: Store, *, actor: Actor) -> None:
    """An API key read the store's content. Contexts and searches record that with their delivery."""
    fetch(RECORD_READ, {"store": store.id, "key": UUID(actor.id), "now": timezone.now()})


def record_reads(store_ids: Iterable[UUID], *, actor: Actor) -> None:
    values = {"stores": list(store_ids), "key": UUID(actor.id), "now": timezone.now()}
    fetch(_RECORD_READS.format(stores="ANY(%(stores)s::uuid[])", store="memory_store.id"), values)


def changed_fields(row: Model, values: Mapping[str, Any]) -> dict[str, int]:
    """Counts for `record` that say which fields these values would change, and not to what."""
    return {f"changed_{field}": 1 for field, value in values.items() if getattr(row, field) != value}


def keep_name(account: Account, target: Model, name: str) -> None:
    """So that the log can still name the target when it has gone."""
    account.audit_names.update_or_create(target_id=str(target.pk), defaults={"name": name})


def record_download(store: Store, *, actor: Actor) -> None:
    record(store, Audit.STORE_EXPORTED, actor=actor)


def record_participant_export(participant: Participant, *, actor: Actor) -> None:
    record(participant.account_id, Audit.PARTICIPANT_EXPORTED, actor=actor, target=participant)


def record_audit_export(account: Account, *, actor: Actor) -> None:
    record(account, Audit.AUDIT_EXPORTED, actor=actor)
