"""Creating stores, pausing them and recording consent."""

import secrets
from collections.abc import Sequence
from uuid import UUID

from django.db.models import BigIntegerField, Q, QuerySet, TextField, UUIDField
from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.pins import pin_memory
from memory.db.prepared import PreparedModels, slot
from memory.db.transactions import Raced, about_to_lock, atomic, bump_revision, lock_store
from memory.errors import Conflict, Refused
from memory.models import Audit, Conversation, Pal, Participant, Store
from memory.models.tenancy import person_with_tag


def _lock_named(of_person: bool) -> QuerySet[Store]:
    tag, account = slot("tag", TextField), slot("account", UUIDField)
    whose = Q(participant=person_with_tag(account, tag)) if of_person else Q(group_tag=tag)
    return Store.objects.filter(
        whose, Q() if of_person else ~Q(group_tag=""), pal=slot("pal", BigIntegerField)
    )


_LOCK_NAMED = PreparedModels(Store, _lock_named, related=["participant"], lock=True)
_GROUPS = PreparedModels(
    Store,
    lambda: Store.objects.filter(group_conversations=slot("id", UUIDField)).order_by("group_tag"),
    ["pal"],
)


def groups_of(conversation: Conversation) -> list[Store]:
    return _GROUPS(id=conversation.id)


def ensure_participant(account_id: UUID, tag: str) -> Participant:
    """The person whom the tag leads to. They are locked, or a merge could leave a new store behind."""
    people = Participant.objects.select_for_update(no_key=True)
    found = people.filter(id=person_with_tag(account_id, tag)).first()
    if found and found.merged_into_id:
        # The merge ended while this waited for the lock.
        return ensure_participant(account_id, tag)
    return found or Participant.objects.create(account_id=account_id, tag=tag)


@atomic
def ensure_store(pal: Pal, *, tag: str = "", group_tag: str = "", actor: Actor) -> tuple[Store, bool]:
    """The person's or the group's store, locked, and whether it is new."""
    named = {"pal": pal.id, "account": pal.account_id, "tag": tag or group_tag}
    about_to_lock((pal.id, tag, group_tag))
    if found := _LOCK_NAMED(bool(tag), **named):
        found[0].pal = pal
        return found[0], False
    participant = ensure_participant(pal.account_id, tag) if tag else None
    lot = (
        int(pal.account.keyed_hash(f"lot {pal.public_id}", participant.tag), 16) % 100
        if participant
        else None
    )
    store, created = pal.stores.get_or_create(
        account_id=pal.account_id,
        participant=participant,
        group_tag=group_tag,
        defaults={"lot": lot},
    )
    if created:
        record(store, Audit.STORE_CREATED, actor=actor)
    elif not _LOCK_NAMED(bool(tag), **named):
        raise Raced
    return (store, True) if created else (lock_store(store), False)


@atomic
def create_store(
    pal: Pal, *, tag: str = "", group_tag: str = "", pins: Sequence[str] = (), actor: Actor
) -> Store:
    store, created = ensure_store(pal, tag=tag, group_tag=group_tag, actor=actor)
    if not created:
        raise Conflict("This store exists already.", code="store_exists", memory_store_id=str(store.id))
    for text in pins:
        pin_memory(store, text, actor=actor)
    return store


@atomic
def create_practice_store(pal: Pal, *, actor: Actor) -> Store:
    """A store for an invented person, who has opted in and is never in the hold-out group."""
    store = create_store(pal, tag=f"playground-{secrets.token_hex(4)}", actor=actor)
    Store.objects.filter(id=store.id).update(lot=None)
    set_consent(store, True, given_by="the playground", actor=actor)
    return store


@atomic
def pause_store(store: Store, *, actor: Actor) -> None:
    if lock_store(store).paused:
        return
    store.paused = True
    store.save(update_fields=["paused"])
    store.pauses.create()
    close_open_conversations(store, "paused")
    record(store, Audit.STORE_PAUSED, actor=actor)


@atomic
def pause_participant(participant: Participant, *, actor: Actor) -> None:
    """Pause the person's store with every PAL that has one."""
    # By id, as an erasure locks them.
    for store in participant.stores.order_by("id"):
        pause_store(store, actor=actor)


@atomic
def resume_store(store: Store, *, actor: Actor) -> None:
    if not lock_store(store).paused:
        return
    store.paused = False
    store.save(update_fields=["paused"])
    store.pauses.filter(ended_at=None).update(ended_at=timezone.now())
    record(store, Audit.STORE_RESUMED, actor=actor)


@atomic
def set_consent(store: Store, given: bool, *, given_by: str = "", actor: Actor) -> None:
    """`given_by` says who agreed, such as "the person" or "parent"."""
    if lock_store(store).is_group:
        raise Refused("Consent is recorded on a person's store, not on a group's.", field="consent")
    if given == bool(store.consented_at) and given_by in ("", store.consent_given_by):
        return
    store.consented_at = (store.consented_at or timezone.now()) if given else None
    store.consent_given_by = given_by if given else ""
    store.save(update_fields=["consented_at", "consent_given_by"])
    if store.withheld_because == "no_consent":
        close_open_conversations(store, "no_consent")
    record(store, Audit.CONSENT_GIVEN if given else Audit.CONSENT_WITHDRAWN, actor=actor)


def close_open_conversations(store: Store, reason: str) -> None:
    if store.is_group:
        store.group_conversations.remove(*Conversation.objects.filter(groups=store).possibly_open())
    else:
        Conversation.objects.filter(store=store, sealed_because="").possibly_open().update(
            sealed_because=reason
        )
    bump_revision(store)
