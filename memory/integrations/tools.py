"""The tools that a PAL calls in mid-conversation: their definitions, and what each does.

Results are written for a model, so they are short and have no ids or scores.
"""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.resources import files
from typing import Any
from uuid import UUID

from django.conf import settings

from memory.access.actors import PLATFORM
from memory.actions.deliveries import deliver_context, record_delivery
from memory.actions.document_deliveries import record_passages
from memory.actions.tools import conversation_time, forget_in_call, refuse_recital, remember_in_call
from memory.context import phrasing
from memory.errors import Busy
from memory.knowledge.scope import scope_of
from memory.knowledge.search import PassageHit, search_documents
from memory.models import Conversation, Delivery, DocumentDelivery, Store
from memory.roles import Role
from memory.search import agent
from memory.search.hits import Hit
from memory.search.query import Query, search
from memory.search.wording import hits_within, neighbours, overtaken_note

WORDS = tomllib.loads((files("memory.integrations") / "tools.toml").read_text(encoding="utf-8"))

Definition = dict[str, Any]

ToolResult = dict[str, Any]

RESULTS = 8
RESULT_TOKENS = 1500
PASSAGES = 3
# Voice platforms give up on a tool after ten seconds.
ASK_SECONDS = 8
# The latest turns are left out of a search: the PAL has them, and the question itself would match best.
_TURNS_IN_VIEW = 4
_NOTES = WORDS["notes"]


def for_openai(conversation: Conversation) -> list[Definition]:
    return [{"type": "function", "function": tool} for tool in _definitions(conversation, "parameters")]


def for_openai_responses(conversation: Conversation) -> list[Definition]:
    # Responses would otherwise make the optional arguments required.
    return [
        {"type": "function", **tool, "strict": False} for tool in _definitions(conversation, "parameters")
    ]


def for_anthropic(conversation: Conversation) -> list[Definition]:
    return list(_definitions(conversation, "input_schema"))


def for_mcp(conversation: Conversation) -> list[Definition]:
    tools = _definitions(conversation, "inputSchema", mcp=True)
    return [tool | {"annotations": WORDS["tools"][tool["name"]]["annotations"]} for tool in tools]


def _definitions(conversation: Conversation, schema_name: str, *, mcp: bool = False) -> Iterator[Definition]:
    for name, tool in WORDS["tools"].items():
        if tool.get("needs_documents") and scope_of(conversation) is None:
            continue
        if mcp or not tool.get("mcp_only"):
            schema = _with_sections(tool["parameters"], conversation.pal.role)
            yield {"name": name, "description": tool["description"], schema_name: schema}


def _with_sections(schema: Definition, role: Role) -> Definition:
    properties = schema["properties"]
    if "section" not in properties:
        return schema
    section = properties["section"] | {"enum": [each.key for each in role.sections]}
    return schema | {"properties": properties | {"section": section}}


def _readable_store(conversation: Conversation) -> Store | None:
    store = conversation.store
    off = store is None or not store.serves_learned or conversation.memory == Conversation.Memory.OFF
    return None if off else store


def _context(conversation: Conversation) -> ToolResult:
    text = deliver_context(conversation, actor=PLATFORM).text
    result: ToolResult = {"context": text}
    return result if text and conversation.store else result | {"note": _unavailable_note(conversation)}


def _search(conversation: Conversation, query: str) -> ToolResult:
    store = _readable_store(conversation)
    if store is None:
        return {"results": [], "note": _unavailable_note(conversation)}
    at = conversation_time(conversation)
    found = search(store, Query(query, RESULTS + _TURNS_IN_VIEW, at, asking=conversation.id)).hits
    hits = hits_within((hit for hit in found if not _in_view(hit, conversation)), RESULT_TOKENS)[:RESULTS]
    results = _deliver(store, conversation, Delivery.Way.SEARCH, hits)
    return {"results": results} if results else {"results": [], "note": _NOTES["nothing"]}


