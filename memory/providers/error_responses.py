"""Telling from a server's response what went wrong.

The server's messages may quote the transcript, so only a code may be shown or logged.
"""

import json
import re
from contextlib import suppress
from typing import Any

# What providers say when the status alone would mislead: the code, the words, and whose they are.
# The first match counts. docs/models.md lists what each provider needs.
_ANY_STATUS = (
    ("model_rate_limited", r"openrouter_in_flight_budget"),  # OpenRouter, as a 402 that passes
    ("model_rate_limited", r"upstream_provider_shared_pool"),  # OpenRouter, whose own quota it is
    ("model_no_credit", r"insufficient_quota|billing_(?:hard_limit|not_active)"),  # OpenAI, as a 429 or 400
    ("model_no_credit", r"credit balance|reached your [\w ]*usage limit"),  # Anthropic, as a 400
    ("model_no_credit", r"insufficient (?:credit|balance)|key limit exceeded"),  # OpenRouter, DeepSeek
    ("model_too_large", r"request too large for"),  # OpenAI, as a 429 that never passes; Groq, as a 413
)
_REJECTIONS = (
    ("model_overflow", r"context[ _](?:length|size|window)|maximum model length"),
    ("model_overflow", r"(?:prompt|input) is too long|too many tokens"),
    ("model_refused", r"content_filter|content.policy|content management|moderation|flagged"),
    ("model_no_route", r"no endpoints (?:found|available) (?:that|matching)"),  # OpenRouter, as a 404
    ("model_not_found", r"model_not_found|invalid.model|not a valid model|unknown.model"),
    ("model_key_refused", r"invalid.api.key|api key not valid|incorrect api key"),  # Gemini, as a 400
    ("model_wrong_address", r"404\s+resource not found|api.version (?:is )?not supported"),  # Azure
    ("model_wrong_address", r"model \S+ is enabled only for api versions"),  # Azure
)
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
_UNCLEAR = ("model_server_error", "model_not_found", "model_no_route", "model_failed_midway")
_ABOUT_PARAMETERS = re.compile(r"response_format|json.schema|grammar|system role|requested parameters")


def error_code(status: int, body: Any) -> str | None:
    """None for a success."""
    if status < 300:
        if isinstance(body, str) and body.lstrip().startswith("<"):
            return "model_wrong_address"
        if not _error(body):
            return None
        # OpenRouter has sent its 200 by the time that generation fails, and puts the real status inside.
        inner = _error(body).get("code")
        status = inner if inner in (400, 401, 402, 408, 429) else status
    words = _error_text(body)
    for code, pattern in _ANY_STATUS if status in (401, 429) else _ANY_STATUS + _REJECTIONS:
        if re.search(pattern, words):
            return code
    if status < 400:
        return "model_failed_midway" if status < 300 else "model_wrong_address"
    return _BY_STATUS.get(status, "model_server_error" if status >= 500 else "model_request_rejected")


def complaint(status: int, body: Any) -> str | None:
    """What the server has against the request's parameters, if that may be why it failed."""
    code, words = error_code(status, body), _error_text(body)
    if code == "model_request_rejected" or (code in _UNCLEAR and _ABOUT_PARAMETERS.search(words)):
        return words
    return None


def _error(body: Any) -> dict[str, Any]:
    if not isinstance(body, dict):
        return {}
    choices = body.get("choices")
    first = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    error = body.get("error") or first.get("error") or (first.get("finish_reason") == "error")
    return error if isinstance(error, dict) else {"message": error} if error else {}


def _error_text(body: Any) -> str:
    error = _error(body) or body
    metadata = error.get("metadata") if isinstance(error, dict) else None
    if not isinstance(metadata, dict):
        return _opening(error)
    # OpenRouter says "Provider returned error", and passes on the provider's own response in `raw`.
    raw = metadata.get("raw") or ""
    with suppress(TypeError, ValueError, RecursionError):
        raw = json.loads(raw)
    return " ".join(map(_opening, (error, metadata.get("limit_source") or "", _error(raw) or raw)))


def _opening(error: Any) -> str:
    if isinstance(error, dict) and "message" in error:
        error = " ".join(str(error.get(part) or "") for part in ("param", "code", "type", "message"))
    # Only the start: further on, a server may echo the transcript, whose words could match an error.
    return str(error)[:400].lower()
