"""The signs that two stretches are on one subject."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import log

import numpy as np

from consolidation.themes.sentences import labels_by_term
from consolidation.themes.space import Space, unit
from consolidation.themes.stretches import Stretch
from memory.language.vocabulary import commonness
from memory.over_time.theme_labels import labels
from memory.providers.embedder import Vectors

# A person's own mean counts in full only once they have said much more than this many things.
_FEW = 6
# Beyond this, more talk brings more of each theme too, and makes a likeness no less telling.
_MANY = 25


def rarity(term: str) -> float:
    """From 0 for a word that everyone says all the time, to 1."""
    return min(max(5.8 - commonness(term), 0) / 2.3, 1)


def crowding(stretches: Sequence[Stretch]) -> float:
    """Among many stretches, some are alike by chance."""
    return log(1 + min(sum(each.matters for each in stretches), _MANY))


def standing(stretches: Sequence[Stretch]) -> Vectors:
    """How lasting each sounds beside the others: some people make everything sound so, and some nothing."""
    lasts = np.array([each.lasts for each in stretches], np.float32)
    return lasts - (lasts.sum() + _FEW / 2) / (len(lasts) + _FEW)


def pair_signs(stretches: Sequence[Stretch], space: Space) -> Vectors:
    """A row for each pair, in the order of `np.triu_indices`."""
    one, other = np.triu_indices(len(stretches), 1)
    tables = [*_by_meaning(stretches, space), *_by_words(stretches)]
    columns = [table[one, other] for table in tables]
    alone = np.array([(s.matters, log(0.2 + min(s.weight, 4)), bool(s.people), s.lasts) for s in stretches])
    for each in (*alone.T, standing(stretches)):
        columns += [np.minimum(each[one], each[other]), np.maximum(each[one], each[other])]
    conversations = np.array([each.conversation for each in stretches])
    columns.append((other - one == 1) & (conversations[one] == conversations[other]))
    columns.append(np.full(len(one), crowding(stretches)))
    return np.array(columns, np.float32).T


def _by_meaning(stretches: Sequence[Stretch], space: Space) -> list[Vectors]:
    vectors = np.array([each.vector for each in stretches])
    matters = np.array([each.matters for each in stretches], np.float32)
    centred, places = space.centred(vectors), space.place(vectors)
    bearings = space.bearings(places)
    tables = [rows @ rows.T for rows in (centred, places, bearings, unit(bearings @ space.landmarks))]
    # Against the rest of their talk: someone's manner, or their trade, is in all that they say.
    for rows in (centred, places):
        apart = unit(rows - matters @ rows / (matters.sum() + _FEW))
        tables.append(apart @ apart.T)
    near = (tables[0] + tables[1]) / 2
    third_nearest = np.sort(near, axis=1)[:, -min(4, len(near))]
    tables += [np.minimum.outer(third_nearest, third_nearest), np.maximum.outer(third_nearest, third_nearest)]
    return tables


def _by_words(stretches: Sequence[Stretch]) -> list[Vectors]:
    cues = cues_of(stretches)
    return [
        _shared([each.terms for each in stretches], lambda term: rarity(term) ** 2),
        _shared([each.terms for each in stretches], rarity, fading=0.15),
        _shared([each.names for each in stretches], rarity),
        np.minimum(_shared([each.people for each in stretches]), log(2)),
        _shared([each.people for each in stretches], fading=0.15),
        _shared([each.pronouns for each in stretches]),
        np.log1p(cues @ cues.T),
        unit(cues) @ unit(cues).T,
    ]


def _shared(
    bags: Sequence[set[str]], worth: Callable[[str], float] = lambda _: 1, *, fading: float = 0
) -> Vectors:
    """What the words that two bags share are worth. With `fading`, less for those that many bags have."""
    uses = Counter(word for bag in bags for word in bag)
    columns = {word: at for at, word in enumerate(sorted(word for word in uses if uses[word] > 1))}
    has = np.zeros((len(bags), len(columns)), np.float32)
    for row, bag in zip(has, bags, strict=True):
        row[[columns[word] for word in bag if word in columns]] = 1
    worths = np.array([worth(word) / (1 + fading * (uses[word] - 2)) for word in columns], np.float32)
    return np.log1p(has * worths @ has.T)


def cues_of(stretches: Sequence[Stretch]) -> Vectors:
    """How much of each stretch's wording goes with each label."""
    found, index = np.zeros((len(stretches), len(labels())), np.float32), labels_by_term()
    for row, stretch in zip(found, stretches, strict=True):
        for term in sorted((stretch.terms | stretch.reply_terms) & index.keys()):
            row[index[term]] += (1 if term in stretch.terms else 0.5) / len(index[term]) ** 0.5
    return found
