"""Accounts and their API keys."""

import hashlib
import secrets
from collections.abc import Sequence

from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.db.transactions import atomic
from memory.models import Account, ApiKey, Audit


def key_digest(secret: str) -> str:
    # Plain SHA-256 is enough for 256 random bits, and does not depend on SECRET_KEY.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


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
        digest=key_digest(secret),
        level=level,
        pal_ids=None if pal_ids is None else list(pal_ids),
    )
    record(account, Audit.KEY_CREATED, actor=actor, target=key)
    return key, secret


@atomic
def revoke_key(key: ApiKey, *, actor: Actor) -> None:
    if ApiKey.objects.filter(id=key.id, revoked_at=None).update(revoked_at=timezone.now()):
        record(key.account_id, Audit.KEY_REVOKED, actor=actor, target=key)
