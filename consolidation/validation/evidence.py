"""What a change's citations say, read together with the talk around them."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from itertools import product

from consolidation.learners.interface import Citation, SaidTurn
from consolidation.validation.quotes import QuoteFinder
from memory.language.clauses import sentences
from memory.language.dates import find_dates

REACH = 600
"""How many characters beside a quote may tell what it is about."""


class Ungrounded(Exception):
    """Its message is a fixed code, never anybody's words."""


class Doubtful(Ungrounded):
    """The note cannot be trusted, but the person's own words can stand in for it."""


def require(holds: object, reason: str) -> None:
    if not holds:
        raise Ungrounded(reason)


class Evidence:
    def __init__(self, citations: Sequence[Citation], transcript: QuoteFinder) -> None:
        self._transcript = transcript
        self.citations = tuple(transcript.locate(citations))
        require(self.citations, "unknown_quote")
        self.own = [cited for cited in self.citations if transcript.turn(cited.position).role == "user"]
        self.pal = [cited for cited in self.citations if cited not in self.own]
        self.positions = {cited.position for cited in self.citations}
        self.said_at = max(transcript.turn(cited.position).said_at for cited in self.citations)

    def sentences(self, cited: Citation) -> list[Citation]:
        """The whole sentences that a quote lies in: the "not" or the "if" may be just outside it."""
        start, end = cited.start or 0, (cited.start or 0) + len(cited.quote)
        found = _sentences(self._transcript.turn(cited.position), max(0, start - REACH), end + REACH)
        return [s for s in found if (s.start or 0) < end and start < (s.start or 0) + len(s.quote)]

    @cached_property
    def said(self) -> list[str]:
        found = {sentence for cited in self.own for sentence in self.sentences(cited)}
        return [sentence.quote for sentence in sorted(found, key=lambda s: (s.position, s.start))]

    @cached_property
    def exchanges(self) -> list[tuple[Citation, Citation]]:
        """Each sentence of the PAL's that is cited or that cited words reply to, with the reply."""
        pairs: list[tuple[Citation, Citation]] = []
        for cited in self.pal:
            for turn in self._transcript.other_side(cited.position, 1)[:1]:
                replies = [own for own in self.own if own.position == turn.position]
                pairs += product(self.sentences(cited), replies or _sentences(turn, 0, REACH)[:1])
        for own in self.own:
            for turn in self._transcript.other_side(own.position, -1)[:2]:
                pairs += [(s, own) for s in _sentences(turn, max(0, len(turn.text) - REACH), len(turn.text))]
        return list(dict.fromkeys(pairs))

    @cached_property
    def near(self) -> list[str]:
        """The cited turns, and what the PAL said just before them."""
        return list(dict.fromkeys([*map(self.around, self.citations), *(p.quote for p, _ in self.exchanges)]))

    def around(self, cited: Citation) -> str:
        start = cited.start or 0
        return self._transcript.turn(cited.position).text[max(0, start - REACH) : start + 2 * REACH]

    def dates(self, first: date | None, last: date | None, *, ahead: bool) -> tuple[date | None, date | None]:
        """The dates in order, or none if they cannot be right. `ahead` is for what has yet to happen."""
        days, today = sorted(filter(None, (first, last))), self.said_at.date()
        if not days or not (-31 if ahead else -120 * 365) <= (days[-1] - today).days <= 50 * 365:
            return None, None
        # Models slip by a day at calendar arithmetic. Where one phrase names the day, the phrase wins.
        phrases = find_dates("\n".join(cited.quote for cited in self.citations))
        named = phrases[0].days(today, past=days[0] < today) if len(phrases) == 1 else None
        if named and named[0] == named[1] and days[0] == days[-1] and abs((named[0] - days[0]).days) == 1:
            days = [named[0]]
        return days[0], days[-1] if last else None


def _sentences(turn: SaidTurn, start: int, end: int) -> list[Citation]:
    text = turn.text[start:end]
    return [Citation(turn.position, span.of(text), start + span.start) for span in sentences(text)]
