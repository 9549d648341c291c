"""Gathering messages into conversations, however the file interleaves them."""

import pickle
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import groupby, islice
from typing import Any, Generic, TypeVar

from memory import limits
from memory.errors import OverLimit, Refused
from memory.imports.formats import speakers
from memory.imports.formats.entries import Entry, Findings, ImportOptions, LeftOut, Problem
from memory.imports.formats.fields import check_pal, is_nothing, lookalike_key, name_in, tag_for, text_of
from memory.imports.formats.times import TimeParser, UnclearDates
from memory.integrations.messages import spoken_words
from memory.language.timezones import zone_names
from memory.text.imported import ImportedConversation, Place, naive_utc
from memory.text.transcripts import Message, Transcript

# Where a file has no conversation ids, a silence this long starts a new conversation.
SILENCE = timedelta(hours=2)

_NO_OFFSET = re.compile(r"[^:]*(?::\d\d){1,2}(?:[.,]\d+)?(?:\s?[AaPp][Mm])?\s*")

T = TypeVar("T")


@dataclass(frozen=True)
class MessageRow:
    place: Place
    speaker: str
    text: str
    time: Any = None
    """The time as the file has it, not yet parsed."""
    tag: str = ""
    needs_tag: bool = False
    """The file has a tag column, so a blank tag is an error and --participant does not fill it in."""
    conversation: str = ""
    started: Any = None
    zone: str = ""
    index: int | None = None
    """Its place in a record that is a whole conversation."""
    said_at: datetime | None = None
    fault: Problem | None = None

    @property
    def thread(self) -> str:
        """A key that is the same for the rows of one conversation id, or of one JSON record."""
        own_record = self.index is not None and not self.conversation
        return f"{self.place.number if own_record else ''}\0{self.conversation}"


def row_of(place: Place, fields: Mapping[str, Any], options: ImportOptions) -> MessageRow | Problem:
    """A faulty row is kept and fails its whole conversation, which could be misread without it."""
    try:
        row = blank_row(place, fields, options)
    except Refused as refusal:
        return Problem.of(place, refusal)
    try:
        if "text" not in fields and "speaker" not in fields:
            return Problem(place, "It has neither a role and content, nor messages.")
        row = replace(row, speaker=name_in(fields, "speaker"), text=text_of(fields.get("text")))
    except Refused as refusal:
        return replace(row, fault=Problem.of(place, refusal))
    if not row.text:
        return Problem(place, "It has no text.", harmless="text" in fields)
    return replace(row, time=time_in(fields))


def blank_row(place: Place, fields: Mapping[str, Any], options: ImportOptions) -> MessageRow:
    """A row with no speaker or text, for the person and conversation that the fields name."""
    check_pal(fields, options)
    tag, conversation, zone = (name_in(fields, field) for field in ("tag", "conversation", "zone"))
    return MessageRow(place, "", "", None, tag, "tag" in fields, conversation, fields.get("started"), zone)


def time_in(fields: Mapping[str, Any]) -> Any:
    date, time, utc = fields.get("date"), fields.get("time"), fields.get("utc")
    if not is_nothing(utc):
        written = time_in({"date": date, "time": utc})
        if not isinstance(written, str) or ":" in written[:3] or not _NO_OFFSET.fullmatch(written):
            return written
        return f"{written} UTC"
    if is_nothing(time):
        return date
    is_clock = isinstance(time, str) and ":" in time.strip()[:3]
    return f"{date} {time}" if is_clock and not is_nothing(date) else time


def group_conversations(
    rows: Iterable[MessageRow | Problem], options: ImportOptions, findings: Findings
) -> Iterator[Entry]:
    clock = TimeParser(options.date_order)
    with closing(DiskSorter[MessageRow]()) as by_thread, closing(DiskSorter[MessageRow]()) as by_time:
        for row in rows:
            if isinstance(row, Problem):
                yield row
            else:
                clock.observe(row.time)
                clock.observe(row.started)
                by_thread.add(row.thread, row)
        for _, same in groupby(by_thread, key=lambda row: row.thread):
            for key, row in _timed(same, clock, options):
                by_time.add(key, row)
        for _, same in groupby(by_time, key=lambda row: (row.thread, row.tag)):
            for run in _split(same):
                yield _entry(run, clock, options, findings)


