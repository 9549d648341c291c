"""What a PAL is for, and so what it keeps. Presets are the TOML files beside this module."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

PRESET_NAMES = (
    "general",
    "tutor",
    "coach",
    "patient_education",
    "support",
    "sales",
    "interviewer",
    "companion",
)
RETENTION = ("transcript_days", "memory_days")
OVERRIDABLE = ("objective", "sections", "keep", "never_keep", "guardrails", *RETENTION)


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    description: str = ""
    weight: float = 1.0
    """How far up its facts rank when the budget is tight, from 0 to 2."""
    own_title: str = ""
    """The heading that the person sees in the memory center, where `title` would speak of them."""


@dataclass(frozen=True)
class Role:
    name: str
    title: str
    objective: str
    sections: tuple[Section, ...]
    keep: tuple[str, ...]
    never_keep: tuple[str, ...]
    guardrails: tuple[str, ...]
    transcript_days: int | None
    """None keeps transcripts until they are deleted; 0 keeps none once it is learned from."""
    memory_days: int | None

    @property
    def keys(self) -> list[str]:
        return [section.key for section in self.sections]

    @property
    def teaches(self) -> bool:
        """Whether its learners keep attempts at skills."""
        return self.name == "tutor" or "practice" in self.keys

    def section(self, key: str) -> Section:
        """The role's section, else the common one: facts outlive a change of role."""
        for section in (*self.sections, *preset("general").sections):
            if section.key == key:
                return section
        return Section(key, key.replace("_", " ").capitalize())


@cache
def preset(name: str) -> Role:
    data = _read(name)
    # A preset lists its sections in order, and says only how each differs from the general role's.
    common = {section["key"]: section for section in _read("general")["sections"]}
    return Role(
        name=name,
        title=data["title"],
        objective=data["objective"],
        sections=tuple(Section(**common.get(section["key"], {}) | section) for section in data["sections"]),
        keep=tuple(data.get("keep", ())),
        never_keep=tuple(data.get("never_keep", ())),
        guardrails=tuple(data.get("guardrails", ())),
        transcript_days=data.get("transcript_days"),
        memory_days=data.get("memory_days"),
    )


def build_role(name: str, overrides: Mapping[str, Any]) -> Role:
    """A preset with a developer's own parts in place of its own."""
    parts: dict[str, Any] = {
        part: tuple(value) if isinstance(value, list) else value for part, value in overrides.items()
    }
    if "sections" in parts:
        parts["sections"] = tuple(Section(**section) for section in overrides["sections"])
    return replace(preset(name), **parts)


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / "presets" / f"{name}.toml").read_text(encoding="utf-8"))
