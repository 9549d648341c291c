"""All that can be said of a number from its conversation alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import topic_terms
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.cues import catalogue_options, plain
from consolidation.learners.builtin.readings.naming import name_options, name_rows
from consolidation.learners.builtin.readings.network import Networks, Row
from consolidation.learners.builtin.readings.options import Option
from consolidation.learners.builtin.readings.ruling_out import is_ruled_out
from consolidation.learners.builtin.readings.wording import Meaning, doubts_in, meaning_of, wording_row
from memory.over_time.catalogue import is_one_thing

_LEAST_LOGIT = -4.0
_LEAST_LOGIT_IN_DOUBT = -0.75


@dataclass(eq=False)
class Weighed:
    candidate: Candidate
    meaning: Meaning
    logit: float
    """That it is a reading."""
    names: dict[Option, float]
    """Each with the probability that it is the right one."""
    wording: Row

    @cached_property
    def name(self) -> Option | None:
        return max(self.names, key=self.names.__getitem__, default=None)

    @cached_property
    def name_probability(self) -> float:
        """That it is the likeliest name, or one that shares a word with it."""
        terms = topic_terms(self.name.name) if self.name else set()
        return sum(p for each, p in self.names.items() if each is self.name or terms & topic_terms(each.name))

    @cached_property
    def is_plain(self) -> bool:
        """Whether it is surely of a common measure, and nothing casts doubt on it."""
        is_common = self.name is not None and is_one_thing(self.name.name) and self.name.how != "meaning"
        return is_common and self.name_probability > 0.9 and not doubts_in(self.wording)

    @cached_property
    def scope_words(self) -> Sequence[tuple[str, set[str]]]:
        """For each of the candidate's scopes, its plain text and its terms."""
        return [(plain(scope.text), topic_terms(scope.text)) for scope in self.candidate.scopes]


def is_plainly_none(logit: float, wording: Row) -> bool:
    # "Ferritin is 31" looks much like "Priya is 31", and only the series of the store tell them apart.
    doubts = set(doubts_in(wording)) - {"named person"}
    return logit < (_LEAST_LOGIT_IN_DOUBT if doubts else _LEAST_LOGIT)


def weigh(candidate: Candidate, networks: Networks, vectors: VectorCache) -> Weighed | None:
    """None if it is plainly no reading. Raises EmbedderUnavailable."""
    if is_ruled_out(candidate):
        return None
    meaning = meaning_of(candidate, vectors)
    cued = catalogue_options(candidate, meaning.passage)
    row = wording_row(candidate, meaning, cued)
    logit = float(networks.wording.logits([row])[0])
    if is_plainly_none(logit, row):
        return None
    options = name_options(candidate, cued)
    likely = networks.naming.probabilities(name_rows(candidate, options, meaning, vectors))
    return Weighed(candidate, meaning, logit, dict(zip(options, likely, strict=True)), row)
