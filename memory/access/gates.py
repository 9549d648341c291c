"""The only way from an outside id to an object. A foreign id and a missing id get the same answer."""

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet

from memory.access.actors import Actor
from memory.db.prepared import STORE, PreparedModels, fetch
from memory.db.transactions import follow_merge
from memory.errors import Forbidden, Missing
from memory.models import (
    Account,
    ApiKey,
    Conversation,
    Document,
    Membership,
    OffLimitsTopic,
    Pal,
    Participant,
    PinnedMemory,
    PinOwner,
    ProfileFact,
    Store,
    TimelineEvent,
    Webhook,
)
from memory.models.documents import DocumentQuerySet
from memory.models.stores import StoreQuerySet
from memory.models.tenancy import person_with_tag

M = TypeVar("M", bound=Model)


class Power(IntEnum):
    READ = 1
    PAUSE = 2
    RUN = 3
    ADMIN = 4
    OWN = 5


_KEY_POWERS = {"read": Power.READ, "runtime": Power.RUN, "admin": Power.ADMIN}
_MEMBER_POWERS = {"support": Power.PAUSE, "developer": Power.ADMIN, "owner": Power.OWN}


@dataclass(frozen=True)
class Caller:
    account: Account
    actor: Actor
    power: Power
    pal_ids: tuple[str, ...] | None = None

    def require(self, power: Power) -> None:
        if self.power >= power:
            return
        if self.actor.kind != "key":
            raise Forbidden("Your role does not allow this.")
        level = "an admin" if power >= Power.ADMIN else "a runtime or admin"
        raise Forbidden(f"This needs {level} key.")

    def require_every_pal(self) -> None:
        if self.pal_ids is not None:
            raise Forbidden("This reaches every PAL of the account, and the key is limited to some.")

    def may_name(self, pal_id: str) -> bool:
        return self.pal_ids is None or pal_id in self.pal_ids


def caller_for_key(key: ApiKey) -> Caller:
    pal_ids = None if key.pal_ids is None else tuple(key.pal_ids)
    return Caller(key.account, Actor("key", str(key.id)), _KEY_POWERS[key.level], pal_ids)


def caller_for_member(membership: Membership) -> Caller:
    actor = Actor("member", str(membership.user_id))
    return Caller(membership.account, actor, _MEMBER_POWERS[membership.role])


def pals_visible_to(caller: Caller) -> QuerySet[Pal]:
    pals = caller.account.pals.all()
    return pals if caller.pal_ids is None else pals.filter(public_id__in=caller.pal_ids)


def stores_visible_to(caller: Caller) -> StoreQuerySet:
    stores = caller.account.stores.select_related("pal", "participant")
    return stores if caller.pal_ids is None else stores.filter(pal__public_id__in=caller.pal_ids)


def conversations_visible_to(caller: Caller) -> QuerySet[Conversation]:
    found = caller.account.conversations.select_related("pal", "store__pal", "store__participant")
    return found if caller.pal_ids is None else found.filter(pal__public_id__in=caller.pal_ids)


def participants_visible_to(caller: Caller) -> QuerySet[Participant]:
    people = caller.account.participants.filter(merged_into=None)
    if caller.pal_ids is None:
        return people
    return people.filter(id__in=stores_visible_to(caller).values("participant_id"))


def webhooks_visible_to(caller: Caller) -> QuerySet[Webhook]:
    """A webhook hears of every PAL, so a key that is limited to some sees none."""
    return caller.account.webhooks.all() if caller.pal_ids is None else Webhook.objects.none()


def documents_visible_to(caller: Caller) -> DocumentQuerySet:
    """A key that is limited to some PALs sees those that are attached to them."""
    documents = caller.account.documents.all()
    return documents if caller.pal_ids is None else documents.attached_by(*_attached_to_pals_of(caller))


def attachable_by(caller: Caller, owner: Pal | Conversation) -> tuple[set[UUID], set[str]]:
    """The ids and tags that a key which is limited to some PALs may attach: none that would show it more."""
    ids, tags = _attached_to_pals_of(caller)
    visible = caller.account.documents.attached_by(ids, tags).values_list("id", flat=True)
    return {*visible, *owner.document_ids}, {*tags, *owner.document_tags}


def _attached_to_pals_of(caller: Caller) -> tuple[list[UUID], list[str]]:
    rows = list(pals_visible_to(caller).values_list("document_ids", "document_tags"))
    return [id for ids, _ in rows for id in ids], [tag for _, tags in rows for tag in tags]


def access_pal(caller: Caller, pal_id: str, power: Power = Power.READ) -> Pal:
    pal = _named(pals_visible_to(caller), "public_id", pal_id, "PAL")
    caller.require(power)
    return pal


def access_store(caller: Caller, store_id: UUID | str, power: Power = Power.READ) -> Store:
    """The id may be that of a store which was merged into this one."""
    store_id = _uuid(store_id, "memory store")
    found = _STORE(store=store_id) or list(stores_visible_to(caller).known_by(store_id))
    if not found or found[0].account_id != caller.account.id or not caller.may_name(found[0].pal.public_id):
        raise Missing("memory store")
    caller.require(power)
    found[0].account = caller.account
    return found[0]


_STORE = PreparedModels(Store, lambda: Store.objects.filter(id=STORE), related=["pal", "participant"])


def access_conversation(caller: Caller, conversation_id: str, power: Power = Power.READ) -> Conversation:
    conversation = _named(conversations_visible_to(caller), "public_id", conversation_id, "conversation")
    caller.require(power)
    return conversation


