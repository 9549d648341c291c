"""The model's check of a store against its off-limits topics, on top of the local screening."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from consolidation.learners.interface import Learner, Proposal, Snapshot
from consolidation.runs import Superseded, lock_run, revisions_of
from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.db.transactions import atomic
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import Cuts, Item, StoreContents
from memory.forgetting.planning import plan_cuts
from memory.language.clauses import sentences
from memory.models import Audit, ConsolidationRun, OffLimitsTopic, Store, Turn
from memory.screening.topics import match_texts
from memory.search.index import index_turns
from memory.text import markers
from memory.text.spans import Span


@dataclass(frozen=True)
class _Pending:
    revisions: tuple[int, int]
    topics: list[OffLimitsTopic]
    turns: list[Turn]
    items: list[Item]
    new_topics: list[OffLimitsTopic]


def check_off_limits(run: ConsolidationRun, store: Store, learner: Learner) -> None:
    """Check the held turns and, after a topic is added, all that the store holds. Then release the turns."""
    pending = _pending(run, store)
    if not pending.turns and not pending.new_topics:
        return
    pieces = [(turn, span) for turn in pending.turns for span in sentences(turn.text)]
    pieces = [(turn, span) for turn, span in pieces if markers.has_words(span.of(turn.text))]
    texts = [*(span.of(turn.text) for turn, span in pieces), *(item.text for item in pending.items)]
    topics = [topic.topic for topic in pending.topics]
    flagged = learner.touching(topics, texts) if topics and texts else set()
    cuts: dict[int, list[Span]] = defaultdict(list)
    for turn, span in (piece for index, piece in enumerate(pieces) if index in flagged):
        cuts[turn.id].append(span)
    items = [item for index, item in enumerate(pending.items, len(pieces)) if index in flagged]
    _release(run, store, pending, cuts, items)


def without_ruled_out(proposal: Proposal, snapshot: Snapshot) -> Proposal:
    """A learner's wording can touch a topic that the words it cites did not."""
    topics = [*snapshot.off_limits, *snapshot.role.never_keep]
    for items in (proposal.facts, proposal.events, proposal.summary) if topics else ():
        hits = match_texts(topics, [item.text for item in items])
        for index in reversed([index for index, hit in enumerate(hits) if hit]):
            proposal.refuse(items.pop(index), "off_limits")
    return proposal


@atomic
def _pending(run: ConsolidationRun, store: Store) -> _Pending:
    lock_run(run)
    topics = list(store.topics.all())
    new_topics = [topic for topic in topics if not topic.checked]
    if new_topics and run.job == ConsolidationRun.Job.SCREEN:
        contents = StoreContents(store)
        return _Pending(revisions_of(run), topics, list(contents.turns.values()), contents.items, new_topics)
    scope = Q(conversation=run.conversation) if run.conversation else Q()
    return _Pending(revisions_of(run), topics, list(store.turns.filter(scope, held=True)), [], [])


@atomic
def _release(
    run: ConsolidationRun, store: Store, pending: _Pending, cuts: Cuts, items: Sequence[Item]
) -> None:
    lock_run(run)
    if revisions_of(run) != pending.revisions:
        raise Superseded
    if cuts or items:
        plan = plan_cuts(store, cuts, items)
        record(store, Audit.TOPIC_SCREENED, actor=SYSTEM, target=None, **plan.counts())
        apply_plan(plan, markers.NOT_KEPT)
    held = store.turns.filter(id__in=[turn.id for turn in pending.turns if turn.held])
    held.update(held=False)
    index_turns(list(held))
    store.topics.filter(id__in=[topic.id for topic in pending.new_topics]).update(checked=True)
