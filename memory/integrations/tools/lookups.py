"""The tools that read. Their results are written for a model: short, and with no ids or scores."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from memory.access.actors import PLATFORM
from memory.actions.deliveries import deliver_context, record_delivery
from memory.integrations.tools.definitions import WORDS
from memory.models import Conversation, Delivery, Store
from memory.search import agent
from memory.search.agent.evidence import NEIGHBOUR_CHARACTERS, within
from memory.search.hits import Hit, glimpse
from memory.search.query import Query, search

Result = dict[str, Any]

RESULTS = 8
RESULT_TOKENS = 1500
# Voice platforms give up on a tool after ten seconds.
ASK_SECONDS = 8
# The PAL has these before it, and the question that prompted a search would be its best match.
_TURNS_IN_VIEW = 4
_NOTES = WORDS["notes"]


def clock_of(conversation: Conversation) -> datetime:
    return conversation.started_at + (timezone.now() - conversation.received_at)


def readable_store(conversation: Conversation) -> Store | None:
    store = conversation.store
    off = store is None or store.withheld_because or conversation.memory == Conversation.Memory.OFF
    return None if off else store


def get_context(conversation: Conversation) -> Result:
    text = deliver_context(conversation, actor=PLATFORM).text
    return {"context": text} if text else {"context": "", "note": _why_not(conversation)}


def search_memory(conversation: Conversation, query: str) -> Result:
    store = readable_store(conversation)
    if store is None:
        return {"results": [], "note": _why_not(conversation)}
    found = search(store, Query(query, RESULTS + _TURNS_IN_VIEW, clock_of(conversation))).hits
    hits = within((hit for hit in found if not _in_view(hit, conversation)), RESULT_TOKENS)[:RESULTS]
    results = _deliver(store, conversation, Delivery.Way.SEARCH, hits)
    return {"results": results} if results else {"results": [], "note": _NOTES["nothing"]}


def ask_memory(conversation: Conversation, question: str) -> Result:
    store = readable_store(conversation)
    if store is None:
        return {"answer": None, "evidence": [], "note": _why_not(conversation)}
    seconds = min(ASK_SECONDS, settings.ASK_SECONDS)
    answer = agent.ask(store, question, clock_of(conversation), max_tokens=RESULT_TOKENS, seconds=seconds)
    pins = [{"kind": "pin", "text": pin.text} for pin in answer.pins]
    hits = _deliver(store, conversation, Delivery.Way.ASK, answer.evidence, (pin.id for pin in answer.pins))
    result: Result = {"answer": answer.text, "evidence": [*pins, *hits]}
    return result if answer.text else result | {"note": _NOTES["no_answer" if hits else "nothing"]}


def _why_not(conversation: Conversation) -> str:
    return _NOTES["unavailable" if conversation.store else "anonymous"]


def _in_view(hit: Hit, conversation: Conversation) -> bool:
    if hit.turn is None or hit.turn.conversation_id != conversation.id:
        return False
    return hit.turn.order >= conversation.turn_count - _TURNS_IN_VIEW


def _deliver(
    store: Store, conversation: Conversation, way: str, hits: Sequence[Hit], pins: Iterable[UUID] = ()
) -> list[Result]:
    ids: dict[str, Any] = {
        f"{kind}s": [hit.id for hit in hits if hit.kind == kind] for kind in ("fact", "event", "turn")
    }
    record_delivery(store, way, conversation=conversation, actor=PLATFORM, pins=pins, **ids)
    return [_worded(hit, conversation) for hit in hits]


def _worded(hit: Hit, conversation: Conversation) -> Result:
    said_on = f"{hit.said_at.astimezone(conversation.zone):%Y-%m-%d %A}"
    result: Result = {"kind": hit.kind, "text": hit.text, "said_on": said_on}
    if item := hit.fact or hit.event:
        result |= {"basis": item.basis, "form": item.form} | (
            {"confirmed": True} if item.confirmed_by else {}
        )
    if hit.event and hit.event.by == "assistant":
        result["said_by"] = "you"
    if hit.event and hit.event.starts_on:
        result |= {"starts_on": str(hit.event.starts_on), "ends_on": str(hit.event.ends_on or "") or None}
    if hit.turn:
        result["said_by"] = "the person" if hit.turn.role == "user" else "you"
    for name, turn in (("before", hit.before), ("after", hit.after)):
        if turn:
            result[name] = glimpse(turn, NEIGHBOUR_CHARACTERS, end=name == "before")
    return result
