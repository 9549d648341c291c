"""What an import would do. It saves nothing, and has no rules of its own, so it equals the import's report.

A conversation's result is that of the plan which the import follows. Facts, pins, and conversations that bear
on one another are imported in earnest, a few at a time, in transactions that are rolled back.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache, partial
from itertools import groupby
from typing import IO

from django.db import transaction

from memory.access.actors import SYSTEM
from memory.actions.import_records import RecordResult
from memory.actions.imported_conversations import plan_conversation_import
from memory.actions.imports import dependencies_of, stores_of
from memory.actions.pals import create_pal
from memory.actions.stores import ensure_store
from memory.errors import Refused
from memory.imports.formats.entries import Findings, ImportOptions, Problem
from memory.imports.formats.rows import DiskSorter
from memory.imports.running import Batch, Watcher, attempt, dating_of, read_batch, result_of
from memory.models import Import, Pal, Store
from memory.screening.secrets import mask_secrets
from memory.text.cleaning import shorten
from memory.text.imported import Importable, ImportedConversation, ImportedPin, Place

SAMPLES, LINES, PROBLEMS = 3, 4, 20
# A pin is one line, and whether it is hidden differs from one to the next.
PIN_SAMPLES = 50
_LINE_CHARACTERS = 160
_STORES_AT_HAND = 10_000


@dataclass(frozen=True)
class Sample:
    place: Place
    tag: str
    at: datetime | None
    lines: list[tuple[str, str]]
    """Each with its role, or "" for a fact or a pin. Secrets are masked."""
    detail: str = ""


@dataclass
class ImportPreview:
    findings: Findings
    people: int
    new_people: int
    counts: Counter[str] = field(default_factory=Counter)
    samples: list[Sample] = field(default_factory=list)
    problems: list[tuple[Place, RecordResult, tuple[str, ...]]] = field(default_factory=list)
    """The first few records that would not be imported, each with the speakers that are in doubt."""


def preview_import(
    stream: IO[bytes], pal: Pal, options: ImportOptions, watcher: Watcher | None = None
) -> ImportPreview:
    """The PAL may be one that has not been saved yet."""
    with read_batch(stream, pal, options) as batch:
        new_people = sum(not stores_of(pal, tag) for tag in batch.tags)
        preview = ImportPreview(batch.findings, len(batch.tags), new_people)
        results = _results(batch, pal)
        for number, entry in enumerate(batch.entries):
            result = results[number]
            preview.counts[result.outcome] += 1
            if result.cause and len(preview.problems) < PROBLEMS:
                preview.problems.append((entry.place, result, getattr(entry, "speakers", ())))
            most = PIN_SAMPLES if isinstance(entry, ImportedPin) else SAMPLES
            if not (result.cause or isinstance(entry, Problem)) and len(preview.samples) < most:
                preview.samples.append(replace(_sample(entry, options), detail=result.detail))
            if watcher:
                watcher(entry, result)
    return preview


def _results(batch: Batch, pal: Pal) -> dict[int, RecordResult]:
    """The result of each record, by its number in the batch."""
    results: dict[int, RecordResult] = {}
    # Records that must be rehearsed together share a group, which is the number of the first of them.
    groups: dict[int, int] = {}
    group_with: dict[str, int] = {}
    store_for = lru_cache(_STORES_AT_HAND)(partial(_store_for, pal))
    for number, entry in enumerate(batch.entries):
        if isinstance(entry, Problem):
            results[number] = result_of(entry)
            continue
        if isinstance(entry, ImportedConversation):
            try:
                plan = plan_conversation_import(store_for(entry.tag), entry, dating_of(batch.options))
            except Refused:
                groups[number] = number
                continue
            results[number], reads, writes = plan.result, plan.possible_ids, [plan.request.conversation_id]
        else:
            reads = writes = dependencies_of(pal, entry)
        group = next((group_with[key] for key in reads if key in group_with), number)
        group_with |= {key: group for key in writes if key not in group_with}
        if group != number or number not in results:
            groups[number] = groups[group] = group
    return results | dict(_rehearse(batch, pal, groups))


def _rehearse(batch: Batch, pal: Pal, groups: dict[int, int]) -> Iterator[tuple[int, RecordResult]]:
    """A transaction for each group, so that no store stays locked against its person's live calls."""
    with closing(DiskSorter[tuple[int, Importable]]()) as by_group:
        for number, entry in enumerate(batch.entries if groups else ()):
            if number in groups and not isinstance(entry, Problem):
                by_group.add(str(groups[number]), (number, entry))
        for _, group in groupby(by_group, key=lambda pair: groups[pair[0]]):
            with _rolled_back(pal) as saved_pal:
                job = Import(account=pal.account, pal=saved_pal)
                results = [(number, attempt(job, entry, batch.options, SYSTEM)) for number, entry in group]
            yield from results


def _store_for(pal: Pal, tag: str) -> Store:
    """The person's store, or the one that they would get."""
    if found := stores_of(pal, tag):
        found[0].pal = pal
        return found[0]
    with _rolled_back(pal) as saved_pal:
        return ensure_store(saved_pal, tag=tag, actor=SYSTEM)[0]


@contextmanager
def _rolled_back(pal: Pal) -> Iterator[Pal]:
    with transaction.atomic():
        yield pal if pal.pk else create_pal(pal.account, pal.public_id, actor=SYSTEM)
        transaction.set_rollback(True)


def _sample(entry: Importable, options: ImportOptions) -> Sample:
    if isinstance(entry, ImportedConversation):
        said = [(message.role, message.text) for message in entry.transcript.messages[:LINES]]
        at = entry.at or options.started_at
    else:
        said, at = [("", entry.text)], getattr(entry, "at", None)
    masked = mask_secrets([(role or "user", text) for role, text in said])
    lines = [(role, shorten(text, _LINE_CHARACTERS)) for (role, _), text in zip(said, masked, strict=True)]
    return Sample(entry.place, entry.tag, at, lines)
