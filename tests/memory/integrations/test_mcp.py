import asyncio

import httpx2
import pytest
from django.test import Client as HttpClient
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
NOTICE = {"jsonrpc": "2.0", "method": "notifications/initialized"}
NEWEST = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "memory_context"}
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def tool_call(name, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, **params}}


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_lists_and_calls_every_tool(live_server, anna, mode, revision):
    anna.talk("I keep bees on the roof.")
    headers = {"Authorization": f"Bearer {anna.start().started['tools']['token']}"}

    async def talk():
        async with (
            httpx2.AsyncClient(headers=headers, timeout=30, trust_env=False) as http,
            Client(
                streamable_http_client(f"{live_server.url}/v2/mcp", http_client=http), mode=mode
            ) as client,
        ):
            assert client.protocol_version == revision
            with pytest.raises(MCPError, match="no such tool"):
                await client.call_tool("memory_lookup", {})
            return (await client.list_tools()).tools, [
                await client.call_tool(f"memory_{name}", arguments)
                for name, arguments in [
                    ("context", {}),
                    ("search", {"query": "bees"}),
                    ("ask", {"question": "Where are the bees?"}),
                    ("remember", {"fact": "Plays the oboe"}),
                    ("forget", {"subject": "everything"}),
                    ("forget", {"subject": "bees"}),
                ]
            ]

    tools, results = asyncio.run(talk())
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["memory_forget"]
    assert len(tools) == 5
    assert all("on the roof" in result.content[0].text for result in results[:3])
    assert [result.is_error for result in results] == [False, False, False, False, True, False]
    assert [fact["text"] for fact in anna.facts()] == ["Plays the oboe"]


@pytest.mark.parametrize(
    ("message", "headers", "status", "code"),
    [
        ("{", {}, 400, -32700),
        ([], {}, 400, -32600),
        ([PING] * 100, {}, 400, -32600),
        ([PING], {"MCP-Protocol-Version": "2025-06-18"}, 400, -32600),
        (tool_call("memory_context"), NEWEST, 400, -32602),
        (tool_call("memory_context", _meta=META), {}, 400, -32020),
        (tool_call("memory_forget", _meta=META), NEWEST, 400, -32020),
        (PING | {"params": {"_meta": META}}, NEWEST | {"Mcp-Method": "ping"}, 404, -32601),
        (PING | {"id": None}, {}, 400, -32600),
        (PING, {"MCP-Protocol-Version": "1999-01-01"}, 400, -32022),
        (PING | {"method": "resources/list"}, {}, 200, -32601),
        (PING | {"params": [1]}, {}, 200, -32602),
    ],
)
def test_a_bad_message_gets_its_json_rpc_error(anna, message, headers, status, code):
    response = post(anna, message, **headers)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)


def test_a_batch_is_answered_request_by_request(anna):
    remember = tool_call("memory_remember", "a", arguments={"fact": "Plays the oboe"})
    replies = post(anna, [remember, NOTICE, 7, tool_call("memory_context", "b")]).json()
    assert [(reply["id"], "result" in reply) for reply in replies] == [
        ("a", True),
        (None, False),
        ("b", True),
    ]
    assert "oboe" in replies[2]["result"]["content"][0]["text"]
    assert post(anna, [NOTICE]).status_code == 202


def test_a_page_from_elsewhere_and_a_caller_with_no_token_are_refused(anna):
    assert post(anna, PING).json()["result"] == {}
    assert post(anna, PING, Origin="https://elsewhere.example").status_code == 403
    assert post(anna, PING, Authorization="").status_code == 401


def post(anna, message, **headers):
    given = {"Authorization": f"Bearer {anna.start().started['tools']['token']}"} | headers
    return HttpClient().post("/v2/mcp", message, content_type="application/json", headers=given)
