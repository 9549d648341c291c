"""Files that people already have, read as conversations, facts and pins. No database is touched.

A new format needs a reader, an entry in FORMATS and in _FROM_JSON or _FROM_TEXT, and a way to recognise it.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

from memory import limits
from memory.errors import Refused, TooLarge
from memory.imports.formats.chatgpt import conversation_files, is_zip, read_chatgpt
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, Problem
from memory.imports.formats.fields import fields_of
from memory.imports.formats.json_files import JsonRecord, looks_like_json, read_jsonl, read_records
from memory.imports.formats.mem0 import read_mem0
from memory.imports.formats.message_tables import read_csv
from memory.imports.formats.pin_tables import read_pin_table
from memory.imports.formats.subtitles import TIMING, read_subtitles
from memory.imports.formats.tables import find_header
from memory.imports.formats.text import read_text

FORMATS = {
    "jsonl": "JSON Lines of messages",
    "csv": "CSV of messages",
    "text": "Text, as “Name: words”",
    "vtt": "WebVTT",
    "srt": "SRT",
    "chatgpt": "ChatGPT export",
    "mem0": "Mem0 export",
    "pins": "CSV of pins",
}

_FROM_JSON = {"jsonl": read_jsonl, "chatgpt": read_chatgpt, "mem0": read_mem0}
_FROM_TEXT = {
    "csv": read_csv,
    "pins": read_pin_table,
    "text": read_text,
    "vtt": read_subtitles,
    "srt": read_subtitles,
}
_RECORDS_TO_TELL_BY = 5


def read_file(stream: IO[bytes], options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    """Each record of a seekable file. Raises Refused, at any point, for what concerns the whole file."""
    if stream.seek(0, os.SEEK_END) > limits.IMPORT_BYTES:
        raise TooLarge(f"A file to import is at most {limits.IMPORT_BYTES // 1024**3} GB.")
    if is_zip(stream):
        yield from _read_zip(stream, options, findings)
        return
    source = TextFile(stream, options.encoding, findings)
    head = source.head()
    if not head.strip():
        raise Refused("The file is empty.")
    if options.format in _FROM_JSON or (not options.format and looks_like_json(head)):
        records = read_records(source)
        first = list(islice(records, _RECORDS_TO_TELL_BY))
        findings.format = options.format or _kind_of_json(first)
        yield from _FROM_JSON[findings.format](chain(first, records), options, findings)
    else:
        findings.format = options.format or _kind_of_text(head)
        yield from _FROM_TEXT[findings.format](source, options, findings)


def _read_zip(stream: IO[bytes], options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    if options.format not in ("", "chatgpt"):
        raise Refused("Only a ChatGPT export is read from a zip. Unpack it first.", field="format")
    findings.format = "chatgpt"
    with conversation_files(stream) as members:
        for part, member in enumerate(members, 1):
            records = read_records(
                TextFile(member, options.encoding, findings), part if len(members) > 1 else 0
            )
            yield from read_chatgpt(records, options, findings)


def _kind_of_json(records: list[JsonRecord | Problem]) -> str:
    for record in records:
        with suppress(Refused):
            value = None if isinstance(record, Problem) else record[1]
            fields = fields_of(value)
            if value and "mapping" in value:
                return "chatgpt"
            if "messages" in fields or {"speaker", "text"} <= set(fields):
                return "jsonl"
            if value and "memory" in map(str.lower, value):
                return "mem0"
    return "jsonl"


def _kind_of_text(head: str) -> str:
    header, timing = find_header(head), TIMING.search(head)
    if head.lstrip().upper().startswith("WEBVTT"):
        return "vtt"
    if header:
        return "pins" if "pin" in header.fields and "text" not in header.fields else "csv"
    # An SRT timing follows a cue number. One that follows "Name: words" is part of that turn.
    above = head[: timing.start()].rstrip().rpartition("\n")[2] if timing else ""
    return "srt" if timing and ": " not in above else "text"
