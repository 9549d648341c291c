"""The records of the export format. Later releases must go on reading every version that was released."""

import json
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import IO, Annotated, Any, Literal, Self, TypeVar

from django.db.models import Model
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, ValidationError, model_validator

from memory import limits
from memory.errors import Refused
from memory.language.timezones import zone_named
from memory.roles import PRESET_NAMES
from memory.text.cleaning import storable
from memory.text.metadata import size_of, storable_metadata
from memory.text.phones import E164

FORMAT = "throughline.store"
VERSION = 2
# Every field that version 2 added has a default, which is what version 1 meant.
READABLE_VERSIONS = (1, 2)
LISTS = ("pins", "conversations", "turns", "facts", "events")

R = TypeVar("R", bound=BaseModel)


def _plausible(moment: date) -> date:
    # A time that the API took at either end of the range can lie just outside it in UTC.
    if not 1899 <= moment.year <= 2200:
        raise ValueError("the year must be from 1900 to 2199")
    return moment


def _zone(name: str) -> str:
    try:
        zone_named(name)
    except (ValueError, KeyError, OSError):
        raise ValueError("this is not a time zone") from None
    return name


def _valid_tag(tag: str) -> str:
    if storable(tag) != tag or not tag.strip():
        raise ValueError("a tag must be text, without NULs")
    return tag


def _metadata(value: Any) -> Any:
    # With room to spare, since PostgreSQL writes a number such as 1e18 out in full.
    if size_of(storable_metadata(value)) > 4 * limits.METADATA_BYTES:
        raise ValueError(f"metadata is at most {limits.METADATA_BYTES:,} bytes")
    return value


