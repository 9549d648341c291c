"""Joining a line to the next, where a word may have been broken between them."""

import re

from memory.language.vocabulary import commonness

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(r"([^\W\d_]+)[-‐]$")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_ADDRESS = re.compile(r"(?:https?:|www\.)\S*$")
_MOST_WORDS = 50_000
_RARE, _COMMON, _VERY_COMMON = 3.5, 3.7, 5


class LineJoiner:
    """Goes by how the document spells a word elsewhere, and failing that by how English does."""

    def __init__(self) -> None:
        self._words: set[str] = set()

    def learn(self, text: str) -> None:
        if len(self._words) < _MOST_WORDS:
            self._words.update(_WORD.findall(text.lower()))

    def join(self, text: str, line: str) -> str:
        end = text[-200:]
        if not text or end.endswith("\xad") or _breaks_address(end, line):
            return text + line
        if (broken := _BROKEN.search(end[-40:])) and (rest := _WORD.match(line)):
            # As in "pre- and post-sale", but not "col-or".
            if rest[0] in ("and", "or", "und", "oder") and not commonness(broken[1].lower() + rest[0]):
                return f"{text} {line}"
            return (text if self._has_hyphen(broken[1], rest[0].partition("-")[0]) else text[:-1]) + line
        is_attached = end[-1] in "-–—/" and end[-2:-1].strip()
        return text + ("" if is_attached or _UNSPACED_SCRIPT.match(end[-1]) else " ") + line

    def _has_hyphen(self, start: str, rest: str) -> bool:
        if f"{start}-{rest}".lower() in self._words:
            return True
        if (start + rest).lower() in self._words:
            return False
        if len(start) == 1 or (rest[0].isupper() and not start.isupper()):
            return True
        whole, parts = commonness((start + rest).lower()), min(map(commonness, (start.lower(), rest.lower())))
        # "longterm" is written too, but far less often than its parts.
        is_compound = (not whole and parts >= _COMMON) or (whole < _RARE and parts >= _VERY_COMMON)
        return is_compound and min(len(start), len(rest)) > 2


def _breaks_address(text: str, line: str) -> bool:
    if not _ADDRESS.search(text):
        return False
    rest = line.partition(" ")[0].rstrip(".,;:")
    looks_like_path = any(mark in rest for mark in "/.=#)")
    return (
        text[-1] in "_=-" or (text[-1] in "/:" and looks_like_path) or (text[-1] == "." and line[0].islower())
    )
