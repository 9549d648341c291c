"""The PAL's tools as an MCP server: streamable HTTP with no sessions, each answer one JSON document."""

import base64
import json
from collections.abc import Mapping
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

# Oldest first. In these a client opens with `initialize`, and only the first has batches.
HANDSHAKE_REVISIONS = ("2025-03-26", "2025-06-18", "2025-11-25")
# In this one each request stands alone, and names its revision in `_meta`.
STATELESS_REVISION = "2026-07-28"
REVISIONS = (*HANDSHAKE_REVISIONS, STATELESS_REVISION)
LARGEST_BATCH = 20

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
HEADER_MISMATCH, UNSUPPORTED_REVISION = -32020, -32022
_META = "io.modelcontextprotocol/"

Document = dict[str, Any]


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 200, **more: Any) -> None:
        self.error, self.status = {"code": code, "message": message, **more}, status

    def reply(self, id: Any = None) -> tuple[Document, int]:
        return {"jsonrpc": "2.0", "id": id, "error": self.error}, self.status


class Mcp(ToolEndpoint):
    @takes_token
    @documented(
        "The tools over MCP, with a conversation's token in place of a key",
        body=OpenApiTypes.OBJECT,
        answers={200: OpenApiTypes.ANY, 202: None, 400: OpenApiTypes.OBJECT, 404: OpenApiTypes.OBJECT},
    )
    def post(self, request: Request) -> Response:
        if request.headers.get("Origin") not in (None, public_url(request, "/").removesuffix("/")):
            raise Forbidden("A page from another origin may not call this server.")
        conversation = self.conversation()
        try:
            sent = _sent(request)
        except RpcError as failure:
            return Response(*failure.reply())
        if not isinstance(sent, list):
            return Response(*_reply(conversation, sent, request.headers))
        # Read afresh for each, since one may change the store that the next reads.
        replies = [_reply(self.conversation(), message, request.headers)[0] for message in sent]
        return Response(list(filter(None, replies))) if any(replies) else Response(status=202)


def _revision(headers: Mapping[str, str]) -> str:
    return headers.get("MCP-Protocol-Version", REVISIONS[0])


def _sent(request: Request) -> Any:
    """One message, or a batch of them."""
    try:
        sent = request.data
    except Refused as refusal:
        raise RpcError(PARSE_ERROR, refusal.message, refusal.status) from None
    if isinstance(sent, list):
        if _revision(request.headers) != REVISIONS[0]:
            raise RpcError(INVALID_REQUEST, f"Only revision {REVISIONS[0]} has batches.", 400)
        if not 0 < len(sent) <= LARGEST_BATCH:
            raise RpcError(INVALID_REQUEST, f"A batch holds 1 to {LARGEST_BATCH} messages.", 400)
    return sent


def _reply(
    conversation: Conversation, message: Any, headers: Mapping[str, str]
) -> tuple[Document | None, int]:
    """The answer to a message, if it calls for one, and the HTTP status."""
    id = None
    try:
        _check_shape(message)
        id, revision = message.get("id"), _revision(headers)
        if revision not in REVISIONS:
            data = {"supported": REVISIONS, "requested": revision}
            raise RpcError(
                UNSUPPORTED_REVISION, f"This server speaks {', '.join(REVISIONS)}.", 400, data=data
            )
        if id is None or "method" not in message:
            return None, 202
        method, params = message["method"], message.get("params") or {}
        if not isinstance(params, dict):
            raise RpcError(INVALID_PARAMS, "params must be an object.")
        if STATELESS_REVISION in (revision, _meta(params, "protocolVersion")):
            _check_stateless(method, params, headers)
            result = _stateless_result(conversation, method, params)
        else:
            result = _handshake_result(conversation, method, params)
    except RpcError as failure:
        return failure.reply(id)
    return {"jsonrpc": "2.0", "id": id, "result": result}, 200


def _check_shape(message: Any) -> None:
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        raise RpcError(INVALID_REQUEST, "A message is a JSON-RPC 2.0 object.", 400)
    id = message.get("id", 0)
    if not (type(id) is int or (isinstance(id, str) and id == storable(id))):
        raise RpcError(INVALID_REQUEST, "An id is a string or an integer.", 400)
    if message.keys().isdisjoint(("method", "result", "error")):
        raise RpcError(INVALID_REQUEST, "A request needs a method.", 400)


def _meta(params: Document, name: str) -> Any:
    meta = params.get("_meta")
    return meta.get(_META + name) if isinstance(meta, dict) else None


def _check_stateless(method: Any, params: Document, headers: Mapping[str, str]) -> None:
    for name in ("protocolVersion", "clientCapabilities"):
        if _meta(params, name) is None:
            raise RpcError(INVALID_PARAMS, f"params._meta needs {_META}{name}.", 400)
    # A gateway may have let the request through by its headers alone.
    mirrored = {"MCP-Protocol-Version": _meta(params, "protocolVersion"), "Mcp-Method": method}
    if method == "tools/call":
        mirrored["Mcp-Name"] = params.get("name")
    for header, value in mirrored.items():
        encoded = base64.b64encode(str(value).encode(errors="replace")).decode()
        if headers.get(header) not in (value, f"=?base64?{encoded}?="):
            raise RpcError(HEADER_MISMATCH, f"The {header} header is missing, or differs from the body.", 400)


def _server_info() -> Document:
    return {"name": "throughline", "version": settings.SPECTACULAR_SETTINGS["VERSION"]}


def _handshake_result(conversation: Conversation, method: Any, params: Document) -> Document:
    match method:
        case "initialize":
            asked = params.get("protocolVersion")
            return {
                "protocolVersion": asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1],
                "capabilities": {"tools": {}},
                "serverInfo": _server_info(),
                "instructions": WORDS["instructions"],
            }
        case "ping":
            return {}
        case "tools/list":
            return {"tools": for_mcp(conversation)}
        case "tools/call":
            return _call(conversation, params.get("name"), params.get("arguments") or {})
    raise RpcError(METHOD_NOT_FOUND, "This server has only tools.")


def _stateless_result(conversation: Conversation, method: Any, params: Document) -> Document:
    # The tools name the sections of this PAL's role, which can be edited at any time.
    uncached = {"ttlMs": 0, "cacheScope": "private"}
    match method:
        case "server/discover":
            about = {"supportedVersions": REVISIONS, "instructions": WORDS["instructions"]}
            result = {**about, "capabilities": {"tools": {}}, **uncached}
        case "tools/list":
            result = {"tools": for_mcp(conversation), **uncached}
        case "tools/call":
            result = _call(conversation, params.get("name"), params.get("arguments") or {})
        case _:
            raise RpcError(METHOD_NOT_FOUND, "This server has only tools.", 404)
    return result | {"resultType": "complete", "_meta": {f"{_META}serverInfo": _server_info()}}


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
