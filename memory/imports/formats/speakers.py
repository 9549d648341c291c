"""Telling which speaker is the person and which the PAL. Where it is unclear, the refusal asks."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from memory.errors import Refused
from memory.imports.formats.entries import ImportOptions
from memory.imports.formats.fields import WORDS

USER, ASSISTANT, DROPPED, OTHER = "user", "assistant", "dropped", "other"
ASIDE = re.compile(r" ?\(([^()]*)\)$")
ROLE_WORDS = {word: role for role, words in WORDS["speakers"].items() for word in words}

_ACCENTS = re.compile("[\u0300-\u036f\ufe0e\ufe0f]")
_MOST_SHOWN = 10


@lru_cache(maxsize=4096)
def key_of(speaker: str) -> str:
    """Equal for spellings of one name that differ in case, accents or punctuation. "Sam 🌻" is not "Sam"."""
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", speaker[:200]).casefold())
    return "".join(each for each in letters if _is_letter(each) or _is_decoration(each)) or speaker


def plain_key(speaker: str) -> str:
    """The key of the name as someone would type it: without emoji, or a remark in brackets."""
    return "".join(filter(_is_letter, key_of(ASIDE.sub("", speaker)))) or key_of(speaker)


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _is_decoration(character: str) -> bool:
    return character == "~" or unicodedata.category(character) == "So"


@lru_cache(maxsize=4096)
def known_role(speaker: str, tag: str, options: ImportOptions) -> str:
    """The role that the options or the name itself give, or ""."""
    keys = (key_of(speaker), plain_key(speaker))
    for key in keys:
        for role, names in ((USER, options.person), (ASSISTANT, options.assistant), (OTHER, options.others)):
            if key in map(key_of, names):
                return role
    if keys[1] in ROLE_WORDS:
        return ROLE_WORDS[keys[1]]
    for role, names in ((USER, (tag, options.tag_of(tag))), (ASSISTANT, (options.pal_id, options.pal_name))):
        if any(name and key_of(name) in keys for name in names):
            return role
    return ""


def assign_roles(
    speakers: Iterable[str], tag: str, options: ImportOptions, *, elsewhere: Iterable[str] = ()
) -> dict[str, str]:
    """The role of each speaker of one chat, by `key_of`. `elsewhere` are those of the tag's other chats."""
    names = {key_of(speaker): speaker for speaker in dict.fromkeys(speakers)}
    roles = _known_roles(names, tag, options)
    unknown = [key for key, role in roles.items() if not role]
    missing = {USER, ASSISTANT} - set(roles.values())
    if not unknown:
        return roles
    if USER in missing:
        if options.person:
            raise question("None of its speakers is the one named as the person.", "person", names.values())
        rivals = {key_of(name) for name in elsewhere if known_role(name, tag, options) in (USER, "")}
        if ASSISTANT in missing or len(rivals.union(unknown)) > 1:
            raise question("It is not clear which speaker is the person.", "person", names.values())
        return roles | {unknown[0]: USER}
    if options.assistant:
        return roles | dict.fromkeys(unknown, OTHER)
    if missing and len(unknown) == 1:
        return roles | {unknown[0]: ASSISTANT}
    cause = "It has more than two speakers. Say which is the PAL, and the others are left out."
    raise question(cause, "assistant", names.values())


def _known_roles(names: dict[str, str], tag: str, options: ImportOptions) -> dict[str, str]:
    """Two speakers can both pass for the person: Patient and Visitor, or "Sam" and "Sam 🌻"."""
    roles = {key: known_role(name, tag, options) for key, name in names.items()}
    chosen = set(map(key_of, options.person))
    generic = WORDS["labels"]["the_person"]
    passing = [key for key, role in roles.items() if role == USER and key not in (*chosen, *generic)]
    absent = chosen.difference(names)
    if chosen.intersection(names) or any(plain_key(names[key]) in absent for key in passing):
        roles |= {key: "" for key in passing if plain_key(names[key]) not in absent}
        passing = [key for key in passing if roles[key]]
        is_unclear = len({plain_key(names[key]) for key in passing}) < len(passing)
    else:
        is_unclear = len(passing) > 1
    if is_unclear:
        raise question("More than one speaker could be the person.", "person", names.values())
    return roles


def question(cause: str, option: str, names: Iterable[str]) -> Refused:
    return Refused(cause, field=option, speakers=list(names)[:_MOST_SHOWN])
