"""The addresses that a platform posts to: one for a conversation, and one for all calls of a PAL."""

import logging
from contextlib import suppress
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.actors import PLATFORM
from memory.access.tokens import conversation_token, read_token
from memory.actions.callback_receipts import note_callback
from memory.actions.connections import (
    SECRET_UNREADABLE,
    connection_of,
    pal_at,
    platform_named,
    secret_of,
    take_call,
)
from memory.actions.conversations import Erased, end_conversation
from memory.actions.inbound_calls import tie_report
from memory.actions.keys import awaits_transcript, take_last_transcript
from memory.api.base import Endpoint, documented, public_url
from memory.api.call_details import start_request_of_call, tag_of
from memory.api.inbound import InboundRequest, ringing_line
from memory.api.parsing import parse_json
from memory.api.platform_bodies import LARGEST_RECORDING, read_body
from memory.errors import Conflict, Missing, Refused
from memory.integrations.platforms import EndedCall, read_call
from memory.integrations.signatures import check_signature
from memory.models import ApiKey, CallbackReceipt, Connection, Conversation
from memory.models.tenancy import tags_of_person
from memory.text.transcripts import Transcript

logger = logging.getLogger(__name__)

_NO_TRANSCRIPT = (
    "The event has no transcript. Unless nobody spoke, have the platform include one: "
    "at ElevenLabs, turn exclude_transcript off and set transcript_format to json."
)
_NO_TAG = "The metadata has no participant_tag. Identify the caller within a day."
_UNKNOWN_CALLER = "The number is withheld, unknown or shared. Identify the caller within a day."
_NOT_KEPT = {
    "not_saved": "Nothing of it was kept: it was empty or anonymous, or memory was paused or off.",
    "deleted": "Nothing of it was kept, because that conversation has been erased.",
}


class Receipt(serializers.Serializer):
    status = serializers.CharField(
        help_text="The conversation's, ignored for any other event, or received if its key is revoked."
    )
    conversation_id = serializers.CharField(required=False)
    warnings = serializers.ListField(child=serializers.CharField(), required=False)


class PlatformAnswer(Receipt):
    """A receipt or, to a request made while the phone rings, the fields of that one platform."""

    status = serializers.CharField(
        required=False, help_text="The conversation's, or ignored for any other event."
    )
    assistantId = serializers.CharField(required=False, help_text="Vapi.")
    assistantOverrides = serializers.DictField(required=False, help_text="Vapi: `variableValues`.")
    call_inbound = serializers.DictField(required=False, help_text="Retell: `dynamic_variables`, `metadata`.")
    type = serializers.CharField(required=False, help_text="ElevenLabs.")
    dynamic_variables = serializers.DictField(required=False, help_text="ElevenLabs.")


class KeyRevoked(Refused):
    status = 401
    code = "unauthorized"


class SecretUnreadable(Refused):
    # A 5xx, which Vapi and ElevenLabs send again only if their retries are turned on.
    status = 503
    code = "secret_unreadable"


def callback_url(request: HttpRequest | Request, conversation: Conversation, key_id: str) -> str:
    token = conversation_token(conversation, "callback", key_id)
    return public_url(request, reverse("api:callback", args=[token]))


class PlatformEndpoint(Endpoint):
    authentication_classes = ()
    # The PAL's id and the platform, once the URL has given them.
    receiver: tuple[int, str] | None = None

    def check_size(self, request: Request) -> None:
        """Only what not even a recording can be. The rest is left to `read_body`, which takes chunks."""
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and int(length) > LARGEST_RECORDING:
            self.refuse_length(int(length))

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Response:
        if self.receiver:
            note_callback(*self.receiver, *_outcome_of(response))
        return super().finalize_response(request, response, *args, **kwargs)


def _outcome_of(response: Response) -> tuple[CallbackReceipt.Outcome, str]:
    answer, outcomes = response.data, CallbackReceipt.Outcome
    if "error" in answer:
        return outcomes.REFUSED, answer["error"]
    notes = [*answer.get("warnings", ()), _NOT_KEPT.get(answer["status"], "")]
    return outcomes.IGNORED if answer["status"] == "ignored" else outcomes.TAKEN, " ".join(notes).strip()


