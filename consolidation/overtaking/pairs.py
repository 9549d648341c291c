"""How likely it is that one sentence overtakes an earlier one.

It is the product of two logistic regressions on signs of the pair: that both are about one matter, and that
the later one then ends what the earlier one says. "I picked up my metformin" passes only the first.
"""

import json
import re
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from consolidation.learners.builtin import english
from consolidation.learners.builtin.classifier import NOT_KEPT, VectorCache, classify, dateless
from consolidation.learners.builtin.notes import subject_of
from consolidation.learners.builtin.revising import ends
from memory.language.changes import CHANGE_CUES
from memory.language.conflicts import contradicts
from memory.language.negation import is_negated
from memory.language.numbers import numbers, with_digits
from memory.language.references import asks
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness
from memory.language.wordlists import ENGLISH
from memory.providers.logistic import chance

WEIGHTS = Path(__file__).with_name("weights.json")
MOST_NEAREST = 6
BAR = 0.4
ONE_MATTER, ENDS_IT = "one matter", "ends it"

Weights = dict[str, dict[str, float]]

_BY_CHANCE = 0.08
_BAR_IF_IT_SAYS_LITTLE = 0.17
_BAR_IN_PASSING = 0.55
_NEWS = 0.2
_OPEN_FROM = 0.3
_OPEN = ("problem", "plan", "commitment", "passing")
_STATES = ("identity", "possession", "habit", "people", "circumstance", "health", "limit")
_OVER = ("event", "experience", "outcome", "ending")
_SETTING = ("in", "for", "at", "about", "on", "with")
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
_DIGITS = re.compile(r"\d+")


class Statement:
    """One of the person's sentences. `lead` is what it follows on from, if it makes no sense alone."""

    def __init__(
        self, text: str, vectors: VectorCache, lead: str = "", *, is_in_passing: bool = False
    ) -> None:
        self.is_in_passing = is_in_passing
        self.text, self.lead, self._vectors = text.replace("’", "'"), lead, vectors
        self.whole = f"{lead} {self.text}".strip()
        self.cues = {name: float(bool(pattern.search(self.text))) for name, pattern in CHANGE_CUES.items()}

    @cached_property
    def _labels(self) -> dict[str, float]:
        return classify("person", self.text, self._vectors, self.lead if self.lead.endswith("?") else "")

    def score(self, *labels: str) -> float:
        return sum(self._labels[label] for label in labels)

    @cached_property
    def terms(self) -> set[str]:
        return english.topic_terms(dateless(self.whole))

    @cached_property
    def models(self) -> set[str]:
        """The X200 and the X300 are both an "x0"."""
        numbered = (word for word in words(self.text) if word[0].isalpha() and _DIGITS.search(word))
        return {_DIGITS.sub("0", word) for word in numbered}

    @cached_property
    def counted(self) -> set[str]:
        """What its numbers are numbers of. One that no word follows, as in "down to 80", gives ""."""
        said = words(with_digits(dateless(self.text)).replace("-", " "))
        following = (after for word, after in pairwise([*said, ""]) if word != "1" and word[0].isdigit())
        return {"" if word in STOP_WORDS else stem(word) for word in following if not word.isdigit()}

    @cached_property
    def names(self) -> set[str]:
        """Words for one thing among others of its kind: a make, a place, a person."""
        said = dateless(self.text)
        capitals = {word.lower() for word in _CAPITALISED.findall(said)}
        rare = (word for word in english.topic_words(said) if not english.parts_of_speech(word))
        return {*capitals, *(word for word in rare if commonness(word) < 4.5)}

    def role_of(self, terms: set[str]) -> tuple[bool, bool]:
        """Whether one of these is what a change is done to, and whether one is only where something happens.

        The Fiesta is the first in "I sold the Fiesta", and the second in "I got new tyres for the Fiesta".
        """
        said = english.tokens(self.text)
        places = [at for at, word in enumerate(said) if english.topic_terms(word) & terms]
        changed = setting = False
        for at in places:
            before = [word for word in said[:at] if word not in ENGLISH.words["determiners"]]
            around = " ".join([*before[-2:], "_", *said[at + 1 : at + 3]])
            is_setting = bool(before) and before[-1] in _SETTING
            setting |= is_setting
            changed |= not is_setting and CHANGE_CUES["change"].search(around) is not None
        return changed, setting and not changed

    @cached_property
    def names_nothing(self) -> bool:
        """As "It finally came" does, when nothing before it says what came."""
        return not self.lead and len(self.terms) <= 3 and english.points_back(self.text)

    @cached_property
    def is_open(self) -> float:
        return max(self.score(*_OPEN), 0.7 * self.cues["waiting"])

    @property
    def is_a_state(self) -> float:
        return self.score(*_STATES)

    @cached_property
    def news(self) -> float:
        """The probability that it tells of a change, or of how a matter ended."""
        alone = classify("update", self.text, self._vectors)["update"]
        # "Yes, on Tuesday" is news only with its question.
        return max(alone, self.score("outcome")) if self.lead.endswith("?") else alone

    @property
    def may_be_news(self) -> bool:
        return self.news >= _NEWS or bool(self.cues["change"] or self.cues["now"] or self.cues["new"])

    @property
    def bar(self) -> float:
        """The probability from which it is taken to overtake the likeliest of the earlier statements.

        "They turned me down" and "I upgraded to Premium" make no sense unless they are about one of them.
        A sentence of a long turn is most often about the rest of that turn, and so needs more.
        """
        if self.is_in_passing:
            return _BAR_IN_PASSING
        says_little = self.names_nothing or (self.cues["change"] and len(self.terms) <= 3)
        return _BAR_IF_IT_SAYS_LITTLE if says_little and self.news > 0.8 else BAR

    def likeness(self, other: "Statement") -> float:
        return self._vectors.likeness(self.whole, other.whole)


