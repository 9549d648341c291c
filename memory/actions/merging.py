"""Merging two tags that are the same person. It is planned under no lock, and applied in one transaction."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Q, QuerySet

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.merging_stores import combine_stores, hand_over_store, retire_store
from memory.actions.topic_clearing import clear
from memory.db.large_stores import needs_helper
from memory.db.transactions import (
    Raced,
    atomic,
    bump_revision,
    lock_rows,
    reload,
    snapshot,
)
from memory.errors import Missing
from memory.helper_processes import in_helper
from memory.merging.planning import DETAILS, MergePlan, person_behind, plan_merge
from memory.merging.summary import MergeSummary, summarise
from memory.models import (
    Audit,
    Conversation,
    OffLimitsTopic,
    Participant,
    ProfileFact,
    Store,
    TimelineEvent,
    Turn,
)

# After this many plans have been overtaken by live calls, the last is made under the locks.
_DRAFTS = 3


def preview_merge(source: Participant, target: Participant) -> MergeSummary:
    """What `merge_participants` would do. It refuses what that would refuse."""
    return _run(partial(_preview, source, target), source, target)


def merge_participants(source: Participant, target: Participant, *, actor: Actor) -> MergeSummary:
    """The source's stores become the target's, and its tag leads to the target. A repeat is harmless."""
    return _run(partial(_merge, source, target, actor), source, target)


def _run(work: Callable[[], MergeSummary], *people: Participant) -> MergeSummary:
    turns = Turn.objects.filter(store__participant__in=[each.merged_into_id or each.id for each in people])
    return in_helper(work) if needs_helper(turns) else work()


def _preview(source: Participant, target: Participant) -> MergeSummary:
    with snapshot():
        return summarise(plan_merge(source, target))


def _merge(source: Participant, target: Participant, actor: Actor) -> MergeSummary:
    for _ in range(_DRAFTS):
        with snapshot():
            plan = plan_merge(source, target)
            stamp = plan.stamp()
        if summary := _apply_draft(source, target, [plan], stamp, actor):
            break
    else:
        summary = _plan_and_apply(source, target, actor)
    _clear_topics(summary, actor)
    return summary


@atomic
def _apply_draft(
    source: Participant, target: Participant, drafts: list[MergePlan], stamp: list[Any], actor: Actor
) -> MergeSummary | None:
    """None if the plan is out of date. Applying uses it up, so a transaction that starts over has none."""
    _lock(source, target)
    return _apply(drafts.pop(), actor) if drafts and drafts[0].stamp() == stamp else None


@atomic
def _plan_and_apply(source: Participant, target: Participant, actor: Actor) -> MergeSummary:
    _lock(source, target)
    return _apply(plan_merge(source, target, read_topics=False), actor)


def _lock(source: Participant, target: Participant) -> None:
    """Stores, conversations and groups, as an erasure does. Who makes a store locks its person first."""
    ids = [source.id, person_behind(target).id]
    stores = Store.objects.filter(participant__in=ids)
    locked = lock_rows(stores)
    lock_rows(Participant.objects.filter(id__in=ids))
    # From here on neither can get a new store, or be merged. That may have happened in the meantime.
    if person_behind(target).id != ids[1] or stores.exclude(id__in=locked).exists():
        raise Raced
    calls = Conversation.objects.filter(store__in=locked)
    lock_rows(calls.filter(store__in=source.stores.all()) | calls.possibly_open())
    lock_rows(_groups_of(locked), "group_tag")


def _groups_of(store_ids: list[UUID]) -> QuerySet[Store]:
    """Those that their conversations belong to, or that they have given something to."""
    joined = Conversation.groups.through.objects.filter(conversation__store__in=store_ids).values("store_id")
    facts = ProfileFact.objects.filter(contributor__in=store_ids).values("store_id")
    events = TimelineEvent.objects.filter(contributor__in=store_ids).values("store_id")
    return Store.objects.filter(id__in=joined.union(facts, events))


def _apply(plan: MergePlan, actor: Actor) -> MergeSummary:
    # Details and controls are not part of the stamp. They are combined as they are now.
    for person in (plan.source, plan.target):
        reload(person, "participant")
    for store in (*plan.alone, *(pair.source for pair in plan.pairs), *(pair.target for pair in plan.pairs)):
        reload(store, "memory store")
    summary = summarise(plan)
    if plan.already_merged:
        return summary
    bump_revision(*_groups_of([pair.source.id for pair in plan.pairs]))
    for pair in plan.pairs:
        combine_stores(pair, actor)
    # Not at the commit, which for a long history would keep readers waiting for the locks that follow.
    connection.check_constraints()
    for pair in plan.pairs:
        retire_store(pair.source, pair.target)
    for store in plan.alone:
        hand_over_store(store, plan.target)
    Participant.objects.filter(id=plan.target.id).update(**plan.details())
    former = Participant.objects.filter(Q(id=plan.source.id) | Q(merged_into=plan.source))
    former.update(merged_into=plan.target, **dict.fromkeys(DETAILS, ""))
    for each in summary.stores:
        merged = Store(id=each.memory_store_id, account_id=plan.target.account_id)
        record(
            merged, Audit.STORE_MERGED, actor=actor, target=Store(id=each.from_memory_store_id), **each.moved
        )
    stores = len(summary.stores)
    record(plan.target.account_id, Audit.PARTICIPANT_MERGED, actor=actor, target=plan.target, stores=stores)
    return summary


def _clear_topics(summary: MergeSummary, actor: Actor) -> None:
    """Until this is done the store serves nothing learned. If it is cut short, a worker goes on."""
    for each in (each for each in summary.stores if each.clearing and each.combined):
        unfinished = OffLimitsTopic.objects.filter(store=each.memory_store_id).exclude(clearing_until=None)
        for topic in unfinished.select_related("store"):
            with suppress(Missing):
                clear(topic, actor)
        each.clearing = unfinished.exists()
