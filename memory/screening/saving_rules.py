"""Whether a conversation may keep anything."""

from datetime import datetime
from typing import Any

from django.db.models import DateTimeField, Q, QuerySet
from django.utils import timezone

from memory.db.prepared import AT, STORE, Prepared, slot
from memory.models import Conversation, Pal, Pause, Store
from memory.models.conversations import LONGEST_CALL


def reason_to_seal(conversation: Conversation, last_said_at: datetime | None = None) -> str:
    """Why nothing further may be kept, or "". `last_said_at` is known where messages carry their times."""
    if conversation.sealed_because:
        return conversation.sealed_because
    if conversation.memory != Conversation.Memory.ON:
        return "read_only" if conversation.memory == Conversation.Memory.READ_ONLY else "memory_off"
    store = conversation.store
    if store is None:
        return "memory_off" if conversation.pal.memory_mode == Pal.MemoryMode.OFF else ""
    if store.withheld_because:
        return store.withheld_because
    started = conversation.started_at
    opt_in = store.pal.memory_mode == Pal.MemoryMode.OPT_IN
    if opt_in and store.consented_at and _latest(started) < store.consented_at:
        return "no_consent"
    if store.reset_at and _latest(started) < store.reset_at <= _end(started, last_said_at):
        return "erased"
    return "paused" if overlaps_pause(store, started, last_said_at) else ""


def may_keep_metadata(conversation: Conversation) -> bool:
    """Not if it is the person who chose that nothing be kept. The developer's own choices do not stop it."""
    store = conversation.store
    if store is None:
        return True
    reasons = {conversation.sealed_because, store.withheld_because}
    return not store.paused and reasons.isdisjoint(("paused", "no_consent", "erased"))


def overlaps_pause(store: Store, started_at: datetime, last_said_at: datetime | None = None) -> bool:
    return bool(_pauses(store=store.id, at=_latest(started_at), end=_end(started_at, last_said_at)))


@Prepared
def _pauses() -> QuerySet[Any, Any]:
    during = Q(ended_at=None) | Q(ended_at__gte=AT, started_at__lte=slot("end", DateTimeField))
    return Pause.objects.filter(during, store=STORE).values_list("id")[:1]


def _latest(moment: datetime) -> datetime:
    """The end of the second, if the time has no fraction: many runtimes round start times down."""
    return moment if moment.microsecond else moment.replace(microsecond=999_999)


def _end(started_at: datetime, last_said_at: datetime | None) -> datetime:
    return last_said_at or max(started_at, min(timezone.now(), started_at + LONGEST_CALL))
