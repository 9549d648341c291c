"""Gates for what only the console reaches. A foreign id and a missing id get the same answer."""

from typing import TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet

from memory.access.gates import Caller, Power
from memory.errors import Missing
from memory.models import ConsolidationRun, Membership
from portal.models import Invitation

Row = TypeVar("Row", bound=Model)


def access_run(caller: Caller, run_id: UUID, power: Power) -> ConsolidationRun:
    return _one(caller, caller.account.runs.filter(id=run_id), "run", power)


def access_membership(caller: Caller, membership_id: int) -> Membership:
    found = caller.account.memberships.select_related("user").filter(id=membership_id)
    return _one(caller, found, "member", Power.OWN)


def access_invitation(caller: Caller, invitation_id: UUID) -> Invitation:
    return _one(caller, caller.account.invitations.filter(id=invitation_id), "invitation", Power.OWN)


def _one(caller: Caller, rows: QuerySet[Row], what: str, power: Power) -> Row:
    row = rows.first()
    if row is None:
        raise Missing(what)
    caller.require(power)
    return row
