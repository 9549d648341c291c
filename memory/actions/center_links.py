"""Issuing and spending links to the memory center. Only a link's hash is kept."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.urls import reverse
from django.utils.timezone import now

from memory.access.actors import Actor
from memory.access.tokens import sha256_of
from memory.actions.audit import record
from memory.db.transactions import atomic, lock_store
from memory.errors import Refused
from memory.models import Audit, CenterLink, Store

LIFETIME = timedelta(minutes=15)


@dataclass(frozen=True)
class IssuedLink:
    path: str
    expires_at: datetime


@atomic
def issue_center_link(store: Store, *, actor: Actor) -> IssuedLink:
    if lock_store(store).is_group:
        raise Refused(
            "A group has no memory center. Ask for a link to one person's store.", code="group_store"
        )
    # It begins with the account's id, so that the page for a spent link can still show the branding.
    token = f"{store.account_id.hex}{secrets.token_hex(24)}"
    CenterLink.objects.filter(expires_at__lte=now()).delete()
    link = store.center_links.create(
        digest=sha256_of(token),
        key_id=actor.id if actor.kind == "key" else None,
        expires_at=now() + LIFETIME,
    )
    record(store, Audit.CENTER_LINK_ISSUED, actor=actor)
    return IssuedLink(reverse("center:link", args=[token]), link.expires_at)


def spend_center_link(link: CenterLink) -> bool:
    """False if another request got there first."""
    return bool(CenterLink.objects.filter(digest=link.digest).delete()[0])
