"""The numbers and bullets that Word puts before paragraphs. They are not in the text, which cites them."""

import re
from typing import Any

from docx.oxml.ns import qn

_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))


def value_of(element: Any, path: str) -> str | None:
    """The `w:val` at a path such as "pPr/pStyle". "1" for a switch that is on by being there."""
    found = None if element is None else element.find("/".join(qn(f"w:{tag}") for tag in path.split("/")))
    return None if found is None else found.get(qn("w:val"), "1")


class Numbering:
    """Counts the paragraphs of each list, which must be given in the document's order."""

    def __init__(self, definitions: Any) -> None:
        shapes = {each.get(qn("w:abstractNumId")): each for each in definitions.iter(qn("w:abstractNum"))}
        self._lists: dict[str, tuple[str, dict[int, Any]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[str, dict[int, int]] = {}
        for each in definitions.iter(qn("w:num")):
            list_id, shape = each.get(qn("w:numId")), value_of(each, "abstractNumId") or ""
            levels = [*(shapes[shape].iter(qn("w:lvl")) if shape in shapes else ()), *each.iter(qn("w:lvl"))]
            self._lists[list_id] = shape, {int(level.get(qn("w:ilvl"))): level for level in levels}
            for override in each.iter(qn("w:lvlOverride")):
                if start := value_of(override, "startOverride"):
                    self._restarts[list_id, int(override.get(qn("w:ilvl")))] = int(start)

    def next_marker(self, list_id: str, depth: int) -> str:
        """Such as "- " or "2.1 ". Empty if there is no such list."""
        shape, levels = self._lists.get(list_id, ("", {}))
        if depth not in levels:
            return ""
        counts = {at: count for at, count in self._counts.get(shape, {}).items() if at <= depth}
        following = counts[depth] + 1 if depth in counts else int(value_of(levels[depth], "start") or 1)
        counts[depth] = self._restarts.pop((list_id, depth), following)
        self._counts[shape] = counts
        if value_of(levels[depth], "numFmt") == "bullet":
            return "- "

        def number(slot: re.Match[str]) -> str:
            at = int(slot[1]) - 1
            return _written(counts.get(at, 1), value_of(levels.get(at), "numFmt") or "")

        return (re.sub(r"%(\d)", number, value_of(levels[depth], "lvlText") or "") + " ").lstrip()


def _written(number: int, style: str) -> str:
    text = str(number)
    if style.endswith("Letter") and 0 < number <= 26:
        text = chr(ord("a") + number - 1)
    elif style.endswith("Roman") and 0 < number < 400:
        text = ""
        for letters, worth in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
