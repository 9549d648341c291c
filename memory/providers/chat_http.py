"""One HTTP exchange with the model's server, and reading the reply or the error in its response.

The server's error messages may quote the transcript, so only an error code leaves this module.
"""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from django.conf import settings

from memory.providers.address import Address
from memory.providers.error_responses import error_code
from memory.providers.errors import ModelError
from memory.text.cleaning import clean

CONNECT_SECONDS = 5
LARGEST_REPLY = 5_000_000
LONGEST_WAIT = 24 * 3600

_SECONDS = re.compile(r"\d{1,12}(?:\.\d+)?", re.ASCII)

_THINKING_OPENS = re.compile(r"\s*<(?:think|thinking|reasoning)>")
_THINKING_CLOSES = re.compile(r"</(?:think|thinking|reasoning)>")
_FENCE = re.compile(r"```(?:json)?\s*(?=\{)", re.IGNORECASE)
# Models put bare line breaks inside strings.
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class ChatResponse:
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: Any = field(repr=False)
    """Parsed, or as text where it is not JSON."""


def post(base_url: str, body: dict[str, Any], deadline: float) -> ChatResponse:
    key = settings.OPENAI_API_KEY
    if not base_url and not key:
        raise ModelError("model_key_missing")
    if not (key.isascii() and key.isprintable()):
        raise ModelError("model_key_refused")
    outcome = _exchange(base_url, key, body, deadline)
    if isinstance(outcome, str):
        # Raised out here so that the SDK's exception, which holds request and reply, is not its context.
        raise ModelError(outcome)
    return outcome


def _exchange(base_url: str, key: str, body: dict[str, Any], deadline: float) -> ChatResponse | str:
    """The response, or the code of what went wrong."""
    # Slow to import, and a process with no model never needs them.
    import httpx2
    import openai

    try:
        address = Address.parse(base_url)
    except ValueError:
        return "model_wrong_address"
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        return "model_timeout"
    timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
    try:
        with (
            address.client(key, timeout=timeout) as client,
            client.chat.completions.with_streaming_response.create(**body) as response,
        ):
            content = bytearray()
            # The timeout is for each read, and some servers keep a connection alive with blank lines.
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    return "model_timeout"
                if len(content) > LARGEST_REPLY:
                    return "model_bad_reply"
            return ChatResponse(response.status_code, response.headers, _parsed(content))
    except openai.APIStatusError as error:
        return ChatResponse(error.status_code, error.response.headers, error.body)
    except (openai.APITimeoutError, httpx2.TimeoutException) as error:
        return "model_unreachable" if isinstance(error.__cause__, httpx2.ConnectTimeout) else "model_timeout"
    except (httpx2.InvalidURL, UnicodeError):
        return "model_wrong_address"
    except (openai.OpenAIError, httpx2.HTTPError):
        return "model_unreachable"


def _parsed(content: bytearray) -> Any:
    text = content.decode(errors="replace")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def error_in(response: ChatResponse) -> ModelError | None:
    code = error_code(response.status, response.body)
    return ModelError(code, retry_after=_retry_after(response.headers)) if code else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    milliseconds, value = headers.get("retry-after-ms", ""), headers.get("retry-after", "")
    if _SECONDS.fullmatch(milliseconds):
        seconds = float(milliseconds) / 1000
    elif _SECONDS.fullmatch(value):
        seconds = float(value)
    elif (moment := parsedate_tz(value)) and moment[0] <= 9999:
        seconds = mktime_tz(moment) - time.time()
    else:
        return None
    return min(max(seconds, 0), LONGEST_WAIT)


@dataclass(frozen=True)
class Reply:
    content: str = field(repr=False)
    cut_off: bool
    reasoning_tokens: int = 0

    @property
    def reasoned(self) -> bool:
        """Whether thinking used up part of the limit on the reply."""
        return self.reasoning_tokens > 0 or self._only_thought()

    def _only_thought(self) -> bool:
        # Nothing but white space is a model that loops in JSON mode.
        return self.cut_off and not self.content.isspace() and not self._answer().strip()

    def as_text(self) -> str:
        if text := clean(self._answer()).strip():
            return text
        if self.cut_off and self.reasoned:
            raise ModelError("model_thought_too_long")
        raise ModelError("model_cut_off" if self.cut_off or self.content.strip() else "model_empty_reply")

    def as_object(self) -> dict[str, Any]:
        # Try the whole reply first: a string in valid JSON may itself hold a code fence or "</think>".
        found = _object_at(self.content.lstrip(), 0)
        if found is not None:
            return found
        answer = self.as_text()
        fence = _FENCE.search(answer)
        for start in (fence.end() if fence else -1, answer.find("{")):
            if start >= 0 and (found := _object_at(answer, start)) is not None:
                return found
        unfinished = self.cut_off or answer.count("{") > answer.count("}")
        raise ModelError("model_cut_off" if unfinished else "model_bad_reply")

    def _answer(self) -> str:
        # Some chat templates open the think block themselves, so only its end is in the reply.
        if closing := _THINKING_CLOSES.search(self.content):
            return self.content[closing.end() :]
        return "" if _THINKING_OPENS.match(self.content) else self.content


def read_reply(body: Any) -> Reply:
    choices = body.get("choices") if isinstance(body, dict) else None
    choice = choices[0] if isinstance(choices, list) and choices else None
    if not isinstance(choice, dict) or not isinstance(message := choice.get("message"), dict):
        raise ModelError("model_empty_reply" if body == "" or choices == [] else "model_bad_reply")
    if message.get("refusal") or choice.get("finish_reason") == "content_filter":
        raise ModelError("model_refused")
    content = message.get("content")
    if isinstance(content, list):
        parts = [part.get("text") for part in content if isinstance(part, dict)]
        content = "".join(part for part in parts if isinstance(part, str))
    thinking = _count(body, "usage", "completion_tokens_details", "reasoning_tokens")
    return Reply(
        content if isinstance(content, str) else "", choice.get("finish_reason") == "length", thinking
    )


def tokens_used(body: Any) -> tuple[int, int]:
    """Input and output, or zeros from a server that does not say."""
    return _count(body, "usage", "prompt_tokens"), _count(body, "usage", "completion_tokens")


def _count(value: Any, *path: str) -> int:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, int) and 0 < value < 100_000_000 else 0


def _object_at(text: str, start: int) -> dict[str, Any] | None:
    try:
        found = _DECODER.raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None
