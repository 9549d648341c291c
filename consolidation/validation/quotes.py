"""Finding the words that a learner cites in the turns."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, dropwhile, takewhile

import regex

from consolidation.learners.interface import Citation, SaidTurn
from memory.language.terms import fold
from memory.text.cleaning import clean
from memory.text.markers import has_words
from memory.text.spans import Span

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = regex.compile(rf"[{_UNSPACED}]|{_LETTER}+(?:['’‘`]{_LETTER}+)*", regex.V1)
_APOSTROPHES = str.maketrans("", "", "'’‘`")
_ELLIPSIS = regex.compile(r"\.{3,}|…")
_MOST_TURNS = 10


def _plain(word: str) -> str:
    return fold(word.translate(_APOSTROPHES))


class _SearchableTurn:
    def __init__(self, turn: SaidTurn) -> None:
        self.turn = turn

    @cached_property
    def _index(self) -> tuple[str, list[int], list[Span]]:
        """The turn as bare words between spaces, where each begins in that, and where it is in the turn."""
        plain, offsets, spans, offset = [], [], [], 0
        for match in _WORD.finditer(self.turn.text):
            plain.append(_plain(match[0]))
            offsets.append(offset)
            spans.append(Span(*match.span()))
            offset += len(plain[-1]) + 1
        return f" {' '.join(plain)} ", offsets, spans

    def find(self, quote: str, wanted: Sequence[str]) -> Citation | None:
        plain, offsets, spans = self._index
        at = plain.find(f" {' '.join(wanted)} ")
        if at < 0:
            return None
        first = bisect_left(offsets, at)
        start, end = spans[first].start, spans[first + len(wanted) - 1].end
        # Where the quote is exact, its own punctuation is kept.
        exact = self.turn.text.find(quote, max(0, end - len(quote)), start + len(quote))
        if exact >= 0:
            start, end = exact, exact + len(quote)
        return Citation(self.turn.position, self.turn.text[start:end], start)


class Transcript:
    def __init__(self, turns: Sequence[SaidTurn]) -> None:
        self._order = list(turns)
        self._searchable = [_SearchableTurn(turn) for turn in turns]
        self._indexes = {turn.position: index for index, turn in enumerate(turns)}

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
        if self._is_exact(citation):
            return [citation]
        if whole := self._find(citation.position, citation.quote):
            return [whole]
        parts = [part for part in _ELLIPSIS.split(citation.quote) if has_words(part)]
        pieces = [piece for part in parts if (piece := self._find(citation.position, part))]
        in_one_turn = len({piece.position for piece in pieces}) == 1
        return pieces if in_one_turn and len(pieces) == len(parts) else []

    def _is_exact(self, citation: Citation) -> bool:
        return (
            citation.position in self._indexes
            and citation.start is not None
            and citation.start >= 0
            and self.turn(citation.position).text.startswith(citation.quote, citation.start)
            and has_words(citation.quote)
        )

    def _find(self, position: int, quote: str) -> Citation | None:
        quote = clean(quote).strip()
        wanted = [_plain(word) for word in _WORD.findall(quote)]
        if not wanted or not has_words(quote):
            return None

        # Models miscount. The turn that was named comes first, then the person's, nearest first.
        def likelihood(candidate: _SearchableTurn) -> tuple[bool, bool, int]:
            turn = candidate.turn
            return turn.position != position, turn.role != "user", abs(turn.position - position)

        for candidate in sorted(self._searchable, key=likelihood):
            if found := candidate.find(quote, wanted):
                return found
        return None
