"""The retrieval agent: a bounded loop of searches and reads over one store, ending in a cited answer."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from functools import cache
from importlib.resources import files
from time import monotonic
from typing import Any, Literal, get_args
from uuid import UUID

from django.conf import settings

from memory import limits
from memory.models import PinnedMemory, Store
from memory.providers.chat import ChatMessage, ChatModel, object_schema
from memory.providers.errors import ModelError
from memory.screening.secrets import mask_text
from memory.search.hits import Hit, excerpt, glimpse, load_events, load_facts, load_turns
from memory.search.query import Query, search
from memory.shares import MODEL_CALLS
from memory.text.cleaning import clean, one_line
from memory.text.spans import Span
from memory.text.token_count import count_tokens
from memory.threads import arrival, release_connection, taking_turns

logger = logging.getLogger(__name__)

JsonObject = dict[str, Any]

NEIGHBOUR_CHARACTERS = 200
_SPEAKERS = {"user": "person", "assistant": "pal"}
# For the ref, the date and the other fields around an item's text.
_FRAME_TOKENS = 50

TURNS_EACH_SIDE = 2
MOST_SOURCES = 4

LOOK_UPS_A_ROUND = 3
LONGEST_ANSWER = 4000


_TEXT, _DAY = {"type": "string"}, {"type": ["string", "null"]}
SCHEMA = object_schema(
    notes=_TEXT,
    action={"type": "string", "enum": ["look", "answer", "unknown"]},
    searches={"type": "array", "items": object_schema(query=_TEXT, since=_DAY, until=_DAY)},
    read={"type": "array", "items": _TEXT},
    answer=_TEXT,
    cites={"type": "array", "items": _TEXT},
)

Outcome = Literal["answered", "unknown", "no_model", "deadline", "model_failed", "memory_changed"]
OUTCOMES: tuple[str, ...] = get_args(Outcome)

MOST_ROUNDS = 3
EVIDENCE_TOKENS = 3000
FIRST_TOKENS, LOOK_UP_TOKENS, MOST_TOKENS = 5000, 2000, 12_000
NOT_KNOWN = "I don't know. Nothing that is remembered answers this."


def in_date_order(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(
        hits, key=lambda hit: (hit.said_at, str(_conversation_id(hit)), hit.turn.order if hit.turn else -1)
    )


def hits_within(hits: Iterable[Hit], tokens: int, *, frame: int = 0) -> list[Hit]:
    """The first hits that fit. One that is too long makes way for shorter ones behind it."""
    kept = []
    for hit in hits:
        sides = ((hit.before, True), (hit.after, False))
        texts = [hit.text, *(glimpse(turn, NEIGHBOUR_CHARACTERS, end=end) for turn, end in sides if turn)]
        if (cost := frame + sum(map(count_tokens, texts))) <= tokens:
            kept.append(hit)
            tokens -= cost
    return kept


class AgentFindings:
    """What has been found for one question. Each item keeps one ref ("e1", "p1") for the model to cite."""

    def __init__(self, pins: Sequence[PinnedMemory], zone: tzinfo) -> None:
        self.pins = {f"p{number}": pin for number, pin in enumerate(pins, 1)}
        self.hits: dict[str, Hit] = {}
        self._zone = zone
        self._refs: dict[UUID | int, str] = {}
        self._ranks: dict[str, int] = {}

    def add(self, hits: Sequence[Hit]) -> int:
        """Take in one look-up's hits, best first, and say how many are new."""
        before = len(self.hits)
        for rank, hit in enumerate(hits):
            ref = self._refs.setdefault(hit.id, f"e{len(self._refs) + 1}")
            self.hits.setdefault(ref, hit)
            self._ranks[ref] = min(rank, self._ranks.get(ref, rank))
        return len(self.hits) - before

    def best_first(self) -> list[Hit]:
        """Every look-up's best hit, then every second best, and so on."""
        return [self.hits[ref] for ref in sorted(self.hits, key=self._ranks.__getitem__)]

    def shown(self, tokens: int) -> dict[str, list[JsonObject]]:
        pins = []
        for ref, pin in self.pins.items():
            if (cost := count_tokens(pin.text) + 12) <= tokens // 2:
                pins.append({"ref": ref, "text": pin.text})
                tokens -= cost
        hits = in_date_order(hits_within(self.best_first(), tokens, frame=_FRAME_TOKENS))
        talks = {
            id: number
            for number, id in enumerate(dict.fromkeys(filter(None, map(_conversation_id, hits))), 1)
        }
        present = {hit.id for hit in hits}
        return {"pins": pins, "evidence": [self._item(hit, talks, present) for hit in hits]}

    def day(self, moment: datetime) -> str:
        return f"{moment.astimezone(self._zone):%Y-%m-%d %A %H:%M}"

    def _item(self, hit: Hit, talks: dict[UUID, int], present: set[UUID | int]) -> JsonObject:
        item: JsonObject = {"ref": self._refs[hit.id], "kind": hit.kind, "said": self.day(hit.said_at)}
        if talk := _conversation_id(hit):
            item["talk"] = talks[talk]
        if hit.event and hit.event.starts_on:
            days = dict.fromkeys(filter(None, (hit.event.starts_on, hit.event.ends_on)))
            item["about"] = " to ".join(map(str, days))
        if hit.turn:
            item["by"] = _SPEAKERS[hit.turn.role]
        elif (learned := hit.fact or hit.event) and learned.basis != "said":
            item["basis"] = learned.basis
        if hit.event and hit.event.by == "assistant":
            item["by"] = _SPEAKERS[hit.event.by]
        item["text"] = hit.text
        # A short turn may mean nothing without the question before it, and a question without its answer.
        if hit.before and len(hit.text) < 120 and hit.before.id not in present:
            item["previous"] = glimpse(hit.before, NEIGHBOUR_CHARACTERS, end=True)
        if (
            hit.after
            and item.get("by") == "pal"
            and hit.text.rstrip().endswith("?")
            and hit.after.id not in present
        ):
            item["next"] = glimpse(hit.after, NEIGHBOUR_CHARACTERS)
        return item


