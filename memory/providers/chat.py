"""The configured language model, on any OpenAI-compatible server. Every failure is a ModelError."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

import regex
from django.conf import settings

from memory.providers import chat_http
from memory.providers.dialect import ChatMessage, ChatRequest, Dialect, Negotiation
from memory.providers.error_responses import complaint
from memory.providers.errors import ModelError

# Tokenizers split text at least this finely before they look at their vocabularies.
_LEAST_TOKEN = regex.compile(r"[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}{1,3}|[^\s\p{L}\p{N}]+")

_dialects: dict[tuple[str, str, str], Dialect] = {}

# Entered for as long as this thread waits on the model. A worker lends out its database connection there.
around_each_call: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar(
    "around_each_call", default=nullcontext
)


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

    It does ask again without a parameter that the server refuses, and with more room for a model that turns
    out to think. `timeout`, in seconds, covers that too.
    """

    def __init__(self, usage: Usage | None = None) -> None:
        self.name: str = settings.MODEL
        self.window: int = settings.MODEL_WINDOW
        """In tokens. It shrinks when the server turns out to read or allow less."""
        self.usage = usage or Usage()
        self._base_url: str = settings.OPENAI_BASE_URL
        self._effort: str = settings.MODEL_REASONING_EFFORT
        self._dialect_key = (self._base_url, self.name, self._effort)

    @property
    def dialect(self) -> Dialect:
        """The form of request that this server last accepted."""
        return _dialects.get(self._dialect_key) or Dialect.first_for(self._base_url, self._effort)

    @property
    def reply_tokens(self) -> int:
        """The share of the window that is kept for the reply. A reasoning model is allowed more."""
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
        request = replace(self._request(messages, max_tokens), schema=schema, schema_name=name)
        return self._complete(request, timeout).as_object()

    def text(
        self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None, timeout: float | None = None
    ) -> str:
        """The reply without its thinking. One that ran out of tokens is given as far as it got."""
        return self._complete(self._request(messages, max_tokens), timeout).as_text()

    def _request(self, messages: Sequence[ChatMessage], max_tokens: int | None) -> ChatRequest:
        if max_tokens:
            return ChatRequest(self.name, messages, max_tokens)
        return ChatRequest(
            self.name, messages, self.reply_tokens, reasoning_max_tokens=settings.MODEL_REPLY_TOKENS
        )

    def _complete(self, request: ChatRequest, timeout: float | None) -> chat_http.Reply:
        if not self.name:
            raise ModelError("model_not_configured")
        with around_each_call.get()():
            return self._reply_to(request, timeout)

    def _reply_to(self, request: ChatRequest, timeout: float | None) -> chat_http.Reply:
        deadline = time.monotonic() + (settings.MODEL_TIMEOUT if timeout is None else timeout)
        response, used = self._negotiate(request, self.dialect, deadline)
        tokens_read = chat_http.tokens_used(response.body)[0]
        if self._was_truncated(request, tokens_read, deadline):
            self.window = min(self.window, tokens_read)
            raise ModelError("model_truncated")
        reply = chat_http.read_reply(response.body)
        if reply.reasoned:
            roomier = _dialects[self._dialect_key] = self.dialect.for_reasoning()
            if reply.cut_off and roomier.limit and roomier.max_tokens(request) > used.max_tokens(request):
                return chat_http.read_reply(self._negotiate(request, roomier, deadline)[0].body)
        return reply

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
        probe = replace(request, messages=[*earlier, padded], max_tokens=16, reasoning_max_tokens=0)
        longer, _ = self._negotiate(probe, self.dialect, deadline)
        return chat_http.tokens_used(longer.body)[0] == tokens_read

    def _negotiate(
        self, request: ChatRequest, dialect: Dialect, deadline: float
    ) -> tuple[chat_http.ChatResponse, Dialect]:
        """The successful response, and the form of request that got it."""
        negotiation = Negotiation(dialect, request)
        while True:
            self.usage.calls += 1
            response = chat_http.post(self._base_url, negotiation.trying.body(request), deadline)
            input_tokens, output_tokens = chat_http.tokens_used(response.body)
            self.usage.input_tokens += input_tokens
            self.usage.output_tokens += output_tokens
            error = chat_http.error_in(response)
            if error is None:
                # Only what worked is remembered: one bad request must not cost every later one its schema.
                _dialects[self._dialect_key] = negotiation.learned
                return response, negotiation.trying
            if error.code in ("model_overflow", "model_too_large") and negotiation.cap_budget():
                continue
            words = complaint(response.status, response.body)
            if words is None or not negotiation.give_way(words):
                if error.code == "model_too_large":
                    self.window //= 2
                raise error


def is_a_context_size(tokens: int) -> bool:
    return tokens >= 2047 and 1 in (tokens.bit_count(), (tokens + 1).bit_count())


def read_too_little(messages: Sequence[ChatMessage], tokens_read: int) -> bool:
    least = sum(len(_LEAST_TOKEN.findall(message["content"])) for message in messages)
    # A handful of tokens is a server that does not count, not a context.
    return 1000 <= tokens_read < 0.9 * least
