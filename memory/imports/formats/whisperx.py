"""WhisperX's JSON, and that of other transcribers which list a recording's segments with their speakers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from memory.errors import Refused
from memory.imports.formats.entries import Entry, Findings, ImportOptions, Problem
from memory.imports.formats.fields import fields_of, name_in, text_of
from memory.imports.formats.grouping import group_conversations
from memory.imports.formats.json_files import JsonRecord, list_of, object_of
from memory.imports.formats.rows import MessageRow, blank_row
from memory.imports.formats.text import TranscriptLine, speech_rows
from memory.text.imported import Place


def segments_of(record: Any) -> list[Any]:
    record = object_of(record)
    return list_of(record.get("segments")) or list_of(record.get("utterances"))


def read_whisperx(
    records: Iterable[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    return group_conversations(_rows(records, options, findings), options, findings)


def _rows(
    records: Iterable[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[MessageRow | Problem]:
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        try:
            yield from _recording(*record, options, findings)
        except Refused as refusal:
            yield Problem.of(record[0], refusal)


def _recording(
    place: Place, record: Any, options: ImportOptions, findings: Findings
) -> list[MessageRow | Problem]:
    segments = list(map(object_of, segments_of(record)))
    if not segments:
        raise Refused("This is not a transcript of a recording: it has no segments.")
    lines = [
        TranscriptLine(place, "", name_in(each, "speaker"), text_of(each.get("text"))) for each in segments
    ]
    named = [line for line in lines if line.speaker]
    if not named:
        raise Refused(
            "Its segments name no speakers, so the person cannot be told. Transcribe it with --diarize."
        )
    if any(line.words and not line.speaker for line in lines):
        findings.notes["Segments that name no speaker are left out."] = ""
    blank = blank_row(place, fields_of(record), options)
    return [
        row
        if isinstance(row, Problem)
        else replace(blank, speaker=row.speaker, text=row.text, fault=row.fault, index=index)
        for index, row in enumerate(speech_rows(named, options))
    ]
