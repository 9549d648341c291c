"""Fitting lines into a context's token budget."""

from collections.abc import Iterable, Sequence

from memory.context.lines import ContextLine
from memory.text.token_count import count_tokens


class ContextBuilder:
    """A context under construction: lines under headings, and what is left of the token budget."""

    # After this many lines in a row that do not fit, `offer` stops looking for a shorter one.
    PATIENCE = 4

    def __init__(self, budget: int) -> None:
        self.left = budget
        self.lines: dict[object, ContextLine] = {}
        self._headings: set[str] = set()
        self._settled: set[object] = set()

    def require(self, lines: Iterable[ContextLine]) -> None:
        """Add lines that must always appear. They do not count against the budget."""
        for line in lines:
            self._put(line)

    def offer(self, lines: Iterable[ContextLine], share: float = 1.0) -> list[ContextLine]:
        """Add lines, in order, within a share of what is left. A line replaces an earlier one of its item."""
        floor, misses, added = self.left * (1 - share), 0, []
        for line in lines:
            earlier = self.lines.get(_key(line))
            if earlier == line or line.id in self._settled:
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

    def settle(self, ids: Iterable[object]) -> None:
        """From now on, no line is added or replaced for these items."""
        self._settled.update(ids)

    def render(self, opening: str, order: Sequence[str]) -> str:
        under: dict[str, list[ContextLine]] = {heading: [] for heading in order}
        for line in self.lines.values():
            under.setdefault(line.heading, []).append(line)
        sections = (
            "\n".join([f"## {heading}", *(f"- {line.text}" for line in sorted(lines, key=lambda x: x.sort))])
            for heading, lines in under.items()
            if lines
        )
        return "\n\n".join([opening, *sections])

    def _put(self, line: ContextLine) -> None:
        self.lines[_key(line)] = line
        self._headings.add(line.heading)


def _key(line: ContextLine) -> object:
    return (line.kind, line.id or line.text)


def _cost(line: ContextLine) -> int:
    return count_tokens(line.text) + 2
