"""Which parameters a server accepts, and finding that out from its refusals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypedDict

from memory.text.cleaning import clean

# How a complaint names each part of a request.
_PARTS = {
    "format": re.compile(r"response_format|json.schema|json.object|json mode|structured.output|grammar"),
    "temperature": re.compile(r"\btemperature\b"),
    "effort": re.compile(r"reasoning.effort|effort level|think(?:ing)? (?:level|value)|support thinking"),
    "limit": re.compile(r"max_(?:completion_)?tokens"),
    "store": re.compile(r"\bstore\b"),
    "system": re.compile(
        r"\bsystem['\"]? (?:role|message|prompt)|developer instruction|roles must alternate"
    ),
}
# When a complaint names none, what would be missed least is given up first.
_GUESSES = ("temperature", "effort", "format", "store", "limit")
_OPENROUTER = re.compile(r"https://(?:\w+\.)?openrouter\.ai/", re.IGNORECASE)


class ChatMessage(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class ChatRequest:
    model: str
    messages: Sequence[ChatMessage]
    max_tokens: int
    schema: Mapping[str, Any] | None = None
    schema_name: str = ""
    reasoning_max_tokens: int = 0
    """The limit for a model that thinks before it answers, where that is the higher."""


@dataclass(frozen=True)
class Dialect:
    format: Literal["json_schema", "json_object"] | None = "json_schema"
    # The older name first: servers that want the newer one say so, while Ollama ignores it in silence.
    limit: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"
    budget: Literal["usual", "reasoning", "capped"] = "usual"
    """Capped is a reasoning model whose server refused the higher limit."""
    effort: str = ""
    temperature: bool = True
    store: bool = True
    system: bool = True
    routed: bool = False

    @classmethod
    def first_for(cls, base_url: str, effort: str = "") -> Self:
        first = cls(routed=bool(_OPENROUTER.match(base_url)), effort=effort)
        return first if effort in ("", "none") else first.for_reasoning()

    def for_reasoning(self) -> Self:
        return replace(self, budget="reasoning") if self.budget == "usual" else self

    def max_tokens(self, request: ChatRequest) -> int:
        return max(request.max_tokens, request.reasoning_max_tokens if self.budget == "reasoning" else 0)

    def body(self, request: ChatRequest) -> dict[str, Any]:
        body: dict[str, Any] = {"model": request.model, "messages": self._messages(request.messages)}
        if self.limit:
            body[self.limit] = self.max_tokens(request)
        if self.effort:
            body["reasoning_effort"] = self.effort
        if self.store:
            body["store"] = False
        if request.schema is None:
            return body
        if self.temperature:
            body["temperature"] = 0
        if self.format == "json_object":
            body["response_format"] = {"type": "json_object"}
        elif self.format == "json_schema":
            schema = {"name": request.schema_name, "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
            if self.routed:
                # Or OpenRouter may choose a provider that drops the schema.
                body["extra_body"] = {"provider": {"require_parameters": True}}
        return body

    def _messages(self, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        sent = [ChatMessage(role=message["role"], content=clean(message["content"])) for message in messages]
        if self.system or len(sent) < 2 or (sent[0]["role"], sent[1]["role"]) != ("system", "user"):
            return sent
        return [ChatMessage(role="user", content=f"{sent[0]['content']}\n\n{sent[1]['content']}"), *sent[2:]]


class Negotiation:
    """The ever plainer forms in which one request is tried."""

    def __init__(self, dialect: Dialect, request: ChatRequest) -> None:
        self.trying = self._certain = dialect
        self._request = request
        self._last_guess: dict[str, Any] = {}

    @property
    def learned(self) -> Dialect:
        """What to remember once a form has worked. Of the guesses, only the last is known to have helped."""
        return replace(self._certain, **self._last_guess)

    def give_way(self, complaint: str) -> bool:
        """Move on to a plainer form, if there is one."""
        # The first that is named, since a complaint may go on to repeat the whole request.
        named = sorted((match.start(), part) for part in _PARTS if (match := _PARTS[part].search(complaint)))
        for _, part in named:
            if part == "limit" and self.trying.limit == "max_tokens" and "max_completion_tokens" in complaint:
                # OpenAI refuses the older name for its reasoning models alone.
                self.trying, self._certain = self.trying.for_reasoning(), self._certain.for_reasoning()
                return self._change({"limit": "max_completion_tokens"})
            if self._change(self._without(part)):
                return True
        return not named and any(self._change(self._without(part), guess=True) for part in _GUESSES)

    def cap_budget(self) -> bool:
        """Stop asking for a reasoning model's higher limit, if that was asked for."""
        return self._change({"budget": "capped"})

    def _change(self, change: dict[str, Any], *, guess: bool = False) -> bool:
        plainer = replace(self.trying, **change)
        if plainer.body(self._request) == self.trying.body(self._request):
            return False
        self.trying = plainer
        if guess:
            self._last_guess = change
        else:
            self._certain = replace(self._certain, **change)
            self._last_guess = {part: was for part, was in self._last_guess.items() if part not in change}
        return True

    def _without(self, part: str) -> dict[str, Any]:
        now = self.trying
        match part:
            case "format":
                return {"format": "json_object" if now.format == "json_schema" else None}
            case "limit" if now.max_tokens(self._request) > self._request.max_tokens:
                return {"budget": "capped"}
            case "limit":
                return {"limit": "max_completion_tokens" if now.limit == "max_tokens" else None}
            case "effort":
                return {"effort": ""}
        return {part: False}
