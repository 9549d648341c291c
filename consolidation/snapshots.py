"""Reading what a learner needs, and remembering which rows its references stand for."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast
from uuid import UUID

from django.conf import settings
from django.db.models import Max, Q

from consolidation.known_series import said_before, series_beside
from consolidation.learners.interface import (
    Basis,
    KnownEvent,
    KnownFact,
    KnownPin,
    SaidTurn,
    Snapshot,
    Speaker,
)
from consolidation.runs import lock_run, revisions_of
from memory.context import followups
from memory.db.transactions import atomic
from memory.forgetting.contents import Item
from memory.models import (
    ConsolidationRun,
    Conversation,
    OffLimitsTopic,
    Origin,
    ProfileFact,
    Source,
    Store,
    TimelineEvent,
    Turn,
)
from memory.models.learned import CONTRIBUTOR_ALLOWS
from memory.text.markers import has_words

_MOST_FACTS = 2000
_MOST_EVENTS = 300
_MOST_SKILLS = 300


@dataclass(frozen=True)
class SnapshotRows:
    store: Store
    conversation: Conversation
    snapshot: Snapshot
    revisions: tuple[int, int]
    turns: dict[int, Turn]
    """By position."""
    known: dict[str, Any]
    """Facts, events and pins by the reference that the learner was given."""
    earlier: list[Item]
    """What was learned from this conversation before. The learner does not see it, and finds it afresh."""
    sources: dict[UUID, list[Source]]
    """The sources that items have in this conversation."""


@atomic
def read(run: ConsolidationRun, conversation: Conversation) -> SnapshotRows:
    lock_run(run)
    store, zone = run.store, conversation.zone
    turns = {turn.position: turn for turn in conversation.turns.filter(held=False)}
    sources: dict[UUID, list[Source]] = defaultdict(list)
    for source in store.sources.filter(turn__conversation=conversation).select_related("turn"):
        sources[cast(UUID, source.fact_id or source.event_id)].append(source)
    items: list[Item] = [*_facts(store, conversation), *_events(store, conversation)]
    topics = OffLimitsTopic.objects.filter(store__in=[store.id, conversation.store_id])
    # What the person kept of a topic would be refused if it were proposed again.
    kept = {id for topic in topics for id in topic.kept_ids}
    earlier = [i for i in items if i.id not in kept and can_be_learned_again(i, conversation, sources[i.id])]
    facts = {f"f{n}": i for n, i in enumerate(items, 1) if isinstance(i, ProfileFact) and i not in earlier}
    others = (item for item in items if isinstance(item, TimelineEvent) and item not in earlier)
    events = {f"e{n}": event for n, event in enumerate(others, 1)}
    pins = {f"p{n}": pin for n, pin in enumerate(store.pins.in_force(conversation.started_at), 1)}
    snapshot = Snapshot(
        role=store.pal.role,
        turns=[
            SaidTurn(turn.position, cast(Speaker, turn.role), text, turn.said_at.astimezone(zone))
            for turn in turns.values()
            if has_words(text := turn.learnable_text)
        ],
        facts=[_known_fact(ref, fact, conversation) for ref, fact in facts.items()],
        events=[_known_event(ref, event, conversation) for ref, event in events.items()],
        pins=[KnownPin(ref, pin.text) for ref, pin in pins.items()],
        off_limits=[subject for topic in topics for subject in topic.subjects],
        group=store.group_tag or None,
        skills=_skills(store) if store.pal.role.teaches else (),
        series=() if store.is_group else series_beside(store, conversation),
        said_before=()
        if store.is_group or settings.MODEL
        else said_before(store, conversation, turns.values()),
    )
    return SnapshotRows(
        store, conversation, snapshot, revisions_of(run), turns, facts | events | pins, earlier, sources
    )


def _facts(store: Store, conversation: Conversation) -> list[ProfileFact]:
    facts = store.facts.filter(CONTRIBUTOR_ALLOWS) if store.is_group else store.facts.all()
    own = list(store.facts.filter(conversation=conversation))
    others = facts.exclude(conversation=conversation).order_by("ended", "-essential", "-confirmed_at", "id")
    return [*others[:_MOST_FACTS], *own]


def _events(store: Store, conversation: Conversation) -> list[TimelineEvent]:
    """Those that the conversation may speak of: open ones, recent ones, and ones that were said later."""
    events = store.events.without_summaries().without_tracked()
    own = list(events.filter(conversation=conversation))
    since = conversation.started_at - followups.GOAL_LIFE - timedelta(days=60)
    near = events.filter(Q(confirmed_at__gte=since) | Q(ends_on__gte=since.date()), superseded=False)
    others = (near.filter(CONTRIBUTOR_ALLOWS) if store.is_group else near).exclude(conversation=conversation)
    return [*others.order_by("-follow_up", "-confirmed_at", "id")[:_MOST_EVENTS], *own]


def _skills(store: Store) -> list[str]:
    names = store.events.served(TimelineEvent.Kind.ATTEMPT).values("name").annotate(last=Max("happened_at"))
    return [skill["name"] for skill in names.order_by("-last", "name")[:_MOST_SKILLS]]


def can_be_learned_again(item: Item, conversation: Conversation, sources: list[Source]) -> bool:
    def readable(source: Source) -> bool:
        turn = source.turn
        return source.span.of(turn.learnable_text) == source.span.of(turn.text) and not turn.expired

    learned_here = item.conversation_id == conversation.id and item.origin == Origin.LEARNED
    judged = item.confirmed_by or item.marked_wrong
    return learned_here and not judged and bool(sources) and all(map(readable, sources))


def _known_fact(ref: str, fact: ProfileFact, conversation: Conversation) -> KnownFact:
    said_at = fact.confirmed_at.astimezone(conversation.zone)
    current = fact.is_current(conversation.started_at)
    return KnownFact(
        ref,
        fact.section,
        fact.text,
        said_at,
        fact.subject,
        fact.attribute,
        fact.origin,
        current,
        cast(Basis, fact.basis),
        fact.essential,
    )


def _known_event(ref: str, event: TimelineEvent, conversation: Conversation) -> KnownEvent:
    said_at = event.said_at.astimezone(conversation.zone)
    # One that was asked about is still open to an answer.
    waiting = event.follow_up in (TimelineEvent.FollowUp.WAITING, TimelineEvent.FollowUp.ASKED)
    by = cast(Speaker, event.by)
    return KnownEvent(ref, event.kind, event.text, said_at, event.starts_on, event.ends_on, by, waiting)
