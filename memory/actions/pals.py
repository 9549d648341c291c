"""PALs and the people they talk to."""

from collections.abc import Mapping
from typing import Any

from django.db.models import F

from memory.access.actors import Actor
from memory.access.gates import Caller, Power, access_pal
from memory.actions.audit import changed_fields, record
from memory.actions.stores import ensure_participant
from memory.db.transactions import atomic, reload
from memory.errors import Conflict, Missing
from memory.models import Account, Audit, Conversation, Pal, Participant
from memory.models.tenancy import person_with_tag
from memory.text.phones import phone_number


@atomic
def create_pal(
    account: Account,
    pal_id: str,
    *,
    name: str = "",
    preset: str = "general",
    overrides: Mapping[str, Any] | None = None,
    memory_mode: str = Pal.MemoryMode.ON,
    holdout_percent: int = 0,
    actor: Actor,
) -> Pal:
    details = {
        "name": name or pal_id,
        "preset": preset,
        "memory_mode": memory_mode,
        "holdout_percent": holdout_percent,
    }
    pal, created = account.pals.get_or_create(
        public_id=pal_id, defaults={**details, "overrides": dict(overrides or {})}
    )
    if not created:
        raise Conflict("A PAL with this pal_id exists already.", code="pal_exists", field="pal_id")
    record(account, Audit.PAL_CREATED, actor=actor, target=pal)
    return pal


def pal_to_write(caller: Caller, pal_id: str) -> Pal:
    """The PAL that a write names. An admin's first write creates it; for others a typo stays a 404."""
    caller.require(Power.RUN)
    try:
        return access_pal(caller, pal_id)
    except Missing:
        if caller.power < Power.ADMIN or not caller.may_name(pal_id):
            raise
    try:
        return create_pal(caller.account, pal_id, actor=caller.actor)
    except Conflict:
        return access_pal(caller, pal_id)


@atomic
def change_pal(pal: Pal, *, actor: Actor, **changes: Any) -> Pal:
    """Set any of `name`, `preset`, `overrides` (as a whole), `memory_mode` and `holdout_percent`."""
    reload(pal, "PAL", lock=True)
    changed = changed_fields(pal, changes)
    for field, value in changes.items():
        setattr(pal, field, value)
    pal.save(update_fields=list(changes))
    pal.__dict__.pop("role", None)
    if pal.memory_mode == Pal.MemoryMode.OFF:
        Conversation.objects.filter(pal=pal, sealed_because="").possibly_open().update(
            sealed_because="memory_off"
        )
    # A learner that is at work under the old role starts over under the new one.
    pal.stores.filter(runs__state="running").update(revision=F("revision") + 1)
    record(pal.account_id, Audit.PAL_CHANGED, actor=actor, target=pal, **changed)
    return pal


@atomic
def describe_participant(
    account: Account,
    tag: str,
    *,
    name: str = "",
    email: str = "",
    timezone: str = "",
    phone: str | None = None,
    actor: Actor,
) -> Participant:
    """With no `phone`, the number stays as it was."""
    details = {"name": name, "email": email, "timezone": timezone}
    if phone is not None:
        details["phone"] = phone_number(phone)
    if name:
        # A runtime that sends the same details before every call must not undo "Forget my name".
        renamed = account.stores.filter(participant=person_with_tag(account, tag))
        renamed = renamed.exclude(participant__name__iexact=name)
        account.stores.filter(id__in=renamed.values("id"), name_withheld=True).update(name_withheld=False)
    return _change_details(ensure_participant(account.id, tag), details, actor)


@atomic
def set_phone(participant: Participant, phone: str, *, actor: Actor) -> Participant:
    if merged := reload(participant, "participant", lock=True).merged_into:
        return set_phone(merged, phone, actor=actor)
    return _change_details(participant, {"phone": phone_number(phone)}, actor)


def _change_details(participant: Participant, details: Mapping[str, str], actor: Actor) -> Participant:
    # Details that are sent again before every call are no change, and would crowd the log.
    if changed := changed_fields(participant, details):
        for field, value in details.items():
            setattr(participant, field, value)
        participant.save(update_fields=list(details))
        record(participant.account_id, Audit.PARTICIPANT_CHANGED, actor=actor, target=participant, **changed)
    return participant
