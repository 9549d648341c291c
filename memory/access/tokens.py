"""Tokens that stand for one conversation, and the hash under which other secrets are stored.

A conversation's token is signed with the account's key, so it outlasts a change of SECRET_KEY. It names the
API key that it was handed to, so that it can end with that key.
"""

import hashlib
import hmac
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from memory.errors import Missing
from memory.models import Account, ApiKey, Audit, Conversation

_DIGITS = 32


@dataclass(frozen=True)
class Grant:
    """What a genuine token stands for."""

    conversation: Conversation | None
    """None if it has been erased."""
    revoked_key: ApiKey | None
    """The key that was handed the token, if that has been revoked since."""


def conversation_token(conversation: Conversation, purpose: str, key_id: UUID | str) -> str:
    account, named = conversation.account, conversation.id.hex + UUID(str(key_id)).hex
    return f"{account.id.hex}{named}{account.keyed_hash(purpose, named)}"


def read_token(token: str, purpose: str) -> Grant:
    """Raises Missing unless the token is genuine."""
    named, signature = token[_DIGITS:-_DIGITS], token[-_DIGITS:]
    try:
        account = Account.objects.get(id=UUID(hex=token[:_DIGITS]))
        conversation_id = UUID(hex=named[:_DIGITS])
        key_id = UUID(hex=named[_DIGITS:]) if named[_DIGITS:] else None
    except (ValueError, Account.DoesNotExist):
        raise Missing("token") from None
    if not hmac.compare_digest(
        signature.encode(errors="replace"), account.keyed_hash(purpose, named).encode()
    ):
        raise Missing("token")
    conversation = (
        account.conversations.select_related("pal", "store__pal").filter(id=conversation_id).first()
    )
    if conversation and not key_id:
        key_id = _key_that_started(conversation)
    revoked = account.keys.filter(revoked_at__isnull=False)
    return Grant(conversation, revoked.filter(id=key_id).first() if key_id else None)


def _key_that_started(conversation: Conversation) -> UUID | None:
    """For a token of release 0.2 or earlier, which names no key."""
    since = conversation.received_at
    started = conversation.account.audit_entries.filter(
        action=Audit.CONVERSATION_STARTED,
        target_id=str(conversation.id),
        actor_kind="key",
        at__range=(since, since + timedelta(minutes=5)),
    ).first()
    return UUID(started.actor_id) if started else None


def sha256_of(secret: str) -> str:
    """How keys, links and cookies are stored. They are long and random, so they need no salt."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
