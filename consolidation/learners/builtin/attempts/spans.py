"""Finding the words that name a skill, or what helped, by a linear score on each run of words."""

import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from consolidation.learners.builtin import english
from consolidation.learners.builtin.classifier import word_shape

LONGEST = 7
WORD = re.compile(r"\w+(?:['’/.-]\w+)*[+#]*|[,;:]")

_ROUNDS = 8
_MARGIN = 8
# Left out at random while fitting, so that no one word is leaned on, and new wordings are read by the rest.
_DROPOUT = 0.25


class Run(NamedTuple):
    start: int
    end: int


class Features(NamedTuple):
    """For each word: what counts if a run starts there, if it ends there, and if it holds the word."""

    starts: list[list[str]]
    ends: list[list[str]]
    inside: list[list[str]]

    def of(self, run: Run | None) -> list[str]:
        if run is None:
            return []
        within = (feature for word in self.inside[run.start : run.end] for feature in word)
        return [*self.starts[run.start], *self.ends[run.end - 1], *within, f"n {run.end - run.start}"]


def span_features(words: Sequence[str]) -> Features:
    said = ["^", "^", *words, "$", "$"]
    shapes = [word_shape(word) if word[0].isalnum() else word for word in said]
    # A subject's own words go by their class alone, or only the subjects in the training would be found.
    lemmas = [english.verb_of(word) or word for word in said]
    found = Features([], [], [])
    for at in range(2, len(said) - 2):
        for features, side, step in ((found.starts, "s", -1), (found.ends, "e", 1)):
            near, far = at + step, at + 2 * step
            beyond = lemmas[max(0, at - 4) : at] if step < 0 else lemmas[at + 1 : at + 5]
            described = [
                f"0 {shapes[at]}",
                f"1 {lemmas[near]}",
                f"1s {shapes[near]}",
                f"2 {lemmas[near]} {lemmas[far]}",
                f"2s {shapes[near]} {shapes[far]}",
                f"01 {shapes[at]} {shapes[near]}",
                *(f"~ {lemma}" for lemma in dict.fromkeys(beyond)),
            ]
            features.append([side + each for each in described])
        found.inside.append([f"i {shapes[at]}", f"w {lemmas[at]}"])
    return found


def best_run(
    features: Features, weights: Mapping[str, float], *, outside: Run | None = None
) -> tuple[float, Run | None]:
    """With its score. No run at all scores 0."""
    return max(_scored(features, weights, outside), key=lambda scored: scored[0])


def _scored(
    features: Features, weights: Mapping[str, float], outside: Run | None = None
) -> list[tuple[float, Run | None]]:
    starts, ends, inside = ([sum(weights.get(f, 0) for f in word) for word in part] for part in features)
    sums, lengths = [0, *accumulate(inside)], [weights.get(f"n {n}", 0) for n in range(LONGEST + 1)]
    runs = (
        (starts[start] + ends[end - 1] + sums[end] - sums[start] + lengths[end - start], Run(start, end))
        for start in range(len(starts))
        for end in range(start + 1, min(start + LONGEST, len(starts)) + 1)
        if outside is None or end <= outside.start or start >= outside.end
    )
    return [(0, None), *runs]


def fit_spans(examples: Sequence[tuple[Features, Run | None]]) -> dict[str, int]:
    """An averaged perceptron with a margin, from a fixed seed."""
    chance, order = random.Random(0), list(examples)
    weights: Counter[str] = Counter()
    timed: Counter[str] = Counter()
    step = 0
    for _ in range(_ROUNDS):
        chance.shuffle(order)
        for whole, wanted in order:
            step += 1
            kept = ([[f for f in word if chance.random() > _DROPOUT] for word in part] for part in whole)
            features = Features(*kept)
            _, found = max(_scored(features, weights), key=lambda s: s[0] + _MARGIN * (s[1] != wanted))
            for run, change in ((wanted, 1), (found, -1)) if found != wanted else ():
                for feature in features.of(run):
                    weights[feature] += change
                    timed[feature] += change * step
    averaged = {feature: round(weights[feature] - timed[feature] / step) for feature in sorted(weights)}
    return {feature: weight for feature, weight in averaged.items() if weight}
