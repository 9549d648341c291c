"""A conversation's life: start, extend, end, learn again."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.stores import ensure_store, groups_of
from memory.actions.turns import save_messages, save_transcript
from memory.actions.window import drop_written_lines, note_growth
from memory.db.prepared import insert
from memory.db.queue import queue_learning, wake_workers
from memory.db.transactions import atomic, lock_conversation, lock_store
from memory.errors import Conflict
from memory.language.timezones import offset_of
from memory.models import Account, Audit, ConsolidationRun, Conversation, Pal, Store
from memory.screening.saving_rules import may_keep_metadata, overlaps_pause, reason_to_seal
from memory.screening.secrets import mask_text
from memory.text.transcripts import Transcript

Status = Conversation.Status


@dataclass(frozen=True)
class StartRequest:
    """How a conversation is announced. With no `tag` the caller is anonymous."""

    tag: str = ""
    group_tags: Sequence[str] = ()
    conversation_id: str = ""
    started_at: datetime | None = None
    timezone: str = ""
    memory: str = Conversation.Memory.ON
    metadata: Any = None
    topic: str = ""
    """Kept only for an anonymous caller, until they are identified or the conversation ends."""


class Erased(Exception):
    """The id is that of an erased conversation. Nothing has been saved."""


def erasure_digest(account: Account, conversation_id: str) -> str:
    return account.keyed_hash("conversation", conversation_id)


def is_erased(account: Account, conversation_id: str) -> bool:
    return account.erased_conversations.filter(digest=erasure_digest(account, conversation_id)).exists()


@atomic
def open_conversation(
    pal: Pal,
    start_request: StartRequest,
    transcript: Transcript | None = None,
    *,
    ended: bool = False,
    bulk: bool = False,
    actor: Actor,
) -> tuple[Conversation, bool]:
    """Start or hand over a conversation, or add to one sent before. Says whether it is new. Raises Erased."""
    store = ensure_store(pal, tag=start_request.tag, actor=actor)[0] if start_request.tag else None
    conversation = (
        _known(pal, store, start_request.conversation_id) if start_request.conversation_id else None
    )
    created = conversation is None
    if conversation is None:
        conversation = _create(pal, store, start_request, transcript, bulk, actor)
    elif start_request.metadata is not None:
        _replace_metadata(conversation, start_request.metadata, actor)
    if start_request.topic and conversation.store is None:
        keep_topic(conversation, start_request.topic)
    if start_request.group_tags:
        _join_groups(conversation, start_request.group_tags, actor)
    if transcript or ended:
        added = save_transcript(conversation, transcript, final=ended) if transcript else 0
        _advance(conversation, added, ended=ended, bulk=bulk, actor=actor, quiet=created)
    return conversation, created


@atomic
def append_messages(
    conversation: Conversation, transcript: Transcript, *, position: int | None = None, actor: Actor
) -> int:
    added = save_messages(lock_conversation(conversation), transcript, position)
    _advance(conversation, added, ended=False, actor=actor)
    return added


@atomic
def end_conversation(
    conversation: Conversation, transcript: Transcript | None = None, *, actor: Actor
) -> None:
    lock_conversation(conversation)
    added = save_transcript(conversation, transcript, final=True) if transcript else 0
    _advance(conversation, added, ended=True, actor=actor)


@atomic
def time_out_conversation(conversation: Conversation, idle_since: datetime, *, actor: Actor) -> None:
    if lock_conversation(conversation).ended_at or conversation.last_activity_at > idle_since:
        return
    conversation.ended_at, conversation.timed_out = timezone.now(), True
    learn_from(conversation)
    record(_scope(conversation), Audit.CONVERSATION_ENDED, actor=actor, target=conversation)


@atomic
def reprocess_conversation(conversation: Conversation, *, actor: Actor) -> None:
    lock_conversation(conversation)
    if conversation.store is None:
        raise Conflict("Identify the caller first: there is no store to learn into.", code="anonymous")
    if not conversation.turns.unexpired().exists():
        cause = "Its transcript has expired" if conversation.turn_count else "Nothing of it was saved"
        raise Conflict(f"{cause}, so there is nothing to learn from.", code="no_transcript")
    conversation.ended_at = conversation.ended_at or timezone.now()
    learn_from(conversation)
    record(conversation.store, Audit.CONVERSATION_REQUEUED, actor=actor, target=conversation)


@atomic
def retry_run(run: ConsolidationRun, *, actor: Actor) -> None:
    if run.conversation:
        lock_conversation(run.conversation)
    if not lock_store(run.store).runs.failed().filter(id=run.id).requeue():
        raise Conflict("Only a failed run can be retried.", code="not_failed")
    if run.conversation:
        settle_status(run.conversation)
    wake_workers()
    record(run.store, Audit.CONVERSATION_REQUEUED, actor=actor, target=run.conversation)


@atomic
def report_outcome(conversation: Conversation, *, actor: Actor, **outcome: bool | int | None) -> None:
    """Set `completed`, `rating` or both."""
    lock_conversation(conversation)
    for field, value in outcome.items():
        setattr(conversation, field, value)
    conversation.save(update_fields=list(outcome))
    record(_scope(conversation), Audit.OUTCOME_REPORTED, actor=actor, target=conversation)


def keep_topic(conversation: Conversation, topic: str) -> None:
    """For a context that is yet to be made. The caller holds the conversation's lock."""
    is_off = conversation.sealed_because == "memory_off"
    if conversation.ended_at is None and not is_off:
        conversation.topic = mask_text(topic)
        conversation.save(update_fields=["topic"])


