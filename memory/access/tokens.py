"""Tokens that stand for one conversation, and the hash under which other secrets are stored.

A conversation's token is signed with the account's key, so it outlasts a change of SECRET_KEY.
"""

import hashlib
import hmac
from uuid import UUID

from memory.errors import Missing
from memory.models import Account, Conversation


def conversation_token(conversation: Conversation, purpose: str) -> str:
    account = conversation.account
    return f"{account.id.hex}{conversation.id.hex}{account.keyed_hash(purpose, conversation.id.hex)}"


def conversation_for_token(token: str, purpose: str) -> Conversation | None:
    """None if the token is genuine and its conversation has been erased."""
    try:
        account = Account.objects.get(id=UUID(hex=token[:32]))
        conversation_id = UUID(hex=token[32:64])
    except (ValueError, Account.DoesNotExist):
        raise Missing("token") from None
    if not hmac.compare_digest(
        token[64:].encode(errors="replace"), account.keyed_hash(purpose, conversation_id.hex).encode()
    ):
        raise Missing("token")
    return account.conversations.select_related("pal", "store__pal").filter(id=conversation_id).first()


def sha256_of(secret: str) -> str:
    """How keys, links and cookies are stored. They are long and random, so they need no salt."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
