"""Signing a person in to the memory center. Only the hashes of a browser's secret and of a code are kept.

A code has no audit entry, since its address may be nobody's. The visit that it leads to has one.
"""

import secrets
from collections.abc import Sequence

from django.db import transaction
from django.db.models import F
from django.utils.crypto import constant_time_compare
from django.utils.timezone import now

from memory.access.actors import Actor
from memory.access.tokens import sha256_of
from memory.actions.audit import record
from memory.db.transactions import atomic, lock_store
from memory.models import ApiKey, Audit, Participant, Store
from portal.models import CenterCode, CenterVisit


def start_visit(store: Store, key: ApiKey | None, *, actor: Actor) -> str:
    """Returns the secret for the browser's cookie: the account's id, then random digits."""
    secret = f"{store.account_id.hex}{secrets.token_hex(32)}"
    CenterVisit.objects.filter(last_seen_at__lte=now() - CenterVisit.IDLE).delete()
    _save_visit(secret, store, key, actor)
    return secret


@atomic
def _save_visit(secret: str, store: Store, key: ApiKey | None, actor: Actor) -> None:
    CenterVisit.objects.create(digest=sha256_of(secret), store=lock_store(store), key=key)
    record(store, Audit.CENTER_OPENED, actor=actor)


def prolong_visit(visit: CenterVisit) -> None:
    CenterVisit.objects.filter(digest=visit.digest).update(last_seen_at=now())


def end_visit(secret: str) -> None:
    CenterVisit.objects.filter(digest=sha256_of(secret)).delete()


@transaction.atomic
def save_code(code: str, people: Sequence[Participant]) -> str:
    """Returns the secret for the browser's cookie. The code works only together with it."""
    secret = secrets.token_hex(32)
    CenterCode.objects.filter(expires_at__lte=now()).delete()
    pending = CenterCode.objects.create(
        digest=sha256_of(secret),
        code_digest=_code_digest(secret, code),
        expires_at=now() + CenterCode.LIFETIME,
    )
    # Under a lock, so that an erasure cannot take one away before this commits.
    still_there = Participant.objects.filter(id__in=[person.id for person in people])
    pending.people.add(*still_there.select_for_update(no_key=True))
    return secret


def confirm_code(pending: CenterCode, secret: str, typed: str) -> bool:
    """Count the attempt before looking at it, so that guesses sent at once are counted too."""
    row = CenterCode.objects.filter(digest=pending.digest)
    counted = row.filter(attempts__lt=CenterCode.ATTEMPTS).update(attempts=F("attempts") + 1)
    pending.attempts += 1
    right = constant_time_compare(pending.code_digest, _code_digest(secret, typed))
    return bool(counted and right and row.update(confirmed=True))


def spend_code(pending: CenterCode) -> bool:
    return bool(CenterCode.objects.filter(digest=pending.digest, confirmed=True).delete()[0])


def _code_digest(secret: str, code: str) -> str:
    return sha256_of(secret + "".join(filter(str.isalnum, code)).upper())
