"""What a subject stands for: the name behind "my ex", the note behind "my address"."""

import re
from collections.abc import Iterable

from memory.language.terms import STOP_WORDS
from memory.screening.wording import MENTIONS, listed

_NAME = r"(?P<name>(?-i:[A-ZÀ-Þ][a-zß-ÿ]{1,20}))\b(?!['’](?:m|ve|d|ll)\b)"
# A note opens with its verb or with "the user". A quotation says "I" or "my", anywhere in it.
_SPEAKER = r"^(?:(?:the )?(?:user|person)(?:'s)? )?|\b(?:i|we|my) ?(?:also |just |still )?"


def gives_detail(subject: str, note: str) -> bool:
    """Whether the item gives the detail that the subject asks for, as "Works as a welder" does "my job"."""
    asked = re.sub(r"\A(?:my|our) ", "", subject.strip().lower())
    return any(
        re.fullmatch(names, asked)
        and re.search(rf"(?:{_SPEAKER})(?:{wording})\b", note.replace("’", "'"), re.IGNORECASE)
        for names, wording in MENTIONS.data["details"].items()
    )


def names_of(subject: str, texts: Iterable[str]) -> set[str]:
    """As in "my ex-wife Carla", "my ex is called Carla" and "Carla, my ex"."""
    said = [word for word in re.findall(r"\w+", subject.lower()) if word not in ("my", "our", "the")]
    if not 0 < len(said) <= 2 or not listed(said[-1], "relations"):
        return set()
    who = r"(?:my|our) " + "[ -]".join(said) + r"(?:-\w{1,12})?"
    ways = (
        rf"\b{who}(?:(?: is)? (?:called|named)|['’]?s name is)? {_NAME}",
        rf"\b{who}, {_NAME}[,.]",
        rf"\b{_NAME} is {who}[,.!]",
        rf"\b{_NAME}, {who},",
    )
    rules = [re.compile(way, re.IGNORECASE) for way in ways]
    found = {match["name"] for text in texts for rule in rules for match in rule.finditer(text)}
    return {name for name in found if name.lower() not in STOP_WORDS and not listed(name.lower(), "times")}
