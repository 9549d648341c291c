"""All that a number might measure: a series of the store's, a common measure, or a thing named near it."""

from collections.abc import Sequence

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.cues import catalogue_option, is_cued
from consolidation.learners.builtin.readings.joining import known_option
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.builtin.readings.phrases import phrase_options
from consolidation.learners.interface import KnownSeries
from memory.over_time.catalogue import Key, key_of, measure_named


def options_for(candidate: Candidate, known: Sequence[KnownSeries], vectors: VectorCache) -> list[Option]:
    cued = catalogue_option(candidate)
    if cued and candidate.quantity.under:
        # Each of its two numbers has a series of its own.
        return [cued]
    new: dict[Key, Option] = {}
    for option in filter(None, [cued, *phrase_options(candidate)]):
        name = cued.name if cued and _only_points_to(option, cued) else option.name
        if (first := new.setdefault(key_of(name), option)) is not option:
            first.note(f"how {first.origin}, again {option.how.split()[0]}")
    offered = list(new.values())
    joined = [fit for series in known if (fit := known_option(candidate, series, offered, vectors))]
    taken = {key_of(option.name) for option in joined}
    return [*joined, *(option for key, option in new.items() if key not in taken)]


def _only_points_to(phrase: Option, cued: Option) -> bool:
    """Such as "fasting sugar" to blood sugar, but not "panic attacks" to anxiety."""
    measure = measure_named(cued.name)
    if measure and measure.vague:
        return False
    return all(key_of(word) <= key_of(cued.name) or is_cued(cued.name, word) for word in phrase.name.split())
