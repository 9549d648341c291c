"""The PAL's tools, for runtimes that call functions."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.tokens import conversation_token
from memory.api.base import documented
from memory.api.callbacks import public_url
from memory.api.tool_calls import PURPOSE, ToolEndpoint, call_tool
from memory.integrations import tools
from memory.models import Conversation

# The token goes in the same header as a key, so the docs page can send it.
takes_token = extend_schema(auth=[{"ApiKey": []}])  # type: ignore[list-item]


class Toolkit(serializers.Serializer):
    token = serializers.CharField(help_text="A bearer token for this conversation's tools, until it ends.")
    url = serializers.CharField(help_text="Post a tool's arguments to this, a slash and the tool's name.")
    mcp_url = serializers.CharField()
    openai = serializers.ListField(child=serializers.DictField())
    openai_responses = serializers.ListField(child=serializers.DictField())
    anthropic = serializers.ListField(child=serializers.DictField())


def toolkit_of(request: Request, conversation: Conversation) -> dict[str, Any] | None:
    if conversation.ended_at and not conversation.timed_out:
        return None
    role, api = conversation.pal.role, public_url(request, "/v2")
    return {
        "token": conversation_token(conversation, PURPOSE),
        "url": f"{api}/tools",
        "mcp_url": f"{api}/mcp",
        "openai": tools.for_openai(role),
        "openai_responses": tools.for_openai_responses(role),
        "anthropic": tools.for_anthropic(role),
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
