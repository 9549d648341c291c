"""Recording that a store was exported, and restoring one from an export, all or nothing."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import groupby
from typing import Any

from django.conf import settings
from django.db.models import Model
from django.utils import timezone
from pydantic import BaseModel

from memory import limits
from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.conversations import erasure_digest, learn_from, note_conversation, settle_status
from memory.actions.stores import ensure_store
from memory.actions.turns import turn_digest
from memory.db.queue import queue_screening, queue_upkeep
from memory.db.transactions import atomic, bump_revision
from memory.errors import Conflict, OverLimit, Refused
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import Item
from memory.forgetting.planning import plan_topic
from memory.models import (
    Audit,
    Conversation,
    Offer,
    Pal,
    Participant,
    PinnedMemory,
    ProfileFact,
    Sentence,
    Source,
    Store,
    TimelineEvent,
    Turn,
    export_format,
)
from memory.models.export_format import Export
from memory.screening.secrets import mask_secrets, mask_text
from memory.search.index import index_items, index_turns
from memory.text.markers import find_markers, has_words


def record_export(store: Store, *, actor: Actor) -> None:
    record(store, Audit.STORE_EXPORTED, actor=actor)


@atomic
def import_store(pal: Pal, export: Export, *, tag: str = "", actor: Actor) -> Store:
    """Into a new store, or into one that has nothing but pins and controls. `tag` replaces the export's."""
    head = export.store
    if head.participant:
        store, _ = ensure_store(pal, tag=tag or head.participant.tag, actor=actor)
    else:
        store, _ = ensure_store(pal, group_tag=tag or head.group_tag or "", actor=actor)
    _check_restorable(store)
    stricter = [topic.topic for topic in store.topics.all() if topic.topic not in head.off_limits]
    _restore_controls(store, head)
    pins = _restore_pins(store, export)
    conversations = _restore_conversations(store, export, actor)
    remasked = _restore_turns(store, export, conversations)
    _restore_items(store, export, pins, remasked, actor)
    for topic in (*stricter, *pal.role.never_keep):
        apply_plan(plan_topic(store, topic))
    for conversation in conversations.values():
        _resume(conversation)
    if store.turns.filter(held=True).exists() or (settings.MODEL and stricter):
        queue_screening(store)
    bump_revision(store)
    queue_upkeep(store)
    record(store, Audit.STORE_IMPORTED, actor=actor, conversations=len(conversations))
    return store


def _copied(source: BaseModel, model: type[Model]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in export_format.shared_fields(type(source), model)}


def _check_restorable(store: Store) -> None:
    where = {"memory_store_id": str(store.id)}
    if store.paused:
        raise Conflict("This store is paused, so nothing is saved. Resume it first.", code="paused", **where)
    if not store.is_group and (store.conversations.exists() or store.facts.exists() or store.events.exists()):
        raise Conflict(
            "This store holds memory already. Reset or erase it first.", code="store_exists", **where
        )


def _restore_controls(store: Store, head: export_format.StoreRecord) -> None:
    store.paused, store.timezone = head.paused, head.timezone
    if not store.consented_at:
        store.consented_at, store.consent_given_by = head.consented_at, head.consent_given_by
    store.name_withheld |= head.name_withheld
    store.save()
    for digests in head.rejected_observations:
        store.rejections.get_or_create(digests=digests)
    for pause in head.pauses:
        if pause.ended_at:
            store.pauses.get_or_create(started_at=pause.started_at, ended_at=pause.ended_at)
    if head.paused:
        since = (pause.started_at for pause in head.pauses if pause.ended_at is None)
        store.pauses.create(started_at=next(since, timezone.now()))
    for topic in filter(has_words, map(mask_text, head.off_limits)):
        store.topics.get_or_create(topic__iexact=topic, defaults={"topic": topic, "checked": True})
    if head.participant and store.participant:
        details = head.participant.model_dump(exclude={"tag"})
        missing = {name: value for name, value in details.items() if not getattr(store.participant, name)}
        if missing:
            Participant.objects.filter(id=store.participant.id).update(**missing)


def _restore_pins(store: Store, export: Export) -> list[PinnedMemory]:
    held, restored = list(store.pins.all()), []
    for pin in export.each("pins", export_format.PinRecord):
        values = _copied(pin, PinnedMemory) | {"text": mask_text(pin.text)}
        same = (
            p
            for p in held
            if (p.key and p.key == pin.key) or (p not in restored and p.text == values["text"])
        )
        found = next(same, None)
        if found is None:
            if len(held) == limits.PINS:
                raise OverLimit(f"A store holds at most {limits.PINS} pins.", field="pins")
            found = store.pins.create(**values, order=max((p.order for p in held), default=0) + 1)
            held.append(found)
        restored.append(found)
    return restored


