"""Joining a line to the next, where a word may have been broken between them."""

import re

from wordfreq import zipf_frequency

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(r"([^\W\d_]+)[-‐]$")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_ADDRESS = re.compile(r"(?:://|www\.)\S*[/_=-]$|https?:$")
_MOST_WORDS = 50_000
_KNOWN, _COMMON = 1.5, 3.3


class LineJoiner:
    """Goes by how the document spells a word elsewhere, and failing that by how English does."""

    def __init__(self) -> None:
        self._words: set[str] = set()

    def learn(self, text: str) -> None:
        if len(self._words) < _MOST_WORDS:
            self._words.update(_WORD.findall(text.lower()))

    def join(self, text: str, line: str) -> str:
        end = text[-200:]
        if not text or end.endswith("\xad") or _ADDRESS.search(end):
            return text + line
        if (broken := _BROKEN.search(end[-40:])) and (rest := _WORD.match(line)):
            if rest[0] in ("and", "or", "und", "oder") and broken[1].lower() + rest[0] not in self._words:
                # As in "pre- and post-sale", but not "col-or".
                return f"{text} {line}" if _frequency(broken[1] + rest[0]) < _KNOWN else text[:-1] + line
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
        whole, parts = _frequency(start + rest), min(_frequency(start), _frequency(rest))
        # "longterm" is found too, but far less often than its parts.
        return (
            min(len(start), len(rest)) > 2 and parts >= _COMMON and whole < max(_KNOWN, min(parts - 2.2, 3))
        )


def _frequency(word: str) -> float:
    return zipf_frequency(word, "en")
