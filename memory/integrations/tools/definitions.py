"""The tools, in the shape that each kind of client takes."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from memory.roles import Role

WORDS = tomllib.loads((files("memory.integrations.tools") / "tools.toml").read_text(encoding="utf-8"))

Definition = dict[str, Any]


def for_openai(role: Role) -> list[Definition]:
    return [{"type": "function", "function": tool} for tool in _tools(role, "parameters")]


def for_openai_responses(role: Role) -> list[Definition]:
    # Responses would otherwise make the optional arguments required.
    return [{"type": "function", **tool, "strict": False} for tool in _tools(role, "parameters")]


def for_anthropic(role: Role) -> list[Definition]:
    return list(_tools(role, "input_schema"))


def for_mcp(role: Role) -> list[Definition]:
    tools = _tools(role, "inputSchema", mcp=True)
    return [tool | {"annotations": WORDS["tools"][tool["name"]]["annotations"]} for tool in tools]


def _tools(role: Role, schema_name: str, *, mcp: bool = False) -> Iterator[Definition]:
    for name, tool in WORDS["tools"].items():
        if mcp or not tool.get("mcp_only"):
            schema = _with_sections(tool["parameters"], role)
            yield {"name": name, "description": tool["description"], schema_name: schema}


def _with_sections(schema: Definition, role: Role) -> Definition:
    properties = schema["properties"]
    if "section" not in properties:
        return schema
    section = properties["section"] | {"enum": [each.key for each in role.sections]}
    return schema | {"properties": properties | {"section": section}}
