"""Emptying one store into another. These are steps of `merge_participants`, which holds the locks."""

import json
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Case, F, ForeignObjectRel, Model, Q, UUIDField, Value, When
from django.db.models.expressions import RawSQL
from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.items import reject_observation
from memory.actions.stores import close_open_conversations
from memory.actions.topic_clearing import CLEARING_LEASE, note_clearing
from memory.db.queue import queue_screening, queue_upkeep, wake_workers
from memory.db.transactions import bump_revision, lock_rows, mark_merging, reload
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import Item, StoreContents
from memory.forgetting.flag_reasons import drop_off_limits_reasons
from memory.forgetting.related.refs import related_words, resolve
from memory.merging.controls import MergedPins, merged_controls
from memory.merging.interleaving import Interleaving
from memory.merging.planning import StorePair
from memory.models import (
    Audit,
    Basis,
    ConsolidationRun,
    Flag,
    OffLimitsTopic,
    Origin,
    Participant,
    Passage,
    PinnedMemory,
    ProfileFact,
    Store,
    TimelineEvent,
    Turn,
)
from memory.over_time.settling import settle

FollowUp = TimelineEvent.FollowUp
NewIds = Mapping[UUID, UUID]

_RENAMED = "ARRAY(SELECT coalesce((%s::jsonb ->> held::text)::uuid, held) FROM unnest({column}) AS held)"


def links_to(model: type[Model]) -> list[ForeignObjectRel]:
    """Every foreign key to the model, in any app. A merge moves them all, so no table is left behind."""
    fields = model._meta.get_fields(include_hidden=True)
    return [field for field in fields if isinstance(field, ForeignObjectRel) and not field.many_to_many]


def combine_stores(pair: StorePair, actor: Actor) -> None:
    source, target = pair.source, pair.target
    _put_back_runs(source, target)
    _remove_what_is_ruled_out(pair, actor)
    _interleave(pair.interleaving)
    new_ids = _fold_items(source, pair.interleaving.repeated)
    _combine_pins(source, pair.pins)
    _combine_topics(pair, new_ids)
    _rename_offers(source, target, new_ids)
    source.guards.filter(made_in=None).update(made_in=source.id)
    # The next upkeep makes them anew, from both stores' summaries.
    source.events.filter(kind=TimelineEvent.Kind.ROLLUP).delete()
    _combine_controls(source, target, actor)
    _relink(Store, {source.id: target.id})
    settle(target)
    if reason := target.withheld_because:
        close_open_conversations(target, reason)
    drop_off_limits_reasons(target)
    note_clearing(target)
    bump_revision(target)
    if settings.MODEL and target.topics.filter(checked=False).exists():
        queue_screening(target)
    queue_upkeep(target)
    wake_workers()


def retire_store(source: Store, target: Store) -> None:
    """Erase the emptied store. Readers record deliveries without its lock, so some may have come in since."""
    mark_merging(source)
    itself = Store.objects.filter(id=source.id)
    lock_rows(itself, deleting=True)
    _relink(Store, {source.id: target.id})
    itself.delete()


def hand_over_store(store: Store, person: Participant) -> None:
    # The column is in a unique index, so PostgreSQL locks the row as if to delete it.
    mark_merging(store)
    Store.objects.filter(id=store.id).update(participant=person)


def _relink(model: type[Model], new_ids: NewIds, *, leaving: type[Model] | None = None) -> None:
    """Whatever points to one of these rows points to the other instead."""
    for link in links_to(model) if new_ids else ():
        name, table = link.field.name, link.field.model
        if table is not leaving:
            cases = [When(**{name: old}, then=Value(new)) for old, new in new_ids.items()]
            rows = table._base_manager.filter(**{f"{name}__in": list(new_ids)})
            rows.update(**{name: Case(*cases, output_field=UUIDField())})


def _put_back_runs(*stores: Store) -> None:
    """A store has one run at a time. A worker that loses its claim writes nothing more."""
    runs = ConsolidationRun.objects.filter(store__in=stores).exclude(state="succeeded")
    # Claiming takes no lock on the store, and skips a run that is locked.
    lock_rows(runs)
    runs.filter(state="running").update(
        state="pending", claim=None, due_at=timezone.now(), uncounted_attempts=F("uncounted_attempts") + 1
    )
    runs.update(scan={}, checkpoint=None)


