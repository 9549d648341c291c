"""An import from start to end, in the process that has the file. Nothing is staged in the database."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import IO
from uuid import UUID

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.conversations import Erased
from memory.actions.imports import ERASED, Outcome, Result, import_record, rule_out, stores_of
from memory.db.transactions import atomic, lock_store
from memory.errors import Conflict, Refused
from memory.imports.batch import Batch, read_batch
from memory.imports.formats.entries import Content, Entry, Options, Problem
from memory.models import Import, ImportRecord, Pal

REPORT_LIFE = timedelta(days=30)
HEARTBEAT_SECONDS = 5

State = Import.State
Watcher = Callable[[Entry, Result], None]


class _Stopped(Exception):
    """The import was stopped, or its PAL deleted."""


def begin_import(pal: Pal) -> Import:
    pal.account.imports.filter(alive_at__lt=timezone.now() - REPORT_LIFE).delete()
    return pal.account.imports.create(pal=pal)


def stop_import(job: Import) -> None:
    """What has been saved stays."""
    _running(job).update(state=State.STOPPED)


def run_import(
    job: Import, stream: IO[bytes], options: Options, *, actor: Actor, watcher: Watcher | None = None
) -> None:
    """Raises Refused, with nothing saved, for a file that cannot be read as a whole."""
    ending: dict[str, str] = {"state": State.STOPPED}
    try:
        with _heartbeat(job), suppress(_Stopped), read_batch(stream, job.pal, options) as batch:
            _save_all(job, batch, actor, watcher)
            ending = {"state": State.FINISHED}
    except Refused as refusal:
        ending = {"state": State.REFUSED, "cause": refusal.message, "option": refusal.field}
        raise
    finally:
        job.state = ending["state"]
        with suppress(DatabaseError):
            _running(job).update(**ending)


def result_of(problem: Problem) -> Result:
    return Result(Outcome.SKIPPED if problem.harmless else Outcome.FAILED, problem.cause, problem.field)


def _save_all(job: Import, batch: Batch, actor: Actor, watcher: Watcher | None) -> None:
    job.total, job.format, job.notes = batch.total, batch.findings.format, batch.findings.notes
    _running(job).update(total=job.total, format=job.format, notes=job.notes)
    met = {tag: store.id for tag in batch.tags for store in stores_of(job.pal, tag)}
    for entry in batch.entries:
        if not _running(job).exists():
            raise _Stopped
        if isinstance(entry, Problem):
            result = result_of(entry)
        else:
            result = _attempt(job, entry, batch.options, met.get(entry.tag), actor)
            if result.store_id:
                met[entry.tag] = result.store_id
        _report(job, entry, result)
        if watcher:
            watcher(entry, result)


def _attempt(job: Import, entry: Content, options: Options, met: UUID | None, actor: Actor) -> Result:
    try:
        return _save(job, entry, options, met, actor)
    except Erased:
        return ERASED
    except Refused as refusal:
        return Result(Outcome.SKIPPED if isinstance(refusal, Conflict) else Outcome.FAILED, refusal.message)


@atomic
def _save(job: Import, entry: Content, options: Options, met: UUID | None, actor: Actor) -> Result:
    """`met` is the store that the person had when the import last saw them."""
    # Afresh, so that a change of the PAL's rules holds from the next record on.
    pal = job.account.pals.filter(id=job.pal_id).first()
    if pal is None:
        raise _Stopped
    if met:
        store = next(map(lock_store, stores_of(pal, entry.tag)), None)
        if store is None or store.id != met or (store.reset_at and store.reset_at > job.created_at):
            return rule_out(pal, entry)
    return import_record(pal, entry, options, actor=actor)


@atomic
def _report(job: Import, entry: Entry, result: Result) -> None:
    counts = job.counts | {result.outcome: job.counts.get(result.outcome, 0) + 1}
    if not Import.objects.filter(id=job.id).update(counts=counts):
        raise _Stopped
    place = entry.place
    ImportRecord.objects.create(
        job=job, part=place.part, number=place.number, unit=place.unit, **vars(result)
    )
    job.counts = counts


@contextmanager
def _heartbeat(job: Import) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError):
                _running(job).update(alive_at=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _running(job: Import) -> QuerySet[Import]:
    return Import.objects.filter(id=job.id, state=State.RUNNING)