def _ask(conversation: Conversation, question: str) -> ToolResult:
    store = _readable_store(conversation)
    if store is None:
        return {"answer": None, "evidence": [], "note": _unavailable_note(conversation)}
    seconds = min(ASK_SECONDS, settings.ASK_SECONDS)
    at = conversation_time(conversation)
    try:
        answer = agent.ask(store, question, at, max_tokens=RESULT_TOKENS, seconds=seconds)
    except Busy:
        # A PAL in the middle of a call cannot come back later, but it can read the evidence for itself.
        answer = agent.AgentAnswer(
            "deadline", evidence=agent.evidence_for(store, question, at, RESULT_TOKENS)
        )
    pins = [{"kind": "pin", "text": pin.text} for pin in answer.pins]
    hits = _deliver(store, conversation, Delivery.Way.ASK, answer.evidence, (pin.id for pin in answer.pins))
    result: ToolResult = {"answer": answer.text, "evidence": [*pins, *hits]}
    return result if answer.text else result | {"note": _NOTES["no_answer" if hits else "nothing"]}


def _remember(conversation: Conversation, fact: str, **details: str) -> ToolResult:
    refuse_recital(conversation, fact, details.get("quote", ""))
    kept, cited = remember_in_call(conversation, fact, **details)
    return {"remembered": kept.text, "cited": cited}


def _forget(conversation: Conversation, subject: str, confirmation: str = "") -> ToolResult:
    plan, for_related = forget_in_call(conversation, subject, confirmation=confirmation)
    # Counts would tell a PAL that may not read the store what it held.
    if plan is None or _readable_store(conversation) is None:
        return {"done": True}
    result: ToolResult = {"done": True, "erased": plan.counts(), "pins_that_stay": len(plan.staying_pins)}
    if for_related:
        related = [entry.text for entry in plan.related]
        result |= {"related": related, "confirmation": for_related, "note": _NOTES["related"]}
    return result


def _search_documents(conversation: Conversation, query: str) -> ToolResult:
    scope = scope_of(conversation)
    if scope is None:
        return {"results": [], "note": _NOTES["no_documents"]}
    hits = search_documents(scope, query, PASSAGES).hits
    record_passages(conversation, hits, DocumentDelivery.Way.TOOL)
    return {
        "results": list(map(_describe_passage, hits)),
        "note": _NOTES["passages" if hits else "no_passage"],
    }


def _describe_passage(hit: PassageHit) -> ToolResult:
    place = {"heading": hit.heading, "page": hit.page, "url": hit.url}
    return {"document_name": hit.document_name, **{k: v for k, v in place.items() if v}, "text": hit.text}


TOOLS: dict[str, Callable[..., ToolResult]] = {
    "memory_context": _context,
    "memory_search": _search,
    "memory_ask": _ask,
    "memory_remember": _remember,
    "memory_forget": _forget,
    "knowledge_search": _search_documents,
}


def _unavailable_note(conversation: Conversation) -> str:
    return _NOTES["unavailable" if conversation.store else "anonymous"]


def _in_view(hit: Hit, conversation: Conversation) -> bool:
    if hit.turn is None or hit.turn.conversation_id != conversation.id:
        return False
    return hit.turn.order >= conversation.turn_count - _TURNS_IN_VIEW


def _deliver(
    store: Store, conversation: Conversation, way: str, hits: Sequence[Hit], pins: Iterable[UUID] = ()
) -> list[ToolResult]:
    ids: dict[str, Any] = {
        f"{kind}s": [hit.id for hit in hits if hit.kind == kind] for kind in ("fact", "event", "turn")
    }
    record_delivery(store, way, conversation=conversation, actor=PLATFORM, pins=pins, **ids)
    return [_describe_hit(hit, conversation) for hit in hits]


def _describe_hit(hit: Hit, conversation: Conversation) -> ToolResult:
    said_on = f"{hit.said_at.astimezone(conversation.zone):%Y-%m-%d %A}"
    result: ToolResult = {"kind": hit.kind, "text": hit.text, "said_on": said_on}
    if item := hit.fact or hit.event:
        result |= {"basis": item.basis, "form": item.form} | (
            {"confirmed": True} if item.confirmed_by else {}
        )
    if hit.event and hit.event.by == "assistant":
        result["said_by"] = "you"
    if hit.event and not hit.event.ask:
        result["note"] = phrasing.WORDS["marks"]["not_to_raise"]
    if hit.event and hit.event.starts_on:
        result |= {"starts_on": str(hit.event.starts_on), "ends_on": str(hit.event.ends_on or "") or None}
    if hit.turn:
        result["said_by"] = "the person" if hit.turn.role == "user" else "you"
    if hit.overtaken:
        result["overtaken"] = overtaken_note(hit)
    for side in neighbours(hit):
        result[side.name] = side.text
        if side.overtaken:
            result[f"{side.name}_overtaken"] = True
    return result
