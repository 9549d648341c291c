"""Saving one record of a file, through the same actions as the API."""

from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any
from uuid import UUID

from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.conversations import Erased, StartRequest, erasure_digest, is_erased, open_conversation
from memory.actions.items import remember_fact
from memory.actions.pins import change_pin, pin_memory
from memory.actions.stores import ensure_store
from memory.db.transactions import atomic
from memory.imports.formats.entries import Content, Fact, Options, Pin, Talk
from memory.imports.identity import conversation_id, receipts
from memory.language.timezones import zone_named
from memory.models import ErasedConversation, ImportReceipt, ImportRecord, Origin, Pal, PinnedMemory, Store
from memory.screening.secrets import mask_text

Outcome = ImportRecord.Outcome

_SEALED = {
    "paused": "Memory is paused for this person, or was at the time.",
    "no_consent": "This PAL remembers only what is said after a person opts in.",
    "memory_off": "Memory is off for this PAL, or was for this conversation.",
    "read_only": "This conversation was started as read-only.",
    "erased": "The person's memory was erased while this conversation went on.",
}


@dataclass(frozen=True)
class Result:
    outcome: str
    cause: str = ""
    option: str = ""
    store_id: UUID | None = None


ERASED = Result(Outcome.SKIPPED, "It has been erased, and stays so.")


def stores_of(pal: Pal, tag: str) -> list[Store]:
    """The person's store, if there is one."""
    own = Store.objects.filter(pal=pal.pk, participant__account=pal.account_id, participant__tag=tag)
    return list(own.select_related("participant"))


def forecast(pal: Pal, entry: Content) -> Result:
    """What saving the record would come to, as far as can be told without doing it."""
    store = next(iter(stores_of(pal, entry.tag)), None)
    if isinstance(entry, Talk):
        public_id = conversation_id(pal, entry)
        if is_erased(pal.account, public_id):
            return ERASED
        if known := pal.account.conversations.filter(public_id=public_id).first():
            grown = len(entry.transcript.messages) > known.turn_count
            return _sealed(known.sealed_because) or Result(Outcome.UPDATED if grown else Outcome.UNCHANGED)
    elif settled := _settled(pal, store, entry):
        return settled
    if isinstance(entry, Pin):
        return Result(Outcome.UPDATED if _held_pin(store, entry) else Outcome.IMPORTED)
    unborn = {"off": "memory_off", "opt_in": "no_consent"}.get(pal.memory_mode, "")
    return _sealed(store.withheld_because if store else unborn) or Result(Outcome.IMPORTED)


@atomic
def import_record(pal: Pal, entry: Content, options: Options, *, actor: Actor) -> Result:
    """Raises Refused or Erased with nothing saved, not even the store."""
    store, created = ensure_store(pal, tag=entry.tag, actor=actor)
    own_zone = store.participant.timezone if store.participant else ""
    zone = (entry.timezone if isinstance(entry, Talk) else "") or options.timezone or own_zone
    if isinstance(entry, Talk):
        result = _save_talk(pal, replace(entry, timezone=zone), options.started_at, actor)
    elif settled := _settled(pal, store, entry, zone_named(zone)):
        if created:
            raise Erased
        result = settled
    else:
        result = _save_item(store, entry, zone_named(zone), actor)
    if not isinstance(entry, Talk) and result.outcome != Outcome.SKIPPED:
        _leave_receipts(pal, entry)
    return replace(result, store_id=store.id)


@atomic
def rule_out(pal: Pal, entry: Content) -> Result:
    """The person was erased while the record waited its turn, so it counts as erased with them."""
    if isinstance(entry, Talk):
        digest = erasure_digest(pal.account, conversation_id(pal, entry))
        ErasedConversation.objects.get_or_create(account=pal.account, digest=digest)
    else:
        _leave_receipts(pal, entry)
    return ERASED


def _save_talk(pal: Pal, talk: Talk, undated_at: datetime | None, actor: Actor) -> Result:
    public_id, zone = conversation_id(pal, talk), zone_named(talk.timezone)
    messages = [replace(each, said_at=_placed(each.said_at, zone)) for each in talk.transcript.messages]
    start_request = StartRequest(talk.tag, (), public_id, _placed(talk.at or undated_at, zone), talk.timezone)
    known = pal.account.conversations.filter(public_id=public_id).first()
    conversation, created = open_conversation(
        pal, start_request, replace(talk.transcript, messages=messages), ended=True, bulk=True, actor=actor
    )
    grown = known is not None and conversation.turn_count > known.turn_count
    outcome = Outcome.IMPORTED if created else Outcome.UPDATED if grown else Outcome.UNCHANGED
    return _sealed(conversation.sealed_because) or Result(outcome)


def _save_item(store: Store, item: Fact | Pin, zone: tzinfo, actor: Actor) -> Result:
    expires_at = _placed(item.expires_at, zone)
    if isinstance(item, Fact):
        fact = remember_fact(store, item.text, origin=Origin.IMPORTED, at=_placed(item.at, zone), actor=actor)
        if expires_at and fact.origin == Origin.IMPORTED:
            store.facts.filter(id=fact.id).update(valid_until=expires_at)
    elif held := _held_pin(store, item):
        change_pin(held, actor=actor, **_changes(held, item, zone))
        return Result(Outcome.UPDATED)
    else:
        pin_memory(
            store, item.text, key=item.key, hidden=bool(item.hidden), expires_at=expires_at, actor=actor
        )
    return Result(Outcome.IMPORTED)


def _settled(pal: Pal, store: Store | None, item: Fact | Pin, zone: tzinfo | None = None) -> Result | None:
    """The result, where there is nothing to save."""
    zone = zone or (store.zone if store else zone_named(""))
    if isinstance(item, Pin) and (held := _held_pin(store, item)):
        return None if _changes(held, item, zone) else Result(Outcome.UNCHANGED)
    digests = receipts(pal, item)
    if pal.account.import_receipts.filter(digest__in=digests).exists():
        text = " ".join(mask_text(item.text).split())
        if isinstance(item, Fact) and store and store.facts.filter(text__iexact=text).exists():
            return Result(Outcome.UNCHANGED)
        return Result(Outcome.SKIPPED, "It was imported before, and has been changed or removed since.")
    return None


def _held_pin(store: Store | None, pin: Pin) -> PinnedMemory | None:
    if store is None:
        return None
    own = store.pins.filter(author=PinnedMemory.Author.DEVELOPER)
    return (own.filter(key=pin.key) if pin.key else own.filter(text=mask_text(pin.text))).first()


def _changes(held: PinnedMemory, pin: Pin, zone: tzinfo) -> dict[str, Any]:
    """What the file leaves blank stays as it is."""
    wanted = {"text": mask_text(pin.text), "hidden": pin.hidden, "expires_at": _placed(pin.expires_at, zone)}
    return {name: value for name, value in wanted.items() if value not in (None, getattr(held, name))}


def _leave_receipts(pal: Pal, item: Fact | Pin) -> None:
    rows = [ImportReceipt(account=pal.account, digest=digest) for digest in receipts(pal, item)]
    ImportReceipt.objects.bulk_create(rows, ignore_conflicts=True)


def _sealed(reason: str) -> Result | None:
    return Result(Outcome.SKIPPED, _SEALED.get(reason, "Nothing of it may be kept.")) if reason else None


def _placed(moment: datetime | None, zone: tzinfo) -> datetime | None:
    return timezone.make_aware(moment, zone) if moment and moment.tzinfo is None else moment