def _timed(
    rows: Iterator[MessageRow], clock: TimeParser, options: ImportOptions
) -> Iterator[tuple[str, MessageRow]]:
    """One thread's rows with their times read, and the key that puts each in its place."""
    head = [_read_time(row, clock) for row in islice(rows, limits.MESSAGES)]
    tags = {row.tag for row in head} - {""}
    if head[0].conversation and not options.participant:
        head = _fail_lookalike_tags(head, tags)
    # Logs often leave the tag off the PAL's rows.
    shared = tags.pop() if len(tags) == 1 and head[0].conversation else ""
    times = [naive_utc(row.said_at) for row in head if row.said_at]
    backwards = len(set(times)) > 1 and times == sorted(times, reverse=True)
    latest: dict[str, str] = {}
    for batch in (head, (_read_time(row, clock) for row in rows)):
        for row in batch:
            tag = row.tag or shared
            if row.said_at and row.index is None:
                latest[tag] = naive_utc(row.said_at).isoformat(timespec="microseconds")
            order = 10**12 - row.place.number if backwards and row.index is None else 0
            yield f"{row.thread}\0{tag}\0{latest.get(tag, '')}\0{order}", replace(row, tag=tag)


def _fail_lookalike_tags(rows: list[MessageRow], tags: set[str]) -> list[MessageRow]:
    """Fail rows whose tags differ only as Anna and ANNA do: a typo would split the conversation in two."""
    spellings = Counter(map(lookalike_key, tags))
    cause = "Its participant tag is spelled in more than one way, and tags are compared exactly."
    return [
        replace(row, fault=Problem(row.place, cause)) if spellings[lookalike_key(row.tag)] > 1 else row
        for row in rows
    ]


def _read_time(row: MessageRow, clock: TimeParser) -> MessageRow:
    try:
        return replace(row, said_at=clock.read(row.time, row.place) or row.said_at)
    except UnclearDates:
        raise
    except Refused as refusal:
        return replace(row, fault=Problem.of(row.place, refusal))


def _split(rows: Iterable[MessageRow]) -> Iterator[list[MessageRow]]:
    run: list[MessageRow] = []
    last: datetime | None = None
    size = 0
    for row in rows:
        moment = naive_utc(row.said_at) if row.said_at else last
        if last and moment and moment - last > SILENCE and not row.conversation and row.index is None:
            yield run
            run, size = [], 0
        last, size = moment, size + len(row.text)
        if len(run) < limits.MESSAGES and size <= limits.IMPORT_RECORD_BYTES:
            run.append(row)
        elif not run[0].fault:
            most = f"{limits.MESSAGES:,} messages and {limits.IMPORT_RECORD_BYTES >> 20} MB"
            too_long = OverLimit(f"A conversation holds at most {most}. Split it with conversation ids.")
            run[0] = replace(run[0], fault=Problem.of(run[0].place, too_long))
    yield run


def _entry(rows: list[MessageRow], clock: TimeParser, options: ImportOptions, findings: Findings) -> Entry:
    first, place = rows[0], min(row.place for row in rows)
    try:
        if first.needs_tag and not first.tag:
            raise Refused("Its participant tag is blank.")
        tag = tag_for(first.tag, options)
        if fault := next(filter(None, map(_fault_of, rows)), None):
            return replace(fault, cause=f"{fault.cause} Its whole conversation is left out.")
        if first.zone and first.zone not in zone_names():
            raise Refused("Its time zone is not a name such as Europe/Oslo.")
        transcript = _transcript(rows, tag, options, findings)
        times = (message.said_at for message in transcript.messages if message.said_at)
        at = clock.read(first.started, first.place) or next(times, None)
    except UnclearDates:
        raise
    except Refused as refusal:
        return Problem.of(place, refusal)
    return ImportedConversation(place, tag, transcript, first.conversation, at, first.zone)


def _fault_of(row: MessageRow) -> Problem | None:
    return row.fault or (None if row.speaker else Problem(row.place, "It does not say who is speaking."))


def _transcript(rows: list[MessageRow], tag: str, options: ImportOptions, findings: Findings) -> Transcript:
    roles = speakers.assign_roles((row.speaker for row in rows), tag, options)
    if speakers.OTHER in roles.values():
        findings.notes["Speakers other than the person and the PAL are left out."] = ""
    one_record = rows[0].place == rows[-1].place
    messages = [
        Message(row.index if one_record and row.index is not None else index, role, text, row.said_at)
        for index, row in enumerate(rows)
        if (role := roles[speakers.key_of(row.speaker)]) in (speakers.USER, speakers.ASSISTANT)
        and (text := spoken_words(role, row.text))
    ]
    if not messages:
        raise LeftOut("It has no words of the person or the PAL.")
    return Transcript(messages, messages[-1].index + 1)


class DiskSorter(Generic[T]):
    """Sorts more items than fit in memory: by key, and then in the order added.

    They wait in SQLite's private temporary file, which has no name and is gone when it is closed.
    """

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE items (key BLOB, item BLOB)")
        self._database.execute("CREATE INDEX in_order ON items (key)")

    def add(self, key: str, item: T) -> None:
        self._database.execute("INSERT INTO items VALUES (?, ?)", (key.encode(), pickle.dumps(item)))

    def __iter__(self) -> Iterator[T]:
        for (item,) in self._database.execute("SELECT item FROM items ORDER BY key, rowid"):
            yield pickle.loads(item)

    def close(self) -> None:
        self._database.close()
