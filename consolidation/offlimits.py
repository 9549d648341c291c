"""The model's check of a store against its off-limits topics, on top of the local screening."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from consolidation.learners.interface import Learner, NewReading, Proposal, Snapshot
from consolidation.runs import Superseded, let_learning_go_first, lock_run, save_progress
from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.db.queue import queue_store_check
from memory.db.transactions import atomic
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import Cuts, Item
from memory.forgetting.planning import plan_cuts
from memory.language.clauses import sentences
from memory.models import (
    Audit,
    ConsolidationRun,
    OffLimitsTopic,
    ProfileFact,
    Source,
    Store,
    TimelineEvent,
    Turn,
)
from memory.screening.topics import match_texts
from memory.screening.topics.matching import TopicMatcher
from memory.search.index import index_turns
from memory.text import markers
from memory.text.spans import Span

# A store is checked this many turns, facts and events at a time, and no page is paid for twice.
PAGE = 200


@dataclass(frozen=True)
class _Kept:
    """The items that the person chose to keep when they added a topic, and the words behind them."""

    ids: frozenset[UUID] = frozenset()
    words: Cuts = field(default_factory=dict)

    def covers(self, turn_id: int, span: Span) -> bool:
        return any(span.overlaps(kept) for kept in self.words.get(turn_id, ()))


@dataclass(frozen=True)
class _Batch:
    topics: list[OffLimitsTopic]
    turns: list[Turn]
    items: list[Item] = field(default_factory=list)


def screen_held_turns(run: ConsolidationRun, learner: Learner) -> None:
    """Check the turns that are waiting for the model, and release them."""
    if run.conversation and not run.conversation.turns.filter(held=True).exists():
        return
    store = (run.conversation and run.conversation.store) or run.store
    batch = _held_turns(run, store)
    if batch.turns:
        _release(run, store, batch, _flagged(learner, batch.topics, batch, _Kept())[0])


def check_store(run: ConsolidationRun, learner: Learner) -> None:
    """Check all that the store holds against the topics that are new to it."""
    while page := _next_page(run):
        batch, scan = page
        alike: dict[frozenset[UUID], list[OffLimitsTopic]] = defaultdict(list)
        for topic in batch.topics:
            alike[frozenset(topic.kept_ids)].append(topic)
        found = []
        for ids, topics in alike.items():
            kept = _kept(ids)
            found.append((*_flagged(learner, topics, batch, kept), kept))
        _finish_page(run, batch, found, scan)
        let_learning_go_first(run)


def without_ruled_out(proposal: Proposal, snapshot: Snapshot) -> Proposal:
    """A learner's wording can touch a topic that the words it cites did not."""
    topics = [*snapshot.off_limits, *snapshot.role.never_keep]
    worded = (proposal.facts, proposal.events, proposal.attempts, proposal.readings, proposal.summary)
    matcher = TopicMatcher(topics)
    for items in worded if topics else ():
        hits = [any(match_texts(matcher, _wordings(item))) for item in items]
        for index in reversed([index for index, hit in enumerate(hits) if hit]):
            proposal.refuse(items.pop(index), "off_limits")
    return proposal


def _wordings(change: Any) -> list[str]:
    """Beside its number, a name such as "pulse" may not be seen to be on a topic."""
    return [change.text, change.name] if isinstance(change, NewReading) else [change.text]


def _flagged(
    learner: Learner, topics: Sequence[OffLimitsTopic], batch: _Batch, kept: _Kept
) -> tuple[Cuts, list[Item]]:
    pieces = [
        (turn, span)
        for turn in batch.turns
        for span in sentences(turn.text)
        if markers.has_words(span.of(turn.text)) and not kept.covers(turn.id, span)
    ]
    items = [item for item in batch.items if item.id not in kept.ids]
    texts = [*(span.of(turn.text) for turn, span in pieces), *(item.text for item in items)]
    subjects = list(dict.fromkeys(subject for topic in topics for subject in topic.subjects))
    flagged = learner.touching(subjects, texts) if subjects and texts else set()
    cuts: Cuts = defaultdict(list)
    for turn, span in (piece for index, piece in enumerate(pieces) if index in flagged):
        cuts[turn.id].append(span)
    return cuts, [item for index, item in enumerate(items, len(pieces)) if index in flagged]


def _kept(ids: frozenset[UUID]) -> _Kept:
    words: Cuts = defaultdict(list)
    for source in Source.objects.filter(Q(fact__in=ids) | Q(event__in=ids)):
        words[source.turn_id].append(source.span)
    return _Kept(ids, words)


