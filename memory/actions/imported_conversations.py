"""One plan for an imported conversation, which a preview reports and an import carries out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate

from django.db.models import Max
from django.utils import timezone

from memory import limits
from memory.access.actors import Actor
from memory.actions.conversations import Erased, StartRequest, erasure_digest, open_conversation
from memory.actions.import_records import (
    ERASED,
    Outcome,
    RecordResult,
    aware,
    import_digest,
    letters_of,
    skipped_because,
)
from memory.actions.redating import redate_conversation
from memory.actions.turns import turn_digest, unsaved_turns
from memory.errors import Conflict, OverLimit
from memory.language.timezones import zone_named
from memory.models import Conversation, Pal, Store
from memory.models.tenancy import tags_of_person
from memory.screening.saving_rules import reason_to_seal
from memory.screening.secrets import mask_secrets, mask_text
from memory.text.imported import ImportedConversation, Untidied, naive_utc
from memory.text.transcripts import Transcript

_PREFIX = "import-"
# With fewer letters from the person, as in "Hi", an opening does not tell one conversation from another.
_TELLING_LETTERS = 10
# Each earlier length of a transcript costs a hash of its text, so a huge one is not tried at every length.
_MOST_HASHED_CHARACTERS = 100_000_000

_REDATED = RecordResult(Outcome.UPDATED, "It was imported before, and is moved to the new date.")
_OTHER_DATE = "It was imported before with another date, which it keeps."


@dataclass(frozen=True)
class Dating:
    """What the options say about time."""

    zone: str = ""
    undated_at: datetime | None = None
    redate: bool = False


@dataclass(frozen=True)
class ConversationPlan:
    result: RecordResult
    request: StartRequest
    transcript: Transcript
    possible_ids: list[str]
    """Every id under which an earlier import could have saved it."""
    to_redate: Conversation | None = None


def plan_conversation_import(store: Store, entry: ImportedConversation, dating: Dating) -> ConversationPlan:
    """It only reads. Raises Refused."""
    own_zone = store.participant.timezone if store.participant else ""
    zone_name = entry.timezone or dating.zone or own_zone
    zone = zone_named(zone_name)
    messages = [replace(each, said_at=aware(each.said_at, zone)) for each in entry.transcript.messages]
    transcript = replace(entry.transcript, messages=messages)
    started_at = aware(entry.at or dating.undated_at, zone)
    tags = tags_of_person(store.pal.account_id, entry.tag)
    ids = _possible_ids(store.pal, entry, tags)
    untidied_ids = [each for each in _untidied_ids(store.pal, entry, tags) if each not in ids]
    ids |= dict.fromkeys(untidied_ids, 0)
    public_id, known, erased = _recognise(store, entry, ids, untidied_ids, started_at)
    if known and entry.untidied and entry.untidied.texts:
        transcript = _worded_as_saved(known, transcript, entry.untidied)
    request = StartRequest(entry.tag, (), public_id, started_at, zone_name)
    plan = ConversationPlan(ERASED, request, transcript, list(ids))
    if erased:
        return plan
    last_said_at = max((each.said_at for each in messages if each.said_at), default=None)
    as_new = Conversation(pal=store.pal, store=store, started_at=started_at or timezone.now())
    if known is None:
        sealed = skipped_because(reason_to_seal(as_new, last_said_at))
        return replace(plan, result=sealed or RecordResult(Outcome.IMPORTED))
    result = _result_of_repeat(known, transcript)
    keeps_its_date = public_id in untidied_ids or not public_id.startswith(_PREFIX)
    if result.cause or started_at in (None, known.started_at) or keeps_its_date:
        return replace(plan, result=result)
    if not (dating.redate or _has_no_date(known)):
        return replace(
            plan, result=result if entry.at else RecordResult(result.outcome, _OTHER_DATE, "redate")
        )
    if sealed := skipped_because(reason_to_seal(as_new, last_said_at)):
        return replace(plan, result=sealed, transcript=Transcript())
    return replace(plan, result=_REDATED, to_redate=known)


def apply_conversation_plan(pal: Pal, plan: ConversationPlan, *, actor: Actor) -> None:
    """Call it in the transaction that made the plan, which holds the store's lock. Raises Erased."""
    if plan.result == ERASED:
        raise Erased
    if plan.to_redate and plan.request.started_at:
        redate_conversation(plan.to_redate, plan.request.started_at, plan.request.timezone, actor=actor)
    # One that keeps nothing is opened too: a spoken "forget" in it still counts.
    open_conversation(pal, plan.request, plan.transcript, ended=True, bulk=True, actor=actor)


def _result_of_repeat(known: Conversation, transcript: Transcript) -> RecordResult:
    new = [] if known.sealed_because else unsaved_turns(known, transcript)
    if not new:
        return skipped_because(known.sealed_because) or RecordResult(Outcome.UNCHANGED)
    if known.turn_count + len(new) > limits.MESSAGES:
        raise OverLimit(f"A conversation holds at most {limits.MESSAGES:,} messages.")
    last_said_at = max((turn.said_at for turn in new if turn.said_at), default=None)
    return skipped_because(reason_to_seal(known, last_said_at)) or RecordResult(Outcome.UPDATED)