def learn_from(conversation: Conversation, *, bulk: bool = False) -> None:
    """Queue an ended conversation for its store and groups, and save it. The caller holds its lock."""
    drop_written_lines(conversation)
    if conversation.store and conversation.turn_count:
        groups = [
            group
            for group in groups_of(conversation)
            if group.learning != Store.Learning.OFF and not overlaps_pause(group, conversation.started_at)
        ]
        queue_learning(conversation, [conversation.store, *groups], bulk=bulk)
        conversation.status = Status.PENDING
    else:
        conversation.status = Status.NOT_SAVED
    conversation.topic = ""
    if conversation.sealed_because in ("paused", "no_consent"):
        # They were needed while the call went on, and would now only tell what it was about.
        conversation.document_deliveries.all().delete()
    conversation.save()


def settle_status(conversation: Conversation) -> None:
    """Work the status out from the conversation's runs. The caller holds its lock."""
    states = set(conversation.runs.exclude(state="succeeded").values_list("state", flat=True))
    if conversation.ended_at is None:
        conversation.status = Status.ACTIVE
    elif states & {"pending", "running"}:
        conversation.status = Status.PENDING
    elif states:
        conversation.status = Status.FAILED
    else:
        saved = conversation.store_id and conversation.turn_count
        conversation.status = Status.CONSOLIDATED if saved else Status.NOT_SAVED
    conversation.save(update_fields=["status"])


def arm_of(conversation: Conversation) -> bool | None:
    """Whether it is held out, or None if it does not count in the comparison."""
    store, percent = conversation.store, conversation.pal.holdout_percent
    if not percent or store is None or store.lot is None or conversation.memory != Conversation.Memory.ON:
        return None
    # By the draw alone: leaving out those who pause would take them from one group only.
    return store.lot < percent


def note_conversation(store: Store, conversation: Conversation) -> None:
    """Keep the store's last conversation time and zone up to date. The caller holds its lock."""
    if not conversation.sealed_because and conversation.started_at >= (
        store.last_conversation_at or conversation.started_at
    ):
        store.last_conversation_at = conversation.started_at
        store.timezone = conversation.timezone or store.timezone
        store.save(update_fields=["last_conversation_at", "timezone"])


