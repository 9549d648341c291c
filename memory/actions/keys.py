"""Accounts and their API keys. Counting the use of a key is bookkeeping, and has no audit entry."""

import secrets
from collections.abc import Sequence

from django.db import connection
from django.utils import timezone

from memory.access.actors import Actor
from memory.access.tokens import sha256_of
from memory.actions.audit import record
from memory.db.prepared import fetch
from memory.db.transactions import atomic
from memory.models import Account, ApiKey, Audit

# One round trip finds the key and counts the request, for every process and machine alike.
_FIND_AND_COUNT = """
WITH key AS (
    SELECT id, level, pal_ids, account_id FROM memory_apikey WHERE digest = %(digest)s AND revoked_at IS NULL
), counted AS (
    INSERT INTO memory_keyusage AS usage (key_id, minute, requests)
    SELECT id, date_trunc('minute', statement_timestamp()), 1 FROM key
    ON CONFLICT (key_id) DO UPDATE SET
        requests = CASE WHEN usage.minute >= excluded.minute THEN usage.requests + 1 ELSE 1 END,
        minute = greatest(usage.minute, excluded.minute)
    RETURNING requests
)
SELECT key.id, key.level, key.pal_ids, counted.requests, account.id, account.name, account.hash_key
FROM key JOIN memory_account account ON account.id = key.account_id, counted
"""


@atomic
def ensure_account(name: str, *, actor: Actor) -> Account:
    account, created = Account.objects.get_or_create(name=name)
    if created:
        record(account, Audit.ACCOUNT_CREATED, actor=actor)
    return account


@atomic
def create_key(
    account: Account, *, name: str, level: str, pal_ids: Sequence[str] | None = None, actor: Actor
) -> tuple[ApiKey, str]:
    """The key and its secret, which is not kept and cannot be shown again."""
    secret = f"tl_{secrets.token_hex(32)}"
    key = account.keys.create(
        name=name,
        prefix=secret[:9],
        digest=sha256_of(secret),
        level=level,
        pal_ids=None if pal_ids is None else list(pal_ids),
    )
    record(account, Audit.KEY_CREATED, actor=actor, target=key)
    return key, secret


@atomic
def revoke_key(key: ApiKey, *, actor: Actor) -> None:
    if ApiKey.objects.filter(id=key.id, revoked_at=None).update(revoked_at=timezone.now()):
        record(key.account_id, Audit.KEY_REVOKED, actor=actor, target=key)


def count_request(secret: str) -> tuple[ApiKey, int] | None:
    """The live key with this secret, and its requests in this minute. Only what a gate needs is loaded."""
    rows = fetch(_FIND_AND_COUNT, {"digest": sha256_of(secret)})
    if not rows:
        return None
    key_id, level, pal_ids, requests, *account = rows[0]
    loaded = Account.from_db(connection.alias, ["id", "name", "hash_key"], account)
    return ApiKey(id=key_id, level=level, pal_ids=pal_ids, account=loaded), requests


def mark_key_used(key: ApiKey) -> None:
    ApiKey.objects.filter(id=key.id).update(last_used_at=timezone.now())