def access_participant(caller: Caller, tag: str, power: Power = Power.READ) -> Participant:
    """A tag that was merged into another leads to the merged person."""
    people = participants_visible_to(caller).filter(id=person_with_tag(caller.account, tag))
    participant = None if "\x00" in tag else people.first()
    if participant is None:
        raise Missing("participant")
    caller.require(power)
    return participant


def access_tags_to_merge(caller: Caller, from_tag: str, into_tag: str) -> tuple[Participant, Participant]:
    """Each tag's own row, even if it has been merged already. A merge reaches every PAL."""
    caller.require_every_pal()
    people = caller.account.participants.all()
    return (
        _named(people, "tag", from_tag, "participant as from_tag"),
        _named(
            people, "tag", into_tag, "participant as into_tag. A new tag needs PUT /v2/participants first"
        ),
    )


def has_every_pal_of(caller: Caller, tag: str) -> bool:
    """False for a key that is limited to some PALs, if any other PAL knows the person."""
    stores = caller.account.stores.filter(participant=person_with_tag(caller.account, tag))
    return caller.pal_ids is None or not stores.exclude(pal__public_id__in=caller.pal_ids).exists()


def require_every_pal_of(caller: Caller, tag: str) -> None:
    if not has_every_pal_of(caller, tag):
        caller.require_every_pal()


def access_key(caller: Caller, key_id: UUID | str) -> ApiKey:
    key = _by_id(caller.account.keys.all(), key_id, "API key")
    caller.require(Power.ADMIN)
    return key


def access_webhook(caller: Caller, webhook_id: UUID | str) -> Webhook:
    webhook = _by_id(webhooks_visible_to(caller), webhook_id, "webhook")
    caller.require(Power.ADMIN)
    return webhook


def access_document(caller: Caller, document_id: UUID | str, power: Power = Power.READ) -> Document:
    """Changing or deleting one takes `Power.RUN`, and recrawling it `Power.ADMIN`."""
    document = _by_id(documents_visible_to(caller), document_id, "document")
    if power > Power.READ:
        require_to_write_documents(caller, power)
    return document


def sort_document_ids(
    account_id: UUID, ids: Iterable[UUID | str], *, among: Set[UUID] | None = None, hold: bool = False
) -> tuple[list[UUID], list[str]]:
    """The ids of the account's documents, and the rest. `hold` keeps those from being deleted for now.

    With `among`, any other document counts as missing.
    """
    given = dict.fromkeys(map(str, ids))
    parsed: dict[str, UUID] = {}
    for id in given:
        with suppress(ValueError):
            parsed[id] = UUID(id)
    sql = "SELECT id FROM memory_document WHERE account_id = %(account)s AND id = ANY(%(ids)s::uuid[])"
    # One that is locked is being deleted.
    sql += " FOR KEY SHARE SKIP LOCKED" if hold else ""
    rows = fetch(sql, {"account": account_id, "ids": list(parsed.values())}) if parsed else []
    own = {id for (id,) in rows if among is None or id in among}
    known = dict.fromkeys(id for id in parsed.values() if id in own)
    return list(known), [id for id in given if parsed.get(id) not in own]


def require_to_write_documents(caller: Caller, power: Power = Power.RUN) -> None:
    """A document's tags can attach it to any PAL. Naming a URL, to fetch or to call, takes `Power.ADMIN`."""
    caller.require(power)
    caller.require_every_pal()


# The gates below start from a PAL or a store that has itself come through a gate.


def groups_tagged(pal: Pal, group_tags: Sequence[str]) -> QuerySet[Store]:
    """A tag that names none of the PAL's groups is left out."""
    return pal.stores.filter(group_tag__in=group_tags)


def access_conversation_of(store: Store, conversation_id: str) -> Conversation:
    found = store.group_conversations if store.is_group else store.conversations
    try:
        return _named(found.all(), "public_id", conversation_id, "conversation")
    except Missing:
        # A live call's store may have been merged since it came through its gate.
        if not follow_merge(store):
            raise
    return access_conversation_of(store, conversation_id)


def access_pin(owner: PinOwner, pin_id: UUID | str) -> PinnedMemory:
    return _by_id(owner.pins.all(), pin_id, "pinned memory")


def access_fact(store: Store, fact_id: UUID | str) -> ProfileFact:
    return _by_id(store.facts.all(), fact_id, "fact")


def access_event(store: Store, event_id: UUID | str) -> TimelineEvent:
    return _by_id(store.events.all(), event_id, "event")


def access_item(store: Store, item_id: UUID | str) -> ProfileFact | TimelineEvent:
    fact = store.facts.filter(id=_uuid(item_id, "item")).first()
    return fact or _by_id(store.events.all(), item_id, "item")


def access_topic(store: Store, topic_id: UUID | str) -> OffLimitsTopic:
    return _by_id(store.topics.all(), topic_id, "off-limits topic")


def _by_id(rows: QuerySet[M], outside_id: UUID | str, what: str) -> M:
    return _named(rows, "id", str(_uuid(outside_id, what)), what)


def _uuid(outside_id: UUID | str, what: str) -> UUID:
    try:
        return UUID(str(outside_id))
    except ValueError:
        raise Missing(what) from None


def _named(rows: QuerySet[M], field: str, value: str, what: str) -> M:
    found = [] if "\x00" in value else list(rows.filter(**{field: value}).order_by()[:1])
    if not found:
        raise Missing(what)
    return found[0]
