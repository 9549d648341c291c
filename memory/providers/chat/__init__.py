"""The configured language model, on any OpenAI-compatible server. Every failure is a ModelError."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from django.conf import settings

from memory.providers.chat import faults, replies, transport
from memory.providers.chat.dialect import Dialect, Message, Request
from memory.providers.errors import ModelError

__all__ = ["ChatModel", "Message", "Tally", "forget_dialects"]

_dialects: dict[tuple[str, str], Dialect] = {}


class Meter(Protocol):
    calls: int
    input_tokens: int
    output_tokens: int


@dataclass
class Tally:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


def forget_dialects() -> None:
    _dialects.clear()


class ChatModel:
    """Makes no second try after a failure, which is the caller's to schedule.

    It does ask again without a parameter that the server refuses. `timeout`, in seconds, covers that too.
    """

    def __init__(self, usage: Meter | None = None) -> None:
        self.name: str = settings.MODEL
        self.window: int = settings.MODEL_WINDOW
        """In tokens. It shrinks when the server turns out to read less."""
        self.usage = usage or Tally()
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
        messages: Sequence[Message],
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
        request = Request(self.name, messages, max_tokens or self.reply_tokens, schema, name)
        return self._complete(request, timeout).as_object()

    def text(
        self, messages: Sequence[Message], *, max_tokens: int | None = None, timeout: float | None = None
    ) -> str:
        """The reply without its thinking. One that ran out of tokens is given as far as it got."""
        return self._complete(
            Request(self.name, messages, max_tokens or self.reply_tokens), timeout
        ).as_text()

    def _complete(self, request: Request, timeout: float | None) -> replies.Reply:
        if not self.name:
            raise ModelError("model_not_configured")
        deadline = time.monotonic() + (settings.MODEL_TIMEOUT if timeout is None else timeout)
        response = self._negotiate(request, deadline)
        tokens_read = replies.tokens_used(response.body)[0]
        if self._was_truncated(request, tokens_read, deadline):
            self.window = min(self.window, tokens_read)
            raise ModelError("model_truncated")
        return replies.read(response.body)

    def _was_truncated(self, request: Request, tokens_read: int, deadline: float) -> bool:
        """Ollama drops what does not fit its context and reports no error, only how much it read."""
        if faults.read_too_little(request.messages, tokens_read):
            return True
        if not faults.is_a_context_size(tokens_read):
            return False
        # Chance, or a full context? A longer request tells: only a full one stays at the same count.
        *earlier, last = request.messages
        padded = Message(role=last["role"], content=last["content"] + " ." * 20)
        longer = self._negotiate(replace(request, messages=[*earlier, padded], max_tokens=16), deadline)
        return replies.tokens_used(longer.body)[0] == tokens_read

    def _negotiate(self, request: Request, deadline: float) -> transport.Response:
        dialect = self.dialect
        while True:
            self.usage.calls += 1
            response = transport.post(self._base_url, dialect.body(request), deadline)
            input_tokens, output_tokens = replies.tokens_used(response.body)
            self.usage.input_tokens += input_tokens
            self.usage.output_tokens += output_tokens
            complaint = faults.complaint_in(response)
            plainer = None if complaint is None else dialect.plainer(request, complaint)
            if plainer is None:
                break
            dialect = plainer
        if error := faults.error_in(response):
            raise error
        # Only what worked is remembered: one bad request must not cost every later one its schema.
        _dialects[self._base_url, self.name] = dialect
        return response