def _remove_what_is_ruled_out(pair: StorePair, actor: Actor) -> None:
    for side in pair.removals:
        plan = side.at_once
        if any((counts := plan.counts()).values()):
            record(pair.target, Audit.TOPIC_SCREENED, actor=actor, target=None, **counts)
        if side.reads_turns:
            apply_plan(plan)
        for item in side.rejected:
            reject_observation(item, actor=actor)


def _interleave(found: Interleaving) -> None:
    for fact, (until, successor, _) in found.ended.items():
        fact.ended = ProfileFact.Ended.REPLACED if successor else ProfileFact.Ended.RETIRED
        fact.valid_until, fact.replaced_by, fact.version = until, successor, fact.version + 1
    ProfileFact.objects.bulk_update(found.ended, ["ended", "valid_until", "replaced_by", "version"], 200)
    for fact, pin in found.overruled.items():
        fact.contradicts = pin
    ProfileFact.objects.bulk_update(found.overruled, ["contradicts"], 200)
    for event in found.not_asked:
        event.ask = False
    TimelineEvent.objects.bulk_update(found.not_asked, ["ask"], 200)
    for event in found.settled:
        event.follow_up = FollowUp.RESOLVED
    TimelineEvent.objects.bulk_update(found.settled, ["follow_up"], 200)


def _fold_items(source: Store, repeated: Mapping[Item, Item]) -> NewIds:
    """Each repeat goes, and its sources, flags and deliveries become those of the item that says the same."""
    new_ids = {repeat.id: kept.id for repeat, kept in repeated.items()}
    _drop_repeated_flags(new_ids)
    models: list[tuple[Any, str]] = [(ProfileFact, "fact_ids"), (TimelineEvent, "event_ids")]
    for model, column in models:
        alike = {repeat: kept for repeat, kept in repeated.items() if isinstance(repeat, model)}
        fields: set[str] = set()
        for repeat, kept in alike.items():
            vars(kept).update(values := _folded(repeat, kept))
            fields.update(values)
        if alike:
            model.objects.bulk_update(alike.values(), sorted(fields), 100)
            _replace_rows(source, model, column, {repeat.id: kept.id for repeat, kept in alike.items()})
    return new_ids


def _folded(repeat: Any, kept: Any) -> dict[str, Any]:
    """The fields of one fact or event that stands for both."""
    is_fact, both = isinstance(kept, ProfileFact), (kept, repeat)
    first = min(both, key=lambda item: item.valid_from if is_fact else item.said_at)
    highest = ["salience", "confirmed_at", "received_at", "marked_wrong", "observation_dismissed"]
    values = {name: max(getattr(item, name) for item in both) for name in highest}
    values |= {
        "conversation_id": first.conversation_id,
        "basis": min(kept.basis, repeat.basis, key=Basis.values.index),
        "origin": repeat.origin if kept.origin == Origin.LEARNED else kept.origin,
        "confirmed_by": ""
        if values["marked_wrong"]
        else max(kept.confirmed_by, repeat.confirmed_by, key=["", "developer", "person"].index),
        "pruned_deliveries": kept.pruned_deliveries + repeat.pruned_deliveries,
        "version": kept.version + 1,
    }
    if is_fact:
        return values | {
            "valid_from": first.valid_from,
            "valid_until": kept.valid_until
            and repeat.valid_until
            and max(kept.valid_until, repeat.valid_until),
            "mentions": kept.mentions + repeat.mentions,
            "essential": kept.essential or repeat.essential,
            "contradicts_id": kept.contradicts_id or repeat.contradicts_id,
        }
    return values | {
        "said_at": first.said_at,
        "ask": kept.ask and repeat.ask,
        "announced_on": max(filter(None, (kept.announced_on, repeat.announced_on)), default=None),
        "follow_up": max(kept.follow_up, repeat.follow_up, key=["", *FollowUp.values].index),
        "corrected_from": sorted({*kept.corrected_from, *repeat.corrected_from}),
    }


