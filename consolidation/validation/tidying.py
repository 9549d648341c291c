"""Bringing the parts of a change within bounds."""

import math

from consolidation.validation.vocabulary import entries, keys
from memory.roles import Role
from memory.text.cleaning import clean, shorten

LONGEST_TEXT = 400
LONGEST_LABEL = 60
MOST_DAYS = 3650


def note(text: str) -> str:
    return shorten(clean(text), LONGEST_TEXT).lstrip("#>*• ").removeprefix("- ")


def label(text: str) -> str:
    return shorten(clean(text), LONGEST_LABEL)


def subject(text: str) -> str:
    text = label(text)
    return "" if text.lower().removeprefix("the ") in entries("the_person") else text


def salience(value: float) -> float:
    return 0.5 if math.isnan(value) else min(1.0, max(0.0, value))


def days(value: int | None) -> int | None:
    return min(value, MOST_DAYS) if value and value > 0 else None


def section(name: str, role: Role, *, about_someone_else: bool) -> str:
    """The role's section of that name, else the one that is described most like it, else a catch-all."""
    own = [section.key for section in role.sections]
    if name in own or not own:
        return name if own else "background"
    wanted = keys(name.replace("_", " "))
    for describe in (lambda s: f"{s.key.replace('_', ' ')} {s.title}", lambda s: s.description):
        for candidate in role.sections:
            if wanted & keys(describe(candidate)):
                return candidate.key
    fallbacks = ["people", "background"] if about_someone_else else ["background"]
    return next((key for key in fallbacks if key in own), min(role.sections, key=lambda s: s.weight).key)
