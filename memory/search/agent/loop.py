"""Searching, showing the model what was found, and doing as it asks, until it answers or time is up."""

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
from memory.search.agent import steps
from memory.search.agent.evidence import Evidence, in_date_order, within
from memory.search.agent.nearby_turns import read_around, still_held
from memory.search.agent.steps import Search, Step
from memory.search.hits import Hit
from memory.search.query import Query, search
from memory.text.cleaning import clean
from memory.text.tokens import count_tokens

logger = logging.getLogger(__name__)

Outcome = Literal["answered", "unknown", "no_model", "deadline", "model_failed", "memory_changed"]
OUTCOMES: tuple[str, ...] = get_args(Outcome)

LOOK_UPS = 3
EVIDENCE_TOKENS = 3000
FIRST_TOKENS, LOOK_UP_TOKENS, MOST_TOKENS = 5000, 2000, 12_000
NOT_KNOWN = "I don't know. Nothing that is remembered answers this."


@dataclass(frozen=True)
class Answer:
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
) -> Answer:
    """Call it outside any transaction. `max_tokens` bounds the evidence that comes with no answer."""
    deadline = monotonic() + (settings.ASK_SECONDS if seconds is None else seconds)
    question = mask_text(clean(question))
    if not settings.MODEL:
        return Answer("no_model", evidence=_best(_find(store, question, at), max_tokens))
    if store.withheld_because:
        return Answer("unknown", NOT_KNOWN)
    inquiry = Inquiry(store, question, at)
    try:
        answer = _pursue(inquiry, deadline, max_tokens)
        inquiry.check()
    except MemoryChanged:
        # The answer may rest on what has gone, so only a new search goes out.
        fresh = Store.objects.select_related("pal", "participant").filter(id=store.id).first()
        return Answer(
            "memory_changed", evidence=_best(_find(fresh, question, at) if fresh else [], max_tokens)
        )
    return answer


def _pursue(inquiry: "Inquiry", deadline: float, max_tokens: int) -> Answer:
    try:
        return inquiry.run(deadline)
    except ModelError as error:
        logger.warning("The retrieval agent stopped: %s", error.code)
        evidence = _best(inquiry.evidence.best_first(), max_tokens)
        if error.code == "model_timeout":
            return Answer("deadline", evidence=evidence)
        return Answer("model_failed", evidence=evidence, error_code=error.code)


def _best(hits: Sequence[Hit], tokens: int) -> list[Hit]:
    return in_date_order(within(hits, tokens))


def _find(
    store: Store, text: str, at: datetime, since: datetime | None = None, until: datetime | None = None
) -> list[Hit]:
    return search(store, Query(text, 30, at, since, until)).hits


class Inquiry:
    def __init__(self, store: Store, question: str, at: datetime) -> None:
        self.store, self.question, self.at = store, question, at
        self.evidence = Evidence(list(store.pins.in_force(at)), store.zone)
        self.looked_up: list[dict[str, Any]] = []
        self.chat = ChatModel()

    def run(self, deadline: float) -> Answer:
        # Most questions need no more than this search, and so only one call to the model.
        self._search(Search(self.question), FIRST_TOKENS)
        if not (self.evidence.hits or self.evidence.pins or self.store.passages.exists()):
            return Answer("unknown", NOT_KNOWN)
        for left in range(LOOK_UPS, -1, -1):
            seconds = deadline - monotonic()
            step = steps.read_step(
                self.chat.json(self._request(left), steps.SCHEMA, name="step", timeout=seconds)
            )
            if step.action != "look":
                return self._conclude(step)
            self.check()
            if left:
                self._look(step, deadline)
        return Answer("unknown", NOT_KNOWN)

    def check(self) -> None:
        pins = list(self.evidence.pins.values())
        if not still_held(self.store, list(self.evidence.hits.values()), pins, self.at):
            raise MemoryChanged

    def _request(self, left: int) -> list[ChatMessage]:
        head = {"question": self.question, "today": self.evidence.day(self.at)}
        tail = {"looked_up": self.looked_up, "look_ups_left": left}
        used = sum(count_tokens(message["content"]) for message in steps.request(head | tail))
        room = min(self.chat.window - self.chat.reply_tokens - used, MOST_TOKENS)
        if room < 200:
            raise ModelError("model_window_too_small")
        return steps.request(head | self.evidence.shown(room) | tail)

    def _look(self, step: Step, deadline: float) -> None:
        for wanted in step.searches:
            if monotonic() < deadline:
                self._search(wanted, LOOK_UP_TOKENS)
        for ref in step.read:
            if hit := self.evidence.hits.get(ref):
                self.looked_up.append({"read": ref, "new": self.evidence.add(read_around(self.store, hit))})

    def _search(self, wanted: Search, tokens: int) -> None:
        since, until = self._moment(wanted.since, time.min), self._moment(wanted.until, time.max)
        new = self.evidence.add(within(_find(self.store, wanted.query, self.at, since, until), tokens))
        bounds = {name: str(day) for name, day in (("since", wanted.since), ("until", wanted.until)) if day}
        self.looked_up.append({"search": wanted.query[:300], **bounds, "new": new})

    def _moment(self, day: date | None, clock: time) -> datetime | None:
        return datetime.combine(day, clock, self.store.zone) if day else None

    def _conclude(self, step: Step) -> Answer:
        hits = [self.evidence.hits[ref] for ref in step.cites if ref in self.evidence.hits]
        pins = [self.evidence.pins[ref] for ref in step.cites if ref in self.evidence.pins]
        if not step.answer or not (hits or pins):
            return Answer("unknown", NOT_KNOWN)
        if step.action == "unknown":
            return Answer("unknown", f"I don't know. {step.answer}", in_date_order(hits), pins)
        return Answer("answered", step.answer, in_date_order(hits), pins)
