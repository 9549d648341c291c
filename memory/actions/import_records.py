"""What every kind of imported record has: a result, and hashes that recognise it when it comes again."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from uuid import UUID

from django.utils import timezone

from memory.models import ImportRecord, Pal

Outcome = ImportRecord.Outcome

_SEALED = {
    "paused": "Memory is paused for this person, or was at the time.",
    "no_consent": "This PAL remembers only what is said after a person opts in.",
    "held_out": "This person is in the PAL's hold-out group, which has no memory.",
    "memory_off": "Memory is off for this PAL, or was for this conversation.",
    "read_only": "This conversation was started as read-only.",
    "erased": "The person's memory was erased while this conversation went on.",
}


@dataclass(frozen=True)
class RecordResult:
    outcome: str
    cause: str = ""
    option: str = ""
    store_id: UUID | None = None
    detail: str = ""
    """How a pin stands afterwards, for the preview."""


ERASED = RecordResult(Outcome.SKIPPED, "It has been erased, and stays so.")


def skipped_because(reason: str) -> RecordResult | None:
    return (
        RecordResult(Outcome.SKIPPED, _SEALED.get(reason, "Nothing of it may be kept.")) if reason else None
    )


def aware(moment: datetime | None, zone: tzinfo) -> datetime | None:
    return timezone.make_aware(moment, zone) if moment and moment.tzinfo is None else moment


def import_digest(pal: Pal, tag: str, *parts: str) -> str:
    return pal.account.keyed_hash("import", "\0".join([pal.public_id, tag, *parts]))


def letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())) or text
