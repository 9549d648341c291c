"""Fitting the weights of pairs.py to training.txt. `manage.py fitovertaking` runs it."""

import json
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.overtaking.pairs import ENDS_IT, ONE_MATTER, WEIGHTS, Statement, Weights, background, signs
from memory.providers.logistic import fit_logistic

_DECAY = 1.5
# Each pair is put among so many sentences of other pairs, as if in stores of these sizes.
_STORE_SIZES = (4, 15, 80)


class Pair(NamedTuple):
    old: Statement
    new: Statement
    overtakes: bool
    by_chance: float = 0
    is_written: bool = True


def read_pairs() -> list[Pair]:
    pairs, overtakes, vectors = [], False, VectorCache()
    for line in WEIGHTS.with_name("training.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            overtakes = line == "[overtaken]"
        elif line and not line.startswith("#"):
            old, _, later = line.partition(" => ")
            lead, _, new = later.rpartition(" || ")
            pairs.append(Pair(Statement(old, vectors), Statement(new, vectors, lead), overtakes))
    return pairs


def in_stores(pairs: list[Pair]) -> list[Pair]:
    """Each pair in a store of each size and, beside it, its news set against the nearest of the others."""
    earlier, random, placed = list({pair.old.text: pair.old for pair in pairs}.values()), Random(0), []
    for old, new, overtakes, *_ in pairs:
        # One that is much like the pair's own earlier words may well be overtaken too.
        strangers = [each for each in earlier if each.likeness(old) < 0.45]
        for size in _STORE_SIZES:
            others = random.sample(strangers, size)
            by_chance = background(new, [old, *others])
            placed.append(Pair(old, new, overtakes, by_chance))
            if overtakes:
                placed.append(Pair(max(others, key=new.likeness), new, False, by_chance, is_written=False))
    return placed


def fit(pairs: list[Pair]) -> Weights:
    """True pairs are told from strangers by the one regression, and from their lookalikes by the other."""
    weights = {}
    for part, against_written in ((ONE_MATTER, False), (ENDS_IT, True)):
        own = [pair for pair in pairs if pair.overtakes or pair.is_written == against_written]
        rows = [signs(pair.old, pair.new, pair.by_chance)[part] for pair in own]
        inputs = np.array([list(row.values()) for row in rows], float)
        decay = np.array([0.01 if name == "bias" else _DECAY for name in rows[0]])
        found = fit_logistic(inputs, np.array([pair.overtakes for pair in own], float), decay)
        weights[part] = dict(zip(rows[0], found.round(2).tolist(), strict=True))
    return weights


def fit_overtaking() -> Path:
    WEIGHTS.write_text(json.dumps(fit(in_stores(read_pairs())), indent=1) + "\n", encoding="utf-8")
    return WEIGHTS
