"""The people and places that a store ties to a topic: the Dana of "my divorce"."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import regex

from memory import limits
from memory.context.names import NAME_ATTRIBUTES
from memory.forgetting.plan import Plan
from memory.language.clauses import sentences
from memory.language.note_words import in_word_list
from memory.language.terms import STOP_WORDS, content_terms, terms, words
from memory.language.vocabulary import commonness, forms
from memory.language.wordlists import ENGLISH
from memory.models import Turn
from memory.providers.embedder import EmbedderUnavailable, local_embedder
from memory.screening.dialogue import USER
from memory.screening.topics.lexicon import CATEGORIES, known_as
from memory.screening.topics.matching import is_given_name

_NAME = r"(?P<name>(?-i:[A-ZÀ-Þ][a-zß-ÿ]{1,20}))\b(?!['’](?:m|ve|d|ll)\b)"
_CAPITALISED = regex.compile(r"\b\p{Lu}\p{Ll}+(?:(?:['’]s)?[ -]\p{Lu}\p{Ll}+)*")
_INTRODUCED = regex.compile(
    r"\b(?:my|our) (?:\p{L}+[ -])?(\p{L}+),? (?=(?:is )?(?:called |named )?(\p{L}+))", regex.I
)

# A relation belongs to a topic ("wife" to "divorce") if it lies this much nearer than these do on average.
_RELATION_FROM = 0.14
_ANY_RELATION = "wife husband ex partner girlfriend sister mum son boss colleague friend landlord dog manager"
# The cosine with the topic from which a sentence beside one on the topic carries it on.
_BESIDE_FROM = 0.3
# A place as well known as this comes up for reasons of its own.
_WELL_KNOWN = 4.5
_MOST_TURNS = 50


def names_of(plan: Plan, subject: str) -> list[str]:
    """What "my ex" is called, as in "my ex-wife Carla", "my ex is called Carla" and "Carla, my ex"."""
    named = set(content_terms(subject))
    found = {
        " ".join(word for word in fact.subject.split() if named.isdisjoint(content_terms(word)))
        for fact in plan.facts
        if named and named < set(content_terms(fact.subject))
    }
    said = [word for word in words(subject) if word not in ("my", "our", "the")]
    if 0 < len(said) <= 2 and in_word_list(said[-1], "relations"):
        turns = _persons_turns(plan, terms(said[-1]))
        found |= set(_called("[ -]".join(map(re.escape, said)), (turn.text for turn in turns)))
    return sorted(found)


def tied_names(plan: Plan, topic: str) -> list[str]:
    """The names in and beside the person's words on the topic that have little life apart from it."""
    if known_as(topic) in CATEGORIES:
        return []
    found = [name for name in names_of(plan, topic) if name.istitle()]
    store = plan.store
    own = [fact.text for fact in plan.contents.facts.filter(subject="", attribute__in=NAME_ATTRIBUTES)]
    taken = set(
        terms(" ".join([topic, store.pal.name, store.participant.name if store.participant else "", *own]))
    )
    with suppress(EmbedderUnavailable):
        for name, places in _names_near_cuts(plan, topic).items():
            if taken.isdisjoint(content_terms(name)) and _is_tied(plan, topic, name, places):
                found.append(name)
    return sorted(set(found))[: limits.TOPIC_NAMES]


def _names_near_cuts(plan: Plan, topic: str) -> dict[str, set[int]]:
    """Each name, with the turns in which it stands in a sentence on the topic or beside one."""
    found: dict[str, set[int]] = {}
    cut = [turn.id for turn in plan.contents.load_turns(plan.cuts) if turn.role == USER][-_MOST_TURNS:]
    for turns in plan.contents.stretches(cut, 2, 2):
        said = [(turn, span) for turn in turns if turn.role == USER for span in sentences(turn.text)]
        on_topic = [any(map(span.overlaps, plan.cuts.get(turn.id, ()))) for turn, span in said]
        for place, (turn, span) in enumerate(said):
            if any(on_topic[max(place - 1, 0) : place + 2]) and (names := set(_names_in(span.of(turn.text)))):
                carries_on = on_topic[place] or _nearness(topic, span.of(turn.text)) >= _BESIDE_FROM
                for name in names:
                    found.setdefault(name, set()).update([turn.id] if carries_on else [])
    return found


