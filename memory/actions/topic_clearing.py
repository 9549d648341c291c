"""Clearing a long history of a new topic: it is read outside the store's lock, and cut in short transactions.

Until that is done the store is `clearing`, and serves nothing that it has learned.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from memory.access.actors import SYSTEM, Actor
from memory.actions.audit import record
from memory.actions.forgetting import withhold_name
from memory.db.queue import queue_screening, wake_for_upkeep
from memory.db.transactions import atomic, lock_store, reload, snapshot
from memory.errors import Missing
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import StoreContents, owner_of
from memory.forgetting.flag_reasons import drop_off_limits_reasons
from memory.forgetting.plan import Plan
from memory.forgetting.topic_planning import plan_topic
from memory.models import Audit, OffLimitsTopic, Store

# After this long, a worker takes it that whoever was clearing the store has died.
CLEARING_LEASE = timedelta(minutes=3)
# A worker may have to embed every turn.
_WORKERS_LEASE = timedelta(minutes=15)
_ROWS_A_PART = 100
_MOST_PASSES = 3


def clear(row: OffLimitsTopic, actor: Actor, *, thorough: bool = False) -> Plan:
    """Returns all that went. If it fails, or has not the time to read everything, a worker carries on."""
    passes: list[Plan] = []
    done = False
    while not done and len(passes) < _MOST_PASSES:
        names = None if row.seeks_names else row.names
        with snapshot():
            passes.append(
                plan := plan_topic(row.store, row.topic, names=names, keep=row.kept_ids, thorough=thorough)
            )
        # A turn that came in meanwhile was screened for the topic, but not for the names found since.
        done = names is not None or _save_names(row, plan)
        for part in _parts(plan):
            done &= _apply_part(row, plan, *part)
    whole = passes[0].with_all_of(passes[1:])
    _end(row, whole, actor, finished=done and not passes[-1].unread_turns)
    return whole


def finish_clearing() -> bool:
    """Take over one topic whose clearing was cut short, or left to a worker. False if there is none."""
    now = timezone.now()
    for row in OffLimitsTopic.objects.filter(clearing_until__lte=now).select_related("store"):
        lapsed = OffLimitsTopic.objects.filter(id=row.id, clearing_until=row.clearing_until)
        if lapsed.update(clearing_until=now + _WORKERS_LEASE):
            with suppress(Missing):
                clear(row, SYSTEM, thorough=True)
            return True
    return False


def record_added(row: OffLimitsTopic, plan: Plan, actor: Actor) -> None:
    record(row.store, Audit.TOPIC_ADDED, actor=actor, target=row, kept=len(row.kept_ids), **plan.counts())
    if settings.MODEL:
        queue_screening(row.store)


def set_clearing(row: OffLimitsTopic, until: datetime | None) -> None:
    row.clearing_until = until
    row.save(update_fields=["clearing_until"])
    note_clearing(row.store)


def note_clearing(store: Store) -> None:
    store.clearing = store.topics.exclude(clearing_until=None).exists()
    store.save(update_fields=["clearing"])


def _lock(row: OffLimitsTopic) -> Store:
    store = lock_store(row.store)
    reload(row, "off-limits topic")
    return store


@atomic
def _save_names(row: OffLimitsTopic, plan: Plan) -> bool:
    """False if a turn that could hold one of them has come in since the plan was made."""
    store = _lock(row)
    row.names, row.seeks_names, row.checked = plan.names, False, row.checked and not plan.names
    row.save(update_fields=["names", "seeks_names", "checked"])
    return not plan.names or store.turns.count() == len(plan.contents.turn_words.ids)


def _parts(plan: Plan) -> Iterator[tuple[list[int], list[UUID], list[int]]]:
    """The ids of turns, then of items, then of summary sentences."""
    turns, items, sentences = list(plan.cuts), list(plan.items), list(plan.sentences)
    yield from ((turns[at : at + _ROWS_A_PART], [], []) for at in range(0, len(turns), _ROWS_A_PART))
    yield from (([], items[at : at + _ROWS_A_PART], []) for at in range(0, len(items), _ROWS_A_PART))
    yield from (([], [], sentences[at : at + _ROWS_A_PART]) for at in range(0, len(sentences), _ROWS_A_PART))


@atomic
def _apply_part(
    row: OffLimitsTopic,
    whole: Plan,
    turn_ids: Sequence[int],
    item_ids: Sequence[UUID],
    sentence_ids: Sequence[int],
) -> bool:
    """False if a turn has changed since the plan was made, and was left for another pass."""
    plan = Plan(contents := StoreContents(_lock(row)))
    turns = contents.load_turns(turn_ids)
    plan.cuts.update({t.id: whole.cuts[t.id] for t in turns if t.text == whole.contents.turns[t.id].text})
    unchanged = len(plan.cuts) == len(turns)
    # An item goes with the first of its sources, so that none is reworded only to be deleted.
    cited = [id for id in map(owner_of, contents.sources_in(plan.cuts)) if id in whole.items]
    plan.items, plan.kept = {item.id: item for item in contents.load_items([*item_ids, *cited])}, whole.kept
    plan.take_sentences(contents.load_sentences(sentence_ids))
    if plan.cuts or plan.items or plan.sentences:
        apply_plan(plan.complete())
    return unchanged


@atomic
def _end(row: OffLimitsTopic, plan: Plan, actor: Actor, *, finished: bool) -> None:
    store = _lock(row)
    set_clearing(row, None if finished else timezone.now())
    drop_off_limits_reasons(store)
    if plan.withholds_name:
        withhold_name(store, actor=actor)
    if finished:
        record_added(row, plan, actor)
    else:
        record(store, Audit.TOPIC_SCREENED, actor=actor, target=row, **plan.counts())
        wake_for_upkeep()
