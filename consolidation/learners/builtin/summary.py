"""Saying what a conversation was about, by its broad subjects and the noun phrases that stand out in it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from consolidation.learners.builtin.classifier import fixed_vector
from consolidation.learners.builtin.english import WORDS, is_topical, parts_of_speech, topic_terms, verb_of
from consolidation.learners.builtin.exchanges import problem_set
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import SummaryLine
from memory.language.quotations import quoted
from memory.language.summary_text import topic_sentence
from memory.language.vocabulary import commonness
from memory.text.cleaning import shorten

_CHANCE_LIKENESS = 0.3
_WORD = re.compile(r"[^\W_][\w'’&-]*|[^\w\s]")
_BEFORE_A_NOUN = (WORDS["determiners"] | WORDS["prepositions"]) - {"to", "that", "this", "like"}
_DAYS = WORDS["weekdays"] | {f"{day}s" for day in WORDS["weekdays"]} | WORDS["months"]
_NO_TOPIC = WORDS["number_words"] | WORDS["abbreviations"] | _DAYS
_ARTICLES = {"my": "their ", "our": "their ", "a": "a ", "an": "an ", "the": "the "}


def summarise(own: Sequence[Unit], pal: Sequence[Unit], told: Sequence[Unit]) -> list[SummaryLine]:
    """`told` are the person's units whose subjects may be named."""
    if problem := problem_set(own):
        words = quoted(shorten(" ".join(sentence.text for sentence in problem), 240))
        return [SummaryLine(f"Worked on the problem {words}", [unit.citation for unit in problem], 0.4)]
    spread = Counter(term for unit in (*own, *pal) for term in unit.terms)
    most = min(3 + len(own) // 25, 5)
    chosen = _subjects(told)[:most]
    # Beside a subject, a phrase is named only if the talk kept coming back to it.
    recurrence = 4 if len(chosen) > 1 else 2 if chosen else 0
    scores = _scores(told, pal, spread)
    # A phrase far weaker than the leading one was only touched on.
    least = max(scores.values(), default=0) / (2 if chosen else 10)
    for phrase, unit in sorted(scores, key=scores.__getitem__, reverse=True)[:40]:
        terms = topic_terms(phrase)
        is_new = all(terms.isdisjoint(topic_terms(other)) for other, _ in chosen)
        stands_out = scores[phrase, unit] >= least and max(map(spread.__getitem__, terms)) >= recurrence
        if is_new and stands_out and len(chosen) < most + (recurrence == 4):
            chosen.append((phrase, [unit]))
    chosen.sort(key=lambda topic: topic[1][0].place)
    return [
        SummaryLine(topic_sentence(topic), [unit.citation for unit in units], 0.3 + 0.3 * units[0].worth)
        for topic, units in chosen
    ]


def _subjects(told: Sequence[Unit]) -> list[tuple[str, list[Unit]]]:
    """The broad subjects that several sentences are nearest to in meaning, the most talked of first."""
    under: dict[str, list[Unit]] = {}
    weights: dict[str, float] = {}
    for unit in told:
        if unit.vector is not None and unit.terms:
            fit, subject = max((float(unit.vector @ fixed_vector(name)), name) for name in WORDS["subjects"])
            if fit > _CHANCE_LIKENESS:
                under.setdefault(subject, []).append(unit)
                weights[subject] = weights.get(subject, 0) + min(fit - _CHANCE_LIKENESS, 0.2)
    talked_of = sorted((name for name in under if weights[name] >= 0.27), key=lambda name: -weights[name])
    return [(subject, under[subject][:5]) for subject in talked_of]


def _scores(told: Sequence[Unit], pal: Sequence[Unit], spread: Counter[str]) -> dict[tuple[str, Unit], float]:
    """A phrase stands out if it is rare, comes up often, is taken up by the PAL, and is part of a fact."""
    echoed = {term for sentence in pal for term in sentence.terms}
    scores = {}
    for unit in told:
        # Words that were worth keeping are about something, even where no noun can be made out.
        fallback = unit.words[-1:] if unit.worth > 0.8 and len(told) < 3 else []
        for phrase in list(noun_phrases(unit.bare)) or fallback:
            last = phrase.split()[-1]
            # Alone, "watch" is as likely a verb, and a word that no list has is as likely a slip.
            doubtful = last.islower() and ((phrase == last == verb_of(last)) or not commonness(last))
            # "The help" and "the end" could be said of any talk.
            doubtful |= commonness(last) > 4.7 and phrase.removeprefix("the ").removeprefix("a ") == last
            for term in topic_terms(last) if len(told) <= 3 or not doubtful else ():
                returns = min(spread[term], 12) * (1.5 if term in echoed else 1)
                rarity = min(6.7 - commonness(last.lower()), 3) + 0.3 * phrase.count(" ")
                scores[phrase, unit] = rarity * returns * (0.3 + unit.worth)
    return scores


def noun_phrases(text: str) -> Iterator[str]:
    run: list[str] = []
    before = previous = ""
    for word in [*_WORD.findall(text), "."]:
        if _may_join(word, previous, run, before):
            before = before if run else previous
            run.append(word)
        else:
            while run and run[-1].islower() and "ADJ" in parts_of_speech(run[-1]):
                run.pop()
            if 0 < len(run) <= 3:
                yield _ARTICLES.get(before, "") + " ".join(run)
            run = []
        previous = word.lower()


def _may_join(word: str, previous: str, run: Sequence[str], before: str) -> bool:
    """Whether the word can be part of the noun phrase `run`, which comes after the word `before`."""
    lower = word.lower()
    classes = parts_of_speech(lower)
    if not word[0].isalpha() or not is_topical(lower) or lower in _NO_TOPIC or re.search("['’]", word):
        return False
    if word[0].isupper() and previous[-1:].isalnum():
        return True
    if not classes:
        # A word that is in no dictionary is jargon, unless it is short or drawn out, as chat shorthand is.
        return len(word) > 4 and not re.search(r"(.)\1\1", word)
    if "VERB" not in classes:
        return bool({"NOUN", "ADJ"} & classes)
    # A word that can be a verb is taken for one, unless what comes before it calls for a noun.
    if run:
        return "NOUN" in classes and verb_of(lower) == lower and before in _BEFORE_A_NOUN
    is_object = verb_of(previous) and previous not in WORDS["auxiliaries"]
    is_pastime = lower.endswith("ing") and previous in WORDS["liking"] | WORDS["disliking"]
    return is_pastime or ("NOUN" in classes and bool(previous in _BEFORE_A_NOUN or is_object))
