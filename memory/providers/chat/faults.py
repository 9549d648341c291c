"""Telling from a response what went wrong. The server's words are read here and go no further."""

import re
import time
from collections.abc import Mapping, Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import regex

from memory.providers.chat.dialect import Message
from memory.providers.chat.transport import Response
from memory.providers.errors import ModelError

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
# Tokenizers split text at least this finely before they look at their vocabularies.
_LEAST_TOKEN = regex.compile(r"[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}{1,3}|[^\s\p{L}\p{N}]+")


def error_in(response: Response) -> ModelError | None:
    code = _code(response)
    return ModelError(code, retry_after=_retry_after(response.headers)) if code else None


def complaint_in(response: Response) -> str | None:
    """What the server has against the request's parameters, if that may be why it failed."""
    code, words = _code(response), _words(response.body)
    if code == "model_request_rejected":
        return words
    unclear = code in ("model_server_error", "model_not_found", "model_failed_midway")
    return words if unclear and _ABOUT_PARAMETERS.search(words) else None


def is_a_context_size(tokens: int) -> bool:
    return tokens >= 2047 and 1 in (tokens.bit_count(), (tokens + 1).bit_count())


def read_too_little(messages: Sequence[Message], tokens_read: int) -> bool:
    least = sum(len(_LEAST_TOKEN.findall(message["content"])) for message in messages)
    # A handful of tokens is a server that does not count, not a context.
    return 1000 <= tokens_read < 0.9 * least


def _code(response: Response) -> str | None:
    status, body = response.status, response.body
    if status < 300:
        if isinstance(body, str) and body.lstrip().startswith("<"):
            return "model_wrong_address"
        if not _error(body):
            return None
        # OpenRouter has sent its 200 by the time that generation fails, and puts the real status inside.
        inner = _error(body).get("code")
        status = inner if inner in (401, 402, 429) else status
    words = _words(body)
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


def _words(body: Any) -> str:
    error = _error(body) or body
    if isinstance(error, dict) and "message" in error:
        error = " ".join(str(error.get(part) or "") for part in ("param", "code", "type", "message"))
    # The cause comes first. Further on there may be a copy of the transcript, with any words in it.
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
