"""Finding the safety facts, and the turns that state one, that a message makes it worth raising."""

from collections.abc import Collection, Iterator
from datetime import datetime
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from django.contrib.postgres.fields import ArrayField
from django.db.models import BooleanField, Exists, Func, OuterRef, Q, QuerySet, TextField, UUIDField
from django.db.models.functions import Lower

from memory.db.prepared import AT, STORE, Prepared, slot
from memory.language.clauses import sentences
from memory.language.references import asks
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness
from memory.language.warning_signs import WARNING_SIGNS, has_any, tells_of_an_allergy
from memory.models import Conversation, ProfileFact, Source, Store, Turn
from memory.models.conversations import MAY_WARN
from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder, search_embedder
from memory.providers.logistic import Numbers
from memory.search.hits import Hit, Id, load_hits
from memory.search.safety.hazards import HAZARDS, hazards_of

# The probabilities from which a message is about a hazard, and from which a statement warns of one.
RAISES_FROM = 0.3
WARNS_FROM = 0.35
# Their product. A doubtful message and a doubtful statement together are not enough.
BOTH_FROM = 0.22
MOST_FACTS = 20
MOST_TURNS = 8
# An index has the turns with a warning sign. Others are read only in this many of the latest conversations.
MOST_CONVERSATIONS = 30

# Zipf frequencies. A word below the first may name a drug or a food. Below the second, it is looked for
# in the transcripts too, by its opening, which the name of a drug keeps from one language to the next.
_SPECIFIC, _RARE = 4.5, 3.3
_OPENING = 7
_ALIKE = 0.8

_SWALLOWED = np.array([hazard != "exertion" for hazard in HAZARDS])


class SafetyNotes:
    """It makes no query for a message that is about no hazard and names nothing in particular."""

    def __init__(
        self, store: Store, conversation: Conversation, at: datetime, message: str, vector: Vectors | None
    ) -> None:
        self._store, self._at = store, at
        own = (
            vector[None]
            if vector is not None and search_embedder() is local_embedder()
            else _embed([message])
        )
        self._chances = np.zeros(len(HAZARDS)) if own is None else hazards_of("messages", own)[0]
        self._hazards = self._chances >= RAISES_FROM
        self._names = _names_in(message)
        rare = [word for word in self._names if commonness(word) < _RARE and len(word) >= _OPENING]
        openings = [word[:_OPENING] for word in sorted(rare)[:20]]
        self._pieces = openings + (WARNING_SIGNS if self._hazards.any() else [])
        shared: dict[str, Any] = {"store": store.id, "patterns": _patterns(self._pieces)}
        self._facts = _facts(**shared, at=at, limit=MOST_FACTS) if self._pieces or self._names else []
        shared |= {"conversation": conversation.id, "limit": MOST_TURNS}
        self._turns = _turns_with_a_sign(**shared) if self._pieces else []
        if openings:
            self._turns += _latest_turns(**shared | {"patterns": _patterns(openings)})

    @property
    def may_matter(self) -> bool:
        return bool(self._facts or self._turns)

    def that_matter(self, delivered: Collection[Id]) -> list[Hit]:
        """Those that name what the message names come first."""
        statements = [(id, text) for id, text in self._statements() if id not in delivered]
        named = [self._is_named(text) for _, text in statements]
        judged = [
            (*each, is_named)
            for each, is_named in zip(statements, named, strict=True)
            if is_named or self._hazards.any()
        ]
        scores: dict[Id, float] = {}
        for (id, _, is_named), warns in zip(judged, _warnings([text for _, text, _ in judged]), strict=True):
            meets = self._hazards & (warns * self._chances >= BOTH_FROM)
            score = warns.max() if is_named else (warns * meets).max()
            if score >= WARNS_FROM:
                scores[id] = max(scores.get(id, 0), score + is_named)
        loaded = load_hits(
            self._store,
            self._at,
            facts=[id for id in scores if not isinstance(id, int)],
            turns=[id for id in scores if isinstance(id, int)],
        )
        # A warning stays until the store itself has ended it, whatever later words seem to say.
        current = [hit for hit in loaded.values() if not any(mark.is_history for mark in hit.overtaken)]
        return sorted(current, key=lambda hit: -scores[hit.id])

    def _statements(self) -> Iterator[tuple[Id, str]]:
        yield from self._facts
        for row in {row.id: row for row in self._turns}.values():
            text = Turn(text=row.text, struck=row.struck).learnable_text
            said = (span.of(text) for span in sentences(text))
            yield from [(row.id, each) for each in said if has_any(each, self._pieces) and not asks(each)][:2]

    def _is_named(self, statement: str) -> bool:
        return any(_are_alike(one, other) for one in _names_in(statement) for other in self._names)


