"""Files that people already have, read as conversations, facts and pins. No database is touched.

A new format needs a reader, an entry in FORMATS and in _FROM_JSON or _FROM_TEXT, and a way to recognise it.
"""

import io
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import IO

from memory import limits
from memory.errors import Refused, TooLarge
from memory.imports.formats.archives import chat_files, is_zip
from memory.imports.formats.chatgpt import read_chatgpt
from memory.imports.formats.claude import read_claude
from memory.imports.formats.columns import find_unknown_header, with_choices
from memory.imports.formats.decoding import TextFile, tidy_lines
from memory.imports.formats.entries import Entry, Findings, ImportOptions, Problem
from memory.imports.formats.fields import fields_of
from memory.imports.formats.json_files import JsonRecord, looks_like_json, read_jsonl, read_records
from memory.imports.formats.meetings import is_meeting, read_meeting
from memory.imports.formats.mem0 import read_mem0
from memory.imports.formats.message_tables import read_csv
from memory.imports.formats.pin_tables import read_pin_table
from memory.imports.formats.subtitles import TIMING, read_subtitles
from memory.imports.formats.tables import Header, find_header
from memory.imports.formats.telegram import is_telegram, read_telegram
from memory.imports.formats.text import read_text, split_line
from memory.imports.formats.whatsapp import is_whatsapp, read_whatsapp
from memory.imports.formats.whisperx import read_whisperx, segments_of
from memory.imports.formats.workbooks import is_workbook, sheet_as_csv
from memory.text.imported import Place

FORMATS = {
    "jsonl": "JSON Lines of messages",
    "csv": "CSV of messages",
    "text": "Text, as “Name: words”",
    "vtt": "WebVTT",
    "srt": "SRT",
    "meeting": "Otter, Zoom or Teams transcript",
    "whisperx": "WhisperX transcript",
    "whatsapp": "WhatsApp chat",
    "telegram": "Telegram export",
    "chatgpt": "ChatGPT export",
    "claude": "Claude export",
    "mem0": "Mem0 export",
    "pins": "CSV of pins",
}

_FROM_JSON = {
    "jsonl": read_jsonl,
    "chatgpt": read_chatgpt,
    "claude": read_claude,
    "telegram": read_telegram,
    "whisperx": read_whisperx,
    "mem0": read_mem0,
}
_FROM_TEXT = {
    "csv": read_csv,
    "pins": read_pin_table,
    "text": read_text,
    "whatsapp": read_whatsapp,
    "meeting": read_meeting,
    "vtt": read_subtitles,
    "srt": read_subtitles,
}
# What a general format stands for if it is asked for: it would read these too, but wrongly.
_SPECIAL_CASES = {"text": "whatsapp", "jsonl": "telegram"}
_RECORDS_TO_TELL_BY = 5


def read_file(stream: IO[bytes], options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    """Each record of a seekable file. Raises Refused, at any point, for what concerns the whole file."""
    if stream.seek(0, os.SEEK_END) > limits.IMPORT_BYTES:
        raise TooLarge(f"A file to import is at most {limits.IMPORT_BYTES // 1024**3} GB.")
    if is_workbook(stream):
        stream = io.BytesIO(sheet_as_csv(stream, options.sheet, findings))
        options = replace(options, encoding="utf-8")
    if not is_zip(stream):
        yield from _read_one(stream, options, findings)
        return
    with chat_files(stream) as members:
        if len(members) == 1:
            yield from _read_one(members[0], options, findings)
        elif options.format and options.format not in _FROM_JSON:
            raise Refused("The zip holds a ChatGPT or Claude export, and no other format.", field="format")
        else:
            shards = (
                read_records(TextFile(member, options.encoding, findings), part)
                for part, member in enumerate(members, 1)
            )
            yield from _read_json(chain.from_iterable(shards), options, findings)


def _read_one(stream: IO[bytes], options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    source = TextFile(stream, options.encoding, findings)
    head = source.head()
    if not head.strip():
        raise Refused("The file is empty.")
    if options.format in _FROM_JSON or (not options.format and looks_like_json(head)):
        return _read_json(read_records(source, findings=findings), options, findings)
    findings.format = _format(_kind_of_text(head, options), options)
    return _FROM_TEXT[findings.format](source, options, findings)


def _read_json(
    records: Iterator[JsonRecord | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    first = list(islice(records, _RECORDS_TO_TELL_BY))
    findings.format = _format(_kind_of_json(first), options)
    return _FROM_JSON[findings.format](chain(first, records), options, findings)


def _format(found: str, options: ImportOptions) -> str:
    return found if not options.format or _SPECIAL_CASES.get(options.format) == found else options.format


def _kind_of_json(records: list[JsonRecord | Problem]) -> str:
    for record in records:
        with suppress(Refused):
            value = None if isinstance(record, Problem) else record[1]
            fields = fields_of(value)
            if value and "mapping" in value:
                return "chatgpt"
            if value and "chat_messages" in value:
                return "claude"
            if is_telegram(value):
                return "telegram"
            if "messages" in fields or {"speaker", "text"} <= set(fields):
                return "jsonl"
            if segments_of(value):
                return "whisperx"
            if {"name", "text"} <= set(fields):
                return "jsonl"
            if value and "memory" in map(str.lower, value):
                return "mem0"
    return "jsonl"


def _kind_of_text(head: str, options: ImportOptions) -> str:
    lines, timing = tidy_lines(head), TIMING.search(head)
    if head.lstrip().upper().startswith("WEBVTT"):
        return "vtt"
    header = find_header(head)
    # A line within a message can look like a header.
    above = lines[: header.line - 1] if header and header.has_words else lines
    if is_whatsapp(above, options):
        return "whatsapp"
    if is_meeting(above):
        return "meeting"
    if header := header or (None if timing else _unknown_table(head, lines)):
        with suppress(Refused):  # The table's reader says what is wrong with the choice.
            header = with_choices(header, options)
        return "pins" if "pin" in header.fields and "text" not in header.fields else "csv"
    # An SRT timing follows a cue number. One that follows "Name: words" is part of that turn.
    before = head[: timing.start()].rstrip().rpartition("\n")[2] if timing else ""
    return "srt" if timing and ": " not in before else "text"


def _unknown_table(head: str, lines: list[str]) -> Header | None:
    """Lines of "Name: words" can all happen to have as many commas."""
    header = find_unknown_header(head)
    names = [split_line(Place(0), line).speaker for line in lines if line]
    turns = sum(bool(name) and header.separator not in name for name in names) if header else 0
    return header if 3 * turns < len(names) else None
