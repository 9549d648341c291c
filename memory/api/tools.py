"""The PAL's tools over HTTP: the token, the rate limit and the arguments. MCP calls them the same way."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.tokens import conversation_token, read_token
from memory.actions.tools import count_tool_call
from memory.api.authentication import presented_secret
from memory.api.base import Endpoint, Shape, documented, public_url
from memory.api.fields import Text
from memory.errors import Conflict, Missing, Refused
from memory.integrations import tools
from memory.integrations.tools import TOOLS, ToolResult
from memory.models import Conversation
from memory.models.conversations import LONGEST_CALL

PURPOSE = "tools"
CALLS_A_MINUTE = 60


def _optional(max_length: int) -> Text:
    # Models fill in an argument that they have no use for with null or "".
    return Text(max_length, required=False, allow_null=True, allow_blank=True)


class SearchArguments(serializers.Serializer):
    query = Text(limits.QUERY_CHARACTERS)


class AskArguments(serializers.Serializer):
    question = Text(limits.QUERY_CHARACTERS)


class RememberArguments(serializers.Serializer):
    fact = Text(limits.ITEM_CHARACTERS)
    quote = _optional(limits.ITEM_CHARACTERS)
    section = _optional(limits.NAME_CHARACTERS)


class ForgetArguments(serializers.Serializer):
    subject = Text(limits.NAME_CHARACTERS)
    confirmation = _optional(limits.NAME_CHARACTERS)


ARGUMENTS: dict[str, Shape] = {
    "memory_context": serializers.Serializer,
    "memory_search": SearchArguments,
    "memory_ask": AskArguments,
    "memory_remember": RememberArguments,
    "memory_forget": ForgetArguments,
    "knowledge_search": SearchArguments,
}


class ToolEndpoint(Endpoint):
    """Takes a conversation's token in place of a key."""

    authentication_classes = ()

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"

    def conversation(self) -> Conversation:
        try:
            grant = read_token(presented_secret(self.request), PURPOSE)
        except Missing:
            raise AuthenticationFailed(
                "Send the tools.token of a started conversation as a bearer token."
            ) from None
        if grant.revoked_key:
            raise AuthenticationFailed("The API key that this token was handed to has been revoked.")
        if grant.conversation is None:
            raise Missing("conversation")
        return grant.conversation


def call_tool(conversation: Conversation, name: str, arguments: Any) -> ToolResult:
    if name not in TOOLS:
        raise Refused(f"There is no such tool. The tools are {', '.join(TOOLS)}.", code="unknown_tool")
    _admit(conversation)
    if not isinstance(arguments, dict):
        raise Refused("The arguments must be a JSON object.")
    given = ARGUMENTS[name](data=arguments)
    given.is_valid(raise_exception=True)
    return TOOLS[name](conversation, **{key: value for key, value in given.validated_data.items() if value})


def _admit(conversation: Conversation) -> None:
    now, itself = timezone.now(), Conversation.objects.filter(id=conversation.id)
    # By the clock too, so that a token does not outlive its call while no worker is there to time it out.
    silent = now - conversation.last_activity_at > LONGEST_CALL + timedelta(minutes=settings.IDLE_MINUTES)
    if silent or (conversation.ended_at and not itself.possibly_open().exists()):
        raise Conflict("This conversation has ended, and its tools with it.", code="ended")
    if count_tool_call(conversation) > CALLS_A_MINUTE:
        raise Throttled(
            60 - now.second, f"This conversation is past its limit of {CALLS_A_MINUTE} tool calls a minute."
        )


# The token goes in the same header as a key, so the docs page can send it.
takes_token = extend_schema(auth=[{"ApiKey": []}])  # type: ignore[list-item]


class Toolkit(serializers.Serializer):
    token = serializers.CharField(
        help_text="For this conversation's tools, until it ends or your key is revoked."
    )
    url = serializers.CharField(help_text="Post a tool's arguments to this, a slash and the tool's name.")
    mcp_url = serializers.CharField()
    openai = serializers.ListField(child=serializers.DictField())
    openai_responses = serializers.ListField(child=serializers.DictField())
    anthropic = serializers.ListField(child=serializers.DictField())


def toolkit_of(request: Request, conversation: Conversation, key_id: str) -> dict[str, Any] | None:
    if conversation.ended_at and not conversation.timed_out:
        return None
    api = public_url(request, "/v2")
    return {
        "token": conversation_token(conversation, PURPOSE, key_id),
        "url": f"{api}/tools",
        "mcp_url": f"{api}/mcp",
        "openai": tools.for_openai(conversation),
        "openai_responses": tools.for_openai_responses(conversation),
        "anthropic": tools.for_anthropic(conversation),
    }


class Tool(ToolEndpoint):
    @takes_token
    @documented(
        "Call a tool, with a conversation's token in place of a key",
        body=OpenApiTypes.OBJECT,
        answers={200: OpenApiTypes.OBJECT},
    )
    def post(self, request: Request, name: str) -> Response:
        return Response(call_tool(self.conversation(), name, request.data))
