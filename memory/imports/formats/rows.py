"""A file's messages, one by one, before it is known which conversation each belongs to."""

import pickle
import re
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from memory import limits
from memory.errors import Refused
from memory.imports.formats.entries import ImportOptions, Problem
from memory.imports.formats.fields import check_pal, is_nothing, name_in, text_of
from memory.imports.formats.speakers import ROLE_WORDS, key_of
from memory.text.cleaning import one_line, storable
from memory.text.imported import Place, naive_utc

# Where a file has no conversation ids, a silence this long starts a new conversation.
SILENCE = timedelta(hours=2)

_NO_OFFSET = re.compile(r"[^:]*(?::\d\d){1,2}(?:[.,]\d+)?(?:\s?[AaPp][Mm])?\s*")

T = TypeVar("T")


@dataclass(frozen=True)
class Owner:
    """Whom a record names, apart from any tag."""

    name: str = ""
    contact: str = ""
    may_be_title: bool = False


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
    chat: str = ""
    """Keeps a file's chats apart. Unlike a conversation, a chat is split at long silences."""
    name: str = ""
    """The speaker's name, where `speaker` is a role."""
    owner: Owner | None = None
    recipient: str = ""
    untidied: str | None = None
    """Of a messenger's chat: the text that a reader which does not know the app finds."""

    @property
    def is_insert(self) -> bool:
        """The app wrote all of it. It is no part of the transcript, but breaks a silence."""
        return self.untidied is not None and not (self.text or self.fault)

    @property
    def thread(self) -> str:
        """A key that is the same for the rows of one conversation id, or of one JSON record."""
        own_record = self.index is not None and not self.conversation
        return f"{self.place.number if own_record else ''}\0{self.chat}\0{self.conversation}"


def row_of(place: Place, fields: Mapping[str, Any], options: ImportOptions) -> MessageRow | Problem:
    """A faulty row is kept and fails its whole conversation, which could be misread without it."""
    try:
        row = blank_row(place, fields, options)
    except Refused as refusal:
        return Problem.of(place, refusal)
    try:
        if "text" not in fields and "speaker" not in fields:
            return Problem(place, "It has neither a role and content, nor messages.")
        row = replace(_with_speaker(row, fields), text=text_of(fields.get("text")))
    except Refused as refusal:
        return replace(row, fault=Problem.of(place, refusal))
    if not row.text:
        return Problem(place, "It has no text.", harmless="text" in fields)
    return replace(row, time=time_in(fields), recipient=_plain(fields.get("recipient")))


def _with_speaker(row: MessageRow, fields: Mapping[str, Any]) -> MessageRow:
    if "speaker" in fields:
        owner = owner_in(fields)
        name = (owner.name or owner.contact) if owner else ""
        return replace(row, speaker=name_in(fields, "speaker"), name=name, owner=owner)
    name, contact = _full_name(fields), _plain(fields.get("contact"))
    return replace(row, speaker=name, owner=Owner(name, contact) if contact else None)


def owner_in(fields: Mapping[str, Any]) -> Owner | None:
    name, contact = _full_name(fields), _plain(fields.get("contact"))
    name = "" if key_of(name) in ROLE_WORDS else name
    return Owner(name, contact) if name or contact else None


def _full_name(fields: Mapping[str, Any]) -> str:
    first, last = _plain(fields.get("name")), _plain(fields.get("lastname"))
    return first if f" {first}".endswith(f" {last}") else _plain(f"{first} {last}")


def _plain(value: Any) -> str:
    is_name = isinstance(value, str | int) and str(value).strip().lower() not in ("null", "none", "n/a")
    return one_line(storable(str(value)))[: limits.NAME_CHARACTERS] if is_name else ""


def are_apart(row: MessageRow, one: datetime | None, other: datetime | None) -> bool:
    """Whether two times in this row's thread belong to different conversations."""
    is_split = not row.conversation and row.index is None
    return bool(is_split and one and other and abs(naive_utc(one) - naive_utc(other)) > SILENCE)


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
