"""Whether one note repeats another or puts an end to it."""

from collections import defaultdict
from typing import Generic, TypeVar

from consolidation.learners.builtin.lexicon import WORDS, says, topic_terms
from memory.language.conflicts import Claim, read_claim
from memory.language.terms import content_terms

Item = TypeVar("Item")

_ENDING_TERMS = topic_terms(" ".join(WORDS["endings"]))
_JOB_TERMS = topic_terms("job work old")
_NEUTRAL_TERMS = frozenset(content_terms("asked started new keep take"))
_MOST_COMPARED = 40


class Index(Generic[Item]):
    """Finds the few items worth comparing with a text, out of a thousand."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._by_term: dict[str, list[int]] = defaultdict(list)

    def add(self, item: Item, text: str, attribute: str = "") -> None:
        for term in {*content_terms(text), f"={attribute}"} - {"="}:
            self._by_term[term].append(len(self._items))
        self._items.append(item)

    def near(self, text: str, attribute: str = "") -> list[Item]:
        scores: dict[int, float] = defaultdict(float)
        for term in {*content_terms(text), f"={attribute}"}:
            holders = self._by_term.get(term, [])
            for number in holders[-5 * _MOST_COMPARED :]:
                scores[number] += 1 if term.startswith("=") else 1 / len(holders)
        return [
            self._items[number]
            for number in sorted(scores, key=lambda number: (-scores[number], number))[:_MOST_COMPARED]
        ]


def restates(new: Claim, old: Claim) -> bool:
    """Whether the new claim says what the old one does, and no more."""
    if (new.about, new.negated, new.liking) != (old.about, old.negated, old.liking):
        return False
    if new.attribute and new.attribute == old.attribute:
        return new.value <= old.value
    said, known = new.terms - _NEUTRAL_TERMS, old.terms - _NEUTRAL_TERMS
    if not set(new.numbers) <= set(old.numbers) or not said:
        return False
    return said == known or (said < known and len(said) >= 2 and not new.negated)


def ends(change: str, fact: str) -> bool:
    """Whether "Left the bakery" or "No longer jogs" puts an end to the fact."""
    ending, claim = read_claim(change), read_claim(fact)
    if ending.about != claim.about:
        return bool(ending.about) and says("death", change) and fact.startswith(f"Has a {ending.about}")
    if claim.negated and not claim.liking:
        return False
    ended, stated = topic_terms(change) - _ENDING_TERMS, topic_terms(fact)
    if ending.about and says("death", change):
        return claim.attribute != "name"
    if claim.attribute in ("employer", "occupation") and ended <= _JOB_TERMS and says("job_ending", change):
        return True
    ended -= _JOB_TERMS - stated
    if claim.liking and not ending.liking and len(stated - ended) > 1:
        return False
    return bool(ended) and ended <= stated and (len(stated - ended) <= 3 or len(ended) > 1)


def same_subject(one: str, other: str) -> bool:
    first, second = set(content_terms(one)), set(content_terms(other))
    return bool(first) == bool(second) and (first <= second or second <= first)
