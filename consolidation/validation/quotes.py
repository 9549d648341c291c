"""Finding the words that a learner cites in the turns."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, dropwhile, takewhile

import regex

from consolidation.learners.interface import Citation, SaidTurn
from memory.language.terms import fold
from memory.text.cleaning import clean
from memory.text.markers import has_words

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = regex.compile(rf"[{_UNSPACED}]|{_LETTER}+(?:['’‘`]{_LETTER}+)*", regex.V1)
_APOSTROPHES = str.maketrans("", "", "'’‘`")
_ELLIPSIS = regex.compile(r"\.{3,}|…")
_MOST_TURNS = 10


def _bare(text: str) -> str:
    """The words alone, each between spaces."""
    found = (fold(word.translate(_APOSTROPHES)).replace(" ", "") or "_" for word in _WORD.findall(text))
    return f" {' '.join(found)} "


class QuoteFinder:
    def __init__(self, turns: Sequence[SaidTurn]) -> None:
        self._order = list(turns)
        self._indexes = {turn.position: index for index, turn in enumerate(turns)}
        self._bare = cache(_bare)  # It holds people's words, so lasts no longer than this object.

    def turn(self, position: int) -> SaidTurn:
        return self._order[self._indexes[position]]

    def other_side(self, position: int, step: int) -> list[SaidTurn]:
        """The other speaker's messages just before (-1) or after (1) this speaker's, the nearest first."""
        index, role = self._indexes[position], self.turn(position).role
        near = self._order[index : index + _MOST_TURNS] if step > 0 else self._order[index::-1][:_MOST_TURNS]
        return list(
            takewhile(lambda turn: turn.role != role, dropwhile(lambda turn: turn.role == role, near))
        )

    def locate(self, citations: Iterable[Citation]) -> list[Citation]:
        """The citations with their exact words and offsets, or none if one quotes what nobody said."""
        found = [self._pieces(citation) for citation in citations]
        return list(dict.fromkeys(chain(*found))) if all(found) else []

    def _pieces(self, citation: Citation) -> list[Citation]:
        if citation.position in self._indexes and citation.start is not None and citation.start >= 0:
            exact = self.turn(citation.position).text.startswith(citation.quote, citation.start)
            if exact and has_words(citation.quote):
                return [citation]
        if whole := self._find(citation.position, citation.quote):
            return [whole]
        parts = [part for part in _ELLIPSIS.split(citation.quote) if has_words(part)]
        pieces = [piece for part in parts if (piece := self._find(citation.position, part))]
        in_one_turn = len({piece.position for piece in pieces}) == 1
        return pieces if in_one_turn and len(pieces) == len(parts) else []

    def _find(self, position: int, quote: str) -> Citation | None:
        wanted = _bare(quote := clean(quote).strip())
        turns = [turn for turn in self._order if wanted in self._bare(turn.text)]
        if not (turns and wanted.strip() and has_words(quote)):
            return None
        # Models miscount. The turn that was named comes first, then the person's, nearest first.
        turn = min(
            turns, key=lambda t: (t.position != position, t.role != "user", abs(t.position - position))
        )
        first = self._bare(turn.text).partition(wanted)[0].count(" ")
        found = list(_WORD.finditer(turn.text))[first : first + len(wanted.split())]
        start, end = found[0].start(), found[-1].end()
        # Where the quote is exact, its own punctuation is kept.
        if (exact := turn.text.find(quote, max(0, end - len(quote)), start + len(quote))) >= 0:
            start, end = exact, exact + len(quote)
        return Citation(turn.position, turn.text[start:end], start)
