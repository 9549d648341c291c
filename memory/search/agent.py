"""The retrieval agent: a bounded loop of searches and reads over one store, ending in a cited answer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from time import monotonic
from typing import Any, Literal, get_args

from django.conf import settings

from memory.models import PinnedMemory, Store
from memory.providers.chat import ChatMessage, ChatModel
from memory.providers.errors import ModelError
from memory.screening.secrets import mask_text
from memory.search.agent_findings import AgentFindings, in_date_order, read_around, still_held
from memory.search.agent_steps import SCHEMA, SearchRequest, Step, chat_messages, read_step
from memory.search.hits import Hit
from memory.search.query import Query, search
from memory.search.wording import hits_within
from memory.shares import MODEL_CALLS
from memory.text.cleaning import clean
from memory.text.token_count import count_tokens
from memory.threads import arrival, release_connection, taking_turns

logger = logging.getLogger(__name__)

Outcome = Literal["answered", "unknown", "no_model", "deadline", "model_failed", "memory_changed"]
OUTCOMES: tuple[str, ...] = get_args(Outcome)

MOST_ROUNDS = 3
EVIDENCE_TOKENS = 3000
FIRST_TOKENS, LOOK_UP_TOKENS, MOST_TOKENS = 5000, 2000, 12_000
NOT_KNOWN = "I don't know. Nothing that is remembered answers this."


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
        used = sum(count_tokens(message["content"]) for message in chat_messages(head | tail))
        room = min(self.chat.window - self.chat.reply_tokens - used, MOST_TOKENS)
        if room < 200:
            raise ModelError("model_window_too_small")
        return chat_messages(head | self.evidence.shown(room) | tail)

    def _look(self, step: Step, deadline: float) -> None:
        for wanted in step.searches:
            if monotonic() < deadline:
                self._search(wanted, LOOK_UP_TOKENS)
        for ref in step.read:
            if hit := self.evidence.hits.get(ref):
                new = self.evidence.add(read_around(self.store, hit, self.at))
                self.looked_up.append({"read": ref, "new": new})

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
