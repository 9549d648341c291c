"""The messages that the model is sent: instructions from the prompt files, and everything else as JSON."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

from memory.providers.chat import ChatMessage
from memory.roles import Role
from memory.text.cleaning import clean, one_line
from memory.text.tokens import count_tokens

Item = dict[str, Any]


@cache
def prompt(name: str) -> str:
    return (files(__package__) / "prompts" / f"{name}.md").read_text(encoding="utf-8")


def learning_instructions(role: Role, *, for_group: bool) -> str:
    instructions = Template(prompt("learn")).substitute(role=_described(role))
    return instructions + prompt("group") if for_group else instructions


def _described(role: Role) -> str:
    lists = {
        "Sections, by key": [f"{s.key}: {s.title}. {s.description}" for s in role.sections],
        "Keep above all": role.keep,
        "Never keep, in any list": role.never_keep,
    }
    lines = [f"Objective: {one_line(role.objective)}"]
    for heading, entries in lists.items():
        lines += [f"{heading}:", *(f"- {one_line(entry)}" for entry in entries)] if entries else []
    return "\n".join(lines)


def messages(instructions: str, lists: Mapping[str, Sequence[object]]) -> list[ChatMessage]:
    """With one item to a line. Inside a JSON string, nobody's words can start a line or end the data."""
    members = []
    for name, items in lists.items():
        lines = ",".join(f"\n{_encoded(item)}" for item in items)
        members.append(f'"{name}": [{lines}]')
    document = "{\n" + ",\n".join(members) + "\n}"
    return [ChatMessage(role="system", content=instructions), ChatMessage(role="user", content=document)]


def cost(item: object) -> int:
    """The tokens that an item adds to the document."""
    return count_tokens(_encoded(item)) + 2


def _encoded(item: object) -> str:
    line = clean(json.dumps(item, ensure_ascii=False))
    # JSON leaves these line breaks as they are.
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
