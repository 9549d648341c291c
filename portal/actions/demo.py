"""Marking the demo's PALs and people, and removing them with its document."""

from django.db.models import Exists, OuterRef, QuerySet

from memory.access.actors import Actor
from memory.actions.documents import delete_document
from memory.actions.erasure import erase_pal, erase_participant
from memory.db.transactions import atomic
from memory.models import Account, Connection, Conversation, Pal, Participant, Store


def mark_as_demo(pal: Pal, participant: Participant) -> None:
    Pal.objects.filter(id=pal.id).update(is_demo=True)
    Participant.objects.filter(id=participant.id).update(is_demo=True)


def has_demo(account: Account) -> bool:
    return any(
        rows.filter(is_demo=True).exists() for rows in (account.pals, account.participants, account.documents)
    )


def unused_demo_pals(account: Account) -> QuerySet[Pal]:
    """The demo's PALs that have talked to nobody else, and that no platform is connected to."""
    pal = OuterRef("id")
    return account.pals.filter(
        ~Exists(Store.objects.filter(pal=pal).exclude(participant__is_demo=True)),
        ~Exists(Conversation.objects.filter(pal=pal, store=None)),
        ~Exists(Connection.objects.filter(pal=pal)),
        is_demo=True,
    )


@atomic
def remove_demo(account: Account, *, actor: Actor) -> tuple[int, int, int]:
    """Gives how many people, PALs and documents went. A PAL that is in use stays, as the account's own."""
    people = list(account.participants.filter(is_demo=True, merged_into=None).order_by("id"))
    for participant in people:
        erase_participant(participant, actor=actor)
    documents = list(account.documents.filter(is_demo=True))
    for document in documents:
        delete_document(document, actor=actor)
    # Locked, then looked at again: erasing a PAL would take along a first real call that came in between.
    locked = list(unused_demo_pals(account).select_for_update().order_by("id").values_list("id", flat=True))
    pals = list(unused_demo_pals(account).filter(id__in=locked))
    for pal in pals:
        erase_pal(pal, actor=actor)
    account.pals.filter(is_demo=True).update(is_demo=False)
    return len(people), len(pals), len(documents)
