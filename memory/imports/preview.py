"""What an import would do. It saves nothing."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO

from memory.actions.imports import RecordResult, forecast, stores_of
from memory.imports.formats.entries import Findings, ImportOptions, Problem
from memory.imports.running import Watcher, read_batch, result_of
from memory.models import Pal
from memory.screening.secrets import mask_secrets
from memory.text.cleaning import shorten
from memory.text.imported import Importable, ImportedConversation, Place

SAMPLES, LINES, PROBLEMS = 3, 4, 20
_LINE_CHARACTERS = 160


@dataclass(frozen=True)
class Sample:
    place: Place
    tag: str
    at: datetime | None
    lines: list[tuple[str, str]]
    """Each with its role, or "" for a fact or a pin. Secrets are masked."""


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
        for entry in batch.entries:
            result = result_of(entry) if isinstance(entry, Problem) else forecast(pal, entry)
            preview.counts[result.outcome] += 1
            if result.cause and len(preview.problems) < PROBLEMS:
                preview.problems.append((entry.place, result, getattr(entry, "speakers", ())))
            if not (result.cause or isinstance(entry, Problem)) and len(preview.samples) < SAMPLES:
                preview.samples.append(_sample(entry, options))
            if watcher:
                watcher(entry, result)
    return preview


def _sample(entry: Importable, options: ImportOptions) -> Sample:
    if isinstance(entry, ImportedConversation):
        said = [(message.role, message.text) for message in entry.transcript.messages[:LINES]]
        at = entry.at or options.started_at
    else:
        said, at = [("", entry.text)], getattr(entry, "at", None)
    masked = mask_secrets([(role or "user", text) for role, text in said])
    lines = [(role, shorten(text, _LINE_CHARACTERS)) for (role, _), text in zip(said, masked, strict=True)]
    return Sample(entry.place, entry.tag, at, lines)
