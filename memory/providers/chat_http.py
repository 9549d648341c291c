"""One HTTP exchange with the model's server, and reading the reply or the error in its response.

The server's error messages may quote the transcript, so only an error code leaves this module.
"""

import json
import logging
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from django.conf import settings

from memory.providers.errors import ModelError
from memory.text.cleaning import clean

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 5
LARGEST_REPLY = 5_000_000

# Below WARNING, these libraries log the server's status line, headers and unparsed bytes.
for _library in ("httpx2", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.WARNING)

LONGEST_WAIT = 24 * 3600

_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|insufficient credit")
_REJECTIONS = {
    "model_overflow": re.compile(
        r"context[ _](?:length|size|window)|maximum model length|(?:prompt|input) is too long|too many tokens"
    ),
    "model_refused": re.compile(r"content_filter|content.policy|content management|moderation|flagged"),
    "model_not_found": re.compile(r"model_not_found|invalid.model|not a valid model|unknown.model"),
    "model_key_refused": re.compile(r"invalid.api.key|api key not valid|incorrect api key"),
}
_BY_STATUS = {
    400: "model_request_rejected",
    401: "model_key_refused",
    402: "model_no_credit",
    403: "model_key_refused",
    404: "model_not_found",
    405: "model_wrong_address",
    408: "model_timeout",
    409: "model_server_error",
    413: "model_overflow",
    429: "model_rate_limited",
    504: "model_timeout",
}
_ABOUT_PARAMETERS = re.compile(r"response_format|json.schema|grammar|system role|requested parameters")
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
    if base_url and not base_url.lower().startswith(("http://", "https://")):
        raise ModelError("model_wrong_address")
    # The SDK insists on a key, which local servers ignore.
    outcome = _exchange(base_url or OPENAI_URL, key or "none", body, deadline)
    if isinstance(outcome, str):
        # Raised out here so that the SDK's exception, which holds request and reply, is not its context.
        raise ModelError(outcome)
    return outcome


def _exchange(base_url: str, key: str, body: dict[str, Any], deadline: float) -> ChatResponse | str:
    """The response, or the code of what went wrong."""
    # Slow to import, and a process with no model never needs them.
    import httpx2
    import openai

    seconds = deadline - time.monotonic()
    if seconds <= 0:
        return "model_timeout"
    timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
    try:
        with (
            openai.OpenAI(base_url=base_url, api_key=key, max_retries=0, timeout=timeout) as client,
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
    code = _error_code(response)
    return ModelError(code, retry_after=_retry_after(response.headers)) if code else None


def complaint_in(response: ChatResponse) -> str | None:
    """What the server has against the request's parameters, if that may be why it failed."""
    code, words = _error_code(response), _error_text(response.body)
    if code == "model_request_rejected":
        return words
    unclear = code in ("model_server_error", "model_not_found", "model_failed_midway")
    return words if unclear and _ABOUT_PARAMETERS.search(words) else None


def _error_code(response: ChatResponse) -> str | None:
    status, body = response.status, response.body
    if status < 300:
        if isinstance(body, str) and body.lstrip().startswith("<"):
            return "model_wrong_address"
        if not _error(body):
            return None
        # OpenRouter has sent its 200 by the time that generation fails, and puts the real status inside.
        inner = _error(body).get("code")
        status = inner if inner in (401, 402, 429) else status
    words = _error_text(body)
    if _NO_CREDIT.search(words):
        return "model_no_credit"
    if status not in (401, 429):
        for code, pattern in _REJECTIONS.items():
            if pattern.search(words):
                return code
    if status < 400:
        return "model_failed_midway" if status < 300 else "model_wrong_address"
    return _BY_STATUS.get(status, "model_server_error" if status >= 500 else "model_request_rejected")


def _error(body: Any) -> dict[str, Any]:
    if not isinstance(body, dict):
        return {}
    choices = body.get("choices")
    first = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    error = body.get("error") or first.get("error") or (first.get("finish_reason") == "error")
    return error if isinstance(error, dict) else {"message": error} if error else {}


def _error_text(body: Any) -> str:
    error = _error(body) or body
    if isinstance(error, dict) and "message" in error:
        error = " ".join(str(error.get(part) or "") for part in ("param", "code", "type", "message"))
    # Only the start: further on, a server may echo the transcript, whose words could match an error.
    return str(error)[:400].lower()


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

    def as_text(self) -> str:
        if text := clean(self._answer()).strip():
            return text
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
    return Reply(content if isinstance(content, str) else "", choice.get("finish_reason") == "length")


def tokens_used(body: Any) -> tuple[int, int]:
    """Input and output, or zeros from a server that does not say."""
    usage = body.get("usage") if isinstance(body, dict) else None

    def count(name: str) -> int:
        value = usage.get(name) if isinstance(usage, dict) else None
        return value if isinstance(value, int) and 0 < value < 100_000_000 else 0

    return count("prompt_tokens"), count("completion_tokens")


def _object_at(text: str, start: int) -> dict[str, Any] | None:
    try:
        found = _DECODER.raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None
