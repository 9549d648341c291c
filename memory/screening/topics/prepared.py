"""A topic made ready for matching, and kept for a few minutes so that each turn need not redo it."""

import re
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from memory.language.note_words import in_word_list
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness
from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder
from memory.screening.topics.classifier import WAYS_TO_RAISE, Meaning, SubjectClassifier, shipped
from memory.screening.topics.lexicon import TOPICS, KeywordMatch, Phrase, TokenizedText, known_as
from memory.screening.topics.names import ProperName
from memory.screening.topics.wording import (
    Keywords,
    OwnWords,
    in_first_person,
    keywords_of,
    listed_topics,
    may_be_about,
    relation_terms,
    split_owner,
)

KEPT_SECONDS = 600
_MOST_KEPT = 2000
_LONGEST_NAME = 3
_LONGEST_DOUBTED = 14
_SAYS_OF_SOMEONE = TOPICS.words["says_of_someone"]
_CERTAIN = 0.8
_UNUSUAL = 3.5
_RECOGNISED = 0.5
_ABBREVIATION = re.compile(r"\b[A-Z][a-z]?[A-Z]")
"""Written like a name, but "my PhD" and "my OCD" are subjects."""


@dataclass(frozen=True)
class PreparedTopic:
    keywords: Keywords
    meaning: Meaning | None = None
    """None for a topic that is matched by its words alone."""
    relations: frozenset[str] = frozenset()
    """The stems for whose matter it is: "my mother's illness" is neither all illness nor all talk of her."""
    is_owned: bool = False
    """Whether the keywords leave the relation out, as they do for "my mother's illness"."""
    touches_speaker: bool = False
    written: frozenset[Phrase] = frozenset()
    """The topic's own words, as it has them. Meaning never overrules them."""

    def match_level(self, tokens: TokenizedText, *, words_alone: bool = False) -> KeywordMatch | None:
        """None if the text cannot be on the topic, whatever it means."""
        if words_alone and self.is_owned and self.relations.isdisjoint(tokens.terms):
            return None
        if self.relations and not may_be_about(self.relations, tokens, speaker_too=self.touches_speaker):
            return None
        level = self.keywords.match_level(tokens)
        foreign = isinstance(self.keywords, OwnWords) and self.keywords.is_foreign
        # To an English model, any two texts in another language lie near each other.
        if self.meaning is None or (foreign and STOP_WORDS.isdisjoint(tokens.words)):
            return level if level is KeywordMatch.SURE else None
        return level

    def may_mean_otherwise(self, tokens: TokenizedText) -> bool:
        """Whether words that would settle it may be in another sense here, and the vector would show that.

        "Arresting" may be for "my arrest", and "the doctor" for health, but "my doctor" is not. In a long
        text, one word hardly moves the vector.
        """
        if self.meaning is None or len(tokens.words) > _LONGEST_DOUBTED:
            return False
        if not self.written.isdisjoint(tokens.exact) or not _SAYS_OF_SOMEONE.isdisjoint(tokens.words[:1]):
            return False
        if isinstance(self.keywords, OwnWords) and (self.keywords.has_name or self.keywords.is_foreign):
            return False
        owners = TOPICS.words["owners"] | (set() if self.meaning.is_category else {"the"})
        owned = (stem(word) for before, word in pairwise(tokens.words) if before in owners)
        return (self.keywords.key_terms - self.relations).isdisjoint(owned)


class TopicReader:
    """Prepares topics. If the embedder turns out to be missing, they are matched by their words alone."""

    def __init__(self, model: SubjectClassifier) -> None:
        self._model = model
        self.lacked_embedder = False

    def read(self, topic: str, *, is_name: bool = False) -> list[PreparedTopic]:
        if is_name or self._is_name(topic):
            return [PreparedTopic(ProperName(topic, self._is_only_a_name))]
        return [self._prepared(piece) for piece in listed_topics(in_first_person(topic))]

    def _prepared(self, topic: str) -> PreparedTopic:
        owner, topic = ("", topic) if known_as(topic) else split_owner(topic)
        keywords = keywords_of(topic)
        relations = relation_terms(owner) if owner else frozenset()
        by_words = PreparedTopic(keywords, relations=relations, is_owned=bool(owner))
        only_who = isinstance(keywords, OwnWords) and keywords.says_only_who
        if only_who and not _ABBREVIATION.search(topic):
            return by_words
        if (vectors := self._vectors([way.format(topic) for way in WAYS_TO_RAISE])) is None:
            return by_words
        meaning = Meaning.of(self._model, vectors, known_as(topic))
        if only_who and meaning.certainty < _CERTAIN:
            return by_words
        unusual = topic.istitle() and " " not in topic and commonness(topic.lower()) < _UNUSUAL
        if unusual and not known_as(topic) and meaning.profile.sum() < _RECOGNISED:
            return by_words  # It may be a name after all.
        if isinstance(keywords, OwnWords) and meaning.certainty < _CERTAIN:
            relations = relations or keywords.relations
        shared = self._model.subjects[meaning.subject] in TOPICS.words["felt_by_others"]
        named = (
            "" if meaning.is_category else " ".join(word for word in words(topic) if word not in STOP_WORDS)
        )
        written = frozenset(TokenizedText(named).exact)
        return PreparedTopic(
            keywords, meaning, relations, bool(owner), touches_speaker=shared, written=written
        )

    def _is_name(self, topic: str) -> bool:
        said = words(topic)
        if not 0 < len(said) <= _LONGEST_NAME or known_as(topic) or in_word_list(said[-1], "relations"):
            return False
        if not all(word[0].isupper() for word in topic.split()):
            # Speech may come in lower case. An unlisted word may be foreign, and have other endings.
            return (
                len(said) == 1 and topic.isascii() and commonness(said[0]) > 0 and self._is_only_a_name(topic)
            )
        if len(said) == 1:
            return said[0] in TOPICS.words["names_or_words"] or self._is_only_a_name(topic)
        if said[0] in STOP_WORDS - TOPICS.words["names_or_words"]:
            return False
        marked = said[0] in TOPICS.words["titles"] or said[-1] in TOPICS.words["places"]
        return marked or self._is_only_a_name(topic) or ("'" not in topic and self._is_only_a_name(said[-1]))

    def _is_only_a_name(self, text: str) -> bool:
        vectors = self._vectors([text])
        return vectors is not None and self._model.is_proper_name(vectors[0])

    def _vectors(self, texts: Sequence[str]) -> Vectors | None:
        try:
            return local_embedder().embed(texts)
        except EmbedderUnavailable:
            self.lacked_embedder = True
            return None


_kept: OrderedDict[tuple[str, bool], tuple[float, list[PreparedTopic]]] = OrderedDict()
_lock = threading.Lock()


def prepare(topics: Sequence[str], names: frozenset[str] = frozenset()) -> list[PreparedTopic]:
    """Topics are people's words, so any that has not been used lately is dropped from the process."""
    now, found = time.monotonic(), []
    for key in dict.fromkeys((topic.strip(), topic in names) for topic in topics if topic.strip()):
        _, prepared = _kept.get(key, (now, None))
        if prepared is None:
            reader = TopicReader(shipped()[0])
            prepared = reader.read(key[0], is_name=key[1])
            if reader.lacked_embedder:
                found += prepared
                continue
        found += prepared
        with _lock:
            _kept[key] = now, prepared
            _kept.move_to_end(key)
    with _lock:
        while _kept and (len(_kept) > _MOST_KEPT or next(iter(_kept.values()))[0] < now - KEPT_SECONDS):
            _kept.popitem(last=False)
    return found
