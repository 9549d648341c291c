"""Each number that the person says, with the words around it from the nearest outward."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from consolidation.learners.builtin.units import Unit
from memory.language.dates import find_dates
from memory.language.quantities import CLOCK, THOUSANDS, Quantity, find_quantities
from memory.text.spans import Span

_TIME_OF_DAY = re.compile(r"\b(?:(?<!\bin )at|by|until|till|before|after|since) $", re.IGNORECASE)
_BREAK = re.compile(r"[,;]| (?:and|but|so|plus|then)\b", re.IGNORECASE)


@dataclass(eq=False)
class Candidate:
    unit: Unit
    quantity: Quantity
    piece: Span
    """The part of the clause that is this number's and not another's."""
    earlier: Sequence[Unit]
    """The rest of the reply, nearest first."""
    later: Sequence[Unit]
    is_first: bool
    """Of the numbers in the reply."""

    @property
    def clause(self) -> str:
        return self.unit.citation.quote

    @property
    def before(self) -> str:
        return self.clause[self.piece.start : self.quantity.span.start]

    @property
    def after(self) -> str:
        return self.clause[self.quantity.span.end : self.piece.end]

    @property
    def lead_and_phrase(self) -> tuple[str, str]:
        """The sentence up to the number, parted at the last comma, "and" or "so" that has words after it."""
        breaks = [gap.start() for gap in _BREAK.finditer(self.before) if self.before[gap.end() :].strip()]
        at = self.piece.start + (breaks[-1] if breaks else 0)
        same = [each.text for each in self.earlier[:1] if each.sentence == self.unit.sentence]
        return " ".join([*same, self.clause[:at]]), self.clause[at : self.quantity.span.start]

    @property
    def tail(self) -> str:
        """The words after the number, to the end of its phrase."""
        return _BREAK.split(self.after)[0]

    @property
    def questions(self) -> list[Unit]:
        """What the PAL last said, with its questions first."""
        return sorted(self.unit.prompt[:-4:-1], key=lambda sentence: not sentence.asks)


def candidates_in(own: Sequence[Unit]) -> Iterator[Candidate]:
    replies: dict[int, list[Unit]] = {}
    for unit in own:
        replies.setdefault(unit.citation.position, []).append(unit)
    for reply in replies.values():
        is_first = True
        for at, unit in enumerate(reply):
            found = _quantities(unit.citation.quote)
            for quantity, piece in zip(found, _pieces(unit.citation.quote, found), strict=False):
                yield Candidate(unit, quantity, piece, reply[:at][::-1][:4], reply[at + 1 : at + 3], is_first)
                is_first = False


def _quantities(text: str) -> list[Quantity]:
    found = [
        each
        for each in find_quantities(text)
        if each.unit != CLOCK or not _TIME_OF_DAY.search(text[: each.span.start])
    ]
    dates = [Span(p.start, p.end) for p in find_dates(text) if p.form != "slashed"] if found else []
    if any(each.unit in (CLOCK, "minutes", "hours") for each in found):
        # In "5k in 28:30", the distance only names the race.
        found = [each for each in found if each.unit not in (THOUSANDS, "km") or each.value % 1]
    return [each for each in found if each.unit or not any(map(each.span.overlaps, dates))]


def _pieces(text: str, found: Sequence[Quantity]) -> list[Span]:
    cuts = [0]
    for one, other in pairwise(found):
        gaps = [gap.start() for gap in _BREAK.finditer(text, one.span.end, other.span.start)]
        cuts.append(gaps[-1] if gaps else one.span.end)
    return [Span(start, end) for start, end in pairwise([*cuts, len(text)])]
