"""Forgetting what was said about a theme in one conversation."""

from collections import defaultdict
from uuid import UUID

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.forgetting import lock_item
from memory.db.transactions import atomic
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import is_tracked
from memory.forgetting.guards import post_guard
from memory.forgetting.plan import Plan
from memory.forgetting.planning import plan_cuts
from memory.forgetting.term_signatures import signature_of
from memory.models import Audit, Source, TimelineEvent
from memory.screening.dialogue import USER


def mentions_in(theme: TimelineEvent, conversation_id: UUID) -> list[Source]:
    return list(
        theme.sources.filter(turn__conversation=conversation_id, event__kind=TimelineEvent.Kind.THEME)
    )


def plan_mention(theme: TimelineEvent, conversation_id: UUID) -> Plan:
    """The words, what rests on them alone, and the PAL's echoes. The theme stays if enough is left."""
    sources, cuts = mentions_in(theme, conversation_id), defaultdict(list)
    for source in sources:
        cuts[source.turn_id].append(source.span)
    plan = plan_cuts(theme.store, cuts)
    plan.signatures = [plan.signature(item) for item in plan.items.values() if not is_tracked(item)]
    plan.guards += [signature_of(quote) for source in sources if (quote := source.quote)]
    plan.cut_mentions(plan.guarded, lambda turn: turn.role != USER)
    return plan.complete()


@atomic
def forget_mention(theme: TimelineEvent, conversation_id: UUID, *, actor: Actor) -> Plan:
    lock_item(theme)
    plan = plan_mention(theme, conversation_id)
    if plan.cuts:
        record(theme.store, Audit.EVENT_FORGOTTEN, actor=actor, target=theme, **plan.counts())
        apply_plan(plan)
        post_guard(plan.store, plan.guarded)
    return plan
