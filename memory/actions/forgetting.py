"""Forgetting things within a store. Whole conversations, stores and people are erased in `erasure`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from memory.access.actors import PERSON, Actor
from memory.actions.audit import record
from memory.actions.related import chosen_refs, drop_offers, offer_unseen, save_offer
from memory.db.transactions import about_to_be_slow, atomic, lock_store, reload, snapshot
from memory.errors import Missing
from memory.forgetting import planning
from memory.forgetting.applying import apply_plan, cut_turns
from memory.forgetting.contents import Cuts, Item, StoreContents, lines_of
from memory.forgetting.guards import post_guard
from memory.forgetting.mentions import find_mentions
from memory.forgetting.plan import Plan
from memory.forgetting.related.finding import find_related
from memory.forgetting.related.refs import resolve, take_related
from memory.forgetting.term_signatures import signature_of_subject
from memory.forgetting.topic_planning import plan_spoken
from memory.models import Audit, Conversation, ProfileFact, Store, TimelineEvent, Turn
from memory.text import markers
from memory.text.spans import Span


def lock_item(item: Item) -> None:
    if item.contributor:
        lock_store(item.contributor)
    lock_store(item.store)
    reload(item, "fact" if isinstance(item, ProfileFact) else "event")


class Draft:
    """A plan that is made outside the store's lock, and again under it only if the store has changed."""

    def __init__(self, store: Store, planner: Callable[[StoreContents], Plan]) -> None:
        self.store, self._planner = store, planner
        with snapshot():
            contents = StoreContents(store)
            self._stamp = contents.stamp()
            self._plans = [planner(contents)]

    def settled(self) -> Plan:
        """Call it under the lock. Applying a plan uses it up, so a second try gets a new one."""
        contents = StoreContents(self.store)
        return (
            self._plans.pop() if self._plans and contents.stamp() == self._stamp else self._planner(contents)
        )


def preview_item(item: Item, *, for_person: bool = False) -> Plan:
    """What `forget_item` would take, with what is related to it."""
    with snapshot():
        plan = planning.plan_item(item)
        plan.twins = [] if for_person else list(map(planning.plan_item, _twins_of(item)))
    plan.related = find_related(plan, within=item.store, ask_model=True)
    save_offer(plan.store, str(item.id), plan.related)
    return plan


def forget_item(item: Item, *, actor: Actor, also: Sequence[str] = ()) -> Plan:
    """`also` has the refs of what is related and goes too, or just "all"."""
    store = planning.home_of(item)
    refs = chosen_refs(store, str(item.id), also, lambda: preview_item(item))
    draft = Draft(store, lambda held: take_related(planning.plan_item(item, held), resolve(held, refs)))
    twins = []
    for twin in [] if actor.kind == "person" else _twins_of(item):
        with suppress(Missing):
            twins.append(
                _forget_item(twin, Draft(planning.home_of(twin), partial(planning.plan_item, twin)), actor)
            )
    plan = _forget_item(item, draft, actor)
    plan.twins = twins
    return plan


def _twins_of(item: Item) -> list[Item]:
    """Staff see a group's item once, so for them it goes from every member who said it."""
    if not item.store.is_group or item.in_history:
        return []
    return list(item.twins().exclude(contributor=item.contributor_id))


@atomic
def _forget_item(item: Item, draft: Draft, actor: Actor) -> Plan:
    lock_item(item)
    plan = draft.settled()
    note_forgetting(item, plan, actor)
    apply_plan(plan)
    post_guard(plan.store, plan.guarded)
    return plan


def note_forgetting(item: Item, plan: Plan, actor: Actor) -> None:
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.SUMMARY_KINDS:
        summaries = [item.conversation_id, *item.made_from.values_list("conversation_id", flat=True)]
        Conversation.objects.filter(id__in=summaries).update(summary_fixed=True)
    action = Audit.FACT_FORGOTTEN if isinstance(item, ProfileFact) else Audit.EVENT_FORGOTTEN
    record(item.store, action, actor=actor, target=item, **plan.counts())
    if item.contributor:
        record(item.contributor, Audit.SHARED_FORGOTTEN, actor=actor, target=item, **plan.counts())
    drop_offers(plan.store, str(item.id))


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
    about_to_be_slow()
    said_at = request.said_at if request else conversation.started_at
    plan = plan_spoken(store, subject, said_at=said_at, request=request)
    if request or plan.withholds_name or any(plan.counts().values()):
        record(store, Audit.SUBJECT_FORGOTTEN, actor=actor, target=conversation, **plan.counts())
        if subject:
            offer_unseen(plan, subject, find_related(plan))
        apply_plan(plan)
        post_guard(store, plan.guarded, spoken_in=conversation)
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


def _forget_within(conversation: Conversation, subject: str, request: Turn) -> None:
    """A caller who is not identified can reach only this call."""
    turns = list(conversation.turns.filter(order__lte=request.order))
    if subject:
        found = find_mentions([signature_of_subject(subject)], lines_of(turns))
    else:
        found = {index: [Span(0, len(turn.text))] for index, turn in enumerate(turns)}
    cuts = {turns[index].id: cut for index, cut in found.items()}
    cut_turns({turn.id: turn for turn in turns}, cuts, markers.FORGOTTEN)
