"""What applying a plan does beyond the plan's own lists, so that a preview can say it. It reads only."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from memory.forgetting.contents import Item
from memory.forgetting.plan import Plan
from memory.models import ProfileFact, Store, TimelineEvent
from memory.text import spans


@dataclass(frozen=True)
class Totals:
    memories: int
    sentences: int
    passages: int


def totals_of(*plans: Plan) -> Totals:
    """All that goes, in every store. It gives the same before the plans are applied and after."""
    parts = [part for plan in plans for part in (plan, *plan.twins)]
    # Not `plan.passages`, which reads words that may be gone by now.
    passages = {
        (turn_id, span)
        for part in parts
        for turn_id, cut in part.cuts.items()
        if not part.contents.turns[turn_id].expired
        for span in spans.merge(cut)
    }
    return Totals(
        memories=len({item_id for part in parts for item_id in (*part.items, *part.dependents)}),
        sentences=len({sentence.id for part in parts for sentence in part.summary_sentences}),
        passages=len(passages),
    )


def expected_totals(plan: Plan) -> Totals:
    """For a plan that has not been applied."""
    for part in (plan, *plan.twins):
        note_dependents(part)
    return totals_of(plan)


def note_dependents(plan: Plan) -> None:
    """In a group, "they moved it to Tuesday" has its words from the plan that it moved, and goes with it."""
    going: set[UUID] = {
        event.id for event in plan.events if event.store_id != plan.store.id or plan.store.is_group
    }
    while going:
        worded = TimelineEvent.objects.filter(worded_by__in=going).exclude(id__in=plan.dependents)
        going = set(worded.values_list("id", flat=True))
        plan.dependents |= going


def left_in_history(plan: Plan, store: Store) -> list[Item]:
    """What was replaced or ended by something that goes. It does not become current again."""
    going, within = list(plan.items), Q(store=store) | Q(contributor=store)
    ended = Q(replaced_by__in=going)
    if plan.conversation:
        # A fact that is retired ends at the moment of the words that retired it.
        ended |= Q(ended=ProfileFact.Ended.RETIRED, valid_until__in=plan.conversation.turns.values("said_at"))
    facts = ProfileFact.objects.filter(within, ended).exclude(id__in=going).order_by("valid_from", "id")
    events = TimelineEvent.objects.filter(within, replaced_by__in=going).exclude(id__in=going)
    return [*facts, *events.order_by("said_at", "id")]
