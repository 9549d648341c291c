"""An import from start to end, in the process that has the file."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import IO

from django.db import DatabaseError, connection
from django.utils import timezone

from config.errors import is_outage
from memory.access.actors import Actor
from memory.actions.conversations import Erased
from memory.actions.import_records import ERASED, Outcome, RecordResult
from memory.actions.imported_conversations import Dating
from memory.actions.imports import (
    ImportStopped,
    end_import,
    import_record,
    is_running,
    record_result,
    update_import,
)
from memory.errors import Conflict, Refused
from memory.imports.formats import read_file
from memory.imports.formats.entries import Entry, Findings, ImportOptions, Problem
from memory.imports.formats.fields import lookalike_key
from memory.imports.formats.rows import DiskSorter
from memory.language.timezones import zone_names
from memory.models import Import, Pal
from memory.models.tenancy import prefix_key
from memory.text.imported import Importable, ImportedConversation, ImportedPin, naive_utc

_LOOKALIKES = (
    "Some tags differ only slightly, as in letter case, from others in the file or in the account. "
    "Each is a person of their own."
)

HEARTBEAT_SECONDS = 5

State = Import.State
Watcher = Callable[[Entry, RecordResult], None]


@dataclass
class Batch:
    """A whole file, read and put in order before any of it is saved."""

    options: ImportOptions
    entries: DiskSorter[Entry]
    """Oldest first, so that a spoken "forget" finds what was said before it."""
    findings: Findings = field(default_factory=Findings)
    tags: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    """Those in the file that were left out or given another tag."""
    total: int = 0

    def add(self, entry: Entry) -> None:
        self.total += 1
        self._note_people(entry)
        self._note_assumptions(entry)
        self.entries.add(_sort_key(entry), entry)

    def _note_people(self, entry: Entry) -> None:
        findings = self.findings
        if isinstance(entry, Problem):
            findings.note_speakers({name: "" for name in entry.speakers if name not in findings.speakers})
            if entry.person:
                self.names.add(entry.person)
                findings.note_person(entry.person, "")
        elif entry.tag not in self.tags:
            self.tags.add(entry.tag)
            names = [name for name, tag in self.options.people if tag == entry.tag]
            self.names.update(names)
            for name in names or ([] if entry.tag in findings.people.values() else [entry.tag]):
                findings.note_person(name, entry.tag)

    def _note_assumptions(self, entry: Entry) -> None:
        if not isinstance(entry, ImportedConversation):
            return
        start = entry.at or self.options.started_at
        for moment in (start, entry.transcript.messages[-1].said_at):
            if moment:
                self.findings.note_time(moment)
        if start is None:
            self.findings.notes["Conversations with no date are dated at the import."] = "started_at"
        elif not (start.tzinfo or entry.timezone or self.options.timezone):
            note = "Times with no offset are taken in the participant's time zone or, with none, in UTC."
            self.findings.notes[note] = "timezone"


@contextmanager
def read_batch(stream: IO[bytes], pal: Pal, options: ImportOptions) -> Iterator[Batch]:
    if options.timezone and options.timezone not in zone_names():
        raise Refused("The time zone must be a name such as Europe/Oslo.", field="timezone")
    with closing(DiskSorter[Entry]()) as entries:
        batch = Batch(replace(options, pal_id=pal.public_id, pal_name=pal.name), entries)
        try:
            for entry in read_file(stream, batch.options, batch.findings):
                batch.add(entry)
        except Refused as refusal:
            # The people and columns found so far are the choices with which to answer it.
            refusal.extra["findings"] = batch.findings
            raise
        if not batch.names.issuperset(name for name, _tag in options.people):
            batch.findings.notes["A person who was given a tag, or left out, was not found in the file."] = (
                "people"
            )
        if not batch.total:
            raise Refused("The file holds no records.")
        if _has_lookalikes(pal, batch.tags):
            batch.findings.notes[_LOOKALIKES] = ""
        yield batch


def _has_lookalikes(pal: Pal, tags: set[str]) -> bool:
    people = pal.account.participants.alias(lowered=prefix_key("tag"))
    spellings = tags.union(
        people.filter(lowered__in={tag.lower() for tag in tags}).values_list("tag", flat=True)
    )
    return len(set(map(lookalike_key, spellings))) < len(spellings)


def _sort_key(entry: Entry) -> str:
    in_file = f"{entry.place.part:06}{entry.place.number:012}"
    if isinstance(entry, Problem):
        return f"0{in_file}"
    if isinstance(entry, ImportedPin) or entry.at is None:
        return f"2{in_file}"
    return f"1{naive_utc(entry.at).isoformat(timespec='microseconds')}{in_file}"


def run_import(
    job: Import, stream: IO[bytes], options: ImportOptions, *, actor: Actor, watcher: Watcher | None = None
) -> None:
    """Raises Refused, with nothing saved, for a file that cannot be read as a whole."""
    ending: dict[str, str] = {"state": State.STOPPED}
    try:
        with _heartbeat(job), suppress(ImportStopped), read_batch(stream, job.pal, options) as batch:
            _save_all(job, batch, actor, watcher)
            ending = {"state": State.FINISHED}
    except Refused as refusal:
        ending = {"state": State.REFUSED, "cause": refusal.message, "option": refusal.field}
        raise
    except BaseException as error:
        if job.encrypted_request and (is_outage(error) or not isinstance(error, Exception)):
            ending = {}  # The file is not at fault, and the next importer goes on with it.
        raise
    finally:
        if ending:
            job.state = ending["state"]
            with suppress(DatabaseError):
                end_import(job, **ending)


def result_of(problem: Problem) -> RecordResult:
    return RecordResult(Outcome.SKIPPED if problem.harmless else Outcome.FAILED, problem.cause, problem.field)


def _save_all(job: Import, batch: Batch, actor: Actor, watcher: Watcher | None) -> None:
    job.total, job.format, job.notes = batch.total, batch.findings.format, batch.findings.notes
    update_import(job, total=job.total, format=job.format, notes=job.notes)
    # The order is the same at each reading, so an upload that was cut short goes on where it stopped.
    for entry in islice(batch.entries, job.done, None):
        if not is_running(job):
            raise ImportStopped
        result = result_of(entry) if isinstance(entry, Problem) else attempt(job, entry, batch.options, actor)
        record_result(job, entry.place, result)
        if watcher:
            watcher(entry, result)


def dating_of(options: ImportOptions) -> Dating:
    return Dating(options.timezone, options.started_at, options.redate)


def attempt(job: Import, entry: Importable, options: ImportOptions, actor: Actor) -> RecordResult:
    try:
        return import_record(job, entry, dating_of(options), actor=actor)
    except Erased:
        return ERASED
    except Refused as refusal:
        outcome = Outcome.SKIPPED if isinstance(refusal, Conflict) else Outcome.FAILED
        return RecordResult(outcome, refusal.message)


@contextmanager
def _heartbeat(job: Import) -> Iterator[None]:
    """Keep `alive_at` fresh, so that an import whose process has died can be told from a slow one."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError):
                update_import(job, alive_at=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
