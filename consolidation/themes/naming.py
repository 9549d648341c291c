"""Naming a theme: by one of the person's phrases, by someone who recurs, or by a label that they back."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from consolidation.learners.builtin.english import WORDS, is_past, parts_of_speech, topic_terms, verb_of
from consolidation.learners.builtin.summary import noun_phrases
from consolidation.themes.grouping import Group
from consolidation.themes.network import Network
from consolidation.themes.pairs import cues_of, rarity
from consolidation.themes.sentences import Sentence, person_key
from consolidation.themes.space import Space, unit
from consolidation.themes.stretches import Stretch
from memory.language.note_words import in_word_list
from memory.language.terms import content_terms
from memory.language.vocabulary import commonness
from memory.over_time.theme_labels import SOMEONE, labels, wordings
from memory.over_time.themes import as_name
from memory.providers.embedder import Vectors

Embed = Callable[[list[str]], Vectors]

_MOST_READ = 20
_MOST_PHRASES = 16
_MOST_LABELS = 6
_MOST_PEOPLE = 2
_LONGEST_PHRASE = 40
_TOO_COMMON = 5.3
_ARTICLES = ("their", "the", "a", "an")


class Candidate(NamedTuple):
    text: str
    reach: float
    """The share of the theme's conversations that have its word, or a word that goes with the label."""
    is_label: bool = False
    is_someone: bool = False
    is_marked: bool = False
    """Whether it was said after a word such as "my" or "the", as only a noun is."""
    backing: float = 0
    """For a label, the share of the stretches that each have the words that it needs."""


def name_of(
    group: Group, space: Space, scorer: Network, embed: Embed, is_barred: Callable[[str], bool]
) -> str:
    """Empty if the person named nothing. A barred term is used only if the theme's own words have it."""
    group = Group(group.stretches[-_MOST_READ:])
    said = {term for sentence in group.cited for term in content_terms(sentence.text)}
    found = [e for e in candidates(group) if not any(map(is_barred, set(content_terms(e.text)) - said))]
    if not found:
        return ""
    signs = name_signs(group, found, embed([each.text for each in found]), space)
    best = found[int(scorer.log_odds(signs).argmax())]
    return best.text if best.is_label else as_usually_said(best.text, [each.text for each in group.cited])


def as_usually_said(name: str, sentences: Sequence[str]) -> str:
    """Without a first word that only happened to come before it, as in "On Sunday Rufus ran off"."""
    rest = name.partition(" ")[2]
    whole, part = (sum(words in sentence for sentence in sentences) for words in (name, rest))
    return rest if rest and name.istitle() and 0 < 2 * whole < part else name


def candidates(group: Group) -> list[Candidate]:
    people = _people(group)
    found: dict[str, Candidate] = {}
    for each in (*people, *_labels(group, people), *_phrases(group)):
        text = each.text if each.is_label else _in_full(each.text, group)
        found.setdefault(text.lower(), each._replace(text=as_name(text)))
    return list(found.values())


def _in_full(phrase: str, group: Group) -> str:
    """With the word before it, if that is part of the same name: "New York", and not "York"."""
    if not phrase.istitle():
        return phrase
    longer = re.compile(rf"(?<=[a-z] )[A-Z][a-z]{{1,15}} {re.escape(phrase)}\b")
    return next((match[0] for each in group.cited if (match := longer.search(each.text))), phrase)


def name_signs(group: Group, found: Sequence[Candidate], vectors: Vectors, space: Space) -> Vectors:
    places, centred = space.place_heading(vectors), unit(vectors - space.centres[1])
    each_stretch = places @ space.place(group.vectors).T
    fits = np.array(
        [
            places @ group.place(space),
            centred @ unit(space.centred(group.vectors).mean(axis=0)),
            vectors @ unit(group.vectors.mean(axis=0)),
            places @ unit((space.bearings(space.place(group.vectors)) @ space.landmarks).mean(axis=0)),
            each_stretch.min(axis=1),
            each_stretch.max(axis=1),
            each_stretch[:, 0],
            vectors @ unit(space.centres[1]),
        ]
    ).T
    rows = []
    for each in found:
        terms, last = topic_terms(each.text), each.text.split()[-1].lower()
        said = [float(np.mean([term in s.terms for s in group.stretches])) for term in terms] or [0.0]
        echoed = np.mean([not terms.isdisjoint(stretch.reply_terms) for stretch in group.stretches])
        is_name = any(last in stretch.names for stretch in group.stretches)
        wording = [max(map(rarity, terms), default=0), " " in each.text, verb_of(last) != "", is_name]
        # A subject is most often named when it is first brought up.
        leads = [not terms.isdisjoint(stretch.cited[0].terms) for stretch in group.stretches]
        rows.append([*each[1:], min(said), max(said), echoed, leads[0], np.mean(leads), *wording])
    return np.hstack([fits, (fits - fits.max(axis=0))[:, :4], np.array(rows, np.float32)]).astype(np.float32)


