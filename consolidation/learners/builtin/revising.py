"""Comparing findings with the facts that are known: repeats, replacements and endings."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from consolidation.learners.builtin import english
from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import WORDS, says, topic_terms, verb_of
from consolidation.learners.builtin.findings import Finding
from consolidation.learners.builtin.notes import subject_of
from consolidation.learners.interface import KnownFact
from memory.language.conflicts import conflict, read_claim
from memory.language.negation import is_negated
from memory.language.numbers import numbers, with_digits
from memory.language.quotations import own_words, unframed
from memory.language.terms import content_terms, stem, words

_MOST_COMPARED = 6
_MOST_GUESSED = 12
_AFTER_AN_OBJECT = (WORDS["prepositions"] | WORDS["subordinators"] | {"and", "every"}) - {"of"}
_MEASURE = re.compile(r"(\d[\d.]*) ?(?:(?:a|per|of) )?([a-z%]+)")


class KnownFacts:
    def __init__(self, facts: Sequence[KnownFact], vectors: VectorCache) -> None:
        self.facts, self._vectors = list(facts), vectors
        self._terms = cache(lambda text: frozenset(content_terms(unframed(text))))
        self._claim = cache(lambda text: read_claim(own_words(text)))

    def repeated_by(self, finding: Finding) -> KnownFact | None:
        """The current fact that says all that the finding does."""
        return next(
            (fact for fact in self._near(finding) if fact.current and self._repeats(finding, fact)), None
        )

    def replaced_by(self, finding: Finding) -> list[KnownFact]:
        """The facts that cannot hold together with the finding."""
        found = [fact for fact in self._near(finding) if self._conflicts(finding, fact)]
        if found or finding.kind != "amount" or not numbers(finding.head.bare):
            return found
        counted = [f for f in self._latest() if numbers(own_words(f.text)) and f.section != "identity"]
        # "Down to one" names nothing, so it can only be about an amount that has no rival.
        return counted if len(counted) == 1 and not finding.complete else self._likest(finding, counted, 0.45)

    def ended_by(self, finding: Finding) -> list[KnownFact]:
        near = [
            fact
            for fact in self._near(finding)
            if fact.current and ends(finding.gist, fact.text, fact.subject)
        ]
        if near or finding.subject or not finding.complete:
            best = self._likest(finding, near, 0) if len(near) > 1 else near
            return [fact for fact in near if fact in best or _names(finding.gist) & set(words(fact.text))]
        # "I quit football" ends "I'm the goalie", with which it shares no word. More likeness is asked of a
        # fact that names an activity of its own.
        own = [
            f for f in self._latest() if not (f.subject or f.essential or f.attribute or is_negated(f.text))
        ]
        own = [fact for fact in own if not _objects_differ(finding.gist, fact.text)]
        parts = [fact for fact in own if says("holds_a_part", own_words(fact.text))]
        return self._likest(finding, own, 0.48) or self._likest(finding, parts, 0.22)

    def _near(self, finding: Finding) -> list[KnownFact]:
        terms, overlap = self._terms(finding.gist) | self._terms(finding.text), {}
        for fact in self.facts:
            known, same_attribute = self._terms(fact.text), fact.attribute == finding.attribute != ""
            if same_attribute or not terms.isdisjoint(known):
                overlap[fact] = len(terms & known) / (len(terms | known) or 1) + same_attribute
        return sorted(overlap, key=overlap.__getitem__, reverse=True)[:_MOST_COMPARED]

    def _latest(self) -> list[KnownFact]:
        return sorted((fact for fact in self.facts if fact.current), key=lambda fact: fact.said_at)[
            -_MOST_GUESSED:
        ]

    def _likest(self, finding: Finding, facts: Sequence[KnownFact], least: float) -> list[KnownFact]:
        likeness = {fact: self._vectors.likeness(finding.gist, unframed(fact.text)) for fact in facts}
        return [fact for fact in sorted(facts, key=likeness.__getitem__)[-1:] if likeness[fact] >= least]

    def _repeats(self, finding: Finding, fact: KnownFact) -> bool:
        if words(finding.text) == words(fact.text):
            return True
        known = unframed(fact.text)
        # Cut short, so that "allergy" and "allergic" are one word.
        new, old = ({term[:5] for term in topic_terms(text)} for text in (finding.gist, known))
        adds = not new or len(new - old) > (finding.kind == "health" and old <= new)
        if adds or not numbers(finding.gist) <= numbers(known) or not _same_subject(finding, fact):
            return False
        differs = is_negated(finding.gist) != is_negated(known) or self._conflicts(finding, fact)
        return not differs and self._vectors.likeness(finding.gist, known) >= 0.7

    def _conflicts(self, finding: Finding, fact: KnownFact) -> bool:
        new, old = own_words(finding.text), own_words(fact.text)
        if not _same_subject(finding, fact) or not words(new):
            return False
        if finding.attribute == fact.attribute and finding.attribute in ("answer length", "nickname", "name"):
            now, before = (set(words(text)) - WORDS["around_a_name"] for text in (new, old))
            return not now <= before or fact.basis == "observed" or "length" in fact.attribute
        claim = self._claim(finding.text)
        return conflict(claim, self._claim(fact.text)) or (not claim.also and _amount_differs(new, old))


def ends(ending: str, fact: str, subject: str) -> bool:
    """Whether words that tell of an ending are about this fact."""
    known = topic_terms(unframed(fact))
    shared = topic_terms(ending) & known
    who = {stem(word) for word in _names(ending) | WORDS["people"].intersection(words(ending))}
    if says("parts_from", ending) and shared & who:
        return bool(topic_terms(subject) & who) or 3 * len(shared) >= len(known)
    if is_negated(own_words(fact)) or subject_of(ending).split()[:1] != subject.split()[:1]:
        return False
    if _objects_differ(ending, fact):
        return False
    # "Rafe quit his job" does not end the fact that Rafe is their husband.
    return 4 * len(shared - who if subject else shared) >= len(known) > 0


def _objects_differ(ending: str, fact: str) -> bool:
    """ "I stopped playing tennis" shares only its verb with "Plays the piano"."""
    shared = topic_terms(ending) & topic_terms(own_words(fact))
    return len(shared) == 1 and all(_object_of(shared, text) for text in (ending, own_words(fact)))


def _object_of(verb: set[str], text: str) -> list[str]:
    said = words(text)
    after = next((said[at + 1 :] for at, w in enumerate(said) if topic_terms(w) == verb and verb_of(w)), [])
    phrase = takewhile(lambda word: word not in _AFTER_AN_OBJECT, after[:4])
    return [word for word in phrase if english.is_topical(word) and not numbers(word)]


def _names(text: str) -> set[str]:
    unknown = {word for word in words(text) if word.isalpha() and not english.parts_of_speech(word)}
    return set(filter(english.is_topical, unknown)) - WORDS["weekdays"] - WORDS["months"]


def _same_subject(finding: Finding, fact: KnownFact) -> bool:
    """ "Sister" and "sister Ana" may be one person. "Sister Ana" and "sister Mia" are two."""
    one, other = set(words(finding.subject)), set(words(fact.subject))
    return bool(one) == bool(other) and (one <= other or other <= one)


def _amount_differs(new: str, old: str) -> bool:
    """Whether both give an amount of the same named thing in the same unit, such as a dose."""
    if not (named := _names(new) & _names(old)):
        return False
    now, before = (
        {unit: n for n, unit in _MEASURE.findall(with_digits(text).lower())} for text in (new, old)
    )
    units = now.keys() & before.keys() - WORDS["units"]
    return any(now[unit] != before[unit] for unit in units) and bool(named - units)
