"""Starting a conversation for whoever is ringing, and finding it again when the platform reports the call."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memory import limits
from memory.access.actors import PLATFORM
from memory.actions.conversations import StartRequest, is_erased, open_conversation
from memory.actions.deliveries import deliver_context
from memory.actions.stores import ensure_store
from memory.db.transactions import Raced, atomic, lock_conversation
from memory.errors import Conflict
from memory.models import Connection, Conversation, InboundCall, Pal
from memory.text.phones import PhoneLine

# Retell tries three more times, ten seconds apart.
RETRIES_WITHIN = timedelta(seconds=45)
# How an id starts that was made here, for a call that came with none.
_MADE_UP = "inbound-"


@dataclass(frozen=True)
class AnsweredCall:
    conversation_id: str
    context: str
    tag: str
    anonymous_because: str
    """withheld, unknown or shared. Empty if the caller is known."""


def conversation_id_for(line: PhoneLine) -> str:
    """The platform's id for the call, if it gave one. This needs no database."""
    if given := _usable_id(line.call_id):
        return given
    return _MADE_UP + (_digest(line) if line.rang_at else uuid4().hex)


@atomic
def start_inbound_call(pal: Pal, line: PhoneLine, conversation_id: str) -> AnsweredCall:
    """A request that is sent again gets the same conversation. Raises Erased."""
    number = line.number
    tag, anonymous_because = _caller(pal, number)
    if tag:
        # First, so that the store's lock puts two tries of one call in order.
        person = ensure_store(pal, tag=tag, actor=PLATFORM)[0].participant
        if not person or person.phone != number:
            raise Raced
    if not line.call_id:
        conversation_id = _id_of_first_try(pal, tag, conversation_id)
    request = StartRequest(tag=tag, conversation_id=conversation_id)
    conversation, created = open_conversation(pal, request, actor=PLATFORM)
    if created:
        InboundCall.objects.create(conversation=conversation)
    elif conversation.store_id and not tag:
        raise Conflict("The call's id belongs to a conversation with someone else.", code="id_taken")
    context = deliver_context(conversation, actor=PLATFORM)
    return AnsweredCall(conversation.public_id, context.text, tag, anonymous_because)


@atomic
def tie_report(
    connection: Connection,
    request: StartRequest,
    call_id: Any,
    line: PhoneLine | None,
    *,
    tag_is_user_id: bool,
) -> StartRequest:
    """Where an end-of-call report belongs. `request` is what its metadata says, and `line` is inbound."""
    pal, call_id = connection.pal, _usable_id(call_id)
    line_id = _usable_id(line.call_id) if line else ""
    calls = pal.conversations.filter(inbound_call__isnull=False)
    reported = calls.filter(inbound_call__reported_as=call_id).first() if call_id else None
    started = reported or calls.filter(public_id__in=[request.conversation_id, line_id]).first()
    by_number = line if connection.inbound else None
    if tag_is_user_id and (started or by_number):
        # No reply of ours sets it, so on a phone call it is the platform's own name for the line.
        request = replace(request, tag="")
    if started:
        return _claim(started, request, call_id)
    if line_id and request.conversation_id == call_id and is_erased(pal.account, line_id):
        return replace(request, conversation_id=line_id)
    if not by_number or request.tag or pal.conversations.filter(public_id=request.conversation_id).exists():
        return request
    # The call went through without memory, or the platform sent back none of our variables.
    request = replace(request, tag=_caller(pal, by_number.number)[0])
    if request.tag and request.conversation_id == call_id:
        started = _awaiting_an_id(pal).filter(store__participant__tag=request.tag).first()
    return _claim(started, request, call_id) if started else request


def _claim(conversation: Conversation, request: StartRequest, call_id: str) -> StartRequest:
    call = InboundCall.objects.get(conversation=lock_conversation(conversation))
    if call_id and call.reported_as not in ("", call_id):
        # Someone rang twice so quickly that the second call was taken for another try of the first.
        return replace(request, conversation_id=call_id)
    if call_id and not call.reported_as:
        call.reported_as = call_id
        call.save(update_fields=["reported_as"])
    # After `identify`, the report still carries the tag that the call began with.
    return replace(
        request, conversation_id=conversation.public_id, tag="" if call.identified else request.tag
    )


def _caller(pal: Pal, number: str) -> tuple[str, str]:
    """The tag of the one person who has the number, or else why the call is anonymous."""
    if not number:
        return "", "withheld"
    tags = list(pal.account.participants.filter(phone=number).values_list("tag", flat=True)[:2])
    return (tags[0], "") if len(tags) == 1 else ("", "shared" if tags else "unknown")


def _id_of_first_try(pal: Pal, tag: str, made_up: str) -> str:
    """An anonymous call is never matched by its number alone: a switchboard has many callers at once."""
    recent = _awaiting_an_id(pal).filter(received_at__gt=timezone.now() - RETRIES_WITHIN)
    if first := recent.filter(Q(public_id=made_up) | Q(store__participant__tag=tag)).first():
        return first.public_id
    taken = pal.account.conversations.filter(public_id=made_up).exists() or is_erased(pal.account, made_up)
    return _MADE_UP + uuid4().hex if taken else made_up


def _awaiting_an_id(pal: Pal) -> QuerySet[Conversation]:
    calls = pal.conversations.filter(inbound_call__reported_as="", public_id__startswith=_MADE_UP)
    return calls.possibly_open().order_by("-received_at")


def _usable_id(call_id: Any) -> str:
    """A SIP call's id can hold almost any character."""
    if not call_id:
        return ""
    fits = isinstance(call_id, str) and re.fullmatch(limits.ID_PATTERN, call_id)
    return call_id if fits else f"call-{_digest(call_id)}"


def _digest(value: object) -> str:
    return salted_hmac("memory.inbound_calls", ascii(value), algorithm="sha256").hexdigest()[:32]
