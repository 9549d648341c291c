"""The PAL's tools as an MCP server: streamable HTTP with no sessions, each answer one JSON document."""

import json
from typing import Any

from django.conf import settings
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api.base import documented, public_url
from memory.api.errors import handle
from memory.api.tools import ToolEndpoint, call_tool, takes_token
from memory.errors import Forbidden, Refused
from memory.integrations.tools import TOOLS, WORDS, for_mcp
from memory.models import Conversation
from memory.text.cleaning import storable

# Oldest first. A client that opens with a later revision is refused, and falls back to `initialize`.
REVISIONS = ("2025-03-26", "2025-06-18", "2025-11-25")
PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602

Document = dict[str, Any]


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 200) -> None:
        self.error, self.status = {"code": code, "message": message}, status


class Mcp(ToolEndpoint):
    @takes_token
    @documented(
        "The tools over MCP, with a conversation's token in place of a key",
        body=OpenApiTypes.OBJECT,
        answers={200: OpenApiTypes.OBJECT, 202: None, 400: OpenApiTypes.OBJECT},
    )
    def post(self, request: Request) -> Response:
        if request.headers.get("Origin") not in (None, public_url(request, "/").removesuffix("/")):
            raise Forbidden("A page from another origin may not call this server.")
        conversation, envelope = self.conversation(), {"jsonrpc": "2.0", "id": None}
        try:
            message = _message(request)
            envelope["id"] = message.get("id")
            if request.headers.get("MCP-Protocol-Version", REVISIONS[0]) not in REVISIONS:
                raise RpcError(INVALID_REQUEST, f"This server speaks {', '.join(REVISIONS)}.", 400)
            if "id" not in message or "method" not in message:
                return Response(status=202)
            return Response(envelope | {"result": _result(conversation, message)})
        except RpcError as failure:
            return Response(envelope | {"error": failure.error}, failure.status)


def _message(request: Request) -> Document:
    try:
        message = request.data
    except Refused as refusal:
        raise RpcError(PARSE_ERROR, refusal.message, refusal.status) from None
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        raise RpcError(INVALID_REQUEST, "Send one JSON-RPC 2.0 message in each request.", 400)
    id = message.get("id", 0)
    if not (type(id) is int or (isinstance(id, str) and id == storable(id))):
        raise RpcError(INVALID_REQUEST, "An id is a string or an integer.", 400)
    if message.keys().isdisjoint(("method", "result", "error")):
        raise RpcError(INVALID_REQUEST, "A request needs a method.", 400)
    return message


def _result(conversation: Conversation, message: Document) -> Document:
    params = message.get("params") or {}
    if not isinstance(params, dict):
        raise RpcError(INVALID_PARAMS, "params must be an object.")
    match message["method"]:
        case "initialize":
            asked = params.get("protocolVersion")
            return {
                "protocolVersion": asked if asked in REVISIONS else REVISIONS[-1],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "throughline", "version": settings.SPECTACULAR_SETTINGS["VERSION"]},
                "instructions": WORDS["instructions"],
            }
        case "ping":
            return {}
        case "tools/list":
            return {"tools": for_mcp(conversation.pal.role)}
        case "tools/call":
            return _call(conversation, params.get("name"), params.get("arguments") or {})
    raise RpcError(METHOD_NOT_FOUND, "This server has only tools.")


def _call(conversation: Conversation, name: Any, arguments: Any) -> Document:
    if not isinstance(name, str) or name not in TOOLS:
        raise RpcError(INVALID_PARAMS, f"There is no such tool. The tools are {', '.join(TOOLS)}.")
    try:
        result, failed = call_tool(conversation, name, arguments), False
    except Exception as error:
        # A refusal is a result, so that the model gets to read it.
        if (refusal := handle(error, {})) is None:
            raise
        result, failed = refusal.data, True
    text = result.get("context") or json.dumps(result, ensure_ascii=False)
    return {"content": [{"type": "text", "text": text}], "structuredContent": result, "isError": failed}
