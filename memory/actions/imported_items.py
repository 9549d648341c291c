"""Importing one fact or pin, and the receipts that keep a repeat from bringing back what has gone."""

from dataclasses import replace
from datetime import datetime, tzinfo

from django.db.models import Q
from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.import_records import Outcome, RecordResult, aware, import_digest, letters_of
from memory.actions.items import remember_fact, settle_by_date
from memory.actions.pin_batches import PinPlanner, Verdict, save_step
from memory.actions.pins import no_room
from memory.errors import Conflict
from memory.models import ImportReceipt, Origin, Pal, PinnedMemory, ProfileFact, Store
from memory.models.tenancy import tags_of_person
from memory.screening.secrets import mask_text
from memory.text.cleaning import one_line
from memory.text.imported import ImportedFact, ImportedPin

ImportedItem = ImportedFact | ImportedPin

GONE = RecordResult(Outcome.SKIPPED, "It was imported before, and has been changed or removed since.")

_OUTCOMES = {Verdict.NEW: Outcome.IMPORTED, Verdict.CHANGED: Outcome.UPDATED, Verdict.SAME: Outcome.UNCHANGED}


def import_item(store: Store, item: ImportedItem, zone: tzinfo, *, actor: Actor) -> RecordResult:
    """The caller holds the store's lock. Raises Refused."""
    if isinstance(item, ImportedPin):
        result = _import_pin(store, item, zone, actor)
    else:
        result = _import_fact(store, item, zone, actor)
    if result != GONE:
        leave_receipts(store.pal, item)
    return result


def receipts_of(pal: Pal, item: ImportedItem) -> list[str]:
    """Hashes of the item's text and then of its id or key, which recognise it even after it is forgotten."""
    kind, name = ("fact", item.source_id) if isinstance(item, ImportedFact) else ("pin", item.key)
    words = import_digest(pal, item.tag, kind, letters_of(mask_text(item.text)))
    return [words, import_digest(pal, item.tag, f"{kind} id", name)] if name else [words]


def leave_receipts(pal: Pal, item: ImportedItem) -> None:
    digests = receipts_of(pal, item)
    if isinstance(item, ImportedFact) and item.source_id:
        digests.append(_wording_receipt(pal, item, mask_text(item.text)))
    rows = [ImportReceipt(account=pal.account, digest=digest) for digest in digests]
    ImportReceipt.objects.bulk_create(rows, ignore_conflicts=True)


def _wording_receipt(pal: Pal, fact: ImportedFact, text: str) -> str:
    """Says that the record with this id once had this text."""
    return import_digest(pal, fact.tag, "fact wording", fact.source_id, letters_of(text))


def _seen_before(pal: Pal, item: ImportedItem) -> tuple[bool, bool]:
    """Whether its text was imported before, and whether its id or key was."""
    own_words, *name = receipts_of(pal, item)
    # Under a tag that has been merged with this one, only the words count: its ids were its own.
    _, *merged = tags_of_person(pal.account_id, item.tag)
    words = [own_words, *(receipts_of(pal, replace(item, tag=tag))[0] for tag in merged)]
    held = set(pal.account.import_receipts.filter(digest__in=words + name).values_list("digest", flat=True))
    return not held.isdisjoint(words), not held.isdisjoint(name)


def _import_pin(store: Store, row: ImportedPin, zone: tzinfo, actor: Actor) -> RecordResult:
    held, now = list(store.pins.all()), timezone.now()
    step = PinPlanner(held, zone, now).plan(row)
    if step.verdict == Verdict.EXPIRED:
        raise Conflict("It has expired already, so the PAL would never get it.")
    if step.verdict in (Verdict.NEW, Verdict.NO_ROOM):
        text_seen, key_seen = _seen_before(store.pal, row)
        # A receipt knows only letters and digits, so "Grade A-" has that of a "Grade A+" still here.
        is_anothers = any(letters_of(pin.text) == letters_of(step.pin.text) for pin in held)
        if key_seen or (text_seen and not is_anothers):
            return GONE
    if step.verdict == Verdict.NO_ROOM:
        raise no_room(store)
    save_step(store, step, actor=actor)
    return RecordResult(_OUTCOMES[step.verdict], detail=_described(step.pin, zone, now))


def _described(pin: PinnedMemory, zone: tzinfo, now: datetime) -> str:
    seen = "Hidden from the person." if pin.hidden else "Visible to the person."
    if pin.expires_at is None:
        return f"{seen} No expiry."
    at = pin.expires_at.astimezone(zone)
    return f"{seen} {'Expires' if pin.is_in_force(now) else 'Expired'} {at.day} {at:%B %Y, %H:%M %Z}."


def _import_fact(store: Store, record: ImportedFact, zone: tzinfo, actor: Actor) -> RecordResult:
    at, expires_at = aware(record.at, zone), aware(record.expires_at, zone)
    text_seen, id_seen = _seen_before(store.pal, record)
    earlier = None
    if text_seen:
        twins = store.facts.filter(text__iexact=one_line(mask_text(record.text)))
        if not twins.exists():
            return GONE
        # Said again later: "Leeds", "York", then "Leeds" once more. Not so if the person has ended it.
        renewable = twins.filter(Q(ended="") | Q(replaced_by__origin=Origin.IMPORTED))
        if at is None or twins.filter(confirmed_at__gte=at).exists() or not renewable.exists():
            return RecordResult(Outcome.UNCHANGED)
    elif id_seen and not (earlier := _earlier_wording(store, record, at)):
        return GONE
    fact = remember_fact(store, record.text, origin=Origin.IMPORTED, at=at, actor=actor)
    if expires_at and fact.origin == Origin.IMPORTED:
        store.facts.filter(id=fact.id).update(valid_until=expires_at)
    if at:
        if earlier and not earlier.ended:
            earlier.close(at, fact)
        settle_by_date(fact)
    return RecordResult(Outcome.UPDATED if text_seen or id_seen else Outcome.IMPORTED)


def _earlier_wording(store: Store, record: ImportedFact, at: datetime | None) -> ProfileFact | None:
    """The fact that an older version of this record gave, unless it has been forgotten or corrected."""
    by_receipt = {
        _wording_receipt(store.pal, record, fact.text): fact
        for fact in store.facts.filter(origin=Origin.IMPORTED).select_related("replaced_by")
    }
    held = store.pal.account.import_receipts.filter(digest__in=by_receipt).values_list("digest", flat=True)
    latest = max((by_receipt[digest] for digest in held), key=lambda fact: fact.confirmed_at, default=None)
    if latest is None or at is None or latest.confirmed_at >= at:
        return None
    replaced_by_import = latest.replaced_by is not None and latest.replaced_by.origin == Origin.IMPORTED
    return latest if not latest.ended or replaced_by_import else None
