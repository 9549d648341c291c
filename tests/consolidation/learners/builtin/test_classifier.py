"""The shipped weights, and the sentences that they are fitted to."""

import json
import re

import numpy as np
import pytest

from consolidation.learners.builtin import fitting
from consolidation.learners.builtin.classifier import WEIGHTS, VectorCache, classify

EXAMPLES = fitting.read_examples()
SHIPPED = json.loads(WEIGHTS.read_text(encoding="utf-8"))


def test_every_label_of_the_training_sentences_is_described_and_has_weights():
    described = set(re.findall(r"`(\w+)`", (WEIGHTS.with_name("training") / "README.md").read_text()))
    for name, examples in EXAMPLES.items():
        labels = {example.label for example in examples}
        assert labels == SHIPPED[name].keys() - {"features"}
        assert name == "leaning" or labels <= described


def test_fitting_again_gives_the_shipped_weights():
    """For one of the smaller classifiers. Another processor may round a vector's last digits otherwise."""
    fitted = fitting.fit("group_word", EXAMPLES["group_word"], fitting.embed(EXAMPLES["group_word"]))
    assert fitted["features"] == SHIPPED["group_word"]["features"]
    for label in ("sensitive", "name"):
        now, shipped = (np.array(rows[label].split(), int) for rows in (fitted, SHIPPED["group_word"]))
        assert np.corrcoef(now, shipped)[0, 1] > 0.97


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_shipped_weights_fit_their_sentences_as_they_are_read_today(name):
    sample, vectors = EXAMPLES[name][:: len(EXAMPLES[name]) // 100], VectorCache()
    scores = [classify(name, example.text, vectors, example.question) for example in sample]
    right = [
        max(found, key=found.get) == example.label for found, example in zip(scores, sample, strict=True)
    ]
    assert np.mean(right) > 0.7