def _drop_repeated_flags(new_ids: NewIds) -> None:
    """Nobody has two flags on one item. The earlier stays."""
    ids, seen, repeats = [*new_ids, *new_ids.values()], set(), []
    for flag in Flag.objects.filter(Q(fact__in=ids) | Q(event__in=ids)):
        item_id: Any = flag.fact_id or flag.event_id
        key = (new_ids.get(item_id, item_id), flag.by, flag.member_id)
        if key in seen and (flag.member_id or flag.by == Flag.By.PERSON):
            repeats.append(flag.id)
        seen.add(key)
    Flag.objects.filter(id__in=repeats).delete()


def _replace_rows(source: Store, model: type[Model], column: str, new_ids: NewIds) -> None:
    """Delete these pins, facts or events in favour of others. `column` is where a delivery lists them."""
    _relink(model, new_ids, leaving=Passage)
    renamed = RawSQL(
        _RENAMED.format(column=column), [json.dumps({str(a): str(b) for a, b in new_ids.items()})]
    )
    source.deliveries.filter(**{f"{column}__overlap": list(new_ids)}).update(**{column: renamed})
    model._base_manager.filter(pk__in=list(new_ids)).delete()


def _combine_pins(source: Store, pins: MergedPins) -> None:
    source.pins.filter(id__in=[pin.id for pin in pins.dropped]).delete()
    if pins.repeated:
        _replace_rows(
            source, PinnedMemory, "pin_ids", {pin.id: kept.id for pin, kept in pins.repeated.items()}
        )
    for pin, kept in pins.repeated.items():
        kept.key, kept.hidden, kept.version = kept.key or pin.key, kept.hidden or pin.hidden, kept.version + 1
        kept.expires_at = kept.expires_at and pin.expires_at and max(kept.expires_at, pin.expires_at)
        kept.save(update_fields=["key", "hidden", "expires_at", "version"])
    source.pins.update(order=F("order") + max((pin.order for pin in pins.own), default=0) + 1)


def _combine_topics(pair: StorePair, new_ids: NewIds) -> None:
    for topic in pair.topics:
        row, *repeats = topic.rows
        is_new = topic.is_new_to(pair.source) or topic.is_new_to(pair.target)
        row.checked = not is_new and all(each.checked for each in topic.rows)
        row.kept_ids = list(dict.fromkeys(new_ids.get(id, id) for each in topic.rows for id in each.kept_ids))
        row.seeks_names = not topic.names and any(each.seeks_names for each in topic.rows)
        row.label, row.names = topic.label, topic.all_names
        row.clearing_until = timezone.now() + CLEARING_LEASE if topic.to_clear else None
        OffLimitsTopic.objects.filter(id__in=[each.id for each in repeats]).delete()
        row.save()


def _rename_offers(source: Store, target: Store, new_ids: NewIds) -> None:
    """What spoken requests left for the person to decide on. A ref to words is hashed with its store's id."""
    for offer in source.related_lists.filter(unseen=True):
        offer.refs = [
            related_words(target, entry.owner, entry.span).ref
            if isinstance(entry.owner, Turn) and entry.span
            else entry.ref
            for entry in resolve(StoreContents(source), offer.refs)
        ] + [str(new) for old, new in new_ids.items() if str(old) in offer.refs]
        offer.save(update_fields=["refs"])


def _combine_controls(source: Store, target: Store, actor: Actor) -> None:
    for store in (source, target):
        reload(store, "memory store")
    if source.paused and target.paused:
        source.pauses.filter(ended_at=None).update(ended_at=timezone.now())
    if source.paused:
        record(target, Audit.STORE_PAUSED, actor=actor)
    if target.consented_at and not source.consented_at:
        record(target, Audit.CONSENT_WITHDRAWN, actor=actor)
    if target.outreach and not source.outreach:
        record(target, Audit.OUTREACH_TURNED_OFF, actor=actor)
    # In the comparison of the hold-out group with the rest, a person must count on one side only.
    percent = target.pal.holdout_percent
    if len({store.lot is not None and store.lot < percent for store in (source, target)}) > 1:
        source.conversations.exclude(held_out=None).update(held_out=None)
    vars(target).update(merged_controls(source, target))
    target.former_ids += source.all_ids
    # Higher than either, so that whoever read the source and now finds the target sees a change.
    target.revision = max(source.revision, target.revision) + 1
    target.save()
