"""Gates for what only the console reaches. A foreign id and a missing id get the same answer."""

from typing import TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from memory.access.gates import (
    Caller,
    Power,
    access_conversation_of,
    access_pal,
    access_pin,
    access_webhook,
)
from memory.errors import Forbidden, Missing
from memory.models import (
    Account,
    ConsolidationRun,
    Conversation,
    Import,
    Membership,
    Participant,
    PinnedMemory,
    PinOwner,
    Store,
    WebhookDelivery,
)
from portal.console.gate import Shell
from portal.models import Invitation, Playground

Row = TypeVar("Row", bound=Model)


def access_run(caller: Caller, run_id: UUID, power: Power) -> ConsolidationRun:
    return _one(caller, caller.account.runs.filter(id=run_id), "run", power)


def access_person(caller: Caller, person_id: UUID) -> Participant:
    """The id of someone who has been merged leads to the merged person."""
    tagged = access_tag(caller, person_id)
    return tagged.merged_into or tagged


def access_tag(caller: Caller, person_id: UUID) -> Participant:
    """The row with this id, which may be a former tag's."""
    return _one(caller, caller.account.participants.filter(id=person_id), "person", Power.READ)


def access_membership(caller: Caller, membership_id: int) -> Membership:
    found = caller.account.memberships.select_related("user").filter(id=membership_id)
    return _one(caller, found, "member", Power.OWN)


def access_invitation(caller: Caller, invitation_id: UUID) -> Invitation:
    return _one(caller, caller.account.invitations.filter(id=invitation_id), "invitation", Power.OWN)


def access_webhook_delivery(caller: Caller, webhook_id: UUID, delivery_id: UUID) -> WebhookDelivery:
    found = access_webhook(caller, webhook_id).deliveries.filter(id=delivery_id)
    return _one(caller, found, "delivery", Power.ADMIN)


def access_import(caller: Caller, import_id: UUID) -> Import:
    found = caller.account.imports.select_related("pal").filter(id=import_id)
    return _one(caller, found, "import", Power.ADMIN)


def access_playground(shell: Shell, pal_id: str) -> Playground:
    found = Playground.objects.of(access_pal(shell.caller, pal_id), shell.membership.user)
    return _one(shell.caller, found, "practice store", Power.RUN)


def access_account(shell: Shell, account_id: str) -> Account:
    """Any account that the signed-in user belongs to."""
    for membership in (shell.membership, *shell.other_memberships):
        if str(membership.account_id) == account_id:
            return membership.account
    raise Missing("account")


def access_transcript(store: Store, conversation_id: str) -> Conversation:
    """A group holds no turns: a transcript is read in its speaker's store, as a visit to that store."""
    if store.is_group:
        raise Missing("conversation")
    return access_conversation_of(store, conversation_id)


def access_developer_pin(owner: PinOwner, pin_id: UUID) -> PinnedMemory:
    pin = access_pin(owner, pin_id)
    if pin.author != PinnedMemory.Author.DEVELOPER:
        raise Forbidden(_("Only the person can change a note that they wrote."))
    return pin


def _one(caller: Caller, rows: QuerySet[Row], what: str, power: Power) -> Row:
    row = rows.first()
    if row is None:
        raise Missing(what)
    caller.require(power)
    return row
