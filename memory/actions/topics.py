"""Putting a topic off limits, changing what it covers, and allowing it again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from django.utils import timezone

from memory import limits
from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.forgetting import Draft, lock_item, note_forgetting
from memory.actions.related import chosen_refs, drop_offers, forget_related, save_offer
from memory.actions.topic_clearing import CLEARING_LEASE, clear, note_clearing, record_added, set_clearing
from memory.db.large_stores import reads_whole_store
from memory.db.transactions import atomic, bump_revision, lock_store, reload, snapshot
from memory.errors import OverLimit, Refused
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import Item, StoreContents
from memory.forgetting.guards import post_guard
from memory.forgetting.plan import Plan
from memory.forgetting.planning import plan_item
from memory.forgetting.related.finding import find_related
from memory.forgetting.related.refs import resolve, take_related
from memory.forgetting.topic_planning import plan_topic
from memory.forgetting.topic_shortlist import READ_WHOLE
from memory.models import Audit, OffLimitsTopic, Store
from memory.screening.secrets import mask_text
from memory.screening.topics.labels import new_label
from memory.text import markers
from memory.text.cleaning import clean, one_line


@dataclass(frozen=True)
class TopicChoices:
    """What someone chose on seeing the preview."""

    label: str = ""
    """What the PAL is told in place of the topic. By default, `new_label` the topic."""
    names: Sequence[str] | None = None
    """The people and places that it covers too. By default, those that the preview lists."""
    keep: Sequence[UUID] | None = None
    """Facts and events on the topic that stay. By default, those kept when it was added before."""
    also: Sequence[str] = ()
    """The refs of what is related and goes too, or just "all"."""
    item: Item | None = None
    """For "never bring this up": it goes however the topic is worded."""


_DEFAULTS = TopicChoices()


def topic_text(topic: str, field: str = "topic") -> str:
    topic = mask_text(one_line(clean(topic)))
    what = field.removesuffix("s")
    if not markers.has_words(topic):
        raise Refused(f"A {what} needs at least one word.", field=field)
    if len(topic) > limits.NAME_CHARACTERS:
        raise OverLimit(f"A {what} holds at most {limits.NAME_CHARACTERS} characters.", field=field)
    return topic


@reads_whole_store
def preview_topic(store: Store, topic: str, choices: TopicChoices = _DEFAULTS) -> Plan:
    """What `add_topic` would take, with what is related to it."""
    topic = topic_text(topic)
    choices = replace(_checked(store, topic, choices), also=())
    with snapshot():
        plan = _plan(topic, choices, StoreContents(store))
    plan.related = find_related(plan, ask_model=True)
    save_offer(store, topic, plan.related)
    return plan


@reads_whole_store
def add_topic(
    store: Store, topic: str, choices: TopicChoices = _DEFAULTS, *, actor: Actor
) -> tuple[OffLimitsTopic, Plan]:
    """Put a topic off limits and forget what is held on it. Adding it again is harmless."""
    topic = topic_text(topic)
    choices = _checked(store, topic, choices)
    also = chosen_refs(store, topic, choices.also, lambda: preview_topic(store, topic, choices))
    choices = replace(choices, also=also)
    if store.turns.all()[READ_WHOLE:].exists():
        row, chosen = _begin_clearing(store, topic, choices, actor)
        return row, clear(row, actor).with_all_of(chosen)
    return _add_at_once(topic, choices, Draft(store, partial(_plan, topic, choices)), actor)


def change_topic(
    row: OffLimitsTopic, *, label: str | None = None, names: Sequence[str] | None = None, actor: Actor
) -> OffLimitsTopic:
    """Change what the PAL is told, or stop covering some of the names. Nothing is deleted."""
    label = None if label is None else topic_text(label, "label")
    return _change(row, label, names, actor)


@atomic
def remove_topic(topic: OffLimitsTopic, *, actor: Actor) -> None:
    store = lock_store(topic.store)
    record(store, Audit.TOPIC_REMOVED, actor=actor, target=reload(topic, "off-limits topic"))
    store.topics.filter(id=topic.id).delete()
    note_clearing(store)
    bump_revision(store)


def _checked(store: Store, topic: str, choices: TopicChoices) -> TopicChoices:
    found = {item.id for item in StoreContents(store).load_items(choices.keep or ())}
    if unknown := set(choices.keep or ()) - found:
        raise Refused(f"{min(unknown)} is not a fact or an event of this store.", field="keep")
    names = choices.names and list(dict.fromkeys(topic_text(name, "names") for name in choices.names))
    if names and len(names) > limits.TOPIC_NAMES:
        raise OverLimit(f"A topic covers at most {limits.TOPIC_NAMES} names.", field="names")
    # Adding a topic again goes by what was chosen before.
    before = store.topics.filter(topic__iexact=topic).first()
    return replace(
        choices,
        keep=choices.keep if choices.keep is not None else before.kept_ids if before else [],
        label=choices.label and topic_text(choices.label, "label"),
        names=before.names if before and before.has_names and names is None else names,
    )


def _plan(topic: str, choices: TopicChoices, contents: StoreContents) -> Plan:
    plan = Plan(contents)
    if choices.item:
        plan = plan_item(choices.item, contents)
        # The item's words are guarded against, but must not widen the search for the topic.
        plan.signatures, plan.guards = [], plan.guarded
    plan_topic(contents.store, topic, names=choices.names, keep=choices.keep or (), thorough=False, plan=plan)
    return take_related(plan, resolve(contents, choices.also))


@atomic
def _add_at_once(
    topic: str, choices: TopicChoices, draft: Draft, actor: Actor
) -> tuple[OffLimitsTopic, Plan]:
    store = lock_store(draft.store)
    plan = draft.settled()
    row = _save_topic(store, topic, replace(choices, names=plan.names))
    if choices.item:
        lock_item(choices.item)
        note_forgetting(choices.item, Plan(plan.contents), actor)
    apply_plan(plan)
    post_guard(store, plan.guards)
    record_added(row, plan, actor)
    return row, plan


def _save_topic(store: Store, topic: str, choices: TopicChoices) -> OffLimitsTopic:
    row = store.topics.filter(topic__iexact=topic).first()
    if row is None and store.topics.count() >= limits.TOPICS:
        raise OverLimit(f"A store has at most {limits.TOPICS} off-limits topics.", field="topic")
    row = row or OffLimitsTopic(store=store, topic=topic)
    row.label = choices.label or row.label or new_label(topic)
    row.checked &= set(choices.names or ()).issubset(row.names)
    row.names, row.kept_ids = list(choices.names or ()), list(choices.keep or ())
    row.seeks_names = choices.names is None
    row.save()
    drop_offers(store, topic)
    return row


@atomic
def _begin_clearing(
    store: Store, topic: str, choices: TopicChoices, actor: Actor
) -> tuple[OffLimitsTopic, list[Plan]]:
    """Save the topic and close the store. What was chosen goes now: no later pass would find it."""
    row = _save_topic(lock_store(store), topic, choices)
    chosen = [_forget_unless_kept(choices.item, row, actor)] if choices.item else []
    chosen.append(forget_related(store, choices.also, actor=actor))
    set_clearing(row, timezone.now() + CLEARING_LEASE)
    record(store, Audit.TOPIC_CLEARING, actor=actor, target=row)
    bump_revision(store)
    return row, chosen


def _forget_unless_kept(item: Item, row: OffLimitsTopic, actor: Actor) -> Plan:
    """The item and its mentions, less those that the person chose to keep."""
    lock_item(item)
    plan = plan_item(item)
    plan.keep(plan.contents.load_items(row.kept_ids))
    note_forgetting(item, plan.complete(), actor)
    apply_plan(plan)
    post_guard(plan.store, plan.guarded)
    return plan


@atomic
def _change(
    row: OffLimitsTopic, label: str | None, names: Sequence[str] | None, actor: Actor
) -> OffLimitsTopic:
    store = lock_store(row.store)
    reload(row, "off-limits topic")
    if added := set(names or ()) - set(row.names):
        raise Refused(
            f"The topic does not cover {min(added)!r}. To add a name, add the topic again with it.",
            field="names",
        )
    row.label = label or row.label or new_label(row.topic)
    row.names = [name for name in row.names if names is None or name in names]
    row.save(update_fields=["label", "names"])
    record(store, Audit.TOPIC_CHANGED, actor=actor, target=row)
    return row
