"""All that ranking needs to know of a store before it has the query's vector. Pure functions over arrays.

A block is what gets a score: a fact, an event, a turn, or a part of a long turn.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.models import Passage
from memory.search.corpus import Citations, Corpus
from memory.search.keywords import COUNT_BITS, COUNT_MASK, key_of

Scores = NDArray[np.float64]
Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]

# A block's key is its owner's id, and below that where it starts.
_START_BITS = np.uint64(20)


class Matches(NamedTuple):
    """One element for each of the query's distinct words in each block that has it."""

    word: Rows
    block: Rows
    times: Scores
    words: int
    """How many distinct words the query has."""


@dataclass(frozen=True)
class Layout:
    """One element for each block. A conversation's lie together: its turns in order, then its items."""

    block_of: Rows
    """For each passage of the corpus."""
    headers: NDArray[np.void]
    wanted: Flags
    """Whether it is of a kind that was asked for. The others only lend these their meaning."""
    conversation: Rows
    turn: Rows
    """Numbered so that neighbours differ by one, with a gap between conversations. 0 for an item."""
    opens: Flags
    """Whether it is the person's first in its conversation, which often says what they came for."""
    matches: Matches
    lengths: Scores
    """How many distinct words it has."""
    citing: Rows
    cited: Rows
    """Pairs of blocks: a fact or an event, and the words that it was learned from."""


def lay_out(corpus: Corpus, words: Sequence[str], kinds: Collection[int], *, gap: int) -> Layout:
    """The corpus must not be empty. `gap` is how many turn numbers are left out between conversations."""
    keys, by_key, members = _numbered(corpus.headers["owner"] << _START_BITS | corpus.headers["start"])
    conversation = _numbered(corpus.headers["conversation"][members])[1]
    is_item = corpus.headers["owner_rest"][members] != 0
    order = np.argsort(conversation * 2 + is_item, kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order))

    block_of, headers, conversation = place[by_key], corpus.headers.take(members[order]), conversation[order]
    is_turn, owners = ~is_item[order], headers["owner"]
    opens_turn = is_turn & np.concatenate([[True], owners[1:] != owners[:-1]])
    wanted = np.zeros(256, np.bool_)
    wanted[list(kinds)] = True
    own = np.flatnonzero(headers["kind"] == Passage.Kind.USER.value)
    opens = np.zeros(len(headers), np.bool_)
    opens[own[np.diff(conversation[own], prepend=-1) > 0]] = True
    citing, cited = _cited_blocks(corpus.citations, keys)
    return Layout(
        block_of,
        headers,
        wanted[headers["kind"]],
        conversation,
        (np.cumsum(opens_turn) + gap * (conversation + 1)) * is_turn,
        opens,
        _find_words(corpus, words, block_of),
        np.bincount(block_of, corpus.headers["entries"]).astype(float),
        place[citing],
        place[cited],
    )


def _find_words(corpus: Corpus, words: Sequence[str], block_of: Rows) -> Matches:
    keys = np.array(sorted({key_of(word) for word in words}), dtype=np.uint32)
    # Their upper halves rule out nearly all, for a quarter of the work.
    halves = np.ascontiguousarray(corpus.entries.view("<u2")[1::2])
    found = np.flatnonzero(np.isin(halves, (keys >> 16 - COUNT_BITS).astype(np.uint16)))
    found = found[np.isin(corpus.entries[found] >> COUNT_BITS, keys)]
    ends = np.cumsum(corpus.headers["entries"], dtype=np.intp)
    holders = block_of[np.searchsorted(ends, found, side="right")]
    times = (corpus.entries[found] & COUNT_MASK).astype(float)
    return Matches(np.searchsorted(keys, corpus.entries[found] >> COUNT_BITS), holders, times, len(keys))


def _cited_blocks(citations: Citations, keys: NDArray[np.uint64]) -> tuple[Rows, Rows]:
    """As places among the sorted keys. A source is left out if either of its ends is not in the corpus."""
    items, turns = citations.item << _START_BITS, citations.turn << _START_BITS
    citing = np.searchsorted(keys, items).clip(max=len(keys) - 1)
    cited = np.searchsorted(keys, turns | citations.start, side="right") - 1
    owners = keys >> _START_BITS << _START_BITS
    known = (owners[citing] == items) & (owners[cited] == turns)
    return citing[known], cited[known]


def _numbered(keys: NDArray[np.uint64]) -> tuple[NDArray[np.uint64], Rows, Rows]:
    """The distinct keys in order, each key's place among them, and one row for each."""
    distinct, numbers = np.unique(keys, return_inverse=True)
    members = np.empty(len(distinct), dtype=np.intp)
    members[numbers] = np.arange(len(keys))
    return distinct, numbers, members