def _conversation_id(hit: Hit) -> UUID | None:
    owner = hit.turn or hit.event
    return owner.conversation_id if owner else None


def read_around(store: Store, hit: Hit) -> list[Hit]:
    """The turns on either side of a turn, or those that a fact or an event rests on."""
    places: dict[int, Span] = {}
    if hit.turn:
        orders = (hit.turn.order - TURNS_EACH_SIDE, hit.turn.order + TURNS_EACH_SIDE)
        near = store.turns.filter(conversation=hit.turn.conversation_id, order__range=orders)
        places = dict.fromkeys(near.values_list("id", flat=True), Span(0, 2000))
    elif item := hit.fact or hit.event:
        # A group's item cites turns in a member's private store. The filter keeps those out.
        sources = item.sources.filter(turn__store=store).order_by("-id")[:MOST_SOURCES]
        places = {source.turn_id: source.span for source in sources}
    return [
        Hit("turn", excerpt(turn, places[turn.id]), 0.0, turn.said_at, {}, turn, before=before, after=after)
        for before, turn, after in load_turns(store, list(places)).values()
    ]


def still_held(store: Store, hits: Sequence[Hit], pins: Sequence[PinnedMemory], at: datetime) -> bool:
    """Whether the hits and pins are still in the store, unchanged: one may be deleted during a model call."""
    fresh = Store.objects.select_related("pal").filter(id=store.id).first()
    if fresh is None or not fresh.serves_learned:
        return False
    turns = [turn for hit in hits for turn in (hit.before, hit.turn, hit.after) if turn]
    facts = [hit.fact for hit in hits if hit.fact]
    events = [hit.event for hit in hits if hit.event]
    now = {
        *((id, near[1].served_text) for id, near in load_turns(store, [turn.id for turn in turns]).items()),
        *((id, fact.text) for id, fact in load_facts(store, [fact.id for fact in facts], at).items()),
        *((id, event.text) for id, event in load_events(store, [event.id for event in events]).items()),
        *store.pins.values_list("id", "text"),
    }
    items = {(item.id, item.text) for group in (facts, events, pins) for item in group}
    return now.issuperset(items) and now.issuperset((turn.id, turn.served_text) for turn in turns)


@dataclass(frozen=True)
class SearchRequest:
    query: str
    since: date | None = None
    until: date | None = None


@dataclass(frozen=True)
class Step:
    action: str
    searches: list[SearchRequest]
    read: list[str]
    answer: str
    cites: list[str]


