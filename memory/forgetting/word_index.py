"""Which of many texts have which terms. It is built for one plan, and narrows a store to what needs reading.

The search index cannot do this job: it leaves out held turns, struck words, roll-ups and common words.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from memory.forgetting.term_signatures import FIGURE, OWN, Signature
from memory.language.terms import stem, terms

Id = TypeVar("Id")
Rows = NDArray[np.int64]

# PostgreSQL's text cannot hold this character.
_BETWEEN_TEXTS = "\0"
# The marks that are left can be part of a word: O'Brien, C++, C#.
_MARKS = re.sub(r"['+#]", "", string.punctuation)
_BARE = bytes.maketrans(
    (string.ascii_uppercase + _MARKS).encode(), (string.ascii_lowercase + " " * len(_MARKS)).encode()
)


class WordIndex(Generic[Id]):
    """It errs toward finding too much: the caller reads what it finds."""

    def __init__(self, rows: Iterable[tuple[Id, str]]) -> None:
        self.texts = dict(rows)
        self.ids = list(self.texts)
        said = f" {_BETWEEN_TEXTS} ".join(self.texts.values()).encode().translate(_BARE).split()
        numbers = defaultdict(count(1).__next__, {_BETWEEN_TEXTS.encode(): 0})
        tokens = np.fromiter(map(numbers.__getitem__, said), np.int64, len(said))
        # Each occurrence is one number, its word above and its row below, so a word's rows lie together.
        self._occurrences = np.sort(tokens << 32 | np.cumsum(tokens == 0))
        self._words: dict[str, list[int]] = defaultdict(list)
        for word, number in numbers.items():
            for term in [stem(word.decode())] if word.isalnum() else terms(word.decode()):
                self._words[term].append(number)
        self._rows: dict[str, Rows] = {}

    @cached_property
    def row_of(self) -> dict[Id, int]:
        return {id: row for row, id in enumerate(self.ids)}

    def with_any(self, wanted: Iterable[str], starts: Sequence[str] = ()) -> list[Id]:
        """The texts that have one of the terms, or a word that starts in one of these ways."""
        started = [term for term in self._words if term.startswith(tuple(starts))] if starts else []
        return self._ids_of(map(self._rows_of, {*wanted, *started}))

    def count(self, term: str) -> int:
        return len(self._rows_of(term))

    def stating(self, signatures: Iterable[Signature], within: int = 0) -> list[Id]:
        """The texts with the rarest term of a signature's set, and its others at most `within` rows away."""
        sets = {needed for signature in signatures for needed in signature.sets if needed}
        return self._ids_of(self._rows_with_all(needed, within) for needed in sets)

    def _rows_with_all(self, needed: Iterable[str], within: int) -> Rows:
        rows, *others = sorted(map(self._rows_of, needed), key=len)
        for other in others if len(rows) else ():
            rows = rows[other.searchsorted(rows - within) < other.searchsorted(rows + within, "right")]
        return rows

    def _rows_of(self, term: str) -> Rows:
        if term not in self._rows:
            numbers = np.array(self._numbers_of(term.removeprefix(OWN)), np.int64)
            starts, ends = (self._occurrences.searchsorted(each << 32) for each in (numbers, numbers + 1))
            self._rows[term] = _union(
                self._occurrences[start:end] & 0xFFFFFFFF for start, end in zip(starts, ends, strict=True)
            )
        return self._rows[term]

    def _numbers_of(self, term: str) -> list[int]:
        if not term.startswith(FIGURE):
            return self._words.get(term, [])
        # A figure may be written in groups, or shortened: "85,000", "85k".
        figure = term.removeprefix(FIGURE)
        written = ((re.sub(r"\D", "", word), numbers) for word, numbers in self._words.items())
        return [
            number
            for digits, numbers in written
            if len(digits) > 1 and (digits in figure or figure in digits)
            for number in numbers
        ]

    def _ids_of(self, found: Iterable[Rows]) -> list[Id]:
        return [self.ids[row] for row in _union(found).tolist()]


def _union(found: Iterable[Rows]) -> Rows:
    return np.unique(np.concatenate([np.empty(0, np.int64), *found]))
