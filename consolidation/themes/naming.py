"""Naming a theme by the phrase, among the person's own, that is nearest to all that they said of it."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from consolidation.learners.builtin.english import is_past, parts_of_speech, topic_terms
from consolidation.learners.builtin.summary import noun_phrases
from consolidation.themes.grouping import Group
from consolidation.themes.space import Space, unit
from memory.language.note_words import in_word_list
from memory.language.vocabulary import commonness
from memory.over_time.themes import as_name
from memory.providers.embedder import Vectors

_MOST_PHRASES = 24
_LONGEST_PHRASE = 40
_ARTICLES = ("their", "the", "a", "an")
_FOR_RETURNING = 0.25
_FOR_A_SECOND_WORD = 0.04
_FOR_A_NAME = 0.05
# Against "things" and "people", which are near to everything.
_AGAINST_COMMON = 0.1
_COMMON_FROM = 5.0
_SECOND_PHRASE = 0.75


def name_of(group: Group, space: Space, embed: Callable[[list[str]], Vectors]) -> str:
    """One phrase, or two if the best was said only once. Empty if the person named nothing."""
    said_in: dict[str, set[int]] = defaultdict(set)
    for sentence in group.cited:
        for term in topic_terms(sentence.text):
            said_in[term].add(sentence.conversation)

    def returns(phrase: str) -> int:
        return max((len(said_in[term]) for term in topic_terms(phrase.split()[-1])), default=1)

    phrases = sorted(_phrases(group), key=lambda phrase: -returns(phrase))[:_MOST_PHRASES]
    if not phrases:
        return ""
    fits = space.place(embed(phrases)) @ unit(group.places.mean(axis=0))
    scores = fits + np.array(
        [_FOR_RETURNING * (returns(each) - 1) / len(group.conversations) + _merit(each) for each in phrases]
    )
    best, *others = np.argsort(-scores, kind="stable").tolist()
    chosen = [phrases[best]]
    if returns(phrases[best]) == 1:
        near = (phrases[other] for other in others if scores[other] >= _SECOND_PHRASE * scores[best])
        chosen += [each for each in near if topic_terms(each).isdisjoint(topic_terms(chosen[0]))][:1]
    return as_name(" and ".join(chosen))


def _phrases(group: Group) -> list[str]:
    found: dict[str, str] = {}
    for sentence in group.cited:
        for phrase in noun_phrases(sentence.text):
            first, _, rest = phrase.partition(" ")
            bare = rest if rest and first in _ARTICLES else phrase
            # The verb of "texted Ana" and the praise of "lovely old cottage" are no part of a name.
            first, _, rest = bare.partition(" ")
            is_verb = rest and is_past(first) and not parts_of_speech(rest)
            bare = rest if is_verb or (" " in rest and "ADJ" in parts_of_speech(first)) else bare
            if len(bare) <= _LONGEST_PHRASE and not in_word_list(bare.split()[-1].lower(), "times"):
                found.setdefault(bare.lower(), bare)
    return list(found.values())


def _merit(phrase: str) -> float:
    if " " in phrase:
        return _FOR_A_SECOND_WORD
    too_common = max(commonness(phrase.lower()) - _COMMON_FROM, 0)
    return _FOR_A_NAME * phrase.istitle() - _AGAINST_COMMON * too_common
