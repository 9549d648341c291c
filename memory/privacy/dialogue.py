"""What the detectors share: the lines of a conversation, and how one statement leans on another."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from memory.language.clauses import clauses
from memory.language.terms import stem, words
from memory.text.spans import Span, merge

Line = tuple[str, str]
"""A role, "user" or "assistant", and what was said."""

USER = "user"


@cache
def data(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def word_list(file: str, name: str) -> frozenset[str]:
    return frozenset(data(file)[name].split())


@cache
def pattern(file: str, name: str) -> re.Pattern[str]:
    """A regular expression from a data file's [patterns], matched whatever the case.

    There, <name> stands for another pattern, a space for white space, and an apostrophe for a straight
    one, a curly one or none. Line breaks are ignored.
    """
    patterns = data(file)["patterns"]
    source = patterns[name]
    while (
        expanded := re.sub(r"(?<!\?P)<([a-z_]+)>", lambda part: f"(?:{patterns[part[1]]})", source)
    ) != source:
        source = expanded
    source = source.replace("\n", "").replace("'", "['’]?").replace(" ", r"(?:\s{1,3})")
    return re.compile(source, re.IGNORECASE)


@cache
def _stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, word_list("mentions", name)))


def listed(word: str, name: str) -> bool:
    return stem(word) in _stems(name)


def is_verb(word: str) -> bool:
    return (
        word in word_list("mentions", "auxiliaries") or listed(word, "light_verbs") or listed(word, "verbs")
    )


_JOINT = re.compile(r",?\s{1,3}(?:and|but)\s{1,3}(?=([a-z']{1,20})\s{1,3}\w)|[，；]")


def statements(text: str) -> Iterator[Span]:
    """The clauses, with two things said of one subject apart: "keeps bees" and "can't eat gluten"."""
    for clause in clauses(text):
        start = clause.start
        for joint in _JOINT.finditer(text, clause.start, clause.end):
            if start < joint.start() and joint.end() < clause.end and (joint[1] is None or is_verb(joint[1])):
                yield Span(start, joint.start())
                start = joint.end()
        yield Span(start, clause.end)


def replies_to(lines: Sequence[Line], index: int) -> range:
    """The PAL's lines between this line and the person's next."""
    end = index + 1
    while end < len(lines) and lines[end][0] != USER:
        end += 1
    return range(index + 1, end)


_EMPTY_IT = re.compile(
    r"\bit(?:['’]?s| is| was)\s+(?:raining|snowing|sunny|time|my|(?:nice|good|great) to (?:meet|see|talk))\b"
    r"|\b(?:got it|that said|that['’]?s all|this (?:week|weekend|morning|evening|month|year))\b",
    re.IGNORECASE,
)


def changes_subject(text: str) -> bool:
    opening = f" {' '.join(words(text[:60])[:5])} "
    return any(f" {phrase} " in opening for phrase in data("dialogue")["new_subject"])


def refers_back(text: str) -> bool:
    """Whether a clause opens by pointing at what was just said: "It started last May"."""
    said = [word.partition("'")[0] for word in words(_EMPTY_IT.sub("", text[:200]))]
    said = [word for word in said if word not in word_list("dialogue", "fillers")]
    if not said or changes_subject(text):
        return False
    if said[0] in word_list("dialogue", "pointing_openers"):
        return True
    return not word_list("dialogue", "pronouns").isdisjoint(said if len(said) <= 9 else said[:5])


def tidy(found: Mapping[int, Iterable[Span]]) -> dict[int, list[Span]]:
    """Merged spans by line, in order, without the lines that have none."""
    return {index: spans for index in sorted(found) if (spans := merge(found[index]))}