def _people(group: Group) -> list[Candidate]:
    """Whoever is named in two conversations or more, by their commonest name."""
    said_in, spellings = defaultdict(set), defaultdict[str, Counter[str]](Counter)
    for sentence in group.cited:
        for key, word in (sentence.people | sentence.names).items():
            said_in[key].add(sentence.conversation)
            spellings[key][word] += 1
    recurring = sorted((key for key in said_in if len(said_in[key]) > 1), key=lambda key: -len(said_in[key]))
    words = {spellings[key].most_common(1)[0][0]: len(said_in[key]) for key in recurring[:_MOST_PEOPLE]}
    return [
        Candidate(word, count / len(group.conversations), is_someone=word in WORDS["people"])
        for word, count in words.items()
    ]


def _labels(group: Group, people: Sequence[Candidate]) -> list[Candidate]:
    """A word that is said in passing does not back a label: most of the talk must go with it."""
    cues = cues_of(group.stretches)
    # A name may be a place's, so only a relative or a pet is put into a label.
    said = {
        who: [wordings(each.text for each in _about(who, stretch)) for stretch in group.stretches]
        for who in ("", *(each.text for each in people if each.is_someone))
    }
    all_said = {who: set().union(*each) for who, each in said.items()}
    found = []
    for place in np.argsort(-np.sqrt(cues).sum(axis=0), kind="stable"):
        label, reach = labels()[place], float(np.mean(cues[:, place] > 0))
        for who in said:
            if bool(who) == (SOMEONE in label.text) and label.is_backed_by(all_said[who]):
                backing = float(np.mean([label.is_backed_by(each) for each in said[who]]))
                text = label.text.format(who.title() if who in WORDS["used_as_names"] else who)
                if reach > 0.5 or backing >= 0.5:
                    found.append(Candidate(text, reach, is_label=True, is_someone=bool(who), backing=backing))
    return found[:_MOST_LABELS]


def _about(who: str, stretch: Stretch) -> Iterator[Sentence]:
    """The sentences that name them and nobody else, or go on with "he" or "she". With no name, all."""
    is_theirs = False
    for sentence in stretch.cited:
        if sentence.people:
            is_theirs = set(sentence.people) == {person_key(who)}
        if not who or (is_theirs and (sentence.people or sentence.pronouns)):
            yield sentence


def _phrases(group: Group) -> list[Candidate]:
    said_in = defaultdict(set)
    for sentence in group.cited:
        for term in sentence.terms:
            said_in[term].add(sentence.conversation)
    found: dict[str, Candidate] = {}
    for sentence in group.cited:
        for phrase in noun_phrases(sentence.text):
            first, _, rest = phrase.partition(" ")
            bare = rest if rest and first in _ARTICLES else phrase
            is_marked = bare != phrase
            # The verb of "texted Ana" and the praise of "lovely old cottage" are no part of a name.
            first, _, rest = bare.partition(" ")
            is_verb = rest and is_past(first) and not parts_of_speech(rest)
            bare = rest if is_verb or (" " in rest and "ADJ" in parts_of_speech(first)) else bare
            if len(bare) <= _LONGEST_PHRASE and not in_word_list(bare.split()[-1].lower(), "times"):
                count = max((len(said_in[term]) for term in topic_terms(bare)), default=1)
                if is_marked or bare.lower() not in found:
                    found[bare.lower()] = Candidate(
                        bare, count / len(group.conversations), is_marked=is_marked
                    )
    # "Place" and "Reason" could head any talk.
    telling = [
        e
        for e in found.values()
        if " " in e.text or commonness(e.text.lower()) < _TOO_COMMON or e.text in WORDS["people"]
    ]
    return sorted(telling or found.values(), key=lambda each: (-each.reach, not each.is_marked))[
        :_MOST_PHRASES
    ]