def _names_in(text: str) -> set[str]:
    found = (
        word for word in words(text[:1000]) if len(word) > 2 and word.isalpha() and word not in STOP_WORDS
    )
    return {word for word in found if commonness(word) < _SPECIFIC and not tells_of_an_allergy(word)}


def _are_alike(one: str, other: str) -> bool:
    """As "penicillin" and "penicilina" are."""
    if min(len(one), len(other)) < _OPENING or one[0] != other[0]:
        return stem(one) == stem(other)
    return SequenceMatcher(None, one, other).ratio() >= _ALIKE


def _warnings(statements: list[str]) -> Numbers:
    """For each statement, how likely it is to warn of each hazard."""
    vectors = _embed(statements) if statements else None
    if vectors is None:
        # With no embedder, a statement is judged only if the message names what it does.
        return np.ones((len(statements), len(HAZARDS)))
    warns = hazards_of("statements", vectors)
    for row, text in zip(warns, statements, strict=True):
        # The embedder knows few foods and drugs by their names in other languages, so it may be either.
        if tells_of_an_allergy(text) and _is_foreign(text) and row[_SWALLOWED].max() < 0.8:
            row[_SWALLOWED] = np.maximum(row[_SWALLOWED], WARNS_FROM)
    return warns


def _is_foreign(text: str) -> bool:
    said = words(text)
    return (
        2 * sum(commonness(word) >= _SPECIFIC or word in STOP_WORDS for word in said) <= len(said)
        and "allergic" not in said
    )


def _embed(texts: list[str]) -> Vectors | None:
    try:
        return local_embedder().embed(texts)
    except EmbedderUnavailable:
        return None


def _patterns(pieces: list[str]) -> list[str]:
    return [f"%{piece}%" for piece in pieces]


def _has_a_pattern(field: str) -> Func:
    """With this many pieces, LIKE takes a fraction of the time of one regular expression."""
    patterns = slot("patterns", ArrayField(TextField()))
    template, joiner = "%(expressions)s)", " LIKE ANY("
    return Func(Lower(field), patterns, template=template, arg_joiner=joiner, output_field=BooleanField())


@Prepared
def _facts() -> QuerySet[Any, Any]:
    warns = Q(essential=True) & ~Q(section="identity") | Q(section="constraints") | Q(_has_a_pattern("text"))
    facts = ProfileFact.objects.current(AT).unopposed(AT).filter(warns, store=STORE, marked_wrong=False)
    return facts.order_by("-essential", "-salience", "id").values_list("id", "text")


@Prepared
def _turns_with_a_sign() -> QuerySet[Any, Any]:
    return _unlearned(Turn.objects.filter(MAY_WARN, store=STORE))


@Prepared
def _latest_turns() -> QuerySet[Any, Any]:
    latest = Conversation.objects.filter(store=STORE, turn_count__gt=0).order_by("-started_at")
    return _unlearned(Turn.objects.filter(conversation__in=latest[:MOST_CONVERSATIONS], role="user"))


def _unlearned(turns: QuerySet[Turn]) -> QuerySet[Any, Any]:
    """Of earlier conversations, where no fact stands for the words."""
    learned = Source.objects.filter(_has_a_pattern("fact__text"), turn=OuterRef("id"), store=STORE)
    turns = turns.filter(_has_a_pattern("text"), held=False)
    turns = turns.filter(~Exists(learned)).exclude(conversation=slot("conversation", UUIDField))
    return turns.order_by("-said_at", "-order").values_list("id", "text", "struck")
