"""Whether one short text is on a topic. The fewer of its words match, the nearer its meaning has to be."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from memory.language.note_words import GENERIC_FROM
from memory.language.terms import STOP_WORDS
from memory.language.vocabulary import commonness
from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder
from memory.screening.topics.classifier import LEVELS, Meanings, shipped
from memory.screening.topics.lexicon import TOPICS, KeywordMatch, TokenizedText
from memory.screening.topics.prepared import prepare

_NAME_FROM = 0.47
_FEW_WORDS = 3
_LONGEST_EMBEDDED = 600
_SHORTLIST_SLACK = 0.5
"""A stored vector is of a whole sentence, of which one clause may be nearer."""


@cache
def _given_name() -> Vectors:
    mean = local_embedder().embed(sorted(TOPICS.words["given_names"])).mean(axis=0)
    return mean / np.linalg.norm(mean)


def is_given_name(vector: Vectors) -> bool:
    return float(vector @ _given_name()) >= _NAME_FROM


def _says_too_little(tokens: TokenizedText) -> bool:
    """A very common word has many senses, and with so few beside it, the vector may be that of any."""
    own = [word for word in tokens.words if word not in STOP_WORDS]
    return not own or (
        len(own) == 1 and len(tokens.words) <= _FEW_WORDS and commonness(own[0]) >= GENERIC_FROM
    )


class TopicMatcher:
    """Matches texts against some topics. It holds people's words, so keep it for one request or job only.

    `known` has the local embedder's vectors of texts, where the caller has them already. `names` are those of
    the topics that are known to be names of people or places.
    """

    def __init__(
        self,
        topics: Sequence[str],
        known: Mapping[str, Vectors] | None = None,
        *,
        names: Collection[str] = (),
    ) -> None:
        self._topics = prepare(topics, frozenset(names))
        self._known = {} if known is None else known
        self._by_meaning = [index for index, topic in enumerate(self._topics) if topic.meaning]
        self._seen: dict[str, Vectors] = {}
        self._scored: dict[str, float] = {}
        self._can_embed = True
        self.embedded = 0

    def __bool__(self) -> bool:
        return bool(self._topics)

    @cached_property
    def key_terms(self) -> frozenset[str]:
        """Stems, one of which a text needs for its words to count, unless it has one of `key_prefixes`."""
        return frozenset().union(*(topic.keywords.key_terms | topic.relations for topic in self._topics))

    @cached_property
    def key_prefixes(self) -> tuple[str, ...]:
        """How the topics' foreign words start: the stemmer knows English only."""
        return tuple(start for topic in self._topics for start in topic.keywords.key_prefixes)

    @property
    def direction(self) -> Vectors | None:
        """The sentence vectors that may match lie near this one. None if the words alone decide."""
        return self._meanings.direction if self._by_meaning else None

    def may_match(self, vectors: Vectors) -> NDArray[np.bool_]:
        """Which of these sentence vectors could match with none of the `key_terms`. It errs toward yes."""
        if not self._by_meaning or not len(vectors):
            return np.zeros(len(vectors), bool)
        signs, levels = self._meanings.signs(vectors), [KeywordMatch.NONE] * len(self._by_meaning)
        best = np.maximum(*(self._scores(signs, levels, personal=each) for each in (False, True)))
        return best.max(axis=1) >= -_SHORTLIST_SLACK

    def matches(
        self, text: str, *, embed_from: KeywordMatch = KeywordMatch.MISLEADING, slack: float = 0
    ) -> bool:
        """Whether the text is on any of the topics.

        It is embedded only if its words match at least as well as `embed_from`. `slack` lowers the score that
        is needed, which is in log odds.
        """
        if not self._topics:
            return False
        tokens = TokenizedText(text)
        levels = [
            topic.match_level(tokens, words_alone=embed_from is KeywordMatch.SURE) for topic in self._topics
        ]
        best = max((level for level in levels if level is not None), default=None)
        if best is None:
            return False
        sure = [
            topic for topic, level in zip(self._topics, levels, strict=True) if level is KeywordMatch.SURE
        ]
        if any(embed_from is KeywordMatch.SURE or not topic.may_mean_otherwise(tokens) for topic in sure):
            return True
        if best < embed_from or _says_too_little(tokens) or (vector := self._vector(text)) is None:
            return bool(sure)
        if text not in self._scored:
            self._scored[text] = self._best_score(vector, tokens, levels)
        return self._scored[text] >= -slack

    def _best_score(
        self, vector: Vectors, tokens: TokenizedText, levels: Sequence[KeywordMatch | None]
    ) -> float:
        """The score of the nearest topic. `levels` says how well the words match each."""
        own = [levels[index] for index in self._by_meaning]
        signs = self._meanings.signs(vector[None])
        scores = self._scores(
            signs, [level or KeywordMatch.NONE for level in own], personal=tokens.is_personal
        )
        return float(scores[0, [level is not None for level in own]].max())

    @cached_property
    def _meanings(self) -> Meanings:
        return Meanings(shipped()[0], [topic.meaning for topic in self._topics if topic.meaning])

    def _scores(self, signs: Vectors, levels: Sequence[KeywordMatch], *, personal: bool) -> Vectors:
        """By text and topic."""
        scorer, at = shipped()[1], (self._meanings.kinds, [LEVELS.index(level) for level in levels])
        return (signs * scorer.signs[at]).sum(axis=-1) + scorer.bias[at] + scorer.personal[at] * personal

    def _vector(self, text: str) -> Vectors | None:
        self.embedded += 1
        if (vector := self._known.get(text)) is not None:
            return vector
        if text not in self._seen and self._can_embed:
            try:
                self._seen[text] = local_embedder().embed([text[:_LONGEST_EMBEDDED]])[0]
            except EmbedderUnavailable:
                self._can_embed = False
        return self._seen.get(text)