def _worded_as_saved(known: Conversation, transcript: Transcript, untidied: Untidied) -> Transcript:
    """In its tidy wording a saved turn would pass for a new one, and bring back what was forgotten of it."""
    digests = set(known.turns.values_list("digest", flat=True))
    messages = []
    for message in transcript.messages:
        text = untidied.texts.get(message.index)
        is_saved = text and turn_digest(known, message.role, mask_text(text)) in digests
        messages.append(replace(message, text=text) if text and is_saved else message)
    return replace(transcript, messages=messages)


def _begins_after(entry: ImportedConversation, known: Conversation) -> bool:
    """By the clock on the wall, since the saved times were read without their offsets."""
    last = known.turns.aggregate(last=Max("said_at"))["last"]
    return bool(entry.at and last and entry.at.replace(tzinfo=known.zone) > last)


def _has_no_date(conversation: Conversation) -> bool:
    return conversation.started_at == conversation.received_at


def _recognise(
    store: Store,
    entry: ImportedConversation,
    ids: dict[str, int],
    untidied_ids: list[str],
    started_at: datetime | None,
) -> tuple[str, Conversation | None, bool]:
    """The conversation's id, its row if it has been saved before, and whether it has been erased."""
    account = store.pal.account
    saved = {each.public_id: each for each in account.conversations.filter(public_id__in=ids)}
    digests = {public_id: erasure_digest(account, public_id) for public_id in ids}
    erased = set(
        account.erased_conversations.filter(digest__in=digests.values()).values_list("digest", flat=True)
    )
    messages = entry.transcript.messages
    letters = [0, *accumulate(len(letters_of(m.text)) if m.role == "user" else 0 for m in messages)]
    for public_id, length in ids.items():
        known = saved.get(public_id)
        if known is None and digests[public_id] not in erased:
            continue
        if known and known.store_id != store.id:
            if public_id == entry.source_id or length:
                continue
            raise Conflict("It was imported before, and has been moved to another person since.")
        if known:
            known.store = store
        if not length:
            is_same = not (known and public_id in untidied_ids and _begins_after(entry, known))
        elif known and entry.at and not (_has_no_date(known) or known.started_at == started_at):
            is_same = False
        elif known and known.turn_count:
            # Two conversations can open alike. This is the earlier one only if either holds all of the other.
            new = len(unsaved_turns(known, entry.transcript))
            is_same = letters[length] > 0 and new == max(len(messages) - known.turn_count, 0)
        else:
            is_same = letters[length] >= _TELLING_LETTERS
        if is_same:
            return public_id, known, known is None
    return own_id(store.pal, entry), None, False


def own_id(pal: Pal, entry: ImportedConversation) -> str:
    """The id that the conversation gets if it is new. It is the same at each import."""
    if entry.source_id:
        return _PREFIX + import_digest(pal, entry.tag, "id", entry.source_id)
    if entry.at:
        # Only the first message, so that a log that has grown keeps its id.
        start = naive_utc(entry.at).isoformat(timespec="minutes")
        return _PREFIX + import_digest(pal, entry.tag, "words", start, *_said(entry, 1))
    return _undated_id(pal, entry.tag, _said(entry))


def _possible_ids(pal: Pal, entry: ImportedConversation, tags: list[str]) -> dict[str, int]:
    """The ids that it may have already, likeliest first.

    With each is how many of its messages an undated import would have had to get that id, or 0 if it is sure.
    """
    # A runtime's own log can hold a conversation that it also sent through the API, under the same id.
    ids = {entry.source_id: 0} if re.fullmatch(limits.ID_PATTERN, entry.source_id) else {}
    ids[own_id(pal, entry)] = 0
    for tag in tags:
        # Two tags that have been merged may each have had a conversation with this id, so its words decide.
        retagged = replace(entry, tag=tag)
        ids.setdefault(own_id(pal, retagged), len(entry.transcript.messages))
        if entry.source_id:
            # The column of ids may not have been read the last time.
            ids.setdefault(own_id(pal, replace(retagged, source_id="")), len(entry.transcript.messages))
        for public_id, length in () if entry.source_id else _undated_ids(pal, retagged):
            ids.setdefault(public_id, length)
    return ids


def _untidied_ids(pal: Pal, entry: ImportedConversation, tags: list[str]) -> list[str]:
    """The ids that a messenger's chat got when it was read as plain text or JSON."""
    if entry.untidied is None:
        return []
    opening = entry.untidied.opening
    at = opening.said_at and opening.said_at.replace(tzinfo=None)
    plain = replace(entry, transcript=Transcript([opening]), source_id=entry.untidied.chat_id, at=at)
    return [own_id(pal, replace(plain, tag=tag)) for tag in tags]


def _undated_ids(pal: Pal, entry: ImportedConversation) -> Iterator[tuple[str, int]]:
    """The ids that it would have had with no date, and when it was shorter."""
    said = _said(entry)
    most = 1 if entry.at else _MOST_HASHED_CHARACTERS // sum(map(len, said), 1) + 2
    for length in range(len(said), max(len(said) - most, 0), -1):
        yield _undated_id(pal, entry.tag, said[:length]), length


def _undated_id(pal: Pal, tag: str, said: list[str]) -> str:
    return _PREFIX + import_digest(pal, tag, "words", "", *said)


def _said(entry: ImportedConversation, most: int | None = None) -> list[str]:
    messages = entry.transcript.messages[:most]
    texts = mask_secrets([(message.role, message.text) for message in messages])
    return [f"{message.role} {letters_of(text)}" for message, text in zip(messages, texts, strict=True)]