def background(new: Statement, earlier: Sequence[Statement]) -> float:
    """How near to it things are by chance. The more has been said, the nearer some of it is bound to be."""
    nearest = sorted(map(new.likeness, earlier), reverse=True)[MOST_NEAREST - 1 :]
    return max(nearest[0], _BY_CHANCE) if nearest else _BY_CHANCE


def _count_alike(old: Statement, new: Statement) -> bool:
    """Five days and six weeks are not two values of one thing."""
    return (
        not (old.counted and new.counted)
        or "" in old.counted | new.counted
        or bool(old.counted & new.counted)
    )


def signs(old: Statement, new: Statement, by_chance: float) -> dict[str, dict[str, float]]:
    """For each of the two regressions."""
    shared, cues = old.terms & new.terms, new.cues
    before, after = numbers(dateless(old.text)) - {"1"}, numbers(dateless(new.text)) - {"1"}
    whose = [subject_of(each.text).split()[:1] for each in (old, new)]
    settles = 2 * old.is_open * max(new.score("outcome"), 0.7 * cues["at_last"])
    changes = 2 * old.is_a_state * max(new.score("ending", "amount"), 0.7 * cues["change"], 0.5 * cues["now"])
    is_changed, is_setting = new.role_of(old.terms)
    rival = bool(old.names and new.names - old.names)
    is_marked = max(cues["change"], cues["now"])
    both = {
        "another name": rival * is_marked,
        "bias": 1,
        "another model": bool(old.models & new.models) and before != after,
        "another number": bool(before and after and not before & after and _count_alike(old, new))
        * (1 - old.score(*_OVER)),
        "contradicts": contradicts(old.text, new.text),
        "settles": settles,
        "changes": changes,
    }
    one_matter = {
        "near": 5 * min(new.likeness(old), 0.6),
        "near by chance": 5 * by_chance,
        "shares a word": bool(shared),
        "settles, naming nothing": 2 * old.is_open * new.names_nothing,
        "new names other things": min(len(new.terms - old.terms), 8) / 3,
    }
    ends_it = {
        "news of an open matter": 3 * new.news * old.is_open,
        "news of anything else": 3 * new.news * (1 - old.is_open),
        "the change is to it": is_changed,
        "it is only the setting": is_setting,
        "its name is kept": bool(old.names & new.names) and not (rival or is_changed),
        "a denial is lifted": is_negated(old.text) and not is_negated(new.text),
        "an open matter is denied": is_negated(new.text) * old.is_open,
        "ends": ends(new.text, old.text, subject_of(old.text)) * new.score("ending", "cancelled"),
        "repeats": len(shared) / (len(old.terms) or 1) * old.news,
        "someone else": bool(whose[1]) and whose[0] != whose[1],
        "in addition": bool(ENGLISH.patterns["in_addition"].search(new.text)),
        "new is open": new.score("problem"),
        **{f"cue: {name}": cues[name] for name in ("change", "now", "new", "at_last", "not_so_yet")},
        "old is open": old.is_open,
        "old is a taste": old.score("preference", "goal", "concern"),
        "old is over": old.score(*_OVER),
        "old is idle": old.score(*NOT_KEPT),
        "old is a wish": old.cues["not_so_yet"],
    }
    return {ONE_MATTER: both | one_matter, ENDS_IT: both | ends_it}


@cache
def shipped() -> Weights:
    return json.loads(WEIGHTS.read_text(encoding="utf-8"))


def chance_of_overtaking(old: Statement, new: Statement, by_chance: float, weights: Weights) -> float:
    found = signs(old, new, by_chance)
    if not _can_overtake(old, new, found[ENDS_IT]):
        return 0.0
    odds = [sum(weights[part][name] * value for name, value in found[part].items()) for part in found]
    return float(chance(np.array(odds)).prod())


def _can_overtake(old: Statement, new: Statement, found: dict[str, float]) -> bool:
    """Any news may settle an open matter, unless it says that it goes on. A state takes words of change."""
    if new.cues["goes_on"] or asks(old.text) or new.score("request") > 0.5:
        return False
    # "I've been using a strap" tells of something that goes on, and ends nothing unless it says so.
    if new.cues["under_way"] and not (new.cues["change"] or new.cues["now"] or new.cues["at_last"]):
        return bool(found["another number"] and old.counted & new.counted and len(old.terms & new.terms) > 1)
    marks = ("cue: change", "cue: now", "another model", "another number", "contradicts")
    is_new_one = new.cues["new"] and bool(new.names - old.names)
    return (
        old.is_open >= _OPEN_FROM or is_new_one or found["ends"] > 0.3 or any(found[name] for name in marks)
    )
