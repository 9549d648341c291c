"""A context under construction: lines under headings, and what is left of the token budget."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from memory.text.tokens import count_tokens


@dataclass(frozen=True)
class Line:
    heading: str
    text: str
    kind: Literal["pin", "fact", "event", "turn", "rule"] = "rule"
    id: UUID | int | None = None
    store_id: UUID | None = None
    sort: float = 0.0
    """Lines are chosen best first, and shown in this order."""


class Draft:
    # So many lines in a row that do not fit, and a search for a shorter one is given up.
    PATIENCE = 4

    def __init__(self, budget: int) -> None:
        self.left = budget
        self.lines: dict[object, Line] = {}
        self._headings: set[str] = set()

    def require(self, lines: Iterable[Line]) -> None:
        """Lines that are never cut, and so are outside the budget."""
        for line in lines:
            self._put(line)

    def offer(self, lines: Iterable[Line], share: float = 1.0) -> list[Line]:
        """Add lines, in order, within a share of what is left. A line replaces an earlier one of its item."""
        floor, misses, added = self.left * (1 - share), 0, []
        for line in lines:
            earlier = self.lines.get(_key(line))
            if earlier == line:
                continue
            cost = _cost(line) - (_cost(earlier) if earlier else 0)
            if line.heading not in self._headings:
                cost += count_tokens(line.heading) + 4
            if self.left - cost >= floor:
                self.left, misses = self.left - cost, 0
                self._put(line)
                added.append(line)
            elif (misses := misses + 1) == self.PATIENCE:
                break
        return added

    def render(self, opening: str, order: Sequence[str]) -> str:
        under: dict[str, list[Line]] = {heading: [] for heading in order}
        for line in self.lines.values():
            under.setdefault(line.heading, []).append(line)
        sections = (
            "\n".join([f"## {heading}", *(f"- {line.text}" for line in sorted(lines, key=lambda x: x.sort))])
            for heading, lines in under.items()
            if lines
        )
        return "\n\n".join([opening, *sections])

    def _put(self, line: Line) -> None:
        self.lines[_key(line)] = line
        self._headings.add(line.heading)


def _key(line: Line) -> object:
    return (line.kind, line.id or line.text)


def _cost(line: Line) -> int:
    return count_tokens(line.text) + 2
