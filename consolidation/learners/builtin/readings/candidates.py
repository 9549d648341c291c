"""Each number that the person says, with the words around it from the nearest outward."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from consolidation.learners.builtin.english import WORDS, tokens
from consolidation.learners.builtin.units import Unit
from memory.language.dates import find_dates
from memory.language.quantities import CLOCK, THOUSANDS, Quantity, find_quantities, units_in
from memory.language.terms import STOP_WORDS
from memory.text.spans import Span

_TIME_OF_DAY = re.compile(r"\b(?:(?<!\bin )at|by|until|till|before|after|since) $", re.IGNORECASE)
_PAST_THE_HOUR = re.compile(r"\b(?:at half|(?:half|quarter) (?:past|to)) $", re.IGNORECASE)
# A time of day, a stretch of the calendar, or the start of a range such as "20-30".
_NO_AMOUNT = re.compile(r" ?[ap]\.?m\b|[ -](?:week|month|year)s?\b|-day\b| days ago\b|[-–]\d", re.IGNORECASE)
# Between a slip of the tongue and the number that was meant.
_REPAIR = re.compile(
    r"[ ,.…–—-]*(?:(?:no|sorry|wait|actually|i mean|make that|hang on|tell a lie|or rather)[ ,.…]+)+"
    r"(?:(?:say|an?|it was|it's) )?",
    re.IGNORECASE,
)
_BREAK = re.compile(r"[,;]| (?:and|but|so|plus|then)\b", re.IGNORECASE)
_UNIT_KINDS = {
    "none": ("",),
    "time": (CLOCK, "hours", "minutes", "seconds"),
    "distance": (THOUSANDS, "km", "m", "miles", "yards"),
    "money": ("£", "$", "€"),
}
_NOT_COUNTED = {*STOP_WORDS, *WORDS["times"], *WORDS["units"], *WORDS["auxiliaries"], "tops"}


class Scope(NamedTuple):
    """A place where the name of what is measured may be."""

    how: str
    text: str
    """With "¤" for the number."""
    source: Unit | None = None
    """Unless it is the number's own clause."""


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
    previous: Sequence[Unit]
    """The end of the exchange before this one, nearest first."""
    response: Sequence[Unit]
    """How the PAL's next turn begins."""
    start: int
    """Of the number in its clause, or of the slip that it puts right: "six, no, five"."""

    @property
    def span(self) -> Span:
        """Of the number, in its turn."""
        start = self.unit.citation.start or 0
        return Span(start + self.quantity.span.start, start + self.quantity.span.end)

    @property
    def unit_kind(self) -> str:
        unit = self.quantity.unit
        if unit.startswith("/") or unit == "%":
            return "rating" if unit in ("/5", "/10") else "score"
        return next((kind for kind, units in _UNIT_KINDS.items() if unit in units), "other")

    @property
    def clause(self) -> str:
        return self.unit.citation.quote

    @property
    def before(self) -> str:
        return self.clause[self.piece.start : self.start]

    @property
    def after(self) -> str:
        return self.clause[self.quantity.span.end : self.piece.end]

    @property
    def lead_and_phrase(self) -> tuple[str, str]:
        """The sentence up to the number, parted at the last comma, "and" or "so" that has words after it."""
        breaks = [gap.start() for gap in _BREAK.finditer(self.before) if self.before[gap.end() :].strip()]
        at = self.piece.start + (breaks[-1] if breaks else 0)
        same = [each.text for each in self.earlier[:1] if each.sentence == self.unit.sentence]
        return " ".join([*same, self.clause[:at]]), self.clause[at : self.start]

    @property
    def tail(self) -> str:
        """The words after the number, to the end of its phrase."""
        return _BREAK.split(self.after)[0]

    @property
    def questions(self) -> list[Unit]:
        """What the PAL last said, with its questions first."""
        return sorted(self.unit.prompt[:-4:-1], key=lambda sentence: not sentence.asks)

    @property
    def question(self) -> Unit | None:
        return next((each for each in self.questions if each.asks), None)

    @cached_property
    def is_bare(self) -> bool:
        around = tokens(f"{self.lead_and_phrase[1]} {self.tail}")
        return len(around) <= 3 and len(tokens(self.clause[self.piece.end :])) < 3

    @property
    def is_answer(self) -> bool:
        return self.is_bare and self.is_first and self.question is not None

    @cached_property
    def counted(self) -> str:
        """The "sit-ups" of "40 sit-ups"."""
        if self.quantity.unit not in ("", THOUSANDS) or not re.match(r" [a-z]", self.after.lower()):
            return ""
        said = tokens(re.split(r"[,.;!?]", self.after)[0])[:2]
        for at, word in enumerate(said):
            if (word in _NOT_COUNTED and not (at and word == "days")) or not word[0].isalpha():
                break
            if word.endswith("s") and not word.endswith(("ss", "'s")):
                return " ".join(said[: at + 1])
        return ""

    @cached_property
    def scopes(self) -> list[Scope]:
        """The nearest first."""
        sentence, span, near = self.unit.sentence, self.quantity.span, [*self.earlier, *self.later]
        return [
            Scope("unit", " ".join(tokens(self.after)[:3]) if self.counted else ""),
            Scope("piece", f"{self.before} ¤ {self.after}"),
            Scope("clause", f"{self.clause[: self.start]} ¤ {self.clause[span.end :]}"),
            *(Scope("sentence", other.text, other) for other in near if other.sentence == sentence),
            *(Scope("question", question.text, question) for question in self.questions),
            *(Scope("turn", other.text, other) for other in near if other.sentence != sentence),
            *(Scope("previous", other.text, other) for other in self.previous),
            *(Scope("reply", other.text, other) for other in self.response),
        ]

    @cached_property
    def units_near(self) -> list[str]:
        """Those that are named with no number of their own."""
        near = [*self.questions[:2], *(e for e in self.earlier[:1] if not find_quantities(e.text))]
        return [unit for each in near for unit in units_in(each.text) if unit != "degrees"]

    def amount(self) -> tuple[float, str]:
        """Its value and unit, when nothing is known of what it measures."""
        if self.counted:
            return self.quantity.ways()[-1 if self.quantity.unit else 0]
        value, unit = self.quantity.ways()[0]
        return value, unit or next(iter(self.units_near), "")


