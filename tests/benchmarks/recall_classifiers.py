"""The small classifiers behind recall, each scored on sentences that it was not fitted to.

    python -m tests.benchmarks.recall_classifiers

It is five-fold cross-validation on the training sentences, and needs no database.
"""

import os
import zlib

import django
import numpy as np

from tests.benchmarks import bench

FOLDS = 5


def fold_of(text):
    return zlib.crc32(text.encode()) % FOLDS


def held_out_hazards(texts, labels):
    """Each sentence's probabilities, from weights that were fitted without it."""
    from memory.providers.embedder import local_embedder
    from memory.providers.logistic import chance
    from memory.search.safety.hazards import fit

    vectors, folds = local_embedder().embed(texts), np.array(list(map(fold_of, texts)))
    odds = np.zeros(labels.shape)
    for fold in range(FOLDS):
        weights = fit(vectors[folds != fold], labels[folds != fold])
        odds[folds == fold] = vectors[folds == fold] @ weights[:, 1:].T + weights[:, 0]
    return chance(odds)


def held_out_pairs(pairs):
    from consolidation.overtaking.fitting import fit
    from consolidation.overtaking.pairs import chance_of_overtaking

    weights = [fit([pair for pair in pairs if fold_of(pair.new.text) != fold]) for fold in range(FOLDS)]
    return np.array(
        [
            new.may_be_news * chance_of_overtaking(old, new, by_chance, weights[fold_of(new.text)])
            for old, new, _, by_chance, _ in pairs
        ]
    )


def row(name, found, wanted):
    return [
        name,
        int(wanted.sum()),
        100 * found[wanted].mean(),
        int((~wanted).sum()),
        100 * found[~wanted].mean(),
    ]


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    from consolidation.overtaking import fitting
    from memory.search.safety import hazards, notes

    pairs = fitting.in_stores(fitting.read_pairs())
    written = np.array([pair.is_written for pair in pairs])
    wanted = np.array([pair.overtakes for pair in pairs])
    found = held_out_pairs(pairs) >= [pair.new.bar for pair in pairs]
    rows = [
        row("Overtaking, against lookalikes", found[written], wanted[written]),
        row(
            "Overtaking, against the nearest other sentence",
            found[wanted | ~written],
            wanted[wanted | ~written],
        ),
    ]
    for kind, least in (("messages", notes.RAISES_FROM), ("statements", notes.WARNS_FROM)):
        texts, labels = hazards.read_examples(kind)
        likely = held_out_hazards(texts, labels)
        # Those made from lists of names are much alike, and would flatter it.
        own = len(hazards.read_written(kind))
        rows.append(row(f"The hazards of {kind}", (likely[:own] >= least).ravel(), labels[:own].ravel() > 0))
    bench.print_table(["Judgement", "True cases", "Found, %", "False cases", "Taken for true, %"], rows)


if __name__ == "__main__":
    main()