class Callback(PlatformEndpoint):
    @documented("Take a platform's end-of-call payload", body=OpenApiTypes.OBJECT, answers={200: Receipt})
    def post(self, request: Request, token: str) -> Response:
        grant = read_token(token, "callback")
        conversation = grant.conversation
        self.receiver = (conversation.pal_id, "") if conversation else None
        if grant.revoked_key:
            return _after_revocation(conversation, grant.revoked_key, request)
        call = _call_in(read_body(request))
        if call is None:
            return Response({"status": "ignored"})
        if conversation:
            _refuse_another_person(conversation, call)
            with suppress(Missing):
                end_conversation(conversation, _to_keep(call, conversation), actor=PLATFORM)
                warnings = {"warnings": found} if (found := _warn_of_no_transcript(call)) else {}
                return Response({"status": conversation.status} | warnings)
        return Response({"status": "deleted"})


class PalCallback(PlatformEndpoint):
    @documented(
        "Take a signed end-of-call payload for any call of a PAL, or answer an inbound call",
        body=OpenApiTypes.OBJECT,
        answers={200: PlatformAnswer},
    )
    def post(self, request: Request, platform: str, account_id: str, pal_id: str) -> Response:
        named = platform_named(platform)
        try:
            # Before any query, since an inbound call has to be answered even if the database is away.
            body = read_body(request)
        except Refused:
            self._connection(named, account_id, pal_id)
            raise
        if body and (line := ringing_line(named, body)):
            return InboundRequest(request, body, line, named, account_id, pal_id).answer()
        connection = self._connection(named, account_id, pal_id)
        secret = secret_of(connection)
        if secret is None:
            raise SecretUnreadable(SECRET_UNREADABLE)
        if body is not None:
            check_signature(platform, secret, request.headers, body)
        call = _call_in(body)
        return Response(_take_report(connection, call) if call else {"status": "ignored"})

    def _connection(self, platform: Connection.Platform, account_id: str, pal_id: str) -> Connection:
        pal = pal_at(account_id, pal_id)
        self.receiver = (pal.id, platform) if pal else None
        return connection_of(pal, platform)


def _take_report(connection: Connection, call: EndedCall) -> dict[str, Any]:
    start_request, warnings = start_request_of_call(call)
    warnings += _warn_of_no_transcript(call)
    try:
        start_request = tie_report(
            connection, start_request, call.id, call.line, tag_is_user_id=call.tag_is_user_id
        )
        started = connection.pal.conversations.filter(public_id=start_request.conversation_id).first()
        if started is None and not call.transcript.length:
            return {"status": "ignored", "warnings": warnings}
        conversation = take_call(connection.pal, start_request, _to_keep(call, started))
    except (Erased, Missing):
        return {"status": "deleted"}
    if conversation.store_id is None:
        warnings.append(_UNKNOWN_CALLER if connection.inbound and call.line else _NO_TAG)
    return {"status": conversation.status, "conversation_id": conversation.public_id, "warnings": warnings}


def _call_in(body: bytes | None) -> EndedCall | None:
    return read_call(parse_json(body)) if body and body.strip() else None


def _warn_of_no_transcript(call: EndedCall) -> list[str]:
    if call.transcript.length:
        return []
    # The receipt goes to the platform, where nobody may read it.
    logger.warning(_NO_TRANSCRIPT)
    return [_NO_TRANSCRIPT]


def _to_keep(call: EndedCall, started: Conversation | None) -> Transcript:
    """The call's metadata can turn memory off for its transcript, though it was on at the start."""
    memory = Conversation.Memory
    turned_off = call.metadata.get("throughline_memory") in (memory.OFF, memory.READ_ONLY)
    return Transcript() if turned_off and started and started.memory == memory.ON else call.transcript


def _after_revocation(conversation: Conversation | None, key: ApiKey, request: Request) -> Response:
    """A call that was open may deliver its transcript. Neither answer says anything about the person."""
    if conversation and awaits_transcript(conversation, key):
        call = _call_in(read_body(request))
        if call is None:
            return Response({"status": "ignored"})
        with suppress(Conflict, Missing):
            _refuse_another_person(conversation, call)
            if take_last_transcript(conversation, key, _to_keep(call, conversation)):
                return Response({"status": "received"})
    raise KeyRevoked("The API key that this URL was handed to has been revoked.")


def _refuse_another_person(conversation: Conversation, call: EndedCall) -> None:
    """One conversation's URL, set as an agent's webhook by mistake, would gather everyone in one store."""
    person = conversation.store.participant if conversation.store else None
    if person is None or tag_of(call) in (None, person.tag):
        return
    if tag_of(call) not in tags_of_person(person.account_id, person.tag):
        raise Conflict(
            "This URL belongs to a conversation with someone other than the metadata's participant_tag. "
            "For every call of an agent, use the PAL's URL.",
            code="id_taken",
        )