@cache
def instructions() -> str:
    return (files(__package__) / "agent_prompt.md").read_text(encoding="utf-8")


def _chat_messages(document: Mapping[str, Any]) -> list[ChatMessage]:
    """The instructions, and the data as JSON with one item to a line.

    Remembered text stays inside JSON strings, so it cannot pass for an instruction or end the data.
    """
    members = []
    for name, value in document.items():
        is_list = isinstance(value, list)
        encoded = (
            "[" + ",".join(f"\n{_encoded(item)}" for item in value) + "]" if is_list else _encoded(value)
        )
        members.append(f'"{name}": {encoded}')
    content = "{\n" + ",\n".join(members) + "\n}"
    return [ChatMessage(role="system", content=instructions()), ChatMessage(role="user", content=content)]


def _encoded(value: object) -> str:
    # JSON leaves these line breaks as they are.
    return json.dumps(value, ensure_ascii=False).translate({0x85: " ", 0x2028: " ", 0x2029: " "})


def read_step(reply: Mapping[str, Any]) -> Step:
    action, answer = reply.get("action"), reply.get("answer")
    if action not in ("look", "answer", "unknown"):
        raise ModelError("model_bad_reply")
    searches = [search for search in map(_read_search, _list(reply.get("searches"))) if search.query]
    return Step(
        action=action,
        searches=searches[:LOOK_UPS_A_ROUND],
        read=_refs(reply.get("read"))[:LOOK_UPS_A_ROUND],
        answer=_text(str(answer) if isinstance(answer, int | float) else answer, LONGEST_ANSWER),
        cites=_refs(reply.get("cites")),
    )


def _read_search(given: Any) -> SearchRequest:
    fields = given if isinstance(given, dict) else {"query": given}
    query = _text(fields.get("query"), limits.QUERY_CHARACTERS)
    return SearchRequest(query, _day(fields.get("since")), _day(fields.get("until")))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _refs(value: Any) -> list[str]:
    return list(dict.fromkeys(ref.strip().lower() for ref in _list(value) if isinstance(ref, str)))


def _text(value: Any, limit: int) -> str:
    return one_line(clean(value))[:limit] if isinstance(value, str) else ""


def _day(value: Any) -> date | None:
    try:
        day = date.fromisoformat(value[:10])
    except (TypeError, ValueError, KeyError):
        return None
    return day if 1900 <= day.year < 2200 else None


@dataclass(frozen=True)
class AgentAnswer:
    outcome: Outcome
    text: str | None = None
    evidence: Sequence[Hit] = ()
    """In date order: what the answer cites or, with no answer, the best that was found."""
    pins: Sequence[PinnedMemory] = ()
    """The pins that the answer cites."""
    error_code: str | None = None


class MemoryChanged(Exception):
    """Something that was found has since been forgotten, corrected or withheld."""


def ask(
    store: Store,
    question: str,
    at: datetime,
    *,
    max_tokens: int = EVIDENCE_TOKENS,
    seconds: float | None = None,
) -> AgentAnswer:
    """Call it outside any transaction. `max_tokens` bounds the evidence that comes with no answer.

    `seconds` count from the request's arrival. Raises Busy if too many others are waiting for the model.
    """
    deadline = arrival() + (settings.ASK_SECONDS if seconds is None else seconds)
    question = mask_text(clean(question))
    if not settings.MODEL:
        return AgentAnswer("no_model", evidence=evidence_for(store, question, at, max_tokens))
    if not store.serves_learned:
        return AgentAnswer("unknown", NOT_KNOWN)
    with MODEL_CALLS.place(deadline=deadline):
        return _checked_answer(store, question, at, deadline, max_tokens)


def evidence_for(store: Store, question: str, at: datetime, max_tokens: int) -> list[Hit]:
    """What one search finds, for when the model gives no answer."""
    return _best(_find(store, mask_text(clean(question)), at), max_tokens)


def _checked_answer(
    store: Store, question: str, at: datetime, deadline: float, max_tokens: int
) -> AgentAnswer:
    agent = RetrievalAgent(store, question, at)
    try:
        answer = _answer_or_evidence(agent, deadline, max_tokens)
        agent.check()
    except MemoryChanged:
        # The answer may use something that was just deleted, so return a fresh search in its place.
        fresh = Store.objects.select_related("pal", "participant").filter(id=store.id).first()
        return AgentAnswer(
            "memory_changed", evidence=evidence_for(fresh, question, at, max_tokens) if fresh else []
        )
    return answer


