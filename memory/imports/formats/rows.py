"""Gathering messages into conversations, however the file interleaves them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import groupby, islice
from typing import Any

from memory import limits
from memory.errors import OverLimit, Refused
from memory.imports.formats import speakers
from memory.imports.formats.entries import (
    Entry,
    Findings,
    LeftOut,
    Options,
    Place,
    Problem,
    Talk,
    on_the_wall,
)
from memory.imports.formats.fields import check_pal, is_nothing, likeness, name_in, tag_for, text_of
from memory.imports.formats.scratch import Sorter
from memory.imports.formats.times import Clock, UnclearDates
from memory.integrations.messages import spoken_words
from memory.language.timezones import zone_names
from memory.text.transcripts import Message, Transcript

# Where a file has no conversation ids, a silence this long starts a new conversation.
SILENCE = timedelta(hours=2)

_NO_OFFSET = re.compile(r"[^:]*(?::\d\d){1,2}(?:[.,]\d+)?(?:\s?[AaPp][Mm])?\s*")


@dataclass(frozen=True)
class Row:
    place: Place
    speaker: str
    text: str
    time: Any = None
    """As it is written."""
    tag: str = ""
    needs_tag: bool = False
    """The file has a place for the tag, so a blank there is not for the options to fill."""
    conversation: str = ""
    started: Any = None
    zone: str = ""
    index: int | None = None
    """Its place in a record that is a whole conversation."""
    said_at: datetime | None = None
    fault: Problem | None = None

    @property
    def thread(self) -> str:
        """Rows with the same one belong together."""
        own_record = self.index is not None and not self.conversation
        return f"{self.place.number if own_record else ''}\0{self.conversation}"


def row_of(place: Place, fields: Mapping[str, Any], options: Options) -> Row | Problem:
    """A row that is at fault takes its conversation with it: the rest may mean something else without it."""
    try:
        row = whose(place, fields, options)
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


def whose(place: Place, fields: Mapping[str, Any], options: Options) -> Row:
    """An empty row in the conversation that the fields name."""
    check_pal(fields, options)
    tag, conversation, zone = (name_in(fields, field) for field in ("tag", "conversation", "zone"))
    return Row(place, "", "", None, tag, "tag" in fields, conversation, fields.get("started"), zone)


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


def gather(rows: Iterable[Row | Problem], options: Options, findings: Findings) -> Iterator[Entry]:
    clock = Clock(options.date_order)
    with closing(Sorter[Row]()) as by_thread, closing(Sorter[Row]()) as by_time:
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
            for talk in _split(same):
                yield _entry(talk, clock, options, findings)


def _timed(rows: Iterator[Row], clock: Clock, options: Options) -> Iterator[tuple[str, Row]]:
    """One thread's rows with their times read, and the key that puts each in its place."""
    head = [_read_time(row, clock) for row in islice(rows, limits.MESSAGES)]
    tags = {row.tag for row in head} - {""}
    if head[0].conversation and not options.participant:
        head = _doubting_lookalikes(head, tags)
    # Logs often leave the tag off the PAL's rows.
    shared = tags.pop() if len(tags) == 1 and head[0].conversation else ""
    times = [on_the_wall(row.said_at) for row in head if row.said_at]
    backwards = len(set(times)) > 1 and times == sorted(times, reverse=True)
    latest: dict[str, str] = {}
    for batch in (head, (_read_time(row, clock) for row in rows)):
        for row in batch:
            tag = row.tag or shared
            if row.said_at and row.index is None:
                latest[tag] = on_the_wall(row.said_at).isoformat(timespec="microseconds")
            order = 10**12 - row.place.number if backwards and row.index is None else 0
            yield f"{row.thread}\0{tag}\0{latest.get(tag, '')}\0{order}", replace(row, tag=tag)


def _doubting_lookalikes(rows: list[Row], tags: set[str]) -> list[Row]:
    """Anna and ANNA are two people. In one conversation it is more likely a slip, which would halve it."""
    spellings = Counter(map(likeness, tags))
    cause = "Its participant tag is spelled in more than one way, and tags are compared exactly."
    return [
        replace(row, fault=Problem(row.place, cause)) if spellings[likeness(row.tag)] > 1 else row
        for row in rows
    ]


def _read_time(row: Row, clock: Clock) -> Row:
    try:
        return replace(row, said_at=clock.read(row.time, row.place) or row.said_at)
    except UnclearDates:
        raise
    except Refused as refusal:
        return replace(row, fault=Problem.of(row.place, refusal))


def _split(rows: Iterable[Row]) -> Iterator[list[Row]]:
    talk: list[Row] = []
    last: datetime | None = None
    size = 0
    for row in rows:
        moment = on_the_wall(row.said_at) if row.said_at else last
        if last and moment and moment - last > SILENCE and not row.conversation and row.index is None:
            yield talk
            talk, size = [], 0
        last, size = moment, size + len(row.text)
        if len(talk) < limits.MESSAGES and size <= limits.IMPORT_RECORD_BYTES:
            talk.append(row)
        elif not talk[0].fault:
            most = f"{limits.MESSAGES:,} messages and {limits.IMPORT_RECORD_BYTES >> 20} MB"
            too_long = OverLimit(f"A conversation holds at most {most}. Split it with conversation ids.")
            talk[0] = replace(talk[0], fault=Problem.of(talk[0].place, too_long))
    yield talk


def _entry(rows: list[Row], clock: Clock, options: Options, findings: Findings) -> Entry:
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
    return Talk(place, tag, transcript, first.conversation, at, first.zone)


def _fault_of(row: Row) -> Problem | None:
    return row.fault or (None if row.speaker else Problem(row.place, "It does not say who is speaking."))


def _transcript(rows: list[Row], tag: str, options: Options, findings: Findings) -> Transcript:
    roles = speakers.cast((row.speaker for row in rows), tag, options)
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
