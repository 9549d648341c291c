"""What a plan leaves that is worth scoring: a few dozen sentences and items, however long the history."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from memory.forgetting.contents import Item, owner_of
from memory.forgetting.plan import Plan, Related
from memory.forgetting.related.refs import related_item, related_sentence, related_words
from memory.forgetting.related.scoring import Subject
from memory.language.quotations import own_words
from memory.language.terms import content_terms
from memory.models import Passage, Source, Store, Turn
from memory.providers.embedder import Vectors, local_embedder, search_embedder
from memory.screening.dialogue import USER
from memory.search.query import embed_query
from memory.text import markers, spans
from memory.text.spans import Span

_NEAREST, _SHARING_A_WORD, _WITHOUT_VECTORS, _BESIDE_CUTS = 60, 20, 60, 30
_EDGES = " ,;:-–—"


@dataclass
class Candidate:
    entry: Related
    wordings: dict[str, Vectors | None] = field(default_factory=dict)
    """Each with the local embedder's vector, if one is stored."""
    follows: bool = False
    sentences: set[tuple[int, Span]] = field(default_factory=set)
    """Those that it has words of, each with its turn's id."""


def find_candidates(plan: Plan, subject: Subject, within: Store) -> list[Candidate]:
    """The person's words are a candidate only where no item stands for them."""
    contents = plan.contents
    passages = list(_passages(plan, subject, within))
    turns = {t.id: t for t in contents.load_turns(p.turn_id for p in passages if p.turn_id) if not t.held}
    cited = [source for source in contents.sources_in(turns) if source.sentence_id is None]
    owners = [id for passage in passages if (id := passage.fact_id or passage.event_id)]
    items = [
        item
        for item in contents.load_items([*owners, *map(owner_of, cited)])
        if is_offered(plan, item, within)
    ]
    found: dict[object, Candidate] = {item.id: Candidate(related_item(item)) for item in items}
    backing = [s for s in cited if (owner_of(s) in found or owner_of(s) in plan.kept) and not s.withdrawn]
    for passage in passages:
        vector = (
            np.array(passage.embedding, np.float32) if passage.embedder == local_embedder().name else None
        )
        if turn := turns.get(passage.turn_id or 0):
            _add_words(found, plan, turn, Span(passage.start, passage.end), vector, backing)
        elif candidate := found.get(passage.fact_id or passage.event_id):
            candidate.wordings[own_words(candidate.entry.text)] = vector
    for sentence in _sentences_left_alone(plan, [id for id in owners if id not in found]):
        found[sentence.ref] = Candidate(sentence, {sentence.text: None})
    return [candidate for candidate in found.values() if candidate.wordings]


def is_offered(plan: Plan, item: Item, within: Store) -> bool:
    """An earlier version goes with the one that replaced it."""
    undecided = item.id not in plan.items and item.id not in plan.kept and item.replaced_by_id is None
    return undecided and (item.store_id == within.id or not within.is_group)


def _add_words(
    found: dict[object, Candidate],
    plan: Plan,
    turn: Turn,
    passage: Span,
    vector: Vectors | None,
    backing: Sequence[Source],
) -> None:
    cuts = plan.cuts.get(turn.id, [])
    gone = [*cuts, *turn.struck_spans, *markers.find_markers(turn.text)]
    own = [source for source in backing if source.turn_id == turn.id and source.span.overlaps(passage)]
    whole = passage.of(turn.text)
    for source in own:
        if candidate := found.get(owner_of(source)):
            for span in _worded(turn, spans.without([_within(source.span, passage)], gone)):
                candidate.wordings[span.of(turn.text)] = vector if _is_most_of(span, passage) else None
                candidate.follows |= _follows(turn, span, cuts)
                candidate.sentences.add((turn.id, passage))
    for span in _worded(turn, spans.without([passage], [*gone, *(source.span for source in own)])):
        words = span.of(turn.text)
        entry = related_words(plan.store, turn, span)
        wordings = {words: vector if words == whole or _is_most_of(span, passage) else None}
        found[entry.ref] = Candidate(entry, wordings, _follows(turn, span, cuts), {(turn.id, passage)})


def _within(span: Span, other: Span) -> Span:
    return Span(max(span.start, other.start), min(span.end, other.end))


def _is_most_of(span: Span, passage: Span) -> bool:
    return span.end - span.start >= 0.8 * (passage.end - passage.start)


def _worded(turn: Turn, found: Iterable[Span]) -> Iterator[Span]:
    """Those that say something, less the marks at their edges."""
    for span in found:
        words = span.of(turn.text).lstrip(_EDGES + ".!?")
        if content_terms(words):
            yield Span(span.end - len(words), span.end - len(words) + len(words.rstrip(_EDGES)))


def _follows(turn: Turn, span: Span, cuts: Sequence[Span]) -> bool:
    return any(cut.end <= span.start and not content_terms(turn.text[cut.end : span.start]) for cut in cuts)


def _passages(plan: Plan, subject: Subject, within: Store) -> QuerySet[Passage]:
    """Of the person's turns, and of items. Held turns and struck words have none, and are never shown."""
    contents, embedder = plan.contents, search_embedder()
    every = Passage.objects.filter(store=within).exclude(kind=Passage.Kind.ASSISTANT)
    left = every.exclude(
        Q(fact__in=list(plan.items)) | Q(event__in=list(plan.items)) | Q(turn__in=list(plan.cuts))
    )
    ids = list(
        left.exclude(embedder=embedder.name).order_by("-id").values_list("id", flat=True)[:_WITHOUT_VECTORS]
    )
    vector = subject.direction if embedder is local_embedder() else embed_query(" ".join(plan.statements))
    if vector is not None:
        distance = MaxInnerProduct("embedding", HalfVector(vector))
        ids += left.filter(embedder=embedder.name).order_by(distance).values_list("id", flat=True)[:_NEAREST]
    rarest = sorted(sorted(subject.terms), key=contents.turn_words.count)
    sharing = [id for term in rarest for id in contents.turn_words.with_any([term]) if id not in plan.cuts]
    cut = sorted(turn.id for turn in contents.load_turns(plan.cuts) if turn.role == USER)[-_BESIDE_CUTS:]
    after = [turn.id for turns in contents.stretches(cut, 0, 2) for turn in turns]
    beside = every.filter(turn__in=[*sharing[:_SHARING_A_WORD], *after]).order_by("-id")
    ids += beside.values_list("id", flat=True)[: 3 * (_BESIDE_CUTS + _SHARING_A_WORD)]
    return Passage.objects.filter(id__in=ids).defer("header", "terms").order_by("id")


def _sentences_left_alone(plan: Plan, summaries: Sequence[UUID]) -> list[Related]:
    """The summaries' sentences that nothing else stands for, because their transcript has expired."""
    sentences = plan.store.sentences.filter(
        event__in=summaries, about_fact=None, about_event=None, rests_on=None
    )
    alone = sentences.exclude(sources__turn__expired=False).exclude(id__in=list(plan.sentences))
    return [related_sentence(sentence) for sentence in alone]