def _restore_conversations(store: Store, export: Export, actor: Actor) -> dict[str, Conversation]:
    account, restored = store.account, {}
    for number, saved in enumerate(export.each("conversations", export_format.ConversationRecord)):
        name = saved.conversation_id
        if store.is_group:
            raise Refused("A group's export holds no conversations.", field="conversations")
        if account.conversations.filter(public_id=name).exists():
            raise Conflict(f"The id of conversation {number} is in use in this account.", code="id_taken")
        # A deliberate restore may bring back what was erased.
        account.erased_conversations.filter(digest=erasure_digest(account, name)).delete()
        conversation = restored[name] = store.conversations.create(
            **_copied(saved, Conversation), account=account, pal=store.pal, public_id=name
        )
        conversation.groups.set(
            ensure_store(store.pal, group_tag=tag, actor=actor)[0] for tag in saved.group_tags
        )
        note_conversation(store, conversation)
    return restored


def _restore_turns(store: Store, export: Export, conversations: dict[str, Conversation]) -> set[int]:
    """Returns the ids of the turns in which a secret was masked: the export's offsets are wrong for those."""
    remasked: set[int] = set()
    for name, group in groupby(
        export.each("turns", export_format.TurnRecord), key=lambda turn: turn.conversation_id
    ):
        conversation, saved = conversations.get(name), list(group)
        if conversation is None or conversation.turn_count:
            raise Refused(
                "Each conversation's turns must stand together, and it must be listed.", field="turns"
            )
        if len({turn.position for turn in saved}) < len(saved) or len(saved) > limits.MESSAGES:
            raise Refused(
                f"A conversation has at most {limits.MESSAGES:,} turns, one at each position.", field="turns"
            )
        texts = mask_secrets([(turn.role, turn.text) for turn in saved])
        turns = [
            _turn(conversation, order, turn, text)
            for order, (turn, text) in enumerate(zip(saved, texts, strict=True))
        ]
        # Learned turns first, because `learned_through` tells them from the others by id.
        learned = [turn for turn, original in zip(turns, saved, strict=True) if original.learned]
        Turn.objects.bulk_create(learned, batch_size=500)
        Turn.objects.bulk_create([turn for turn in turns if turn.pk is None], batch_size=500)
        index_turns(turns)
        remasked |= {
            turn.id for turn, original in zip(turns, saved, strict=True) if turn.text != original.text
        }
        conversation.turn_count = len(turns)
        conversation.next_position = max(conversation.next_position, *(turn.position + 1 for turn in turns))
        conversation.learned_through = max((turn.id for turn in learned), default=0)
        # The hashes that recognise a redacted turn are not exported, so a re-sent transcript could undo it.
        if any(turn.expired or find_markers(turn.text) for turn in turns):
            conversation.sealed_because = conversation.sealed_because or "restored"
        conversation.save()
    return remasked


def _turn(conversation: Conversation, order: int, saved: export_format.TurnRecord, text: str) -> Turn:
    struck = saved.struck if text == saved.text or not saved.struck else [(0, len(text))]
    values = _copied(saved, Turn) | {"text": "" if saved.expired else text, "struck": struck}
    digest = turn_digest(conversation, saved.role, text)
    return Turn(**values, store=conversation.store, conversation=conversation, order=order, digest=digest)


def _resume(conversation: Conversation) -> None:
    if conversation.ended_at and conversation.turns.filter(id__gt=conversation.learned_through).exists():
        learn_from(conversation, bulk=True)
    else:
        settle_status(conversation)


def _restore_items(
    store: Store, export: Export, pins: Sequence[PinnedMemory], remasked: Collection[int], actor: Actor
) -> None:
    restorer = _ItemRestorer(store, remasked, actor)
    for fact in export.each("facts", export_format.FactRecord):
        number = fact.contradicts_pin
        restorer.add(
            ProfileFact, fact, contradicts=pins[number] if number is not None and number < len(pins) else None
        )
    for event in export.each("events", export_format.EventRecord):
        restorer.add(TimelineEvent, event)
    restorer.link(export)


class _ItemRestorer:
    """Creates facts and events with their sources, and then links them to each other."""

    def __init__(self, store: Store, remasked: Collection[int], actor: Actor) -> None:
        self.store, self.remasked = store, remasked
        self.items: dict[str, Item] = {}
        self.related = cache(lambda **whose: ensure_store(store.pal, **whose, actor=actor)[0])

    def add(self, model: type[Item], saved: export_format.ItemRecord, **others: Any) -> None:
        store, speaker = self._places(saved)
        values = {name: getattr(saved, name) for name in export_format.shared_fields(type(saved), model)}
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
        for fact in export.each("facts", export_format.FactRecord):
            self._link_successor(fact)
        for event in export.each("events", export_format.EventRecord):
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

    def _places(self, saved: export_format.ItemRecord) -> tuple[Store, Store | None]:
        """The store that the item belongs in, and the store of whoever said it."""
        if self.store.is_group:
            return self.store, self.related(tag=saved.contributor) if saved.contributor else None
        return self.related(group_tag=saved.shared_with) if saved.shared_with else self.store, self.store

    def _cite(
        self,
        item: Item,
        sources: Sequence[export_format.SourceRecord],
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

    def _link_successor(self, saved: export_format.ItemRecord) -> None:
        item, newer = self.items.get(saved.ref), self.items.get(saved.replaced_by or "")
        if item and newer and newer != item and (type(newer), newer.store_id) == (type(item), item.store_id):
            type(item).objects.filter(id=item.id).update(replaced_by=newer)

    def _add_sentences(self, event: TimelineEvent, saved: export_format.EventRecord) -> None:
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
