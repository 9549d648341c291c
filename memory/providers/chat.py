"""The configured language model, on any OpenAI-compatible server. Every failure is a ModelError."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict

import regex
from django.conf import settings

from memory.providers import chat_http
from memory.providers.errors import ModelError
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
# Tokenizers split text at least this finely before they look at their vocabularies.
_LEAST_TOKEN = regex.compile(r"[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}{1,3}|[^\s\p{L}\p{N}]+")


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


@dataclass(frozen=True)
class Dialect:
    """Which parameters a server accepts. Each refusal leads to a plainer request."""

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

    def body(self, request: ChatRequest) -> dict[str, Any]:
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

    def plainer(self, request: ChatRequest, complaint: str) -> "Dialect | None":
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

    def _messages(self, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        sent = [ChatMessage(role=message["role"], content=clean(message["content"])) for message in messages]
        if self.system or len(sent) < 2 or (sent[0]["role"], sent[1]["role"]) != ("system", "user"):
            return sent
        return [ChatMessage(role="user", content=f"{sent[0]['content']}\n\n{sent[1]['content']}"), *sent[2:]]


_dialects: dict[tuple[str, str], Dialect] = {}


@dataclass
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


def object_schema(**fields: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON schema in the form that strict servers accept: every field required, and no others."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def forget_dialects() -> None:
    _dialects.clear()


class ChatModel:
    """Makes no second try after a failure, which is the caller's to schedule.

    It does ask again without a parameter that the server refuses. `timeout`, in seconds, covers that too.
    """

    def __init__(self, usage: Usage | None = None) -> None:
        self.name: str = settings.MODEL
        self.window: int = settings.MODEL_WINDOW
        """In tokens. It shrinks when the server turns out to read less."""
        self.usage = usage or Usage()
        self._base_url: str = settings.OPENAI_BASE_URL

    @property
    def dialect(self) -> Dialect:
        """The form of request that this server last accepted."""
        return _dialects.get((self._base_url, self.name)) or Dialect.first_for(self._base_url)

    @property
    def reply_tokens(self) -> int:
        """The share of the window that is kept for the reply, a reasoning model's thinking included."""
        return min(self.window // 4, 16_384)

    def json(
        self,
        messages: Sequence[ChatMessage],
        schema: Mapping[str, Any],
        *,
        name: str = "reply",
        max_tokens: int | None = None,
        timeout: float | None = None,
    ) -> dict[str, Any]:
        """The JSON object that the model replies with.

        Not every server enforces the schema or shows it to the model, so the messages have to describe it
        and the caller has to check the result.
        """
        request = ChatRequest(self.name, messages, max_tokens or self.reply_tokens, schema, name)
        return self._complete(request, timeout).as_object()

    def text(
        self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None, timeout: float | None = None
    ) -> str:
        """The reply without its thinking. One that ran out of tokens is given as far as it got."""
        return self._complete(
            ChatRequest(self.name, messages, max_tokens or self.reply_tokens), timeout
        ).as_text()

    def _complete(self, request: ChatRequest, timeout: float | None) -> chat_http.Reply:
        if not self.name:
            raise ModelError("model_not_configured")
        deadline = time.monotonic() + (settings.MODEL_TIMEOUT if timeout is None else timeout)
        response = self._negotiate(request, deadline)
        tokens_read = chat_http.tokens_used(response.body)[0]
        if self._was_truncated(request, tokens_read, deadline):
            self.window = min(self.window, tokens_read)
            raise ModelError("model_truncated")
        return chat_http.read_reply(response.body)

    def _was_truncated(self, request: ChatRequest, tokens_read: int, deadline: float) -> bool:
        """Ollama drops what does not fit its context and reports no error, only how much it read."""
        if read_too_little(request.messages, tokens_read):
            return True
        if not is_a_context_size(tokens_read):
            return False
        # The count may equal a usual context size by chance. Send a longer request: if the count stays
        # the same, the context is full.
        *earlier, last = request.messages
        padded = ChatMessage(role=last["role"], content=last["content"] + " ." * 20)
        longer = self._negotiate(replace(request, messages=[*earlier, padded], max_tokens=16), deadline)
        return chat_http.tokens_used(longer.body)[0] == tokens_read

    def _negotiate(self, request: ChatRequest, deadline: float) -> chat_http.ChatResponse:
        dialect = self.dialect
        while True:
            self.usage.calls += 1
            response = chat_http.post(self._base_url, dialect.body(request), deadline)
            input_tokens, output_tokens = chat_http.tokens_used(response.body)
            self.usage.input_tokens += input_tokens
            self.usage.output_tokens += output_tokens
            complaint = chat_http.complaint_in(response)
            plainer = None if complaint is None else dialect.plainer(request, complaint)
            if plainer is None:
                break
            dialect = plainer
        if error := chat_http.error_in(response):
            raise error
        # Only what worked is remembered: one bad request must not cost every later one its schema.
        _dialects[self._base_url, self.name] = dialect
        return response


def is_a_context_size(tokens: int) -> bool:
    return tokens >= 2047 and 1 in (tokens.bit_count(), (tokens + 1).bit_count())


def read_too_little(messages: Sequence[ChatMessage], tokens_read: int) -> bool:
    least = sum(len(_LEAST_TOKEN.findall(message["content"])) for message in messages)
    # A handful of tokens is a server that does not count, not a context.
    return 1000 <= tokens_read < 0.9 * least
