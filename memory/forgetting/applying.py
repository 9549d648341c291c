"""Carrying out a plan, inside the caller's transaction and under its lock on the store."""

from collections.abc import Mapping, Sequence

from django.db.models import Q

from memory.db.queue import queue_upkeep
from memory.db.transactions import bump_revision
from memory.forgetting.contents import Cuts, Item, owner_of
from memory.forgetting.flag_reasons import screen_reasons
from memory.forgetting.plan import Plan
from memory.forgetting.side_effects import note_dependents
from memory.forgetting.summaries import remove_retellings, remove_sentences
from memory.language.quotations import LONGEST, quotation
from memory.language.terms import content_terms
from memory.models import (
    DocumentDelivery,
    Form,
    Origin,
    Overtaking,
    ProfileFact,
    Source,
    Store,
    TimelineEvent,
    Turn,
    WindowLine,
)
from memory.over_time.settling import settle_around
from memory.over_time.themes import settle_themes
from memory.search.index import index_items, index_turns
from memory.text import markers, spans
from memory.text.cleaning import shorten
from memory.text.spans import Span


def apply_plan(plan: Plan, marker: str = markers.FORGOTTEN) -> None:
    losing = plan.contents.load_items(map(owner_of, plan.lost_sources))
    remove_derived(plan)
    if plan.withholds_name:
        plan.store.name_withheld = True
        plan.store.save(update_fields=["name_withheld"])
    _reword_survivors(plan, losing)
    Source.objects.filter(id__in=[source.id for source in plan.lost_sources]).delete()
    cut_turns(plan.contents.turns, plan.cuts, marker)
    settle_around([*plan.events, *losing])


def remove_derived(plan: Plan) -> None:
    """Delete the plan's facts, events and summary sentences. Cutting the turns is left to the caller."""
    groups = Store.objects.filter(id__in={item.store_id for item in plan.items.values()} - {plan.store.id})
    bump_revision(plan.store, *groups)
    screen_reasons(plan)
    remove_retellings([*plan.items, *map(owner_of, plan.lost_sources)])
    note_dependents(plan)
    ProfileFact.objects.filter(id__in=[fact.id for fact in plan.facts]).delete()
    TimelineEvent.objects.filter(id__in=[event.id for event in plan.events]).delete()
    remove_sentences(plan.sentences)
    _trim_themes(plan)
    queue_upkeep(plan.store)


def _trim_themes(plan: Plan) -> None:
    losing = Q(turn__in=list(plan.cuts))
    if plan.conversation:
        losing |= Q(turn__conversation=plan.conversation)
    gone = [*plan.statements, *plan.names, *(item.text for item in plan.items.values())]
    settle_themes(plan.store, losing=losing, gone=gone)


def cut_turns(turns: Mapping[int, Turn], cuts: Cuts, marker: str) -> None:
    """Put the marker in place of the spans, and move every offset into those turns to match."""
    changed = [turns[turn_id] for turn_id in cuts if not turns[turn_id].expired]
    for turn in changed:
        cut = cuts[turn.id]
        gone = [
            span
            for span in turn.struck_spans
            if any(c.start <= span.start and span.end <= c.end for c in cut)
        ]
        turn.struck = [spans.follow(span, cut, marker) for span in turn.struck_spans if span not in gone]
        turn.text = spans.replace(turn.text, cut, marker)
    Turn.objects.bulk_update(changed, ["text", "struck"], batch_size=200)
    # Which passages a call was handed would still tell what it was about.
    DocumentDelivery.objects.filter(conversation__in={turn.conversation_id for turn in changed}).delete()
    sources = list(Source.objects.filter(turn__in=changed))
    moved = []
    for source in sources:
        if (span := spans.follow(source.span, cuts[source.turn_id], marker)) != source.span:
            source.start, source.end = span
            moved.append(source)
    Source.objects.bulk_update(moved, ["start", "end"], batch_size=200)
    _move_excerpts(changed, cuts, marker)
    _move_overtakings(cuts, marker)
    index_turns(changed)


def _move_overtakings(cuts: Cuts, marker: str) -> None:
    """One goes if either side loses words: it would tell that there had been news, and of what."""
    links = list(Overtaking.objects.filter(Q(turn__in=list(cuts)) | Q(later__in=list(cuts))))
    Overtaking.objects.filter(id__in=[link.id for link in links]).delete()
    kept = []
    for link in links:
        own, later = cuts.get(link.turn_id, []), cuts.get(link.later_id, [])
        if not any(map(link.span.overlaps, own)) and not any(map(link.later_span.overlaps, later)):
            link.start, link.end = spans.follow(link.span, own, marker)
            link.later_start, link.later_end = spans.follow(link.later_span, later, marker)
            kept.append(link)
    Overtaking.objects.bulk_create(kept)


def _move_excerpts(changed: Sequence[Turn], cuts: Cuts, marker: str) -> None:
    lines = list(WindowLine.objects.filter(Q(turn__in=changed) | Q(lead_turn__in=changed), text=""))
    for line in lines:
        line.start, line.end = spans.follow(Span(line.start, line.end), cuts.get(line.turn_id, ()), marker)
        lead, cut = Span(line.lead_start, line.lead_end), cuts.get(line.lead_turn_id or 0, ())
        line.lead_start, line.lead_end = spans.follow(lead, cut, marker)
    WindowLine.objects.bulk_update(lines, ["start", "end", "lead_start", "lead_end"], batch_size=200)


def _reword_survivors(plan: Plan, losing: Sequence[Item]) -> None:
    """Update the items that keep some sources, so that they hold no detail that only a lost source gave."""
    survivors = [item for item in losing if item.origin == Origin.LEARNED and item.id not in plan.items]
    for item in survivors:
        sources = plan.contents.sources_of(item)
        _update_from_sources(plan, item, [s for s in sources if s not in plan.lost_sources], sources)
    index_items(survivors)


def _update_from_sources(plan: Plan, item: Item, left: Sequence[Source], before: Sequence[Source]) -> None:
    turns = plan.contents.turns
    speaker = item.by if isinstance(item, TimelineEvent) else "user"
    own = sorted(
        (s for s in left if turns[s.turn_id].role == speaker), key=lambda s: turns[s.turn_id].said_at
    )
    quotes = [quote for source in own if (quote := source.span.of(turns[source.turn_id].text))]
    if quotes and plan.needs_sources(item, [source for source in before if source not in left]):
        item.text, item.form = quotation(shorten(max(quotes, key=len), LONGEST)), Form.QUOTE
        if isinstance(item, ProfileFact):
            said = plan.terms_of(left)
            item.subject = " ".join(w for w in item.subject.split() if said.issuperset(content_terms(w)))
            item.attribute = ""
    first, last = turns[own[0].turn_id], turns[own[-1].turn_id]
    item.conversation_id, item.confirmed_at = first.conversation_id, last.said_at
    if isinstance(item, ProfileFact):
        item.valid_from = min(first.said_at, item.valid_until or first.said_at)
        item.mentions = len({turns[source.turn_id].conversation_id for source in own})
    else:
        item.said_at = first.said_at
    item.save()
