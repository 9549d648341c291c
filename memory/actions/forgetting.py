"""Forgetting things within a store. Whole conversations, stores and people are erased in `erasure`."""

from django.conf import settings

from memory import limits
from memory.access.actors import PERSON, Actor
from memory.actions.audit import record
from memory.db.queue import queue_screening
from memory.db.transactions import atomic, bump_revision, lock_store, reload
from memory.errors import OverLimit, Refused
from memory.forgetting import planning
from memory.forgetting.applying import apply_plan, cut_turns
from memory.forgetting.contents import Cuts, Item, lines_of
from memory.forgetting.guards import post_guard
from memory.forgetting.mentions import find_mentions
from memory.forgetting.plan import Plan
from memory.forgetting.term_signatures import signature_of_subject
from memory.models import Audit, Conversation, OffLimitsTopic, ProfileFact, Store, TimelineEvent, Turn
from memory.screening.secrets import mask_text
from memory.text import markers
from memory.text.cleaning import clean, one_line
from memory.text.spans import Span


def lock_item(item: Item) -> None:
    if item.contributor:
        lock_store(item.contributor)
    lock_store(item.store)
    reload(item, "fact" if isinstance(item, ProfileFact) else "event")


@atomic
def forget_item(item: Item, *, actor: Actor) -> Plan:
    lock_item(item)
    plan = planning.plan_item(item)
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.SUMMARY_KINDS:
        summaries = [item.conversation_id, *item.made_from.values_list("conversation_id", flat=True)]
        Conversation.objects.filter(id__in=summaries).update(summary_fixed=True)
    action = Audit.FACT_FORGOTTEN if isinstance(item, ProfileFact) else Audit.EVENT_FORGOTTEN
    record(item.store, action, actor=actor, target=item, **plan.counts())
    apply_plan(plan)
    post_guard(plan.store, plan.signatures)
    return plan


@atomic
def forget_spoken(
    conversation: Conversation, subject: str, *, request: Turn | None, actor: Actor = PERSON
) -> Plan | None:
    """Forget what was said about the subject before `request` or, with none, before the call."""
    store = conversation.store
    if store is None:
        if request:
            _forget_within(conversation, subject, request)
        return None
    lock_store(store)
    said_at = request.said_at if request else conversation.started_at
    plan = planning.plan_spoken(store, subject, said_at=said_at, request=request)
    if request or plan.withholds_name or any(plan.counts().values()):
        record(store, Audit.SUBJECT_FORGOTTEN, actor=actor, target=conversation, **plan.counts())
        apply_plan(plan)
        post_guard(store, plan.signatures, spoken_in=conversation)
    return plan


@atomic
def withhold_name(store: Store, *, actor: Actor) -> None:
    """The PAL is no longer told the name on the participant record."""
    if not lock_store(store).name_withheld:
        store.name_withheld = True
        store.save(update_fields=["name_withheld"])
        record(store, Audit.NAME_WITHHELD, actor=actor)


@atomic
def retract(conversation: Conversation, cuts: Cuts) -> None:
    """The person said not to remember words that were saved a moment ago."""
    if conversation.store is None:
        cut_turns(conversation.turns.in_bulk(list(cuts)), cuts, markers.NOT_KEPT)
        return
    plan = planning.plan_retraction(conversation.store, cuts)
    record(conversation.store, Audit.SUBJECT_FORGOTTEN, actor=PERSON, target=conversation, **plan.counts())
    apply_plan(plan, markers.NOT_KEPT)


def topic_text(topic: str) -> str:
    topic = mask_text(one_line(clean(topic)))
    if not markers.has_words(topic):
        raise Refused("A topic needs at least one word.", field="topic")
    if len(topic) > limits.NAME_CHARACTERS:
        raise OverLimit(f"A topic holds at most {limits.NAME_CHARACTERS} characters.", field="topic")
    return topic


@atomic
def add_topic(store: Store, topic: str, *, actor: Actor) -> tuple[OffLimitsTopic, Plan]:
    """Put a topic off limits and forget what is held on it. Adding it again is harmless."""
    topic = topic_text(topic)
    lock_store(store)
    row = store.topics.filter(topic__iexact=topic).first()
    if row is None and store.topics.count() >= limits.TOPICS:
        raise OverLimit(f"A store has at most {limits.TOPICS} off-limits topics.", field="topic")
    row = row or store.topics.create(topic=topic)
    plan = planning.plan_topic(store, topic)
    record(store, Audit.TOPIC_ADDED, actor=actor, target=row, **plan.counts())
    apply_plan(plan)
    if settings.MODEL:
        queue_screening(store)
    return row, plan


@atomic
def remove_topic(topic: OffLimitsTopic, *, actor: Actor) -> None:
    store = lock_store(topic.store)
    record(store, Audit.TOPIC_REMOVED, actor=actor, target=reload(topic, "off-limits topic"))
    store.topics.filter(id=topic.id).delete()
    bump_revision(store)


def _forget_within(conversation: Conversation, subject: str, request: Turn) -> None:
    """A caller who is not identified can reach only this call."""
    turns = list(conversation.turns.filter(order__lte=request.order))
    if subject:
        found = find_mentions([signature_of_subject(subject)], lines_of(turns))
    else:
        found = {index: [Span(0, len(turn.text))] for index, turn in enumerate(turns)}
    cuts = {turns[index].id: cut for index, cut in found.items()}
    cut_turns({turn.id: turn for turn in turns}, cuts, markers.FORGOTTEN)
