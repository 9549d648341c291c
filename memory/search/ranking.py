"""Scoring a store's blocks against a query. Pure functions over arrays.

Keywords and meaning are scaled so that a store's best matches score about 1, whatever its size or embedder.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.search.corpus import Corpus
from memory.search.layout import Flags, Layout, Rows, Scores
from memory.search.periods import Period

# BM25's k1 and b. Both are low, because saying a thing once in a long turn is as good as saying it twice.
SATURATION = 0.6
LENGTH_PENALTY = 0.3
REACH = 6
"""How many turns to either side count as the stretch of talk that a turn is in."""
_NEARER_COUNTS_MORE = 1 - np.abs(np.arange(-REACH, REACH + 1)) / (REACH + 1)
# With more distinct words than this, a turn is about several things, and its neighbours about one of them.
_ONE_SUBJECT = 20
# With more than this, it needs its neighbours less and less to be understood.
_STANDS_ALONE = 15
_DAY = 86_400
_ORDINAL_OF_1970 = 719_163


@dataclass(frozen=True)
class Weights:
    meaning: float = 1.0
    keywords: float = 0.8
    all_words: float = 1.5
    details: float = 0.3
    question: float = 0.7
    answer: float = 0.7
    before: float = 0.25
    after: float = 0.2
    further: float = 0.7
    opening: float = 0.15
    conversation: float = 1.1
    stretch: float = 0.6
    repetition: float = 0.35
    date: float = 1.4
    stand_in: float = 0.7


@dataclass(frozen=True)
class Ranking:
    """One element for each block of the kinds asked for."""

    headers: NDArray[np.void]
    parts: dict[str, Scores]
    total: Scores
    similarity: Scores
    """The cosine of its nearest sentence, or NaN."""
    coverage: Scores
    """The share of the query's words that it holds, weighted by their rarity."""
    answered: Scores
    """The cosine of the question that it replies to, or 0."""


WEIGHTS = Weights()


def rank(
    corpus: Corpus,
    layout: Layout,
    cosines: Scores,
    period: Period | None,
    *,
    utc_offset: float = 0,
    weights: Weights = WEIGHTS,
) -> Ranking:
    """`cosines` are the passages'. Some block must be of a kind asked for."""
    block_of, headers, wanted = layout.block_of, layout.headers, layout.wanted
    blocks, is_turn = len(headers), layout.turn > 0

    coverage, matched = match_keywords(layout)
    keywords = weights.keywords * matched + weights.all_words * np.minimum(coverage, 1) ** 3
    similarity = _best(cosines, block_of, blocks)
    # Where there is no vector, keywords stand in for it.
    scaled = _scaled(cosines, similarity[wanted])
    nearness = np.where(np.isnan(cosines), weights.stand_in * matched[block_of], scaled)
    meaning = weights.meaning * _best(nearness, block_of, blocks)

    # Details lift a sentence only as far as it is relevant, or every date and price would rise.
    relevance = np.clip(2.5 * (nearness + keywords[block_of]), 0, 1)
    telling = weights.details * corpus.headers["details"] - weights.question * corpus.asks
    details = _best(weights.meaning * nearness + telling * relevance, block_of, blocks) - meaning
    own = meaning + keywords + details
    learned = _from_items(layout, meaning + details)

    talk, match = _Talk(layout), np.maximum(meaning + keywords, 0)
    brevity = np.minimum(_ONE_SUBJECT / (layout.lengths + 1), 1)
    asked = _best_of_questions(nearness + (keywords * brevity)[block_of], corpus.asks, layout)
    answer = talk.from_other_speaker(asked, weights.further) - 0.5 * match
    before, after = talk.from_neighbours(match * brevity**2 * wanted, weights.further)
    need = np.minimum(_STANDS_ALONE / (layout.lengths + 1), 1)

    counted = wanted[block_of]
    sums = _sum(nearness * counted, block_of), _sum(counted, block_of)
    whole = _mean(*(_sum(each, layout.conversation) for each in sums))[layout.conversation]
    stretch = np.where(is_turn, _mean(*map(talk.sum_nearby, sums)), whole)

    parts = {
        "meaning": meaning,
        "keywords": keywords,
        "details": details,
        "learned": learned,
        "answer": weights.answer * np.maximum(answer, 0),
        "neighbours": (weights.before * before + weights.after * after) * need,
        "repetition": -weights.repetition
        * said_before(own + learned, layout.conversation * 4 + headers["kind"])
        * is_turn,
        "conversation": weights.conversation * whole
        + weights.stretch * stretch
        + weights.opening * layout.opens * np.minimum(match, 1),
    }
    if period:
        parts["date"] = weights.date * closeness(headers, period, utc_offset)
    answered = talk.from_other_speaker(_best_of_questions(np.nan_to_num(cosines), corpus.asks, layout), 1)
    rows = slice(None) if wanted.all() else np.flatnonzero(wanted)
    parts = {name: values[rows] for name, values in parts.items()}
    total = np.sum(list(parts.values()), axis=0)
    return Ranking(headers[rows], parts, total, similarity[rows], coverage[rows], answered[rows])


def match_keywords(layout: Layout) -> tuple[Scores, Scores]:
    """BM25 with this store's own word frequencies: as a share of the query, and as a share of the best."""
    wanted = layout.wanted
    words, holders, times, distinct = layout.matches
    lengths = layout.lengths[holders] / (layout.lengths[wanted].mean() or 1)
    found = saturate(times, lengths)

    counted, conversations = wanted[holders], layout.conversation[-1] + 1
    among_blocks = rarity(np.bincount(words[counted], minlength=distinct), int(wanted.sum()))
    # A word that one conversation is full of is still rare, and a name that opens every one is not.
    held = np.zeros((distinct, conversations), np.bool_)
    held[words[counted], layout.conversation[holders[counted]]] = True
    among_conversations = rarity(np.count_nonzero(held, axis=1), conversations)

    coverage, score = (
        _sum(found * weights[words], holders, len(wanted))
        for weights in (among_blocks / (among_blocks.sum() or 1), among_conversations + 0.1 * among_blocks)
    )
    return coverage, np.minimum(score / (score[wanted].max() or np.inf), 1)


