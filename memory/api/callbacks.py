"""The addresses that a platform posts its end-of-call payload to: one for a conversation, one for a PAL."""

from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.actors import PLATFORM
from memory.access.tokens import conversation_for_token, conversation_token
from memory.actions.connections import connection_at, secret_of, take_call
from memory.actions.conversations import Erased, end_conversation
from memory.api.base import Endpoint, documented
from memory.api.call_metadata import start_request_of_call, tag_of
from memory.api.parsing import parse_json
from memory.api.signatures import check_signature
from memory.errors import Conflict, Missing, Refused
from memory.integrations.platforms import EndedCall, read_call
from memory.models import Conversation


class Receipt(serializers.Serializer):
    status = serializers.CharField(help_text="The conversation's, or ignored for any other event.")
    conversation_id = serializers.CharField(required=False)
    warnings = serializers.ListField(child=serializers.CharField(), required=False)


class SecretUnreadable(Refused):
    # Platforms try again after a 5xx.
    status = 503
    code = "secret_unreadable"


def public_url(request: HttpRequest | Request, path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)


def callback_url(request: HttpRequest | Request, conversation: Conversation) -> str:
    return public_url(request, reverse("api:callback", args=[conversation_token(conversation, "callback")]))


class Callback(Endpoint):
    authentication_classes = ()

    @documented("Take a platform's end-of-call payload", body=OpenApiTypes.OBJECT, answers={200: Receipt})
    def post(self, request: Request, token: str) -> Response:
        conversation = conversation_for_token(token, "callback")
        call = read_call(request.data)
        if call is None:
            return Response({"status": "ignored"})
        if conversation:
            _refuse_another_person(conversation, call)
            with suppress(Missing):
                end_conversation(conversation, call.transcript, actor=PLATFORM)
                return Response({"status": conversation.status})
        return Response({"status": "deleted"})


class PalCallback(Endpoint):
    authentication_classes = ()

    @documented(
        "Take a signed end-of-call payload for any call of a PAL",
        body=OpenApiTypes.OBJECT,
        answers={200: Receipt},
    )
    def post(self, request: Request, platform: str, account_id: str, pal_id: str) -> Response:
        connection = connection_at(platform, account_id, pal_id)
        secret = secret_of(connection)
        if secret is None:
            raise SecretUnreadable("THROUGHLINE_SECRET_KEY has changed. Set this platform's secret again.")
        check_signature(platform, secret, request.headers, request.body)
        call = read_call(parse_json(request.body))
        if call is None:
            return Response({"status": "ignored"})
        start_request, warnings = start_request_of_call(call)
        try:
            conversation = take_call(connection.pal, start_request, call.transcript)
        except (Erased, Missing):
            return Response({"status": "deleted"})
        if conversation.store_id is None:
            warnings.append("The metadata has no participant_tag. Identify the caller within a day.")
        receipt = {"status": conversation.status, "conversation_id": conversation.public_id}
        return Response(receipt | {"warnings": warnings})


def _refuse_another_person(conversation: Conversation, call: EndedCall) -> None:
    """One conversation's URL, set as an agent's webhook by mistake, would gather everyone in one store."""
    person = conversation.store.participant if conversation.store else None
    if person and tag_of(call) not in (None, person.tag):
        raise Conflict(
            "This URL belongs to a conversation with someone other than the metadata's participant_tag. "
            "For every call of an agent, use the PAL's URL.",
            code="id_taken",
        )
