"""Restoring a store from an export, all or nothing."""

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
from memory.exports import document
from memory.exports.items import restore_items
from memory.exports.stream_reader import Export
from memory.forgetting.applying import apply_plan
from memory.forgetting.planning import plan_topic
from memory.models import Audit, Conversation, Pal, Participant, PinnedMemory, Store, Turn
from memory.screening.secrets import mask_secrets, mask_text
from memory.search.index import index_turns
from memory.text.markers import find_markers, has_words


@atomic
def import_store(pal: Pal, export: Export, *, tag: str = "", actor: Actor) -> Store:
    """Into a new store, or into one that has nothing but pins and controls. `tag` replaces the export's."""
    head = export.store
    if head.participant:
        store, _ = ensure_store(pal, tag=tag or head.participant.tag, actor=actor)
    else:
        store, _ = ensure_store(pal, group_tag=tag or head.group_tag or "", actor=actor)
    _refuse_unless_free(store)
    stricter = [topic.topic for topic in store.topics.all() if topic.topic not in head.off_limits]
    _restore_controls(store, head)
    pins = _restore_pins(store, export)
    conversations = _restore_conversations(store, export, actor)
    remasked = _restore_turns(store, export, conversations)
    restore_items(store, export, pins, remasked, actor)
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
    return {name: getattr(source, name) for name in document.shared_fields(type(source), model)}


def _refuse_unless_free(store: Store) -> None:
    where = {"memory_store_id": str(store.id)}
    if store.paused:
        raise Conflict("This store is paused, so nothing is saved. Resume it first.", code="paused", **where)
    if not store.is_group and (store.conversations.exists() or store.facts.exists() or store.events.exists()):
        raise Conflict(
            "This store holds memory already. Reset or erase it first.", code="store_exists", **where
        )


def _restore_controls(store: Store, head: document.Store) -> None:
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
    for pin in export.each("pins", document.Pin):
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
    for number, saved in enumerate(export.each("conversations", document.Conversation)):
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
    """Gives the ids of the turns in which a secret had to be masked, so that offsets no longer hold."""
    remasked: set[int] = set()
    for name, group in groupby(export.each("turns", document.Turn), key=lambda turn: turn.conversation_id):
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


def _turn(conversation: Conversation, order: int, saved: document.Turn, text: str) -> Turn:
    struck = saved.struck if text == saved.text or not saved.struck else [(0, len(text))]
    values = _copied(saved, Turn) | {"text": "" if saved.expired else text, "struck": struck}
    digest = turn_digest(conversation, saved.role, text)
    return Turn(**values, store=conversation.store, conversation=conversation, order=order, digest=digest)


def _resume(conversation: Conversation) -> None:
    if conversation.ended_at and conversation.turns.filter(id__gt=conversation.learned_through).exists():
        learn_from(conversation, bulk=True)
    else:
        settle_status(conversation)