def _is_tied(plan: Plan, topic: str, name: str, near: set[int]) -> bool:
    wanted = content_terms(name)
    turns = [turn for turn in _persons_turns(plan, wanted[-1:]) if set(wanted) <= set(terms(turn.text))]
    if relations := set(_relations_of(name, turns)):
        # "My son's autism" is not all that there is to say of him.
        is_topics = any(not forms(relation).isdisjoint(terms(topic)) for relation in relations)
        return not is_topics and _belongs(topic, sorted(relations))
    if " " not in name and commonness(name.lower()) >= _WELL_KNOWN and not _is_persons(name):
        return False
    return bool(near) and 2 * len(near) >= len(turns)


def _names_in(sentence: str) -> Iterator[str]:
    for match in _CAPITALISED.finditer(sentence):
        parts = [part for part in match[0].split() if _may_be_name(part)]
        # Any word has a capital at the start of a sentence.
        if parts and match.start() == 0 and match[0].startswith(parts[0]) and not _is_persons(parts[0]):
            parts = parts[1:]
        if parts:
            yield " ".join(parts)
    # Speech to text may give a name no capital: "my wife dana".
    for relation, word in _introductions(sentence):
        if word.islower() and relation and _may_be_name(word) and _is_persons(word):
            yield word.title()


def _introductions(text: str) -> Iterator[tuple[str, str]]:
    """Each relation of the speaker's, with the word that may be their name."""
    for match in _INTRODUCED.finditer(text, overlapped=True):
        if in_word_list(match[1].lower(), "relations"):
            yield match[1].lower(), match[2]
        elif in_word_list(before := words(match[0])[1], "relations"):
            yield before, match[1]


def _relations_of(name: str, turns: Iterable[Turn]) -> Iterator[str]:
    after = re.compile(rf"\b{re.escape(name)}(?:,| is) (?:my|our) (?:\w+-)?(\w+)", re.IGNORECASE)
    for turn in turns:
        yield from (
            relation for relation, word in _introductions(turn.text) if word.title() == name.split()[0]
        )
        yield from (word for word in after.findall(turn.text.lower()) if in_word_list(word, "relations"))


def _called(relation: str, texts: Iterable[str]) -> Iterator[str]:
    who = rf"(?:my|our) {relation}(?:-\w{{1,12}})?"
    ways = (
        rf"\b{who}(?:(?: is)? (?:called|named)|['’]?s name is)? {_NAME}",
        rf"\b{who}, {_NAME}[,.]",
        rf"\b{_NAME} is {who}[,.!]",
        rf"\b{_NAME}, {who},",
    )
    rules = [re.compile(way, re.IGNORECASE) for way in ways]
    found = (match["name"] for text in texts for rule in rules for match in rule.finditer(text))
    return filter(_may_be_name, found)


def _may_be_name(word: str) -> bool:
    word = word.lower()
    listed = word in STOP_WORDS or word in ENGLISH.words["abbreviations"]
    return not (listed or in_word_list(word, "times") or in_word_list(word, "relations"))


def _persons_turns(plan: Plan, wanted: Iterable[str]) -> list[Turn]:
    turns = plan.contents.load_turns(plan.contents.turn_words.with_any(wanted))
    return [turn for turn in turns if turn.role == USER]


def _is_persons(name: str) -> bool:
    return is_given_name(local_embedder().embed([name])[0])


def _belongs(topic: str, relations: list[str]) -> bool:
    bare = " ".join(word for word in words(topic) if word not in STOP_WORDS)
    vectors = local_embedder().embed([bare, *relations, *_ANY_RELATION.split()])
    own, usual = np.split(vectors[1:] @ vectors[0], [len(relations)])
    return bool(own.max() - usual.mean() >= _RELATION_FROM)


def _nearness(first: str, second: str) -> float:
    one, other = local_embedder().embed([first, second])
    return float(one @ other)
