"""How likely a sentence is to be about the same thing as a statement.

People speak of something private in words that lie far from it ("I see my parole officer on Thursdays"). So
for a private statement, a fitted model also weighs how private the sentence sounds.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory.language.references import refers_back
from memory.language.terms import content_terms
from memory.language.vocabulary import is_specific_term
from memory.providers.embedder import Vectors
from memory.screening.topics.lexicon import CATEGORIES, TokenizedText, lexicon

WEIGHTS = Path(__file__).with_name("weights.json")

# The log-odds from which a sentence is offered. A miss costs more than a line to leave unticked.
OFFER_FROM = -3.0
# Cosines from which any statement's sentence is offered: alone, and with a word in common or just after it.
_NEAR, _NEAR_WITH_A_SIGN = 0.5, 0.3
_ODDS_A_COSINE = 15


@dataclass(frozen=True)
class Weights:
    pair: Vectors
    """For `Subject.features`."""
    private: Vectors
    """For the sentence's vector."""
    private_from: float
    """A statement whose vector scores this is taken to be private, though none of its words is."""


@cache
def weights() -> Weights:
    saved = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    pair, private = (np.array(saved[name].split(), np.float32) for name in ("pair", "private"))
    return Weights(pair, private, saved["private_from"])


def _categories(text: str) -> NDArray[np.int_]:
    """How strongly its words point to each, from 0 to 2."""
    tokens = TokenizedText(text)
    return np.clip([lexicon(name).match_level(tokens) for name in CATEGORIES], 0, 2)


class Subject:
    """Something that is being forgotten, in one or more wordings."""

    def __init__(self, statements: Sequence[str], vectors: Vectors) -> None:
        self.vectors = vectors
        self.terms = {term for text in statements for term in content_terms(text) if is_specific_term(term)}
        self._categories = np.max([_categories(text) for text in statements], axis=0)

    @property
    def is_private(self) -> bool:
        sounds_so = (self.vectors @ weights().private).max() >= weights().private_from
        return bool(sounds_so or self._categories.max() == 2)

    @property
    def direction(self) -> Vectors:
        """The vector that is nearest to what scores best."""
        mean = self.vectors.mean(axis=0)
        return mean + weights().private / weights().pair[1] if self.is_private else mean

    def features(self, text: str, vector: Vectors, *, follows: bool) -> list[float]:
        own = _categories(text)
        return [
            1,
            (self.vectors @ vector).max(),
            follows,
            own[self._categories > 0].max(initial=0),
            own.max(),
        ]

    def score(self, text: str, vector: Vectors, *, follows: bool) -> float:
        """`follows` is whether it was said straight after words that are going."""
        features = self.features(text, vector, follows=follows)
        has_sign = follows or not self.terms.isdisjoint(content_terms(text))
        nearness = features[1] - (_NEAR_WITH_A_SIGN if has_sign else _NEAR)
        plain = OFFER_FROM + _ODDS_A_COSINE * (
            max(nearness, 0) if follows and refers_back(text) else nearness
        )
        if not self.is_private:
            return plain
        return max(plain, float(weights().pair @ features + weights().private @ vector))
