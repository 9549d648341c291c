"""Erasing conversations, stores, people, PALs and accounts. When one of these returns, the rows are gone.

Each takes all of its locks before it deletes anything, in the order of `_lock`. From then on nobody can add a
row that points to what is going, so the delete neither deadlocks nor fails at its commit.
"""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Max, Model, Q, QuerySet
from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.conversations import erasure_digest, settle_status
from memory.actions.uploads import drop_file_names, keep_out_of_imports
from memory.db.bulk import batches
from memory.db.transactions import (
    Raced,
    atomic,
    bump_revision,
    follow_merge,
    lock_conversation,
    lock_rows,
    reload,
)
from memory.forgetting.applying import apply_plan
from memory.forgetting.flag_reasons import screen_reasons_in_groups
from memory.forgetting.guards import post_guard
from memory.forgetting.plan import Plan
from memory.forgetting.planning import plan_conversation
from memory.models import (
    Account,
    Audit,
    AuditEntry,
    ConsolidationRun,
    Conversation,
    Delivery,
    ErasedConversation,
    Offer,
    Overtaking,
    Pal,
    Participant,
    Passage,
    PinnedMemory,
    ProfileFact,
    Sentence,
    Source,
    Store,
    TimelineEvent,
    WindowLine,
)

_STORES_AT_ONCE = 100


def count_contents(
    stores: Store | QuerySet[Store], *, keeping_developer_pins: bool = False, pals: Iterable[Pal] = ()
) -> dict[str, int]:
    """The preview of erasing or resetting these stores, and of the `pals` that go with them."""
    if isinstance(stores, Store):
        stores = Store.objects.filter(id=stores.id)
    within = Q(store__in=stores) | Q(contributor__in=stores)
    pins = PinnedMemory.objects.filter(store__in=stores)
    return {
        "stores": 0 if keeping_developer_pins else stores.count(),
        "conversations": Conversation.objects.filter(store__in=stores).count(),
        "facts": ProfileFact.objects.filter(within).count(),
        "events": TimelineEvent.objects.without_tracked().filter(within).count(),
        **TimelineEvent.objects.filter(store__in=stores).tracked_counts(),
        "pins": (pins.filter(author="person") if keeping_developer_pins else pins).count()
        + PinnedMemory.objects.filter(pal__in=pals).count(),
    }


@atomic
def erase_conversation(conversation: Conversation, *, actor: Actor) -> Plan | None:
    store = lock_conversation(conversation).store
    lock_rows(Conversation.objects.filter(id=conversation.id), deleting=True)
    lock_rows(conversation.groups.all(), "group_tag")
    plan = detach_conversation(conversation, store) if store else None
    counts = plan.counts() if plan else {}
    record(
        store or conversation.account_id,
        Audit.CONVERSATION_ERASED,
        actor=actor,
        target=conversation,
        **counts,
    )
    if store:
        drop_file_names(store.account, Store.objects.filter(id=store.id))
    _erase_conversations(conversation.account, Conversation.objects.filter(id=conversation.id))
    return plan


def detach_conversation(conversation: Conversation, store: Store) -> Plan:
    """Take from the store all that rests on the conversation alone. The caller holds both locks."""
    plan = plan_conversation(conversation, store)
    apply_plan(plan)
    post_guard(store, plan.signatures, spoken_in=conversation, forgotten=False)
    bump_revision(*conversation.groups.all())
    Source.objects.filter(turn__conversation=conversation).delete()
    for model in (ProfileFact, TimelineEvent):
        model.objects.filter(conversation=conversation).update(conversation=None)
    for related in (conversation.runs, conversation.offers, conversation.deliveries):
        related.all().delete()
    others = store.conversations.exclude(id=conversation.id).filter(sealed_because="")
    store.last_conversation_at = others.aggregate(last=Max("started_at"))["last"]
    store.save(update_fields=["last_conversation_at"])
    return plan


@atomic
def reset_store(store: Store, *, actor: Actor) -> dict[str, int]:
    """Erase all but the developer's pins and the person's controls."""
    _lock_one(store, deleting=False)
    counts = count_contents(store, keeping_developer_pins=True)
    _empty(store.account, [store.id])
    store.pins.filter(author=PinnedMemory.Author.PERSON).delete()
    store.audit_reasons.all().delete()
    store.guards.all().delete()
    store.related_lists.all().delete()
    store.rejections.all().delete()
    store.name_withheld = True
    store.reset_at, store.last_conversation_at = timezone.now(), None
    store.save(update_fields=["reset_at", "last_conversation_at", "name_withheld"])
    bump_revision(store)
    record(store, Audit.STORE_RESET, actor=actor, target=None, **counts)
    return counts


@atomic
def erase_store(store: Store, *, actor: Actor) -> None:
    _lock_one(store)
    _erase_stores(store.account, Store.objects.filter(id=store.id), actor)
    if store.participant:
        keep_out_of_imports(store.participant, store.pal)
    _drop_bare_participants(Participant.objects.filter(id=store.participant_id))  # type: ignore[misc]


@atomic
def erase_participant(participant: Participant, *, actor: Actor) -> None:
    """The person goes from every PAL and group of the account."""
    _lock_owner(participant, "participant", participant.stores.all())
    if participant.merged_into_id:
        # They were merged while this waited for its locks, so it starts over on the merged person.
        participant.id = participant.merged_into_id
        raise Raced
    _erase_stores(participant.account, participant.stores.all(), actor)
    keep_out_of_imports(participant)
    record(participant.account, Audit.PARTICIPANT_ERASED, actor=actor, target=participant)
    Participant.objects.filter(id=participant.id).delete()


