"""Telling which speaker is the person and which the PAL."""

from collections.abc import Iterable

from memory.errors import Refused
from memory.imports.formats.entries import ImportOptions
from memory.imports.formats.fields import WORDS, bare

USER, ASSISTANT, DROPPED, OTHER = "user", "assistant", "dropped", "other"

_ROLES = {word: role for role, words in WORDS["speakers"].items() for word in words}
_MOST_SHOWN = 10


def key_of(speaker: str) -> str:
    return bare(speaker) or speaker


def known_role(speaker: str, tag: str, options: ImportOptions) -> str:
    """The role that the options or the name itself give, or ""."""
    key = key_of(speaker)
    for role, names in ((USER, options.person), (ASSISTANT, options.assistant)):
        if key in map(key_of, names):
            return role
    if key in _ROLES:
        return _ROLES[key]
    if key and key == key_of(tag):
        return USER
    return ASSISTANT if key and key in (key_of(options.pal_id), key_of(options.pal_name)) else ""


def assign_roles(speakers: Iterable[str], tag: str, options: ImportOptions) -> dict[str, str]:
    """The role of each speaker of one conversation, by `key_of`."""
    names = {key_of(speaker): speaker for speaker in dict.fromkeys(speakers)}
    roles = {key: known_role(name, tag, options) for key, name in names.items()}
    unknown = [key for key, role in roles.items() if not role]
    missing = {USER, ASSISTANT} - set(roles.values())
    shown = list(names.values())[:_MOST_SHOWN]
    if not unknown:
        return roles
    if USER in missing and options.person:
        raise Refused("None of its speakers is the one named as the person.", field="person", speakers=shown)
    if len(unknown) == len(missing) == 1:
        return roles | {unknown[0]: missing.pop()}
    if USER in missing:
        raise Refused("It is not clear which speaker is the person.", field="person", speakers=shown)
    if options.assistant and not missing:
        return roles | dict.fromkeys(unknown, OTHER)
    raise Refused(
        "It has more than two speakers. Say which is the PAL, and the others are left out.",
        field="assistant",
        speakers=shown,
    )
