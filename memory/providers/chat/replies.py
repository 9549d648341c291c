"""Reading what the model wrote."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from memory.providers.errors import ModelError
from memory.text.cleaning import clean

_THINKING_OPENS = re.compile(r"\s*<(?:think|thinking|reasoning)>")
_THINKING_CLOSES = re.compile(r"</(?:think|thinking|reasoning)>")
_FENCE = re.compile(r"```(?:json)?\s*(?=\{)", re.IGNORECASE)
# Models put bare line breaks inside strings.
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Reply:
    content: str = field(repr=False)
    cut_off: bool

    def as_text(self) -> str:
        if text := clean(self._answer()).strip():
            return text
        raise ModelError("model_cut_off" if self.cut_off or self.content.strip() else "model_empty_reply")

    def as_object(self) -> dict[str, Any]:
        # As it stands first: a quote inside it may well hold a fence or the end of a think block.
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


def read(body: Any) -> Reply:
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
