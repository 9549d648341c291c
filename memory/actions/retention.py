"""Retention: the one thing that goes by our clock, counted from when the data was received."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q, QuerySet

from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.actions.history import prune_history
from memory.actions.related import PREVIEW_LIFE
from memory.db.queue import queue_upkeep
from memory.db.transactions import atomic, bump_revision, lock_store
from memory.forgetting.guards import GUARD_LIFE
from memory.forgetting.summaries import remove_sentences
from memory.models import (
    Audit,
    Conversation,
    ForgetGuard,
    Pal,
    Passage,
    RelatedList,
    Sentence,
    Store,
    TimelineEvent,
    Turn,
)

ANONYMOUS_LIFE = timedelta(days=1)


def apply_retention(now: datetime) -> None:
    Conversation.objects.filter(store=None, received_at__lt=now - ANONYMOUS_LIFE).delete()
    ForgetGuard.objects.filter(created_at__lt=now - GUARD_LIFE).delete()
    RelatedList.objects.filter(unseen=False, created_at__lt=now - PREVIEW_LIFE).delete()
    for pal in Pal.objects.iterator():
        if (days := pal.role.transcript_days) is not None:
            _expire_old_turns(pal, now - timedelta(days=days), learned_only=days == 0)
        if (days := pal.role.memory_days) is not None:
            cutoff = now - timedelta(days=days)
            for relation in ("facts", "events"):
                for store in pal.stores.filter(**{f"{relation}__received_at__lt": cutoff}).distinct():
                    expire_memory(store, cutoff)
    prune_history(now - timedelta(days=settings.HISTORY_DAYS))


@atomic
def expire_turns(store: Store, turns: QuerySet[Turn]) -> None:
    """Their words go. The rows stay, so that sources can say so and a re-sent transcript adds nothing."""
    lock_store(store)
    turns = turns.filter(store=store, expired=False)
    Passage.objects.filter(turn__in=turns).delete()
    if count := turns.update(text="", struck=[], held=False, expired=True):
        bump_revision(store)
        record(store, Audit.TRANSCRIPT_EXPIRED, actor=SYSTEM, turns=count)


@atomic
def expire_memory(store: Store, cutoff: datetime) -> None:
    lock_store(store)
    events = store.events.filter(received_at__lt=cutoff).exclude(kind=TimelineEvent.Kind.ROLLUP)
    facts = store.facts.filter(received_at__lt=cutoff)
    counts = {"facts": facts.count(), "events": events.count()}
    if not any(counts.values()):
        return
    remove_sentences(Sentence.objects.filter(event__in=events).values_list("id", flat=True))
    events.delete()
    facts.delete()
    bump_revision(store)
    queue_upkeep(store)
    record(store, Audit.MEMORY_EXPIRED, actor=SYSTEM, target=None, **counts)


def _expire_old_turns(pal: Pal, cutoff: datetime, *, learned_only: bool) -> None:
    due = Q(received_at__lt=cutoff, expired=False)
    if learned_only:
        due &= Q(conversation__status=Conversation.Status.CONSOLIDATED)
    old = Turn.objects.filter(due, store__pal=pal)
    for store in Store.objects.filter(id__in=old.values("store_id")):
        expire_turns(store, old)
