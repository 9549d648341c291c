"""The person's gates: from a cookie, a link or an id to something of their own. Anything else is missing."""

from typing import TypeVar
from uuid import UUID

from django.db.models import F, Model, Q, QuerySet
from django.http import HttpRequest
from django.utils.timezone import now
from django.utils.translation import gettext as _

from memory.access.tokens import sha256_of
from memory.errors import Missing
from memory.forgetting.contents import Item
from memory.models import (
    Account,
    CenterLink,
    Conversation,
    OffLimitsTopic,
    PinnedMemory,
    ProfileFact,
    Store,
    TimelineEvent,
)
from portal.models import CenterCode, CenterVisit

M = TypeVar("M", bound=Model)
VISIT_COOKIE = "center"
CODE_COOKIE = "center_code"


class Gone(Missing):
    def __init__(self) -> None:
        super().__init__("page")
        self.message = _("This is not here. It may have been forgotten or deleted already.")


def stores_open_to(visit: CenterVisit) -> QuerySet[Store]:
    stores = Store.objects.filter(participant=visit.store.participant_id)
    if visit.key and visit.key.pal_ids is not None:
        stores = stores.filter(pal__public_id__in=visit.key.pal_ids)
    return stores.select_related("pal", "participant").order_by("pal__name", "id")


def access_own_store(stores: list[Store], store_id: UUID) -> Store:
    """`stores` are those that are open to the visit."""
    if store := next((each for each in stores if store_id in each.all_ids), None):
        return store
    raise Gone


def own_facts(store: Store) -> QuerySet[ProfileFact]:
    """The store's, and those that the person gave to groups."""
    return ProfileFact.objects.filter(Q(store=store) | Q(contributor=store))


def own_events(store: Store) -> QuerySet[TimelineEvent]:
    return TimelineEvent.objects.filter(Q(store=store) | Q(contributor=store))


def access_own_item(store: Store, fact_id: UUID | None = None, event_id: UUID | None = None) -> Item:
    return _one(own_facts(store), fact_id) if fact_id else _one(own_events(store), event_id)


def access_own_event(store: Store, event_id: UUID) -> TimelineEvent:
    return _one(own_events(store), event_id)


def access_own_note(store: Store, pin_id: UUID) -> PinnedMemory:
    return _one(store.pins.filter(author=PinnedMemory.Author.PERSON), pin_id)


def access_own_conversation(store: Store, conversation_id: UUID) -> Conversation:
    return _one(store.conversations.all(), conversation_id)


def access_own_topic(store: Store, topic_id: UUID) -> OffLimitsTopic:
    return _one(store.topics.all(), topic_id)


def _one(rows: QuerySet[M], row_id: UUID | None) -> M:
    if row := rows.filter(pk=row_id).first():
        return row
    raise Gone


def live_center_link(token: str) -> CenterLink | None:
    links = CenterLink.objects.filter(digest=sha256_of(token), expires_at__gt=now(), key__revoked_at=None)
    return links.select_related("key", "store__account", "store__pal", "store__participant").first()


def account_named_in(token: str) -> Account | None:
    """Links and cookies begin with an account's id. It chooses a page's branding, and opens nothing."""
    try:
        return Account.objects.filter(id=UUID(hex=token[:32])).first()
    except ValueError:
        return None


def live_visit(request: HttpRequest) -> CenterVisit | None:
    visits = CenterVisit.objects.filter(
        digest=sha256_of(request.COOKIES.get(VISIT_COOKIE, "")),
        last_seen_at__gt=now() - CenterVisit.IDLE,
        started_at__gt=now() - CenterVisit.LONGEST,
        key__revoked_at=None,
    )
    return visits.select_related("key", "store__account").first()


def pending_code(request: HttpRequest) -> CenterCode | None:
    digest = sha256_of(request.COOKIES.get(CODE_COOKIE, ""))
    return CenterCode.objects.filter(digest=digest, expires_at__gt=now()).first()


def people_behind(pending: CenterCode) -> dict[str, list[Store]]:
    """The stores that a confirmed code opens, by participant id. One address may be several people's."""
    stores = Store.objects.filter(participant__in=pending.people.all())
    latest_first = F("last_conversation_at").desc(nulls_last=True)
    people: dict[str, list[Store]] = {}
    for store in stores.select_related("account", "pal", "participant").order_by(latest_first, "id"):
        people.setdefault(str(store.participant_id), []).append(store)
    return people
