"""Writing a store out."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import F, Model, Q
from django.utils import timezone
from pydantic import BaseModel, TypeAdapter

from memory.access.actors import Actor
from memory.actions.exports import record_export
from memory.db.large_stores import reads_whole_store
from memory.db.transactions import atomic, lock_store, reload, snapshot
from memory.errors import Busy
from memory.forgetting.contents import Item
from memory.models import Flag, PinnedMemory, ProfileFact, Source, Store, TimelineEvent, export_format
from memory.models.learned import CONTRIBUTOR_ALLOWS

R = TypeVar("R", bound=BaseModel)


@reads_whole_store
def export_store(store: Store, *, for_person: bool = False, indent: int | None = None, actor: Actor) -> bytes:
    """The store as JSON, with what its person gave to groups.

    The person's own copy leaves out what is the developer's alone: hidden pins, and metadata.
    """
    write = partial(_write, store, for_person, indent)
    # Not under the store's lock, so that its person's call goes on.
    with snapshot():
        revision = reload(store, "memory store").revision
        document = write()
    return _hand_over(store, document, revision, write, actor)


@atomic
def _hand_over(
    store: Store, document: bytes, revision: int, write: Callable[[], bytes], actor: Actor
) -> bytes:
    if lock_store(store).revision != revision:
        # Something in the document may have been forgotten since. Under the lock, that cannot happen again.
        document = write()
    record_export(store, actor=actor)
    return document


def _write(store: Store, for_person: bool, indent: int | None) -> bytes:
    if store.clearing:
        raise Busy("This memory is being cleared of an off-limits topic. Try again in a minute.", 60)
    return TypeAdapter(dict[str, Any]).dump_json(_document(store, for_person), indent=indent)


def _document(store: Store, for_person: bool) -> dict[str, Any]:
    pins = list(store.pins.filter(hidden=False) if for_person else store.pins.all())
    conversations = list(store.conversations.order_by("started_at", "public_id").prefetch_related("groups"))
    by_id = {conversation.id: conversation for conversation in conversations}
    turns = store.turns.order_by("conversation__started_at", "conversation__public_id", "order")
    overtaken = _overtakings(store)
    items = _Items(store, pins)
    facts, events = items.records()
    lists: dict[str, Sequence[BaseModel]] = {
        "pins": [_record(export_format.PinRecord, pin) for pin in pins],
        "conversations": [
            _record(
                export_format.ConversationRecord,
                conversation,
                conversation_id=conversation.public_id,
                metadata=None if for_person else conversation.metadata,
                group_tags=sorted(group.group_tag for group in conversation.groups.all()),
            )
            for conversation in conversations
        ],
        "turns": [
            _record(
                export_format.TurnRecord,
                turn,
                conversation_id=by_id[turn.conversation_id].public_id,
                struck=[tuple(span) for span in turn.struck],
                overtaken=overtaken[turn.id],
                learned=turn.id <= by_id[turn.conversation_id].learned_through,
            )
            for turn in turns
        ],
        "facts": facts,
        "events": events,
    }
    return {
        "format": export_format.FORMAT,
        "version": export_format.VERSION,
        "exported_at": timezone.now().isoformat(),
        "store": _head(store, items.refs),
        **lists,
    }


def _record(shape: type[R], row: Model, **others: Any) -> R:
    values = {name: getattr(row, name) for name in export_format.shared_fields(shape, type(row))}
    return shape.model_construct(**values | others)


def _overtakings(store: Store) -> dict[int, list[export_format.OvertakingRecord]]:
    links = store.overtakings.annotate(call=F("later__conversation__public_id"), at=F("later__position"))
    records = defaultdict(list)
    for link in links.order_by("start", "call", "at"):
        where = {"conversation_id": link.call, "position": link.at}
        records[link.turn_id].append(_record(export_format.OvertakingRecord, link, **where))
    return records


def _head(store: Store, refs: Mapping[UUID | None, str]) -> export_format.StoreRecord:
    rejections = list(store.rejections.order_by("id"))
    return _record(
        export_format.StoreRecord,
        store,
        pal_id=store.pal.public_id,
        pal_name=store.pal.name,
        role=store.pal.preset,
        participant=_record(
            export_format.ParticipantRecord, store.participant, former_tags=store.participant.former_tags
        )
        if store.participant
        else None,
        group_tag=store.group_tag or None,
        pauses=[_record(export_format.PauseRecord, pause) for pause in store.pauses.order_by("started_at")],
        off_limits=[topic.topic for topic in store.topics.all()],
        off_limits_details={
            topic.topic: export_format.TopicRecord(
                label=topic.label, names=topic.names, kept=[refs[id] for id in topic.kept_ids if id in refs]
            )
            for topic in store.topics.all()
        },
        rejected_observations=[each.digests for each in rejections if not each.gist],
        dismissed_themes=[_record(export_format.DismissalRecord, each) for each in rejections if each.gist],
    )


class _Items:
    def __init__(self, store: Store, pins: Sequence[PinnedMemory]) -> None:
        self.store = store
        self.pin_numbers: dict[UUID | None, int] = {pin.id: number for number, pin in enumerate(pins)}
        within = Q(CONTRIBUTOR_ALLOWS, store=store, awaits_approval=False) | Q(contributor=store)
        related = ("store", "conversation", "contributor__participant")
        facts = ProfileFact.objects.filter(within).select_related(*related)
        events = TimelineEvent.objects.filter(within).exclude(kind="rollup").select_related(*related)
        self.facts = list(facts.order_by("valid_from", "text", "store__group_tag"))
        events = events.order_by("said_at", "kind", "text", "store__group_tag")
        self.events = list(events.prefetch_related("sentences", "offers__conversation"))
        self.refs: dict[UUID | None, str] = {fact.id: f"f{n}" for n, fact in enumerate(self.facts, 1)}
        self.refs |= {event.id: f"e{n}" for n, event in enumerate(self.events, 1)}
        self.sources: dict[UUID | int, list[export_format.SourceRecord]] = defaultdict(list)
        rows = Source.objects.filter(Q(fact__in=facts) | Q(event__in=events))
        rows = rows.annotate(call=F("turn__conversation__public_id"), position=F("turn__position"))
        source: Any
        for source in rows.order_by("turn__said_at", "turn__order", "start", "end"):
            where = {"conversation_id": source.call, "position": source.position}
            owner = source.sentence_id or source.fact_id or source.event_id or 0
            self.sources[owner].append(_record(export_format.SourceRecord, source, **where))
        self.flags: dict[UUID | None, list[export_format.FlagRecord]] = defaultdict(list)
        # What staff wrote of a group's item is the group's, and may speak of other members.
        own = Q(store=store) | Q(by=Flag.By.PERSON)
        stores = {fact.store_id for fact in self.facts} | {event.store_id for event in self.events}
        for flag in Flag.objects.filter(own, store__in=stores):
            self.flags[flag.fact_id or flag.event_id].append(_record(export_format.FlagRecord, flag))

    def records(self) -> tuple[list[export_format.FactRecord], list[export_format.EventRecord]]:
        facts = [
            _record(
                export_format.FactRecord,
                fact,
                **self._links(fact),
                contradicts_pin=self.pin_numbers.get(fact.contradicts_id),
                conflict_dismissed=bool(fact.contradicts_id)
                and fact.dismissed_conflict == fact.contradicts_id,
            )
            for fact in self.facts
        ]
        return facts, [self._event(event) for event in self.events]

    def _event(self, event: TimelineEvent) -> export_format.EventRecord:
        sentences = [
            _record(
                export_format.SentenceRecord,
                sentence,
                about=self.refs.get(sentence.about_fact_id or sentence.about_event_id),
                sources=self.sources[sentence.id],
            )
            for sentence in event.sentences.all()
        ]
        offered_in = sorted(offer.conversation.public_id for offer in event.offers.all())
        return _record(
            export_format.EventRecord,
            event,
            **self._links(event),
            worded_by=self.refs.get(event.worded_by_id),
            sentences=sentences,
            offered_in=offered_in,
        )

    def _links(self, item: Item) -> dict[str, Any]:
        speaker = item.contributor.participant if item.contributor and self.store.is_group else None
        return {
            "ref": self.refs[item.id],
            "conversation_id": item.conversation.public_id if item.conversation else None,
            "shared_with": item.store.group_tag if item.store_id != self.store.id else None,
            "contributor": speaker.tag if speaker else None,
            "replaced_by": self.refs.get(item.replaced_by_id),
            "sources": self.sources[item.id],
            "flags": self.flags[item.id],
        }
