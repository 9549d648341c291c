"""Retention: the one thing that goes by our clock, counted from when the data was received."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.actions.history import prune_history
from memory.actions.related import PREVIEW_LIFE
from memory.db.queue import queue_upkeep
from memory.db.transactions import atomic, bump_revision, lock_store
from memory.forgetting.guards import GUARD_LIFE
from memory.forgetting.summaries import remove_retellings, remove_sentences
from memory.models import (
    Audit,
    Conversation,
    DocumentDelivery,
    ForgetGuard,
    Pal,
    Passage,
    ProfileFact,
    RelatedList,
    Sentence,
    Store,
    TimelineEvent,
    Turn,
    WindowLine,
)
from memory.over_time.settling import settle
from memory.over_time.themes import settle_themes
from memory.roles import Role

ANONYMOUS_LIFE = timedelta(days=1)
BATCH = 1000


@dataclass(frozen=True)
class RetentionCut:
    field: Literal["transcript_days", "memory_days"]
    was: int | None
    days: int
    held: int
    """How many transcripts, or facts and events, the PAL has."""
    due: int
    """How many of them the next pass of retention would delete."""


def retention_cuts(pal: Pal, role: Role, now: datetime) -> list[RetentionCut]:
    """The preview of giving the PAL this role: each time that it shortens, and what that deletes."""
    cuts = []
    was, days = pal.role.transcript_days, role.transcript_days
    if days is not None and (was is None or days < was):
        turns = Turn.objects.filter(store__pal=pal).unexpired()
        counts = turns.aggregate(
            held=Count("conversation", distinct=True),
            due=Count("conversation", distinct=True, filter=_turns_due(days, now)),
        )
        cuts.append(RetentionCut("transcript_days", was, days, **counts))
    was, days = pal.role.memory_days, role.memory_days
    if days is not None and (was is None or days < was):
        old = Q(received_at__lt=now - timedelta(days=days))
        facts, events = (
            items.filter(store__pal=pal).aggregate(held=Count("id"), due=Count("id", filter=old))
            for items in (
                ProfileFact.objects.all(),
                TimelineEvent.objects.exclude(kind=TimelineEvent.Kind.ROLLUP),
            )
        )
        cuts.append(
            RetentionCut("memory_days", was, days, **{name: facts[name] + events[name] for name in facts})
        )
    return cuts


def apply_retention(now: datetime) -> None:
    Conversation.objects.filter(store=None, received_at__lt=now - ANONYMOUS_LIFE).delete()
    ForgetGuard.objects.filter(created_at__lt=now - GUARD_LIFE).delete()
    RelatedList.objects.filter(unseen=False, created_at__lt=now - PREVIEW_LIFE).delete()
    for pal in Pal.objects.iterator():
        if (days := pal.role.transcript_days) is not None:
            old = Turn.objects.filter(_turns_due(days, now), store__pal=pal)
            for store in Store.objects.filter(id__in=old.values("store_id")):
                expire_turns(store, old)
            while expire_metadata(pal, now - timedelta(days=days)):
                pass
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
    DocumentDelivery.objects.filter(conversation__in=turns.values("conversation")).delete()
    WindowLine.objects.filter(turn__in=turns, text="").delete()
    if count := turns.update(text="", struck=[], held=False, expired=True):
        bump_revision(store)
        record(store, Audit.TRANSCRIPT_EXPIRED, actor=SYSTEM, turns=count)


@atomic
def expire_metadata(pal: Pal, cutoff: datetime) -> int:
    """It goes with the last of a transcript's words. One that is in use is left for the next time."""
    words = Turn.objects.unexpired().filter(conversation=OuterRef("id"))
    old = pal.conversations.filter(
        ~Exists(words), metadata__isnull=False, received_at__lt=cutoff, ended_at__isnull=False
    )
    free = list(old.select_for_update(no_key=True, skip_locked=True).values_list("id", flat=True)[:BATCH])
    return Conversation.objects.filter(id__in=free).update(metadata=None)


@atomic
def expire_memory(store: Store, cutoff: datetime) -> None:
    lock_store(store)
    settle_themes(store, losing=Q(turn__received_at__lt=cutoff))
    events = store.events.filter(received_at__lt=cutoff).exclude(kind=TimelineEvent.Kind.ROLLUP)
    facts = store.facts.filter(received_at__lt=cutoff)
    counts = {"facts": facts.count(), "events": events.count()}
    if not any(counts.values()):
        return
    remove_sentences(Sentence.objects.filter(event__in=events).values_list("id", flat=True))
    remove_retellings([*facts.values_list("id", flat=True), *events.values_list("id", flat=True)])
    events.delete()
    facts.delete()
    settle(store)
    bump_revision(store)
    queue_upkeep(store)
    record(store, Audit.MEMORY_EXPIRED, actor=SYSTEM, target=None, **counts)


def _turns_due(days: int, now: datetime) -> Q:
    """With 0 days, a transcript still waits until it has been learned from."""
    due = Q(received_at__lt=now - timedelta(days=days), expired=False)
    return due if days else due & Q(conversation__status=Conversation.Status.CONSOLIDATED)