def rarity(holding: Rows, total: int) -> Scores:
    """BM25's weight for each word, from how many of all the texts hold it."""
    return np.log1p((total - holding + 0.5) / (holding + 0.5))


def saturate(counts: Scores, relative_lengths: Scores) -> Scores:
    """What BM25 makes of a word's count: 1 for once in a text of the usual length."""
    norm = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative_lengths)
    return counts * (SATURATION + 1) / (counts + norm)


class _Talk:
    """Passes scores between the turns of a conversation. Facts and events neither give nor get any."""

    def __init__(self, layout: Layout) -> None:
        self._turn, self._is_turn = layout.turn, layout.turn > 0
        self._size = int(layout.turn.max()) + REACH + 1
        self._speaker = np.zeros(self._size, np.uint8)
        self._speaker[layout.turn] = layout.headers["kind"]

    def from_neighbours(self, scores: Scores, further: float) -> list[Scores]:
        """Before and after: the score of the next turn that way or, worth less, of the one beyond it."""
        of_turns = self._best_of_turns(scores)
        return [
            self._of_blocks(np.maximum(_moved(of_turns, step), further * _moved(of_turns, 2 * step)))
            for step in (-1, 1)
        ]

    def from_other_speaker(self, scores: Scores, further: float) -> Scores:
        """The same from before, of the turns that the other side said."""
        of_turns = self._best_of_turns(scores)
        last, last_but_one = (
            _moved(of_turns, step) * (_moved(self._speaker, step) != self._speaker) for step in (-1, -2)
        )
        return self._of_blocks(np.maximum(last, further * last_but_one))

    def sum_nearby(self, values: Scores) -> Scores:
        of_turns = _sum(values * self._is_turn, self._turn, self._size)
        return np.convolve(of_turns, _NEARER_COUNTS_MORE)[REACH:][self._turn]

    def _best_of_turns(self, scores: Scores) -> Scores:
        best = np.zeros(self._size)
        np.maximum.at(best, self._turn, scores * self._is_turn)
        return best

    def _of_blocks(self, of_turns: Scores) -> Scores:
        return of_turns[self._turn] * self._is_turn


def _moved(values: NDArray[np.number], step: int) -> NDArray[np.number]:
    """Each element's neighbour that many places on. What wraps round lies in the gaps at either end."""
    return np.concatenate([values[step:], values[:step]])


def _from_items(layout: Layout, scores: Scores) -> Scores:
    """What a turn gains if a fact or event that was learned from it counts as one more of its sentences."""
    best = scores.copy()
    np.maximum.at(best, layout.cited, scores[layout.citing])
    return best - scores


def said_before(scores: Scores, groups: Rows) -> Scores:
    """How much of each turn's score the same speaker had already reached earlier in the conversation.

    A subject is brought up once, with its facts, and then referred to many times.
    """
    order = np.argsort(groups, kind="stable")
    own = np.maximum(scores[order], 0)
    # Each group is raised above those before it, so that one running maximum serves them all.
    floor = groups[order] * (own.max() + 1)
    earlier = np.concatenate([[0], np.maximum.accumulate(own + floor)[:-1]]) - floor
    repeated = np.empty(len(scores))
    repeated[order] = np.clip(earlier, 0, own)
    return repeated


def closeness(headers: NDArray[np.void], period: Period, utc_offset: float) -> Scores:
    """1 for what was said in the period or is about a day in it, falling away to either side."""
    days = np.stack([(headers["said_at"] + utc_offset) // _DAY + _ORDINAL_OF_1970, headers["about"]])
    outside = np.abs(days - np.clip(days, period.first.toordinal(), period.last.toordinal())).min(axis=0)
    return np.exp(-0.5 * np.minimum(outside / period.slack, 10) ** 2)


def _scaled(similarity: Scores, of_blocks: Scores) -> Scores:
    """0 for the store's average block and 1 for its best few."""
    known = of_blocks[~np.isnan(of_blocks)]
    if not len(known):
        return similarity
    few, mean = 3 if len(known) > 30 else 1, known.mean()
    # When nothing stands out, small differences must not be blown up.
    return (similarity - mean) / max(np.partition(known, -few)[-few:].mean() - mean, 0.1)


def _mean(nearness: Scores, sentences: Scores) -> Scores:
    """How far some talk as a whole is about the query. A very short stretch counts for less."""
    return nearness / (sentences + 2)


def _sum(values: Scores | Flags, groups: Rows, size: int = 0) -> Scores:
    return np.bincount(groups, values, size).astype(float, copy=False)


def _best(scores: Scores, block_of: Rows, blocks: int) -> Scores:
    best = np.full(blocks, -np.inf)
    # Several times as fast as fmax.at, which would pass over the NaNs itself.
    np.maximum.at(best, block_of, np.where(np.isnan(scores), -np.inf, scores))
    return np.where(best == -np.inf, np.nan, best)


def _best_of_questions(scores: Scores, asks: Flags, layout: Layout) -> Scores:
    """0 for a block that asks nothing."""
    best = np.zeros(len(layout.headers))
    np.maximum.at(best, layout.block_of[asks], scores[asks])
    return best
