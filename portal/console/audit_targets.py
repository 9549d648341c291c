"""What an audit entry's target is called, and where it is. To name a new kind of target, add it to `_KINDS`.

An entry does not say what kind of thing its target is. A UUID is looked for among every kind, so a new action
on a known kind needs nothing here. Numbers repeat between tables, so those go by the action's first word.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from memory.access.gates import Power
from memory.actions.webhooks import host_of
from memory.models import (
    Account,
    ApiKey,
    AuditEntry,
    Conversation,
    Document,
    Import,
    OffLimitsTopic,
    Pal,
    PinnedMemory,
    ProfileFact,
    TimelineEvent,
    Webhook,
)
from portal.models import Invitation


@dataclass(frozen=True)
class Target:
    # Gives away nothing that is remembered.
    name: str
    url: str = ""
    # What it takes to open the URL.
    power: Power = Power.READ
    # Its own words, and the store that they are remembered in, if any.
    words: str = ""
    store_id: UUID | None = None


def member_name(user: User) -> str:
    return user.email or _("Owner")


def _when(moment: datetime) -> str:
    return date_format(timezone.localtime(moment), _("j M Y, H:i"))


def _fact(fact: ProfileFact) -> Target:
    url = reverse("console:fact", args=[fact.store_id, fact.id])
    return Target(_("Fact of %s") % _when(fact.valid_from), url, words=fact.text, store_id=fact.store_id)


def _event(event: TimelineEvent) -> Target:
    url = reverse("console:event", args=[event.store_id, event.id])
    return Target(
        _("Timeline event of %s") % _when(event.said_at), url, words=event.text, store_id=event.store_id
    )


def _pin(pin: PinnedMemory) -> Target:
    if pin.pal:
        name = _("Pin of %(when)s for everyone who talks to %(pal)s") % {
            "when": _when(pin.created_at),
            "pal": pin.pal.name,
        }
        url = reverse("console:pal_pins", args=[pin.pal.public_id])
    else:
        name, url = _("Pin of %s") % _when(pin.created_at), reverse("console:pins", args=[pin.store_id])
    return Target(name, f"{url}#pin-{pin.id}", words=pin.text, store_id=pin.store_id)


def _topic(topic: OffLimitsTopic) -> Target:
    name, url = (
        _("Off-limits topic of %s") % _when(topic.created_at),
        reverse("console:store", args=[topic.store_id]),
    )
    return Target(name, url, words=topic.topic, store_id=topic.store_id)


def _conversation(call: Conversation) -> Target:
    url = reverse("console:conversation", args=[call.store_id, call.public_id]) if call.store_id else ""
    return Target(_("Conversation of %s") % _when(call.started_at), url)


def _key(key: ApiKey) -> Target:
    return Target(f"{key.name} ({key.level})", reverse("console:keys"), Power.ADMIN)


def _webhook(webhook: Webhook) -> Target:
    return Target(host_of(webhook), reverse("console:webhook", args=[webhook.id]), Power.ADMIN)


def _invitation(invitation: Invitation) -> Target:
    return Target(invitation.email, reverse("console:members"))


def _import(job: Import) -> Target:
    name = _("Import of %(when)s into %(pal)s") % {"when": _when(job.created_at), "pal": job.pal.name}
    return Target(name, reverse("console:import", args=[job.id]), Power.ADMIN)


def _document(document: Document) -> Target:
    return Target(document.name, reverse("console:document", args=[document.id]))


def _member(user: User) -> Target:
    return Target(member_name(user), reverse("console:members"))


def _pal(pal: Pal) -> Target:
    return Target(pal.name, reverse("console:pal", args=[pal.public_id]))


Kind = tuple[QuerySet[Any], Callable[[Any], Target]]

_KINDS: list[Kind] = [
    (ProfileFact.objects.all(), _fact),
    (TimelineEvent.objects.all(), _event),
    (PinnedMemory.objects.select_related("pal"), _pin),
    (OffLimitsTopic.objects.all(), _topic),
    (Conversation.objects.all(), _conversation),
    (ApiKey.objects.all(), _key),
    (Webhook.objects.all(), _webhook),
    (Invitation.objects.all(), _invitation),
    (Import.objects.select_related("pal"), _import),
    (Document.objects.only("name"), _document),
]
_NUMBERED_KINDS: dict[str, Kind] = {"member": (User.objects.all(), _member), "pal": (Pal.objects.all(), _pal)}


def targets_of(account: Account, entries: Sequence[AuditEntry]) -> dict[int, Target]:
    """By the entry's id, in one query for each kind. What is gone, and left no name, is missing."""
    ids = uuids_among(entry.target_id for entry in entries)
    kept = account.audit_names.filter(target_id__in=map(str, ids)).values_list("target_id", "name")
    known = {target_id: Target(name) for target_id, name in kept}
    for kind in _KINDS:
        known |= _look_up(kind, ids)
    targets = {entry.id: known[entry.target_id] for entry in entries if entry.target_id in known}
    for word, kind in _NUMBERED_KINDS.items():
        own = [
            entry for entry in entries if entry.action.startswith(f"{word}.") and entry.target_id.isdecimal()
        ]
        known = _look_up(kind, {entry.target_id for entry in own})
        targets |= {entry.id: known[entry.target_id] for entry in own if entry.target_id in known}
    return targets


def uuids_among(texts: Iterable[str]) -> set[UUID]:
    found: set[UUID] = set()
    for text in texts:
        with suppress(ValueError):
            found.add(UUID(text))
    return found


def _look_up(kind: Kind, ids: Iterable[Any]) -> dict[str, Target]:
    rows, describe = kind
    return {str(row.pk): describe(row) for row in rows.filter(pk__in=ids).order_by()}