def candidates_in(own: Sequence[Unit], pal: Sequence[Unit]) -> Iterator[Candidate]:
    """Without those of a game or a drill, unless they answer a question."""
    turns: dict[int, list[Unit]] = {}
    for unit in (*own, *pal):
        turns.setdefault(unit.citation.position, []).append(unit)
    previous: list[Unit] = []
    for position, reply in turns.items():
        if reply[0].by_pal:
            break
        is_first, response = True, [each for each in turns.get(position + 1, [])[:2] if each.by_pal]
        for at, unit in enumerate(reply):
            starts = _without_slips(unit.citation.quote, _quantities(unit.citation.quote))
            around = reply[:at][::-1][:4], reply[at + 1 : at + 3]
            for (quantity, start), piece in zip(
                starts.items(), _pieces(unit.citation.quote, starts), strict=False
            ):
                candidate = Candidate(unit, quantity, piece, *around, is_first, previous, response, start)
                if candidate.is_answer or unit.score("exercise", "fiction") < 1:
                    yield candidate
                is_first = False
        previous = [*reply[:-3:-1], *reply[0].prompt[-1:]]


def _quantities(text: str) -> list[Quantity]:
    found = [
        each
        for each in find_quantities(text)
        if not (_TIME_OF_DAY if each.unit == CLOCK else _PAST_THE_HOUR).search(text[: each.span.start])
        and not _NO_AMOUNT.match(text, each.span.end)
    ]
    dates = [Span(p.start, p.end) for p in find_dates(text) if p.form != "slashed"] if found else []
    if any(each.unit in (CLOCK, "minutes", "hours") for each in found):
        # In "5k in 28:30", the distance only names the race.
        found = [each for each in found if each.unit not in (THOUSANDS, "km") or each.value % 1]
    return [each for each in found if each.unit or not any(map(each.span.overlaps, dates))]


def _without_slips(text: str, found: Sequence[Quantity]) -> dict[Quantity, int]:
    """Each with its `Candidate.start`."""
    starts = {each: each.span.start for each in found}
    for slip, meant in pairwise(found):
        if _REPAIR.fullmatch(text, slip.span.end, meant.span.start):
            starts[meant] = starts.pop(slip)
    return starts


def _pieces(text: str, starts: Mapping[Quantity, int]) -> list[Span]:
    cuts = [0]
    for one, other in pairwise(starts):
        gaps = [gap.start() for gap in _BREAK.finditer(text, one.span.end, starts[other])]
        cuts.append(gaps[-1] if gaps else one.span.end)
    return [Span(start, end) for start, end in pairwise([*cuts, len(text)])]
