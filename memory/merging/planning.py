"""The plan of a merge: for each PAL, what becomes of the two people's stores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from memory.db.transactions import reload
from memory.errors import Conflict, Refused
from memory.forgetting.contents import StoreContents, owner_of, stamp_of
from memory.merging.controls import MergedPins, MergedTopic, merge_pins, merge_topics
from memory.merging.interleaving import Interleaving, interleave
from memory.merging.removals import Removals, plan_removals
from memory.models import Participant, Store

DETAILS = ("name", "email", "phone", "timezone")


@dataclass
class StorePair:
    """Both people's stores with one PAL. The source is emptied into the target."""

    source: Store
    target: Store
    pins: MergedPins
    topics: Sequence[MergedTopic]
    removals: Sequence[Removals]
    interleaving: Interleaving

    def stamp(self) -> list[Any]:
        """It differs once a row that the plan rests on has changed."""
        tables: list[QuerySet[Any]] = []
        for store in (self.source, self.target):
            tables += [store.pins.all(), store.topics.all(), store.rejections.all()]
            tables += [
                store.guards.filter(forgotten=True),
                store.facts.all(),
                store.events.without_summaries(),
            ]
        read_whole = (side.at_once.contents.stamp() for side in self.removals if side.reads_turns)
        return [*map(stamp_of, tables), *read_whole]


@dataclass
class MergePlan:
    source: Participant
    target: Participant
    pairs: list[StorePair] = field(default_factory=list)
    alone: list[Store] = field(default_factory=list)
    """The source's stores with PALs that do not know the target. They only change hands."""

    @property
    def already_merged(self) -> bool:
        return self.target.id in (self.source.id, self.source.merged_into_id)

    def details(self) -> dict[str, str]:
        return {name: getattr(self.target, name) or getattr(self.source, name) for name in DETAILS}

    def stamp(self) -> list[Any]:
        people = Participant.objects.filter(id__in=[self.source.id, self.target.id])
        stores = Store.objects.filter(participant__in=people).order_by("id")
        return [
            list(people.order_by("id").values_list("id", "merged_into")),
            list(stores.values_list("id", "participant")),
            *(pair.stamp() for pair in self.pairs),
        ]


def person_behind(tagged: Participant) -> Participant:
    """As they are now. The row may be a former tag's, or have become one since it was read."""
    return reload(tagged, "participant").merged_into or tagged


def plan_merge(source: Participant, target: Participant, *, read_topics: bool = True) -> MergePlan:
    """Reading a store for a topic is slow. Without `read_topics`, that is left until after the merge."""
    if source.id == target.id:
        raise Refused("These are the same tag. Name two.", field="from_tag")
    plan = MergePlan(reload(source, "participant"), person_behind(target))
    if plan.already_merged:
        return plan
    if source.merged_into_id:
        # A device that two people have signed up on must not make them one person.
        raise Conflict(
            "This tag has been merged into someone else. To merge that person too, name their own tag.",
            code="already_merged",
            field="from_tag",
        )
    own = {store.pal_id: store for store in plan.target.stores.select_related("pal")}
    coming = list(source.stores.select_related("pal").order_by("pal__public_id"))
    _refuse_invented(plan, [*own.values(), *coming])
    for store in coming:
        if store.pal_id in own:
            plan.pairs.append(_plan_pair(store, own[store.pal_id], read_topics))
        else:
            plan.alone.append(store)
    return plan


def _refuse_invented(plan: MergePlan, stores: Sequence[Store]) -> None:
    """Starting the playground over, or removing the demo data, would erase a real person with them."""
    if plan.source.is_demo != plan.target.is_demo or any(hasattr(store, "playground") for store in stores):
        raise Conflict(
            "One of these is an invented person, of the demo data or the playground.", code="invented_person"
        )


def _plan_pair(source: Store, target: Store, read_topics: bool) -> StorePair:
    pins, topics = merge_pins(source, target), merge_topics(source, target)
    both = (StoreContents(source), StoreContents(target))
    removals = [
        plan_removals(one, other, topics, read_topics=read_topics) for one, other in (both, both[::-1])
    ]
    going = {id for side in removals for id in side.item_ids}
    reworded = {owner_of(lost) for side in removals for lost in side.at_once.lost_sources}
    interleaving = interleave(source, target, pins, going=going, reworded=reworded)
    return StorePair(source, target, pins, topics, removals, interleaving)
