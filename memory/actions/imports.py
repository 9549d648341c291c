"""The writes of an import: its own row and report, and each record, through the same actions as the API."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.utils import timezone

from memory.access.actors import SYSTEM, Actor
from memory.actions.audit import record
from memory.actions.conversations import Erased, erasure_digest
from memory.actions.import_records import ERASED, RecordResult
from memory.actions.imported_conversations import (
    Dating,
    apply_conversation_plan,
    own_id,
    plan_conversation_import,
)
from memory.actions.imported_items import GONE, import_item, leave_receipts, receipts_of
from memory.actions.stores import ensure_store
from memory.actions.uploads import drop_upload, encrypt_name, was_erased_during
from memory.db.transactions import atomic, lock_store
from memory.errors import Missing
from memory.language.timezones import zone_named
from memory.models import (
    Audit,
    ErasedConversation,
    Import,
    ImportRecord,
    Pal,
    Store,
)
from memory.models.tenancy import person_with_tag, tags_of_person
from memory.text.imported import Importable, ImportedConversation, ImportedFact, ImportedPin, Place

REPORT_LIFE = timedelta(days=30)


class ImportStopped(Exception):
    """The import was stopped, or its PAL deleted."""


@atomic
def begin_import(pal: Pal, file_name: str = "", *, actor: Actor = SYSTEM) -> Import:
    """Create the import's row, and delete the account's expired reports."""
    pal.account.imports.filter(alive_at__lt=timezone.now() - REPORT_LIFE).delete()
    job = pal.account.imports.create(
        pal=pal, encrypted_name=encrypt_name(file_name), actor_kind=actor.kind, actor_id=actor.id
    )
    record(pal.account_id, Audit.IMPORT_STARTED, actor=actor, target=job)
    return job


def update_import(job: Import, **values: Any) -> None:
    """Save progress. An import that has been stopped meanwhile is left as it is."""
    Import.objects.filter(id=job.id, state=Import.State.RUNNING).update(**values)


@atomic
def end_import(job: Import, state: str, **values: Any) -> None:
    update_import(job, state=state, **values)
    drop_upload(job)


@atomic
def stop_import(job: Import, *, actor: Actor = SYSTEM) -> None:
    """What has been saved stays."""
    if is_running(job):
        record(job.account_id, Audit.IMPORT_STOPPED, actor=actor, target=job)
    end_import(job, Import.State.STOPPED)


def is_running(job: Import) -> bool:
    return Import.objects.filter(id=job.id, state=Import.State.RUNNING).exists()


@atomic
def record_result(job: Import, place: Place, result: RecordResult) -> None:
    """Add one record's outcome to the import's report."""
    counts = job.counts | {result.outcome: job.counts.get(result.outcome, 0) + 1}
    if not Import.objects.filter(id=job.id).update(counts=counts, attempts=0):
        raise ImportStopped
    reported = {name: value for name, value in vars(result).items() if name != "detail"}
    ImportRecord.objects.create(job=job, part=place.part, number=place.number, unit=place.unit, **reported)
    job.counts = counts


def stores_of(pal: Pal, tag: str) -> list[Store]:
    """The person's store, if there is one."""
    own = Store.objects.filter(pal=pal.pk, participant=person_with_tag(pal.account_id, tag))
    return list(own.select_related("participant"))


def dependencies_of(pal: Pal, item: ImportedFact | ImportedPin) -> list[str]:
    """Keys that records share if importing one can change the result of the other."""
    # A person's pins all count toward one limit, under whichever of their tags they come.
    person = min(tags_of_person(pal.account_id, item.tag))
    return (
        [f"pins {person}"] if isinstance(item, ImportedPin) else receipts_of(pal, replace(item, tag=person))
    )


@atomic
def import_record(job: Import, entry: Importable, dating: Dating, *, actor: Actor) -> RecordResult:
    """Save one record. Raises Refused or Erased with nothing saved, not even the store.

    If the person has been erased or reset since the import began, the record must not bring them back.
    """
    # Load the PAL for each record, so that a change of its rules applies to the rest of the file.
    pal = job.account.pals.filter(id=job.pal_id).first()
    if pal is None:
        raise ImportStopped
    # Locked first, so that an erasure which is under way has been noted by the time that we look.
    held = None
    with suppress(Missing):
        held = next(map(lock_store, stores_of(pal, entry.tag)), None)
    if was_erased_during(job, entry.tag) or (held and held.reset_at and held.reset_at > job.created_at):
        return _mark_erased(pal, entry)
    store, created = ensure_store(pal, tag=entry.tag, actor=actor)
    own_zone = store.participant.timezone if store.participant else ""
    zone = dating.zone or own_zone
    if isinstance(entry, ImportedConversation):
        plan = plan_conversation_import(store, entry, dating)
        apply_conversation_plan(pal, plan, actor=actor)
        result = plan.result
    else:
        result = import_item(store, entry, zone_named(zone), actor=actor)
        if created and result == GONE:
            raise Erased
    return replace(result, store_id=store.id)


def _mark_erased(pal: Pal, entry: Importable) -> RecordResult:
    """Treat the record as erased with its person, so that importing the file again skips it too."""
    if isinstance(entry, ImportedConversation):
        digest = erasure_digest(pal.account, own_id(pal, entry))
        ErasedConversation.objects.get_or_create(account=pal.account, digest=digest)
    else:
        leave_receipts(pal, entry)
    return ERASED
