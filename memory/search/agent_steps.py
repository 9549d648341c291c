"""What the retrieval agent sends to the model, and how it reads the step that comes back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Any

from memory import limits
from memory.providers.chat import ChatMessage, object_schema
from memory.providers.errors import ModelError
from memory.text.cleaning import clean, one_line

LOOK_UPS_A_ROUND = 3
LONGEST_ANSWER = 4000


_TEXT, _DAY = {"type": "string"}, {"type": ["string", "null"]}
SCHEMA = object_schema(
    notes=_TEXT,
    action={"type": "string", "enum": ["look", "answer", "unknown"]},
    searches={"type": "array", "items": object_schema(query=_TEXT, since=_DAY, until=_DAY)},
    read={"type": "array", "items": _TEXT},
    answer=_TEXT,
    cites={"type": "array", "items": _TEXT},
)


@dataclass(frozen=True)
class SearchRequest:
    query: str
    since: date | None = None
    until: date | None = None


@dataclass(frozen=True)
class Step:
    action: str
    searches: list[SearchRequest]
    read: list[str]
    answer: str
    cites: list[str]


@cache
def instructions() -> str:
    return (files(__package__) / "agent_prompt.md").read_text(encoding="utf-8")


def chat_messages(document: Mapping[str, Any]) -> list[ChatMessage]:
    """The instructions, and the data as JSON with one item to a line.

    Remembered text stays inside JSON strings, so it cannot pass for an instruction or end the data.
    """
    members = []
    for name, value in document.items():
        is_list = isinstance(value, list)
        encoded = (
            "[" + ",".join(f"\n{_encoded(item)}" for item in value) + "]" if is_list else _encoded(value)
        )
        members.append(f'"{name}": {encoded}')
    content = "{\n" + ",\n".join(members) + "\n}"
    return [ChatMessage(role="system", content=instructions()), ChatMessage(role="user", content=content)]


def _encoded(value: object) -> str:
    # JSON leaves these line breaks as they are.
    return json.dumps(value, ensure_ascii=False).translate({0x85: " ", 0x2028: " ", 0x2029: " "})


def read_step(reply: Mapping[str, Any]) -> Step:
    action, answer = reply.get("action"), reply.get("answer")
    if action not in ("look", "answer", "unknown"):
        raise ModelError("model_bad_reply")
    searches = [search for search in map(_read_search, _list(reply.get("searches"))) if search.query]
    return Step(
        action=action,
        searches=searches[:LOOK_UPS_A_ROUND],
        read=_refs(reply.get("read"))[:LOOK_UPS_A_ROUND],
        answer=_text(str(answer) if isinstance(answer, int | float) else answer, LONGEST_ANSWER),
        cites=_refs(reply.get("cites")),
    )


def _read_search(given: Any) -> SearchRequest:
    fields = given if isinstance(given, dict) else {"query": given}
    query = _text(fields.get("query"), limits.QUERY_CHARACTERS)
    return SearchRequest(query, _day(fields.get("since")), _day(fields.get("until")))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _refs(value: Any) -> list[str]:
    return list(dict.fromkeys(ref.strip().lower() for ref in _list(value) if isinstance(ref, str)))


def _text(value: Any, limit: int) -> str:
    return one_line(clean(value))[:limit] if isinstance(value, str) else ""


def _day(value: Any) -> date | None:
    try:
        day = date.fromisoformat(value[:10])
    except (TypeError, ValueError, KeyError):
        return None
    return day if 1900 <= day.year < 2200 else None
