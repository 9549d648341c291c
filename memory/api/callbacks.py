"""The addresses that a platform posts its end-of-call payload to: one for a conversation, one for a PAL."""

import hmac
import logging
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.actors import PLATFORM
from memory.access.tokens import conversation_token, read_token
from memory.actions.callback_receipts import note_callback
from memory.actions.connections import connection_of, pal_at, platform_named, secret_of, take_call
from memory.actions.conversations import Erased, StartRequest, end_conversation
from memory.actions.keys import awaits_transcript, take_last_transcript
from memory.api.base import Endpoint, documented, public_url
from memory.api.fields import PublicId, Several, Tag
from memory.api.parsing import parse_json
from memory.api.platform_bodies import LARGEST_RECORDING, read_body
from memory.errors import Conflict, Missing, Refused
from memory.integrations.platforms import EndedCall, read_call
from memory.language.timezones import zone_names
from memory.models import ApiKey, CallbackReceipt, Conversation
from memory.models.tenancy import tags_of_person
from memory.text.transcripts import Transcript

logger = logging.getLogger(__name__)

_RETELL = re.compile(r"v=([0-9]{1,16}),d=(\w+)")
_STAMP = re.compile(r"[0-9]{1,16}")
# As the platforms' own SDKs allow. Vapi names no window.
_MINUTES = {"retell": 5, "elevenlabs": 30, "vapi": 5}
_NO_TRANSCRIPT = (
    "The event has no transcript. Unless nobody spoke, have the platform include one: "
    "at ElevenLabs, turn exclude_transcript off and set transcript_format to json."
)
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
        "Take a signed end-of-call payload for any call of a PAL",
        body=OpenApiTypes.OBJECT,
        answers={200: Receipt},
    )
    def post(self, request: Request, platform: str, account_id: str, pal_id: str) -> Response:
        named, pal = platform_named(platform), pal_at(account_id, pal_id)
        self.receiver = (pal.id, named) if pal else None
        connection = connection_of(pal, named)
        secret = secret_of(connection)
        if secret is None:
            raise SecretUnreadable("THROUGHLINE_SECRET_KEY has changed. Set this platform's secret again.")
        body = read_body(request)
        if body is not None:
            check_signature(platform, secret, request.headers, body)
        call = _call_in(body)
        if call is None:
            return Response({"status": "ignored"})
        start_request, warnings = start_request_of_call(call)
        warnings += _warn_of_no_transcript(call)
        started = connection.pal.conversations.filter(public_id=start_request.conversation_id).first()
        if started is None and not call.transcript.length:
            return Response({"status": "ignored", "warnings": warnings})
        try:
            conversation = take_call(connection.pal, start_request, _to_keep(call, started))
        except (Erased, Missing):
            return Response({"status": "deleted"})
        if conversation.store_id is None:
            warnings.append("The metadata has no participant_tag. Identify the caller within a day.")
        receipt = {"status": conversation.status, "conversation_id": conversation.public_id}
        return Response(receipt | {"warnings": warnings})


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


Headers = Mapping[str, str]


class BadSignature(Refused):
    status = 401
    code = "bad_signature"


def check_signature(platform: str, secret: str, headers: Headers, body: bytes) -> None:
    if platform == "vapi" and "X-Signature" not in headers:
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        given = headers.get("X-Vapi-Secret") or (token if scheme.lower() == "bearer" else "")
        _compare(given, secret)
        return
    stamp, given = _stamp_and_digest(platform, headers)
    if not _STAMP.fullmatch(stamp):
        raise BadSignature("The signature or its timestamp is missing.")
    signed = body + stamp.encode() if platform == "retell" else f"{stamp}.".encode() + body
    _compare(given, hmac.digest(secret.encode(), signed, "sha256").hex())
    seconds = int(stamp) / 1000 if len(stamp) > 11 else int(stamp)
    if abs(time.time() - seconds) > _MINUTES[platform] * 60:
        raise BadSignature(f"The signature's time is more than {_MINUTES[platform]} minutes from ours.")


def _stamp_and_digest(platform: str, headers: Headers) -> tuple[str, str]:
    if platform == "retell":
        found = _RETELL.fullmatch(headers.get("X-Retell-Signature", ""))
        return (found[1], found[2]) if found else ("", "")
    if platform == "elevenlabs":
        pairs = (part.strip().partition("=") for part in headers.get("ElevenLabs-Signature", "").split(","))
        parts = {name: value for name, _, value in pairs}
        return parts.get("t", ""), parts.get("v0", "")
    return headers.get("X-Timestamp", ""), headers["X-Signature"]


def _compare(given: str, expected: str) -> None:
    if not hmac.compare_digest(given.encode(errors="replace"), expected.encode()):
        raise BadSignature("The signature does not match the secret that is set for this PAL.")


class CallDetails(serializers.Serializer):
    conversation_id = PublicId()
    participant_tag = Tag(allow_null=True)
    group_tags = Several(child=Tag(), max_length=limits.GROUPS)
    throughline_memory = serializers.ChoiceField(
        Conversation.Memory.values,
        # DRF's own message quotes the value, and a refusal is kept for the Connect page.
        error_messages={"invalid_choice": f"Use one of {', '.join(Conversation.Memory.values)}."},
    )


def tag_of(call: EndedCall) -> Any:
    return _as_text(call.metadata.get("participant_tag"))


def start_request_of_call(call: EndedCall) -> tuple[StartRequest, list[str]]:
    """And warnings about what was left out, where that is better than losing the call."""
    groups = call.metadata.get("group_tags", [])
    if isinstance(groups, str):
        # A dynamic variable cannot be a list.
        groups = [tag.strip() for tag in groups.split(",") if tag.strip()]
    details = CallDetails(
        data={
            "conversation_id": call.metadata.get("throughline_conversation_id", call.id),
            "participant_tag": tag_of(call),
            "group_tags": list(map(_as_text, groups)) if isinstance(groups, list) else [_as_text(groups)],
            "throughline_memory": call.metadata.get("throughline_memory", Conversation.Memory.ON),
        }
    )
    details.is_valid(raise_exception=True)
    given, zone, warnings = details.validated_data, call.metadata.get("timezone", ""), []
    if zone != "" and not (isinstance(zone, str) and zone in zone_names()):
        zone, warnings = "", ["The timezone was left out. Use an IANA name, such as Europe/Oslo."]
    start_request = StartRequest(
        tag=given["participant_tag"] or "",
        group_tags=given["group_tags"],
        conversation_id=given["conversation_id"],
        started_at=call.started_at,
        timezone=zone,
        memory=given["throughline_memory"],
    )
    return start_request, warnings


def _as_text(tag: Any) -> Any:
    return str(tag) if type(tag) is int else tag
