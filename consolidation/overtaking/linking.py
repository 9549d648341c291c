"""Comparing a conversation's news with what the person said in earlier ones. It runs after either learner."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from consolidation.learners.builtin import english
from consolidation.learners.builtin.classifier import VectorCache
from consolidation.overtaking.pairs import (
    BAR,
    MOST_NEAREST,
    Statement,
    background,
    chance_of_overtaking,
    shipped,
)
from memory.language.clauses import sentences
from memory.language.references import asks
from memory.language.vocabulary import is_specific_term
from memory.language.warning_signs import tells_of_an_allergy
from memory.models import Conversation, Overtaking, Passage, Source, Store, TimelineEvent, Turn
from memory.providers.embedder import Vectors, local_embedder, search_embedder
from memory.search import passages
from memory.search.index import text_to_embed
from memory.search.query import embed_query
from memory.search.questions import subjects
from memory.text.cleaning import one_line
from memory.text.spans import Span

# Words that have been overtaken already are overtaken again only by what is this likely to do it.
BAR_FOR_A_SECOND = 0.6
# The work is bounded, however long the conversation and the history are.
MOST_NEWS = 10
MOST_OPEN = 4
MOST_LATER_CONVERSATIONS = 3
_LONGEST_TURN = 1500
# In characters, of a turn beside one of its sentences.
_MUCH_ELSE = 120


class Said(NamedTuple):
    turn: Turn
    span: Span
    statement: Statement


class _StoredVectors(VectorCache):
    """The index has a vector of each of the person's sentences, so few need to be made again."""

    def __init__(self) -> None:
        super().__init__()
        self._stored: dict[str, Vectors] = {}
        embed = self.vector
        self.vector = cache(lambda text: self._stored[text] if text in self._stored else embed(text))

    def learn(self, rows: QuerySet[Passage]) -> list[Passage]:
        found = list(rows.select_related("turn"))
        for passage in found:
            if passage.embedder == local_embedder().name:
                self._stored[text_to_embed(passage)] = np.array(passage.embedding, np.float32)
        return found


def find_overtakings(store: Store, conversation: Conversation) -> list[Overtaking]:
    """Unsaved. Call it outside any transaction, once the conversation's turns have their vectors.

    The conversations that follow it are gone over again, so that the order of upload changes nothing.
    """
    learned = store.conversations.filter(status=Conversation.Status.CONSOLIDATED)
    later = learned.filter(started_at__gt=conversation.started_at).order_by("started_at")
    vectors = _StoredVectors()
    found: list[Overtaking] = []
    for each in (conversation, *later[:MOST_LATER_CONVERSATIONS]):
        earlier = store.turns.filter(role=Turn.Role.USER, held=False, expired=False)
        earlier = earlier.filter(said_at__lte=each.started_at).exclude(conversation=each)
        if not earlier.exists():
            continue
        vectors.learn(store.passages.filter(turn__conversation=each, kind=Passage.Kind.USER))
        if news := _news_in(list(each.turns.all()), vectors):
            still_open = _open_matters(store, earlier, vectors)
            for new in news:
                candidates = [*_nearest(store, new, earlier, vectors), *still_open]
                known = [*store.overtakings.filter(turn__in=[old.turn for old in candidates]), *found]
                found += [_link(store, old, new) for old in _overtaken_by(new, candidates, known)]
    return found


def _news_in(turns: Sequence[Turn], vectors: VectorCache) -> list[Said]:
    news = [said for said in _statements(turns, vectors) if said.statement.may_be_news]
    return sorted(news, key=lambda said: -said.statement.news)[:MOST_NEWS]


def _statements(turns: Sequence[Turn], vectors: VectorCache) -> Iterator[Said]:
    last = ""
    for turn in (turn for turn in turns if not turn.held):
        text = turn.learnable_text
        if turn.role != Turn.Role.USER:
            asked = [span.of(text) for span in sentences(text)[-2:] if asks(span.of(text))]
            last = next((one_line(question) for question in asked if subjects(question)), last)
        elif len(text) <= _LONGEST_TURN:
            for span in passages.statements(text, Span(0, len(text))):
                words = one_line(span.of(text))
                leans = english.points_back(words) or (last.endswith("?") and len(subjects(words)) <= 3)
                if not asks(words) and (leans or any(map(str.isalpha, words))):
                    in_passing = len(text) - len(words) > _MUCH_ELSE
                    lead = last if leans else ""
                    yield Said(turn, span, Statement(words, vectors, lead, is_in_passing=in_passing))
                last = words if subjects(words) else last


def _nearest(store: Store, new: Said, earlier: QuerySet[Turn], vectors: _StoredVectors) -> list[Said]:
    embedder, text = search_embedder(), new.statement.whole
    vector = vectors.vector(text) if embedder is local_embedder() else embed_query(text)
    if vector is None:
        return []
    rows = store.passages.filter(kind=Passage.Kind.USER, embedder=embedder.name, turn__in=earlier)
    rows = rows.order_by(MaxInnerProduct("embedding", HalfVector(vector)))
    nearest = vectors.learn(Passage.objects.filter(id__in=rows.values("id")[:MOST_NEAREST]))
    return [_said(each.turn, Span(each.start, each.end), vectors) for each in nearest if each.turn]


def _open_matters(store: Store, earlier: QuerySet[Turn], vectors: VectorCache) -> list[Said]:
    """ "It finally came" is near to nothing, so the latest follow-ups are compared with all news."""
    waiting = (TimelineEvent.FollowUp.WAITING, TimelineEvent.FollowUp.ASKED)
    sources = Source.objects.filter(
        store=store, event__follow_up__in=waiting, turn__in=earlier, withdrawn=False
    )
    latest = sources.select_related("turn").order_by("-turn__said_at", "id")[:MOST_OPEN]
    return [_said(source.turn, source.span, vectors) for source in latest]


def _said(turn: Turn, span: Span, vectors: VectorCache) -> Said:
    return Said(turn, span, Statement(one_line(span.of(turn.learnable_text)), vectors))


def _overtaken_by(new: Said, candidates: Sequence[Said], known: Sequence[Overtaking]) -> list[Said]:
    statements = list({old.statement.text: old.statement for old in candidates}.values())
    by_chance, likely = background(new.statement, statements), []
    # An allergy is not something to end on a guess.
    for old in (
        old for old in candidates if old.statement.terms and not tells_of_an_allergy(old.statement.text)
    ):
        chance = chance_of_overtaking(old.statement, new.statement, by_chance, shipped())
        is_taken = any(link.turn_id == old.turn.id and link.span.overlaps(old.span) for link in known)
        if chance >= BAR_FOR_A_SECOND or not is_taken:
            likely.append((chance, old))
    if not likely:
        return []
    most, best = max(likely, key=lambda pair: pair[0])
    # One piece of news is about one matter, though that may have been spoken of several times.
    same = [
        (chance, old)
        for chance, old in likely
        if old.turn == best.turn or any(map(is_specific_term, old.statement.terms & best.statement.terms))
    ]
    rival = max((pair[0] for pair in likely if pair not in same), default=0)
    if most < new.statement.bar or (most < BAR and most < 2 * rival):
        return []
    return [old for chance, old in same if chance >= min(most, max(BAR, new.statement.bar))]


def _link(store: Store, old: Said, new: Said) -> Overtaking:
    return Overtaking(
        store=store,
        reason=Overtaking.Reason.LIKELY,
        turn=old.turn,
        start=old.span.start,
        end=old.span.end,
        later=new.turn,
        later_start=new.span.start,
        later_end=new.span.end,
    )
