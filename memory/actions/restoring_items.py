"""Restoring an export's facts and events, with their sources and the links between them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import Model

from memory.access.actors import Actor
from memory.actions.review import keepable_reason
from memory.actions.stores import ensure_store
from memory.db.bulk import batches, insert_all
from memory.db.queue import queue_upkeep
from memory.db.transactions import bump_revision
from memory.errors import Refused
from memory.forgetting.contents import Item
from memory.models import Flag, Offer, PinnedMemory, ProfileFact, Sentence, Source, Store, TimelineEvent, Turn
from memory.models.export_format import (
    EventRecord,
    Export,
    FactRecord,
    FlagRecord,
    ItemRecord,
    SourceRecord,
    shared_fields,
)
from memory.over_time.settling import settle_around
from memory.screening.secrets import mask_text
from memory.search.index import passages_of

BATCH = 1000
_WORDED = ("text", "subject", "attribute", "name", "given_name", "unit", "given_unit", "helped_by")


def restore_items(
    store: Store, export: Export, pins: Sequence[PinnedMemory], remasked: Mapping[int, int], actor: Actor
) -> dict[str, Item]:
    """By ref. `remasked` has the new length of each turn, by id, where the export's offsets do not hold."""
    restorer = _ItemRestorer(store, remasked, actor)
    pin_at: dict[int | None, PinnedMemory] = dict(enumerate(pins))
    for facts in batches(export.each("facts", FactRecord), BATCH):
        for fact in facts:
            pin = pin_at.get(fact.contradicts_pin)
            dismissed = pin.id if pin and fact.conflict_dismissed else None
            restorer.add(ProfileFact, fact, contradicts=pin, dismissed_conflict=dismissed)
        restorer.save()
    for events in batches(export.each("events", EventRecord), BATCH):
        for event in events:
            restorer.add(TimelineEvent, event)
        restorer.save()
    # A second pass, because a record can name one that comes after it.
    for events in batches(export.each("events", EventRecord), BATCH):
        for event in events:
            restorer.add_parts(event)
        restorer.save()
    restorer.finish()
    settle_around(restorer.items.values())
    return restorer.items


