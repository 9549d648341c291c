"""The address that a voice platform posts its end-of-call payload to."""

from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.actions.conversations import end_conversation
from memory.actors import PLATFORM
from memory.api.base import Endpoint, documented
from memory.errors import Missing
from memory.models import Conversation
from memory.tokens import conversation_for_token, conversation_token
from memory.transcripts.messages import read_messages


class Receipt(serializers.Serializer):
    status = serializers.CharField()


def public_url(request: HttpRequest | Request, path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)


def callback_url(request: HttpRequest | Request, conversation: Conversation) -> str:
    return public_url(request, reverse("api:callback", args=[conversation_token(conversation, "callback")]))


class Callback(Endpoint):
    authentication_classes = ()

    @documented("Take a platform's end-of-call payload", body=OpenApiTypes.OBJECT, answers={200: Receipt})
    def post(self, request: Request, token: str) -> Response:
        conversation = conversation_for_token(token, "callback")
        properties = request.data.get("properties") if isinstance(request.data, dict) else None
        if not isinstance(properties, dict) or "transcript" not in properties:
            return Response({"status": "ignored"})
        if conversation:
            with suppress(Missing):
                end_conversation(conversation, read_messages(properties["transcript"]), actor=PLATFORM)
                return Response({"status": conversation.status})
        return Response({"status": "deleted"})
