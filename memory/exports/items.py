"""Restoring an export's facts and events, with their sources and their links to each other."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from memory.access.actors import Actor
from memory.actions.stores import ensure_store
from memory.db.queue import queue_upkeep
from memory.db.transactions import bump_revision
from memory.errors import Refused
from memory.exports import document
from memory.exports.stream_reader import Export
from memory.forgetting.contents import Item
from memory.models import Offer, PinnedMemory, ProfileFact, Sentence, Source, Store, TimelineEvent, Turn
from memory.screening.secrets import mask_text
from memory.search.index import index_items


def restore_items(
    store: Store, export: Export, pins: Sequence[PinnedMemory], remasked: Collection[int], actor: Actor
) -> None:
    restorer = _Restorer(store, remasked, actor)
    for fact in export.each("facts", document.Fact):
        number = fact.contradicts_pin
        restorer.add(
            ProfileFact, fact, contradicts=pins[number] if number is not None and number < len(pins) else None
        )
    for event in export.each("events", document.Event):
        restorer.add(TimelineEvent, event)
    restorer.link(export)


class _Restorer:
    def __init__(self, store: Store, remasked: Collection[int], actor: Actor) -> None:
        self.store, self.remasked = store, remasked
        self.items: dict[str, Item] = {}
        self.related = cache(lambda **whose: ensure_store(store.pal, **whose, actor=actor)[0])

    def add(self, model: type[Item], saved: document.Item, **others: Any) -> None:
        store, speaker = self._places(saved)
        values = {name: getattr(saved, name) for name in document.shared_fields(type(saved), model)}
        values |= {
            name: mask_text(values[name]) for name in ("text", "subject", "attribute") if name in values
        }
        if store.is_group and saved.form == "quote":
            raise Refused("A group holds notes, never a member's own words.", field="form")
        contributor = speaker if store.is_group else None
        # A group's export and its members' hold the same items, and both may be imported.
        twin = {
            "store": store,
            "contributor": contributor,
            "text": values["text"],
            "confirmed_at": saved.confirmed_at,
        }
        if store.is_group and model.objects.filter(**twin).exists():
            return
        conversation = (
            speaker.conversations.filter(public_id=saved.conversation_id).first() if speaker else None
        )
        if getattr(saved, "kind", "") == "conversation" and (
            conversation is None
            or store.is_group
            or store.events.filter(kind="conversation", conversation=conversation)
        ):
            raise Refused(
                "Each summary must belong to a conversation of its own in the export.", field="events"
            )
        item = model.objects.create(
            **values, **others, store=store, contributor=contributor, conversation=conversation
        )
        self.items[saved.ref] = item
        self._cite(item, saved.sources, speaker)
        index_items([item])

    def link(self, export: Export) -> None:
        for fact in export.each("facts", document.Fact):
            self._link_successor(fact)
        for event in export.each("events", document.Event):
            self._link_successor(event)
            if isinstance(item := self.items.get(event.ref), TimelineEvent):
                self._add_sentences(item, event)
                offered = (
                    self.store.conversations.filter(public_id__in=event.offered_in)
                    if event.offered_in
                    else ()
                )
                Offer.objects.bulk_create(
                    Offer(store=item.store, event=item, conversation=call) for call in offered
                )
        for group in {item.store for item in self.items.values()} - {self.store}:
            bump_revision(group)
            queue_upkeep(group)

    def _places(self, saved: document.Item) -> tuple[Store, Store | None]:
        """The store that the item belongs in, and the store of whoever said it."""
        if self.store.is_group:
            return self.store, self.related(tag=saved.contributor) if saved.contributor else None
        return self.related(group_tag=saved.shared_with) if saved.shared_with else self.store, self.store

    def _cite(
        self,
        item: Item,
        sources: Sequence[document.Source],
        speaker: Store | None,
        sentence: Sentence | None = None,
    ) -> None:
        owner: dict[str, Any] = {
            "fact" if isinstance(item, ProfileFact) else "event": item,
            "sentence": sentence,
        }
        for saved in sources if speaker else ():
            where = {"conversation__public_id": saved.conversation_id, "position": saved.position}
            turn = Turn.objects.filter(
                store=speaker, conversation__account=self.store.account_id, **where
            ).first()
            if turn is None and self.store.is_group:
                continue
            if turn is None or saved.start >= saved.end:
                raise Refused("A source names words that are not in the export.", field="sources")
            start, end = (0, len(turn.text) or 1) if turn.id in self.remasked else (saved.start, saved.end)
            Source.objects.create(
                store=item.store, turn=turn, start=start, end=end, withdrawn=saved.withdrawn, **owner
            )

    def _link_successor(self, saved: document.Item) -> None:
        item, newer = self.items.get(saved.ref), self.items.get(saved.replaced_by or "")
        if item and newer and newer != item and (type(newer), newer.store_id) == (type(item), item.store_id):
            type(item).objects.filter(id=item.id).update(replaced_by=newer)

    def _add_sentences(self, event: TimelineEvent, saved: document.Event) -> None:
        for order, line in enumerate(saved.sentences):
            about = self.items.get(line.about or "")
            sentence = event.sentences.create(
                store=event.store,
                order=order,
                text=mask_text(line.text),
                salience=line.salience,
                about_fact=about if isinstance(about, ProfileFact) else None,
                about_event=about if isinstance(about, TimelineEvent) else None,
            )
            self._cite(event, line.sources, self.store, sentence)