def _known(pal: Pal, store: Store | None, conversation_id: str) -> Conversation | None:
    found = list(pal.account.conversations.filter(public_id=conversation_id))
    if not found:
        # After the lock and the look-up, so that an erasure cannot slip in between.
        if is_erased(pal.account, conversation_id):
            raise Erased
        return None
    conversation = found[0]
    if conversation.pal_id != pal.id or (store and conversation.store_id != store.id):
        hint = " Use identify to name an anonymous caller." if conversation.store_id is None else ""
        raise Conflict(
            f"This conversation_id belongs to another store.{hint}", code="id_taken", field="conversation_id"
        )
    conversation.pal = pal
    if store:
        conversation.store = store
    return lock_conversation(conversation)


def _create(
    pal: Pal,
    store: Store | None,
    start_request: StartRequest,
    transcript: Transcript | None,
    bulk: bool,
    actor: Actor,
) -> Conversation:
    times = [message.said_at for message in transcript.messages if message.said_at] if transcript else []
    now = timezone.now()
    started_at = start_request.started_at or min(times, default=now)
    own_zone = store.participant.timezone if store and store.participant else ""
    conversation = Conversation(
        account=pal.account,
        pal=pal,
        store=store,
        public_id=start_request.conversation_id or f"c{uuid4().hex}",
        memory=start_request.memory,
        timezone=start_request.timezone
        or own_zone
        or offset_of(started_at)
        or (store.timezone if store else ""),
        started_at=started_at,
        received_at=now,
    )
    conversation.sealed_because = reason_to_seal(conversation, max(times, default=None))
    conversation.held_out = None if bulk else arm_of(conversation)
    conversation.metadata = start_request.metadata if may_keep_metadata(conversation) else None
    insert(conversation)
    if store:
        note_conversation(store, conversation)
    action = Audit.CONVERSATION_IMPORTED if bulk else Audit.CONVERSATION_STARTED
    record(_scope(conversation), action, actor=actor, target=conversation)
    return conversation


def _replace_metadata(conversation: Conversation, metadata: Any, actor: Actor) -> None:
    # PostgreSQL compares them, because to Python true and 1 are equal.
    stale = Conversation.objects.filter(id=conversation.id).exclude(metadata=metadata)
    if may_keep_metadata(conversation) and stale.update(metadata=metadata):
        conversation.metadata = metadata
        record(_scope(conversation), Audit.METADATA_REPLACED, actor=actor, target=conversation)


def _join_groups(conversation: Conversation, tags: Sequence[str], actor: Actor) -> None:
    groups = [ensure_store(conversation.pal, group_tag=tag, actor=actor)[0] for tag in sorted(set(tags))]
    # A group that was reset since we first heard of the call must not learn from it again.
    since = conversation.received_at
    conversation.groups.add(*(group for group in groups if not (group.reset_at and group.reset_at > since)))


def _advance(
    conversation: Conversation,
    added: int,
    *,
    ended: bool,
    bulk: bool = False,
    actor: Actor,
    quiet: bool = False,
) -> None:
    was_open = conversation.ended_at is None
    conversation.last_activity_at = timezone.now()
    if added and not quiet:
        record(
            _scope(conversation), Audit.CONVERSATION_EXTENDED, actor=actor, target=conversation, turns=added
        )
    if ended:
        conversation.ended_at, conversation.timed_out = conversation.ended_at or timezone.now(), False
        if was_open and not quiet:
            record(_scope(conversation), Audit.CONVERSATION_ENDED, actor=actor, target=conversation)
    elif added and conversation.timed_out:
        conversation.ended_at, conversation.timed_out, conversation.status = None, False, Status.ACTIVE
    if conversation.ended_at and (added or was_open):
        learn_from(conversation, bulk=bulk)
    else:
        note_growth(conversation, added)
        conversation.save()


def _scope(conversation: Conversation) -> Store | UUID:
    return conversation.store or conversation.account_id
