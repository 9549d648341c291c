"""Recording that a store was exported, and restoring one from an export, all or nothing."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

from django.conf import settings
from django.db.models import Model
from django.utils import timezone
from pydantic import BaseModel

from memory import limits
from memory.access.actors import Actor
from memory.actions.audit import changed_fields, record
from memory.actions.conversations import erasure_digest, learn_from, note_conversation
from memory.actions.restoring_items import restore_items
from memory.actions.stores import ensure_store
from memory.actions.turns import turn_digest
from memory.db.bulk import batches, insert_all
from memory.db.queue import queue_screening, queue_upkeep
from memory.db.transactions import atomic, bump_revision
from memory.errors import Conflict, OverLimit, Refused
from memory.forgetting.applying import apply_plan
from memory.forgetting.topic_planning import plan_topic
from memory.models import (
    Audit,
    Conversation,
    Overtaking,
    Pal,
    Participant,
    PinnedMemory,
    Store,
    Turn,
    export_format,
)
from memory.models.export_format import Export
from memory.screening.secrets import mask_secrets, mask_text
from memory.search.index import passages_of
from memory.text.markers import find_markers, has_words

BATCH = 2000

Status = Conversation.Status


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
    stricter = [topic for topic in store.topics.all() if topic.topic not in head.off_limits]
    _restore_controls(store, head, actor)
    pins = _restore_pins(store, export)
    conversations = _read_conversations(store, export, actor)
    remasked, unlearned = _restore_turns(export, conversations)
    items = restore_items(store, export, pins, remasked, actor)
    for given, details in head.off_limits_details.items():
        kept = [items[ref].id for ref in details.kept if ref in items]
        store.topics.filter(topic__iexact=mask_text(given)).update(kept_ids=kept)
    for topic in stricter:
        apply_plan(plan_topic(store, topic.topic, names=topic.names))
    for rule in pal.role.never_keep:
        apply_plan(plan_topic(store, rule, names=()))
    for conversation in unlearned:
        learn_from(conversation, bulk=True)
    if store.turns.filter(held=True).exists() or (settings.MODEL and stricter):
        queue_screening(store)
    bump_revision(store)
    queue_upkeep(store)
    record(store, Audit.STORE_IMPORTED, actor=actor, conversations=len(conversations))
    return store


@atomic
def restore_former_tags(store: Store, saved: export_format.ParticipantRecord | None) -> None:
    """Call it with `import_store`, if the caller may reach every PAL. A tag in use is left alone."""
    if saved and (person := store.participant) and person.tag == saved.tag:
        rows = (Participant(account=person.account, tag=tag, merged_into=person) for tag in saved.former_tags)
        Participant.objects.bulk_create(rows, ignore_conflicts=True)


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


def _restore_controls(store: Store, head: export_format.StoreRecord, actor: Actor) -> None:
    store.paused, store.timezone = head.paused, head.timezone
    if not store.consented_at:
        store.consented_at, store.consent_given_by = head.consented_at, head.consent_given_by
    if store.is_group and store.learning == Store.Learning.ON:
        store.learning = head.learning
    store.name_withheld |= head.name_withheld
    store.outreach_declined |= head.outreach_declined
    store.outreach = (store.outreach or head.outreach) and not (store.outreach_declined or store.is_group)
    store.save()
    for digests in head.rejected_observations:
        store.rejections.get_or_create(digests=digests, gist="")
    for dismissal in head.dismissed_themes:
        store.rejections.get_or_create(digests=dismissal.digests, gist=dismissal.gist)
    for pause in head.pauses:
        if pause.ended_at:
            store.pauses.get_or_create(started_at=pause.started_at, ended_at=pause.ended_at)
    if head.paused:
        since = (pause.started_at for pause in head.pauses if pause.ended_at is None)
        store.pauses.create(started_at=next(since, timezone.now()))
    for given in head.off_limits:
        if has_words(topic := mask_text(given)):
            details = head.off_limits_details.get(given, export_format.TopicRecord())
            values = {"label": mask_text(details.label), "names": list(map(mask_text, details.names))}
            store.topics.get_or_create(
                topic__iexact=topic, defaults={"topic": topic, "checked": True, **values}
            )
    if head.participant and store.participant:
        given_details = head.participant.model_dump(exclude={"tag", "former_tags"})
        missing = {
            name: value for name, value in given_details.items() if not getattr(store.participant, name)
        }
        if missing:
            Participant.objects.filter(id=store.participant.id).update(**missing)
        if changed := changed_fields(store.participant, missing):
            record(
                store.account_id, Audit.PARTICIPANT_CHANGED, actor=actor, target=store.participant, **changed
            )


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


def _read_conversations(store: Store, export: Export, actor: Actor) -> dict[str, Conversation]:
    """The rows are saved by `_restore_turns`, which fills in their counts."""
    account, restored = store.account, dict[str, Conversation]()
    group_named = cache(lambda tag: ensure_store(store.pal, group_tag=tag, actor=actor)[0])
    membership = Conversation.groups.through
    for batch in batches(export.each("conversations", export_format.ConversationRecord), BATCH):
        if store.is_group:
            raise Refused("A group's export holds no conversations.", field="conversations")
        names = [saved.conversation_id for saved in batch]
        taken = set(account.conversations.filter(public_id__in=names).values_list("public_id", flat=True))
        memberships = []
        for name, saved in zip(names, batch, strict=True):
            if name in taken or name in restored:
                raise Conflict(
                    f"The id of conversation {len(restored)} is in use in this account.", code="id_taken"
                )
            conversation = restored[name] = Conversation(
                **_copied(saved, Conversation), account=account, pal=store.pal, store=store, public_id=name
            )
            memberships += [
                membership(conversation_id=conversation.id, store_id=group_named(tag).id)
                for tag in sorted(set(saved.group_tags))
            ]
        insert_all(memberships)
        # A deliberate restore may bring back what was erased.
        account.erased_conversations.filter(
            digest__in=[erasure_digest(account, name) for name in names]
        ).delete()
    unsealed = [each for each in restored.values() if not each.sealed_because]
    unsealed.sort(key=lambda each: each.started_at)
    # The last one gives the time, and the last one with a zone gives the zone.
    for conversation in [*[each for each in unsealed if each.timezone][-1:], *unsealed[-1:]]:
        note_conversation(store, conversation)
    return restored


def _restore_turns(
    export: Export, conversations: dict[str, Conversation]
) -> tuple[dict[int, int], list[Conversation]]:
    """Returns the new length of each turn that had a secret, by id, and what is yet to be learned."""
    remasked: dict[int, int] = {}
    unlearned: dict[Conversation, None] = {}
    overtaken: dict[int, list[export_format.OvertakingRecord]] = {}
    for batch in batches(_read_turns(export, conversations), BATCH):
        insert_all([turn for turn, _ in batch])
        insert_all([passage for turn, _ in batch for passage in passages_of(turn)])
        for turn, saved in batch:
            if turn.text != saved.text:
                remasked[turn.id] = len(turn.text)
            elif saved.overtaken:
                overtaken[turn.id] = saved.overtaken
            if saved.learned:
                turn.conversation.learned_through = turn.id
            elif turn.conversation.ended_at:
                unlearned[turn.conversation] = None
    for conversation in conversations.values():
        if conversation.ended_at:
            conversation.status = Status.CONSOLIDATED if conversation.turn_count else Status.NOT_SAVED
    # After their turns, which is allowed because foreign keys are checked at the commit.
    insert_all(list(conversations.values()))
    _restore_overtakings(overtaken, conversations)
    return remasked, list(unlearned)


def _restore_overtakings(
    overtaken: dict[int, list[export_format.OvertakingRecord]], conversations: dict[str, Conversation]
) -> None:
    records = ((turn_id, saved) for turn_id, each in overtaken.items() for saved in each)
    for batch in batches(records, BATCH):
        turns = Turn.objects.filter(
            conversation__in={conversations.get(saved.conversation_id) for _, saved in batch},
            position__in={saved.position for _, saved in batch},
        )
        rows = turns.values_list("conversation__public_id", "position", "id", "store")
        turn_at = {(call, position): (id, store_id) for call, position, id, store_id in rows}
        links = []
        for turn_id, saved in batch:
            later_id, store_id = turn_at.get((saved.conversation_id, saved.position), (turn_id, None))
            if later_id == turn_id or store_id is None:
                raise Refused("A turn is overtaken by words that are not in the export.", field="turns")
            links.append(
                Overtaking(
                    **_copied(saved, Overtaking), store_id=store_id, turn_id=turn_id, later_id=later_id
                )
            )
        Overtaking.objects.bulk_create(links, ignore_conflicts=True)


def _read_turns(
    export: Export, conversations: dict[str, Conversation]
) -> Iterator[tuple[Turn, export_format.TurnRecord]]:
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
        conversation.turn_count = len(turns)
        conversation.next_position = max(conversation.next_position, *(turn.position + 1 for turn in turns))
        # The hashes that recognise a redacted turn are not exported, so a re-sent transcript could undo it.
        if any(turn.expired or find_markers(turn.text) for turn in turns):
            conversation.sealed_because = conversation.sealed_because or "restored"
        # Learned turns first, because `learned_through` tells them from the others by id.
        yield from sorted(zip(turns, saved, strict=True), key=lambda pair: not pair[1].learned)


def _turn(conversation: Conversation, order: int, saved: export_format.TurnRecord, text: str) -> Turn:
    struck = saved.struck if text == saved.text or not saved.struck else [(0, len(text))]
    values = _copied(saved, Turn) | {"text": "" if saved.expired else text, "struck": struck}
    digest = turn_digest(conversation, saved.role, text)
    return Turn(**values, store=conversation.store, conversation=conversation, order=order, digest=digest)