Moment = Annotated[AwareDatetime, AfterValidator(_plausible)]
Day = Annotated[date, AfterValidator(_plausible)]
Name = Annotated[str, Field(max_length=limits.NAME_CHARACTERS), AfterValidator(storable)]
Tag = Annotated[str, Field(max_length=limits.NAME_CHARACTERS), AfterValidator(_valid_tag)]
Words = Annotated[str, Field(min_length=1, max_length=20_000), AfterValidator(storable)]
Zone = Annotated[str, Field(max_length=64), AfterValidator(_zone)]
PublicId = Annotated[str, Field(pattern=rf"^{limits.ID_PATTERN}$")]
Number = Annotated[int, Field(ge=0, lt=2**31)]
Salience = Annotated[float, Field(ge=0, le=1)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Unit = Annotated[str, Field(max_length=40), AfterValidator(storable)]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Speaker = Literal["user", "assistant"]


class ParticipantRecord(BaseModel):
    tag: Tag
    name: Name = ""
    email: Annotated[str, Field(max_length=254), AfterValidator(storable)] = ""
    phone: Annotated[str, Field(pattern=rf"^({E164})?$")] = ""
    timezone: Zone = ""
    former_tags: list[Tag] = []


class PauseRecord(BaseModel):
    started_at: Moment
    ended_at: Moment | None


class TopicRecord(BaseModel):
    label: Name = ""
    names: Annotated[list[Name], Field(max_length=limits.TOPIC_NAMES)] = []
    kept: list[Name] = []
    """The refs of the facts and events that the person chose to keep."""


class DismissalRecord(BaseModel):
    digests: list[Digest]
    gist: Annotated[str, Field(pattern=r"^[0-9a-f]{96}$")]


class StoreRecord(BaseModel):
    pal_id: PublicId
    pal_name: Name = ""
    role: Literal[PRESET_NAMES] = "general"  # type: ignore[valid-type]
    participant: ParticipantRecord | None = None
    group_tag: Tag | None = None
    timezone: Zone = ""
    paused: bool = False
    learning: Literal["on", "review", "off"] = "on"
    pauses: list[PauseRecord] = []
    consented_at: Moment | None = None
    consent_given_by: Name = ""
    outreach: bool = False
    outreach_declined: bool = False
    off_limits: Annotated[list[Name], Field(max_length=limits.TOPICS)] = []
    off_limits_details: dict[Name, TopicRecord] = {}
    """By topic."""
    name_withheld: bool = False
    rejected_observations: list[list[Digest]] = []
    """For each, the hashes by which it is refused if it is proposed again."""
    dismissed_themes: list[DismissalRecord] = []

    @model_validator(mode="after")
    def has_one_owner(self) -> Self:
        if (self.participant is None) == (self.group_tag is None):
            raise ValueError("it needs either a participant or a group_tag")
        return self


class PinRecord(BaseModel):
    text: Annotated[str, Field(min_length=1, max_length=2 * limits.PIN_CHARACTERS), AfterValidator(storable)]
    author: Literal["developer", "person"]
    key: Name = ""
    hidden: bool = False
    expires_at: Moment | None = None
    created_at: Moment


class ConversationRecord(BaseModel):
    conversation_id: PublicId
    group_tags: list[Tag] = []
    memory: Literal["on", "read_only", "off"] = "on"
    sealed_because: Annotated[str, Field(pattern=r"^[a-z_]{0,20}$")] = ""
    timezone: Zone = ""
    started_at: Moment
    received_at: Moment
    ended_at: Moment | None
    next_position: Number
    summary_fixed: bool = False
    metadata: Annotated[Any, AfterValidator(_metadata)] = None


class OvertakingRecord(BaseModel):
    """The words of a turn that were overtaken, and the later words that did it."""

    reason: Literal["changed", "settled", "likely"]
    start: Number
    end: Number
    conversation_id: PublicId
    position: Number
    later_start: Number
    later_end: Number


class TurnRecord(BaseModel):
    conversation_id: PublicId
    position: Number
    role: Speaker
    text: Annotated[str, Field(max_length=2 * limits.MESSAGE_CHARACTERS), AfterValidator(storable)]
    struck: list[tuple[Number, Number]] = []
    overtaken: list[OvertakingRecord] = []
    held: bool = False
    expired: bool = False
    learned: bool
    said_at: Moment
    received_at: Moment


class SourceRecord(BaseModel):
    conversation_id: PublicId
    position: Number
    start: Number
    end: Number
    withdrawn: bool = False


class FlagRecord(BaseModel):
    by: Literal["staff", "person"]
    reason: Annotated[str, Field(max_length=limits.REASON_CHARACTERS), AfterValidator(storable)] = ""
    created_at: Moment


class ItemRecord(BaseModel):
    ref: Name
    """Names the item within this document only."""
    text: Words
    origin: Literal["learned", "stated", "corrected", "imported"]
    basis: Literal["said", "agreed", "observed"] = "said"
    form: Literal["note", "quote"] = "note"
    confirmed_by: Literal["", "person", "developer"] = ""
    marked_wrong: bool = False
    observation_dismissed: bool = False
    flags: list[FlagRecord] = []
    salience: Salience
    conversation_id: PublicId | None = None
    shared_with: Tag | None = None
    """In a person's export: the group that they contributed it to."""
    contributor: Tag | None = None
    """In a group's export: who contributed it."""
    awaits_approval: bool = False
    confirmed_at: Moment
    received_at: Moment
    replaced_by: Name | None = None
    sources: list[SourceRecord] = []


class FactRecord(ItemRecord):
    section: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
    subject: Name = ""
    attribute: Name = ""
    essential: bool = False
    mentions: Annotated[Number, Field(ge=1)] = 1
    valid_from: Moment
    valid_until: Moment | None = None
    ended: Literal["", "replaced", "retired"] = ""
    contradicts_pin: Number | None = None
    """An index into `pins`."""
    conflict_dismissed: bool = False

    @model_validator(mode="after")
    def ends_at_some_time(self) -> Self:
        if self.ended and self.valid_until is None:
            raise ValueError("a fact that has ended needs valid_until")
        return self


class SentenceRecord(BaseModel):
    text: Words
    salience: Salience
    about: Name | None = None
    sources: list[SourceRecord] = []


class EventRecord(ItemRecord):
    """Roll-ups are not exported: they follow from the summaries, and are made again."""

    worded_by: Name | None = None
    """In a group: the plan whose text it took, and with which it goes."""
    kind: Literal[
        "conversation",
        "plan",
        "commitment",
        "decision",
        "milestone",
        "change",
        "moment",
        "thread",
        "reading",
        "attempt",
        "theme",
    ]
    by: Speaker = "user"
    said_at: Moment
    starts_on: Day | None = None
    ends_on: Day | None = None
    follow_up: Literal["", "waiting", "asked", "resolved"] = ""
    ask: bool = True
    announced_on: Day | None = None
    corrected_from: list[Day] = []
    recurs_days: Annotated[int, Field(ge=1, le=3650)] | None = None
    superseded: bool = False
    offered_in: list[PublicId] = []
    sentences: list[SentenceRecord] = []
    happened_at: Moment | None = None
    """This and the rest are for a reading, an attempt or a theme."""
    given_name: Name = ""
    given_value: Annotated[Finite, Field(gt=-limits.LARGEST_READING, lt=limits.LARGEST_READING)] | None = None
    given_unit: Unit = ""
    outcome: Literal["", "struggled", "helped", "managed"] = ""
    helped_by: Annotated[str, Field(max_length=20_000), AfterValidator(storable)] = ""
    name: Name = ""
    value: Finite | None = None
    unit: Unit = ""
    review_on: date | None = None

    @model_validator(mode="after")
    def has_what_its_kind_needs(self) -> Self:
        if (self.kind in ("reading", "attempt", "theme")) != bool(self.name and self.happened_at):
            raise ValueError("a reading, an attempt or a theme, and no other event, has name and happened_at")
        if self.kind == "reading" and None in (self.value, self.given_value):
            raise ValueError("a reading needs value and given_value")
        if self.kind == "attempt" and not self.outcome:
            raise ValueError("an attempt needs an outcome")
        return self

    @model_validator(mode="after")
    def has_consistent_dates(self) -> Self:
        if (self.starts_on is None) != (self.ends_on is None) or (self.starts_on or date.min) > (
            self.ends_on or date.max
        ):
            raise ValueError("starts_on and ends_on go together, in that order")
        if (self.kind == "conversation") != bool(self.sentences and self.starts_on):
            raise ValueError("a conversation's summary, and no other event, has sentences and a date")
        return self


@cache
def shared_fields(record: type[BaseModel], model: type[Model]) -> list[str]:
    """The record's fields that are plain columns of the model, and so are copied as they are."""
    columns = {field.name for field in model._meta.concrete_fields if not field.is_relation}
    return [name for name in record.model_fields if name in columns]


class Export:
    """An export that is being read. Its lists are in temporary files, one record a line."""

    def __init__(self, head: dict[str, Any], lists: dict[str, IO[str]]) -> None:
        if head.get("format") != FORMAT:
            raise Refused(f'This is not a store export: its "format" should be "{FORMAT}".', field="format")
        if head.get("version") not in READABLE_VERSIONS:
            raise Refused(f"This release reads exports up to version {VERSION}.", field="version")
        self.store = _validated(StoreRecord, json.dumps(head.get("store")), "store")
        self._lists = lists

    def each(self, name: str, shape: type[R]) -> Iterator[R]:
        self._lists[name].seek(0)
        for index, line in enumerate(self._lists[name]):
            yield _validated(shape, line, f"{name}.{index}")


def _validated(shape: type[R], text: str, where: str) -> R:
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        path = ".".join([where, *map(str, first["loc"])])
        raise Refused(f"{path}: {first['msg']}.", field=path) from None
