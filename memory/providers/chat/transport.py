"""One HTTP exchange with the server."""

import json
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from memory.providers.errors import ModelError

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 5
LARGEST_REPLY = 5_000_000

# Below this level they log the server's status line, its headers and bytes that they could not parse.
for _library in ("httpx2", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.WARNING)


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: Any = field(repr=False)
    """Parsed, or as text where it is not JSON."""


def post(base_url: str, body: dict[str, Any], deadline: float) -> Response:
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


def _exchange(base_url: str, key: str, body: dict[str, Any], deadline: float) -> Response | str:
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
            return Response(response.status_code, response.headers, _parsed(content))
    except openai.APIStatusError as error:
        return Response(error.status_code, error.response.headers, error.body)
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