class _ItemRestorer:
    """Builds rows in memory, and saves them a batch at a time."""

    def __init__(self, store: Store, remasked: Mapping[int, int], actor: Actor) -> None:
        self.store, self.remasked = store, remasked
        self.items: dict[str, Item] = {}
        self.successors: list[tuple[Item, str]] = []
        self.summarised: set[UUID] = set()
        self.unsaved: dict[type[Model], list[Any]] = defaultdict(list)
        # Each with the id of the conversation that it names, if there is one.
        self.citations: list[tuple[Item, Sentence | None, SourceRecord, UUID | None]] = []
        self.related = cache(lambda **whose: ensure_store(store.pal, **whose, actor=actor)[0])
        self.calls_of = cache(lambda speaker: dict(speaker.conversations.values_list("public_id", "id")))
        self.held_by = cache(
            lambda group, model: set(
                model.objects.filter(store=group).values_list("contributor", "text", "confirmed_at")
            )
        )
        # A fact's text comes again in summaries, and most subjects and attributes repeat.
        self.masked = cache(mask_text)

    def add(self, model: type[Item], saved: ItemRecord, **others: Any) -> None:
        store, speaker = self._places(saved)
        values = {name: getattr(saved, name) for name in shared_fields(type(saved), model)}
        values |= {name: self.masked(values[name]) for name in _WORDED if values.get(name)}
        contributor = speaker if store.is_group else None
        # A person's export is no way round the approval of a group that does not learn freely.
        unreviewed = store != self.store and store.learning != Store.Learning.ON
        values["awaits_approval"] = store.is_group and (saved.awaits_approval or unreviewed)
        if store.is_group:
            if getattr(saved, "kind", "") in TimelineEvent.TRACKED_KINDS:
                raise Refused("A group holds no readings, attempts or themes.", field="kind")
            if saved.form == "quote":
                raise Refused("A group holds notes, never a member's own words.", field="form")
            # A group's export and its members' hold the same items, and both may be imported.
            twin = (contributor.id if contributor else None, values["text"], saved.confirmed_at)
            if twin in self.held_by(store, model):
                return
            self.held_by(store, model).add(twin)
        call = self.calls_of(speaker).get(saved.conversation_id) if speaker else None
        if getattr(saved, "kind", "") == "conversation":
            if call is None or store.is_group or call in self.summarised:
                raise Refused(
                    "Each summary must belong to a conversation of its own in the export.", field="events"
                )
            self.summarised.add(call)
        item = model(**values, **others, store=store, contributor=contributor, conversation_id=call)
        self.items[saved.ref] = item
        self.unsaved[model].append(item)
        if saved.replaced_by:
            self.successors.append((item, saved.replaced_by))
        self._cite(item, saved.sources, speaker)
        self._flag(item, saved.flags)

    def add_parts(self, saved: EventRecord) -> None:
        event = self.items.get(saved.ref)
        if not isinstance(event, TimelineEvent):
            return
        if isinstance(plan := self.items.get(saved.worded_by or ""), TimelineEvent):
            TimelineEvent.objects.filter(id=event.id, store=plan.store_id).update(worded_by=plan)
        for order, line in enumerate(saved.sentences):
            about = self.items.get(line.about or "")
            sentence = Sentence(
                store_id=event.store_id,
                event_id=event.id,
                order=order,
                text=self.masked(line.text),
                salience=line.salience,
                about_fact_id=about.id if isinstance(about, ProfileFact) else None,
                about_event_id=about.id if isinstance(about, TimelineEvent) else None,
            )
            self.unsaved[Sentence].append(sentence)
            self._cite(event, line.sources, self.store, sentence)
        for call in filter(None, map(self.calls_of(self.store).get, set(saved.offered_in))):
            self.unsaved[Offer].append(
                Offer(store_id=event.store_id, event_id=event.id, conversation_id=call)
            )

    def save(self) -> None:
        for rows in self.unsaved.values():
            insert_all(rows)
        items = [*self.unsaved[ProfileFact], *self.unsaved[TimelineEvent]]
        insert_all([passage for item in items for passage in passages_of(item)])
        insert_all(self._sources())
        self.unsaved.clear()
        self.citations.clear()

    def finish(self) -> None:
        replaced: dict[type[Item], list[Any]] = defaultdict(list)
        for item, ref in self.successors:
            newer = self.items.get(ref)
            if newer and newer != item and (type(newer), newer.store_id) == (type(item), item.store_id):
                item.replaced_by_id = newer.id
                replaced[type(item)].append(item)
        for model, items in replaced.items():
            model.objects.bulk_update(items, ["replaced_by"], 200)
        for group in {item.store for item in self.items.values()} - {self.store}:
            bump_revision(group)
            queue_upkeep(group)

    def _places(self, saved: ItemRecord) -> tuple[Store, Store | None]:
        """The store that the item belongs in, and the store of whoever said it."""
        if self.store.is_group:
            return self.store, self.related(tag=saved.contributor) if saved.contributor else None
        return self.related(group_tag=saved.shared_with) if saved.shared_with else self.store, self.store

    def _flag(self, item: Item, flags: Sequence[FlagRecord]) -> None:
        if sum(flag.by == Flag.By.PERSON for flag in flags) > item.marked_wrong:
            raise Refused(
                "Only an item marked as wrong has a flag by the person, and only one.", field="flags"
            )
        self.unsaved[Flag] += [
            Flag(
                account_id=item.store.account_id,
                store_id=item.store_id,
                fact_id=item.id if isinstance(item, ProfileFact) else None,
                event_id=item.id if isinstance(item, TimelineEvent) else None,
                by=flag.by,
                reason=flag.reason and keepable_reason(flag.reason, item),
                created_at=flag.created_at,
            )
            for flag in flags
        ]

    def _cite(
        self,
        item: Item,
        sources: Sequence[SourceRecord],
        speaker: Store | None,
        sentence: Sentence | None = None,
    ) -> None:
        if speaker:
            calls = self.calls_of(speaker)
            self.citations += [(item, sentence, each, calls.get(each.conversation_id)) for each in sources]

    def _sources(self) -> list[Source]:
        turns = Turn.objects.filter(
            conversation__in={call for *_, call in self.citations if call},
            position__in={saved.position for _, _, saved, _ in self.citations},
        )
        turn_at = {
            (call, at): id for call, at, id in turns.order_by().values_list("conversation", "position", "id")
        }
        sources = []
        for item, sentence, saved, call in self.citations:
            turn = turn_at.get((call, saved.position)) if call else None
            if turn is None and self.store.is_group:
                continue
            if turn is None or saved.start >= saved.end:
                raise Refused("A source names words that are not in the export.", field="sources")
            start, end = (0, self.remasked[turn] or 1) if turn in self.remasked else (saved.start, saved.end)
            sources.append(
                Source(
                    store_id=item.store_id,
                    turn_id=turn,
                    start=start,
                    end=end,
                    withdrawn=saved.withdrawn,
                    fact_id=item.id if isinstance(item, ProfileFact) else None,
                    event_id=item.id if isinstance(item, TimelineEvent) else None,
                    sentence_id=sentence.id if sentence else None,
                )
            )
        return sources