@atomic
def erase_pal(pal: Pal, *, actor: Actor) -> None:
    _lock_owner(pal, "PAL", pal.stores.all(), pal.conversations.filter(store=None))
    people = list(pal.stores.values_list("participant_id", flat=True))
    _erase_stores(pal.account, pal.stores.all(), actor)
    _erase_conversations(pal.account, pal.conversations.all())
    record(pal.account, Audit.PAL_ERASED, actor=actor, target=pal)
    Pal.objects.filter(id=pal.id).delete()
    for batch in batches(filter(None, people), _STORES_AT_ONCE):
        _drop_bare_participants(Participant.objects.filter(id__in=batch))


@atomic
def erase_account(account: Account, *, actor: Actor) -> None:
    """Everything goes, the audit log too, so nothing records this."""
    # Before the account: a loader holds its document, and checks its keys to the account as it commits.
    lock_rows(account.documents.all())
    _lock_owner(account, "account", account.stores.all(), account.conversations.filter(store=None))
    lock_rows(account.documents.all(), deleting=True)
    _erase_stores(account, account.stores.all(), actor)
    Account.objects.filter(id=account.id).delete()
    AuditEntry.objects.filter(account_id=account.id).delete()


def _lock(
    stores: QuerySet[Store], anonymous: QuerySet[Conversation] | None = None, *, deleting: bool = True
) -> None:
    """Lock all that emptying the stores touches, as writers do: people's stores, conversations, groups."""
    lock_rows(stores.filter(group_tag=""), deleting=deleting)
    lock_rows(Conversation.objects.filter(store__in=stores), deleting=True)
    if anonymous is not None:
        lock_rows(anonymous, deleting=True)
    lock_rows(_waiting_for(stores))
    groups = stores.exclude(group_tag="")
    lock_rows(Store.objects.filter(id__in=groups.values("id").union(_shared_with(stores))), "group_tag")
    if deleting:
        lock_rows(groups, deleting=True)


def _lock_one(store: Store, *, deleting: bool = True) -> None:
    """If it was merged while this waited for its lock, the erasure takes the merged store."""
    _lock(Store.objects.filter(id=store.id), deleting=deleting)
    if follow_merge(store):
        _lock_one(store, deleting=deleting)
    reload(store, "memory store")


def _lock_owner(
    owner: Model, what: str, stores: QuerySet[Store], anonymous: QuerySet[Conversation] | None = None
) -> None:
    """Lock a person, a PAL or an account, with its stores."""
    # The stores come first: a writer that holds one checks its foreign keys to the owner as it commits.
    _lock(stores, anonymous)
    lock_rows(type(owner)._default_manager.filter(pk=owner.pk), deleting=True)
    reload(owner, what)
    # No more can be created now, but one may have been in the meantime.
    _lock(stores, anonymous)


def _shared_with(stores: QuerySet[Store] | list[UUID]) -> QuerySet[Any, Any]:
    """The ids of the groups that the stores' conversations belong to."""
    return Conversation.groups.through.objects.filter(conversation__store__in=stores).values("store_id")


def _waiting_for(stores: QuerySet[Store] | list[UUID]) -> QuerySet[Conversation]:
    """Members' conversations that a group among the stores has yet to learn from."""
    runs = ConsolidationRun.objects.filter(store__in=stores).exclude(state="succeeded")
    return Conversation.objects.filter(runs__in=runs).exclude(store__in=stores)


def _erase_stores(account: Account, stores: QuerySet[Store], actor: Actor) -> None:
    ids = list(stores.order_by("group_tag", "id").values_list("id", flat=True))
    for batch in batches(ids, _STORES_AT_ONCE):
        _empty(account, batch)
        for store in Store.objects.filter(id__in=batch).select_related("participant"):
            record(store, Audit.STORE_ERASED, actor=actor, target=store.participant)
        Store.objects.filter(id__in=batch).delete()


def _empty(account: Account, store_ids: list[UUID]) -> None:
    """Delete the stores' conversations, what was learned from them, and what they gave to groups."""
    bump_revision(*Store.objects.filter(id__in=_shared_with(store_ids)))
    screen_reasons_in_groups(store_ids)
    waiting = list(_waiting_for(store_ids))
    # Rows that nothing points to go first, so that Django deletes each kind in a single statement.
    for leaf in (Passage, Source, Overtaking, Offer, Delivery, ConsolidationRun, Sentence, WindowLine):
        leaf.objects.filter(store__in=store_ids).delete()
    for model in (ProfileFact, TimelineEvent):
        model.objects.filter(Q(store__in=store_ids) | Q(contributor__in=store_ids)).delete()
    Conversation.groups.through.objects.filter(store__in=store_ids).delete()
    _erase_conversations(account, Conversation.objects.filter(store__in=store_ids))
    drop_file_names(account, Store.objects.filter(id__in=store_ids))
    for conversation in waiting:
        settle_status(conversation)


def _erase_conversations(account: Account, conversations: QuerySet[Conversation]) -> None:
    digests = (erasure_digest(account, name) for name in conversations.values_list("public_id", flat=True))
    ErasedConversation.objects.bulk_create(
        (ErasedConversation(account=account, digest=digest) for digest in digests),
        ignore_conflicts=True,
        batch_size=1000,
    )
    conversations.delete()


def _drop_bare_participants(participants: QuerySet[Participant]) -> None:
    """A participant who is only a tag has no reason to outlive their last store."""
    bare = participants.filter(stores=None, merged_into=None, name="", email="", phone="", timezone="")
    # Locked, then looked at again: the delete would take along a store that was created in between.
    lock_rows(bare, deleting=True)
    bare.delete()
