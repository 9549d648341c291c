"""What a chart of a number could be called: a common measure, or a thing that is named near it."""

from collections.abc import Sequence

import numpy as np

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.cues import is_cued
from consolidation.learners.builtin.readings.network import Row
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.builtin.readings.phrases import phrase_options
from consolidation.learners.builtin.readings.wording import VECTOR_SCALE, Meaning
from memory.over_time.catalogue import key_of


def name_options(candidate: Candidate, cued: Sequence[Option]) -> list[Option]:
    if candidate.quantity.under:
        return [option for option in cued if option.name.startswith("systolic")]
    found: dict[str, Option] = {}
    for option in (*cued, *phrase_options(candidate)):
        name = next((each.name for each in cued if _only_points_to(option, each)), option.name)
        if (first := found.setdefault(name.lower(), option)) is not option:
            first.note(f"{first.origin} again {option.how.split()[0]}")
    return list(found.values())


def _only_points_to(option: Option, cued: Option) -> bool:
    """Such as "fasting sugar" to blood sugar, but not "panic attacks" to anxiety."""
    if option.origin != "phrase" or "vague False" not in cued.features:
        return False
    return all(key_of(word) <= key_of(cued.name) or is_cued(cued.name, word) for word in option.name.split())


def name_rows(
    candidate: Candidate, options: Sequence[Option], meaning: Meaning, vectors: VectorCache
) -> list[Row]:
    names = np.array([vectors.vector(option.name) for option in options], np.float32)
    keys = [key_of(option.name) for option in options]
    rows = []
    for option, name, key in zip(options, names, keys, strict=True):
        origin, how = option.origin, f"{option.origin} {option.how}"
        flags = [origin, how, f"{how}, answers {candidate.is_answer}", f"{origin} unit {candidate.unit_kind}"]
        for other, its_key in zip(options, keys, strict=True):
            relation = "is" if key == its_key else "within" if key < its_key else "holds" * (key > its_key)
            if relation and other is not option:
                flags.append(f"{origin} {relation} {other.origin}")
        alike = {
            f"{origin} like the passage": name @ meaning.passage,
            f"{origin} like the number": name @ meaning.number,
            f"{origin} like the phrase": name @ meaning.phrase,
        }
        features = (
            option.features | dict.fromkeys(flags, 1.0) | {what: 4 * (a - 0.3) for what, a in alike.items()}
        )
        rows.append(Row(features, VECTOR_SCALE * name))
    return rows
