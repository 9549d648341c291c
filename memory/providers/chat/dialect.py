"""Which parameters a server accepts. Each refusal leads to a plainer request."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict

from memory.text.cleaning import clean

# How a complaint names each part of a request, in the order in which they are given up when it names none.
_PARTS = {
    "format": re.compile(r"response_format|json.schema|json.object|json mode|structured.output|grammar"),
    "temperature": re.compile(r"\btemperature\b"),
    "limit": re.compile(r"max_(?:completion_)?tokens"),
    "store": re.compile(r"\bstore\b"),
    "system": re.compile(
        r"\bsystem['\"]? (?:role|message|prompt)|developer instruction|roles must alternate"
    ),
}


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    model: str
    messages: Sequence[Message]
    max_tokens: int
    schema: Mapping[str, Any] | None = None
    schema_name: str = ""


@dataclass(frozen=True)
class Dialect:
    format: Literal["json_schema", "json_object"] | None = "json_schema"
    # The older name first: servers that want the newer one say so, while Ollama ignores it in silence.
    limit: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"
    temperature: bool = True
    store: bool = True
    system: bool = True
    routed: bool = False

    @classmethod
    def first_for(cls, base_url: str) -> "Dialect":
        return cls(routed=base_url.startswith("https://openrouter.ai/"))

    def body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {"model": request.model, "messages": self._messages(request.messages)}
        if self.limit:
            body[self.limit] = request.max_tokens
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

    def plainer(self, request: Request, complaint: str) -> "Dialect | None":
        """The next to try, if there is one that changes this request."""
        # The first that is named, since a complaint may go on to repeat the whole request.
        named = sorted((match.start(), part) for part in _PARTS if (match := _PARTS[part].search(complaint)))
        for part in [part for _, part in named] or ["format", "temperature", "limit", "store"]:
            candidate = self._without(part)
            if candidate.body(request) != self.body(request):
                return candidate
        return None

    def _without(self, part: str) -> "Dialect":
        return {
            "format": replace(self, format="json_object" if self.format == "json_schema" else None),
            "limit": replace(self, limit="max_completion_tokens" if self.limit == "max_tokens" else None),
            "temperature": replace(self, temperature=False),
            "store": replace(self, store=False),
            "system": replace(self, system=False),
        }[part]

    def _messages(self, messages: Sequence[Message]) -> list[Message]:
        sent = [Message(role=message["role"], content=clean(message["content"])) for message in messages]
        if self.system or len(sent) < 2 or (sent[0]["role"], sent[1]["role"]) != ("system", "user"):
            return sent
        return [Message(role="user", content=f"{sent[0]['content']}\n\n{sent[1]['content']}"), *sent[2:]]