@atomic
def _held_turns(run: ConsolidationRun, store: Store) -> _Batch:
    lock_run(run)
    topics, held = list(store.topics.all()), store.turns.filter(held=True)
    if run.conversation:
        return _Batch(topics, list(held.filter(conversation=run.conversation)))
    if not all(topic.checked for topic in topics):
        queue_store_check(store)
    # An ended conversation is screened by the run that learns from it. Here it would hold up live calls.
    learning = store.runs.unfinished().filter(conversation=OuterRef("conversation"))
    live = held.filter(Q(conversation__ended_at=None) | ~Exists(learning))
    return _Batch(topics, list(live.order_by("conversation_id", "order")))


@atomic
def _release(run: ConsolidationRun, store: Store, batch: _Batch, cuts: Cuts) -> None:
    _lock_unchanged(run, batch, store.topics.all())
    _remove(store, cuts, [], _Kept())
    released = store.turns.filter(id__in=[turn.id for turn in batch.turns])
    released.update(held=False)
    index_turns(list(released))


@atomic
def _next_page(run: ConsolidationRun) -> tuple[_Batch, dict[str, Any]] | None:
    """With how far the check will then have got. When nothing is left, the topics are marked as checked."""
    lock_run(run)
    store = run.store
    unchecked = store.topics.filter(checked=False)
    topics = list(unchecked)
    about = [[str(topic.id), len(topic.subjects)] for topic in topics]
    scan = dict(run.scan) if run.scan.get("topics") == about else {"topics": about}

    def page_of(name: str, rows: QuerySet[Any]) -> list[Any]:
        found = list((rows.filter(id__gt=scan[name]) if name in scan else rows).order_by("id")[:PAGE])
        if found:
            scan[name] = str(found[-1].id)
        return found

    if topics:
        within = Q(store=store) | Q(contributor=store)
        turns = page_of("turn", store.turns.unexpired())
        facts = page_of("fact", ProfileFact.objects.filter(within))
        events = page_of(
            "event", TimelineEvent.objects.filter(within).exclude(kind__in=TimelineEvent.SUMMARY_KINDS)
        )
        if turns or facts or events:
            return _Batch(topics, turns, [*facts, *events]), scan
    unchecked.update(checked=True)
    save_progress(run, scan={})
    return None


@atomic
def _finish_page(
    run: ConsolidationRun,
    batch: _Batch,
    found: Sequence[tuple[Cuts, list[Item], _Kept]],
    scan: dict[str, Any],
) -> None:
    _lock_unchanged(run, batch, run.store.topics.filter(checked=False))
    removals = [(cuts, items, kept) for cuts, items, kept in found if cuts or items]
    if removals:
        _remove(run.store, *removals[0])
    # A cut moves the offsets that the other topics' findings go by, so then the page is read again.
    if len(removals) <= 1:
        save_progress(run, scan=scan)


def _lock_unchanged(run: ConsolidationRun, batch: _Batch, topics: QuerySet[OffLimitsTopic]) -> None:
    """Not by the store's revision: a check and a live screening would each discard the other's work."""
    lock_run(run)
    asked, now = ({t.id: (t.subjects, t.kept_ids) for t in each} for each in (batch.topics, topics))
    if asked != now:
        raise Superseded
    for model in (Turn, ProfileFact, TimelineEvent):
        read = {row.pk: row.text for row in (*batch.turns, *batch.items) if isinstance(row, model)}
        if dict(model.objects.filter(pk__in=list(read)).values_list("pk", "text")) != read:
            raise Superseded


def _remove(store: Store, cuts: Cuts, items: Sequence[Item], kept: _Kept) -> None:
    if not cuts and not items:
        return
    plan = plan_cuts(store, cuts, items)
    # A flagged item may have been learned from the same words as a kept one.
    for turn_id in plan.cuts.keys() & kept.words.keys():
        plan.cuts[turn_id] = [span for span in plan.cuts[turn_id] if not kept.covers(turn_id, span)]
    plan.items = {item_id: item for item_id, item in plan.items.items() if item_id not in kept.ids}
    plan.lost_sources = [s for s in plan.lost_sources if (s.fact_id or s.event_id) not in kept.ids]
    record(store, Audit.TOPIC_SCREENED, actor=SYSTEM, target=None, **plan.counts())
    apply_plan(plan, markers.NOT_KEPT)
