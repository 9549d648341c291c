"""Filling a store day by day, and asking it in each of the ways that a PAL can."""

from django.test import Client

from tests.support.api import ok

NOW = "2026-11-06T15:00:00Z"
ASIDE = ["I repainted the garden fence.", "P: Satisfying!", "My niece is mad about dinosaurs."]


def told(person, *conversations):
    """Each is a line or a list of lines. They are four days apart, from 5 October 2026."""
    for number, lines in enumerate(conversations):
        said = [lines] if isinstance(lines, str) else lines
        person.talk(*said, at=f"2026-10-{5 + 4 * number:02}T10:00:00Z")


def bare_call(person, **fields):
    """A call whose context had no room for anything."""
    return person.start(**{"at": NOW, "max_tokens": 0, "memory": "read_only"} | fields)


def recall_in(call, message):
    return ok(call.api.post(f"{call.url}/recall", {"message": message}))["data"]


def recall(person, message):
    return recall_in(bare_call(person), message)


def search(person, query, **fields):
    return person.search(query, **{"at": NOW} | fields)


def by_tool(person, query):
    return ok(bare_call(person).use("search", query=query))["results"]


def by_mcp(person, query):
    params = {"name": "memory_search", "arguments": {"query": query}}
    answer = Client().post(
        "/v2/mcp",
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
        content_type="application/json",
        headers={"Authorization": f"Bearer {bare_call(person).started['tools']['token']}"},
    )
    return ok(answer)["result"]["structuredContent"]["results"]


def holding(words, hits):
    return [hit for hit in hits if words in hit["text"]]
