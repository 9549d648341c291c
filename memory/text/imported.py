"""What a file to import can hold. A time with no offset stays naive until the person's zone is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from memory.text.transcripts import Message, Transcript


@dataclass(frozen=True, order=True)
class Place:
    """Where a record is in its file."""

    part: int = field(default=0, kw_only=True)
    """Which of a zip's files, where it has several."""
    number: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{f'file {self.part}, ' if self.part else ''}{self.unit} {self.number}"


@dataclass(frozen=True)
class Untidied:
    """Part of a messenger's chat, read as plain text or JSON. Earlier releases imported it so."""

    chat_id: str
    """If there is one, the whole chat was a single conversation."""
    opening: Message
    """It may be something that the app inserted."""
    texts: Mapping[int, str]
    """Those that differ from the transcript's, by the message's index."""


@dataclass(frozen=True)
class ImportedConversation:
    place: Place
    tag: str
    transcript: Transcript
    source_id: str = ""
    at: datetime | None = None
    """Its start, if the file gives one."""
    timezone: str = ""
    untidied: Untidied | None = None


@dataclass(frozen=True)
class ImportedFact:
    place: Place
    tag: str
    text: str
    source_id: str = ""
    at: datetime | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True)
class ImportedPin:
    place: Place
    tag: str
    text: str
    key: str = ""
    hidden: bool | None = None
    """None if the file does not say. A pin that is there already then stays as it is."""
    expires_at: datetime | None = None
    never_expires: bool = False
    """The file says so, which is more than giving no expiry."""


Importable = ImportedConversation | ImportedFact | ImportedPin


def same_words_key(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing or a final full stop."""
    return " ".join(text.casefold().split()).removesuffix(".")


def naive_utc(moment: datetime) -> datetime:
    """The time without its offset, so that naive and aware times of one file can be sorted together."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
