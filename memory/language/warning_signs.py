"""Pieces of words, in many languages, that mark an allergy, a condition or an injury."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files

_LISTED = tomllib.loads((files(__package__) / "warning_signs.toml").read_text(encoding="utf-8"))
_SIGNS = {name: [piece.replace("_", " ") for piece in listed.split()] for name, listed in _LISTED.items()}

WARNING_SIGNS = [piece for pieces in _SIGNS.values() for piece in pieces]
"""An index of turns is built on them, so a change needs a migration."""


def tells_of_an_allergy(text: str) -> bool:
    return has_any(text, _SIGNS["allergy"])


def has_any(text: str, pieces: Iterable[str]) -> bool:
    return any(map(text.lower().__contains__, pieces))
