"""Accounts and their API keys. Counting the use of a key is bookkeeping, and has no audit entry."""

import secrets
from collections.abc import Sequence

from django.db import connection
from django.utils import timezone

from memory.access.actors import PLATFORM, Actor
from memory.access.tokens import sha256_of
from memory.actions.audit import record
from memory.actions.conversations import end_conversation
from memory.db.prepared import fetch
from memory.db.transactions import atomic, lock_conversation, reload
from memory.models import Account, ApiKey, Audit, Conversation
from memory.models.conversations import LONGEST_CALL
from memory.text.transcripts import Transcript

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
def revoke_key(key: ApiKey, *, cut_off_calls: bool = False, actor: Actor) -> ApiKey:
    """Its tokens and links end with it. `cut_off_calls` also ends its callback URLs, now or later on."""
    itself = ApiKey.objects.filter(id=key.id)
    if itself.filter(revoked_at=None).update(revoked_at=timezone.now()):
        record(key.account_id, Audit.KEY_REVOKED, actor=actor, target=key)
    if cut_off_calls and itself.filter(calls_cut_off=False).update(calls_cut_off=True):
        record(key.account_id, Audit.KEY_CALLS_CUT_OFF, actor=actor, target=key)
    return reload(key, "API key")


@atomic
def take_last_transcript(conversation: Conversation, key: ApiKey, transcript: Transcript) -> bool:
    """End a call that was open when its key was revoked. False, with nothing saved, for any other call."""
    if not awaits_transcript(lock_conversation(conversation), key):
        return False
    end_conversation(conversation, transcript, actor=PLATFORM)
    return True


def awaits_transcript(conversation: Conversation, key: ApiKey) -> bool:
    """Whether the callback URL that this revoked key was handed may still be used."""
    # A runtime may report the end, under its new key, before the platform has sent the words.
    since = max(key.revoked_at or timezone.now(), timezone.now() - LONGEST_CALL)
    itself = Conversation.objects.filter(id=conversation.id)
    waiting = itself.possibly_open() | itself.filter(ended_at__gte=since, next_position=0)
    return not key.calls_cut_off and waiting.exists()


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