def _answer_or_evidence(agent: "RetrievalAgent", deadline: float, max_tokens: int) -> AgentAnswer:
    try:
        return agent.run(deadline)
    except ModelError as error:
        logger.warning("The retrieval agent stopped: %s", error.code)
        evidence = _best(agent.evidence.best_first(), max_tokens)
        if error.code == "model_timeout":
            return AgentAnswer("deadline", evidence=evidence)
        return AgentAnswer("model_failed", evidence=evidence, error_code=error.code)


def _best(hits: Sequence[Hit], tokens: int) -> list[Hit]:
    return in_date_order(hits_within(hits, tokens))


def _find(
    store: Store, text: str, at: datetime, since: datetime | None = None, until: datetime | None = None
) -> list[Hit]:
    return search(store, Query(text, 30, at, since, until)).hits


class RetrievalAgent:
    def __init__(self, store: Store, question: str, at: datetime) -> None:
        self.store, self.question, self.at = store, question, at
        self.evidence = AgentFindings(list(store.pins.in_force(at)), store.zone)
        self.looked_up: list[dict[str, Any]] = []
        self.chat = ChatModel()

    def run(self, deadline: float) -> AgentAnswer:
        # Most questions need no more than this search, and so only one call to the model.
        self._search(SearchRequest(self.question), FIRST_TOKENS)
        if not (self.evidence.hits or self.evidence.pins or self.store.passages.exists()):
            return AgentAnswer("unknown", NOT_KNOWN)
        for left in range(MOST_ROUNDS, -1, -1):
            request = self._request(left)
            release_connection()
            step = read_step(self.chat.json(request, SCHEMA, name="step", timeout=deadline - monotonic()))
            if step.action != "look":
                return self._conclude(step)
            self.check()
            if left:
                self._look(step, deadline)
        return AgentAnswer("unknown", NOT_KNOWN)

    @taking_turns()
    def check(self) -> None:
        pins = list(self.evidence.pins.values())
        if not still_held(self.store, list(self.evidence.hits.values()), pins, self.at):
            raise MemoryChanged

    @taking_turns()
    def _request(self, left: int) -> list[ChatMessage]:
        head = {"question": self.question, "today": self.evidence.day(self.at)}
        tail = {"looked_up": self.looked_up, "look_ups_left": left}
        used = sum(count_tokens(message["content"]) for message in _chat_messages(head | tail))
        room = min(self.chat.window - self.chat.reply_tokens - used, MOST_TOKENS)
        if room < 200:
            raise ModelError("model_window_too_small")
        return _chat_messages(head | self.evidence.shown(room) | tail)

    def _look(self, step: Step, deadline: float) -> None:
        for wanted in step.searches:
            if monotonic() < deadline:
                self._search(wanted, LOOK_UP_TOKENS)
        for ref in step.read:
            if hit := self.evidence.hits.get(ref):
                self.looked_up.append({"read": ref, "new": self.evidence.add(read_around(self.store, hit))})

    @taking_turns()
    def _search(self, wanted: SearchRequest, tokens: int) -> None:
        since, until = self._moment(wanted.since, time.min), self._moment(wanted.until, time.max)
        new = self.evidence.add(hits_within(_find(self.store, wanted.query, self.at, since, until), tokens))
        bounds = {name: str(day) for name, day in (("since", wanted.since), ("until", wanted.until)) if day}
        self.looked_up.append({"search": wanted.query[:300], **bounds, "new": new})

    def _moment(self, day: date | None, clock: time) -> datetime | None:
        return datetime.combine(day, clock, self.store.zone) if day else None

    def _conclude(self, step: Step) -> AgentAnswer:
        hits = [self.evidence.hits[ref] for ref in step.cites if ref in self.evidence.hits]
        pins = [self.evidence.pins[ref] for ref in step.cites if ref in self.evidence.pins]
        if not step.answer or not (hits or pins):
            return AgentAnswer("unknown", NOT_KNOWN)
        if step.action == "unknown":
            return AgentAnswer("unknown", f"I don't know. {step.answer}", in_date_order(hits), pins)
        return AgentAnswer("answered", step.answer, in_date_order(hits), pins)
