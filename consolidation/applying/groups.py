"""Applying a proposal to a group, where each member who says a thing has a row of their own.

Rows with the same words are served once, and change together. When a member goes, only their rows do.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import cast
from uuid import UUID

from consolidation.applying.events import apply_events
from consolidation.applying.facts import apply_facts, states
from consolidation.applying.writer import CitedWords, ItemWriter, was_rejected
from consolidation.learners.interface import FactMention, FollowUpChange, NewEvent, Proposal
from memory.actions.approvals import close_twins
from memory.forgetting.contents import Item
from memory.language.dates import find_dates, without_dates
from memory.models import ProfileFact, Store, TimelineEvent


def apply_to_group(writer: ItemWriter, proposal: Proposal) -> None:
    before = {item_id: copy(item) for item_id, item in writer.items.items()}
    # Another member's wording is taken over only where this member's own words bear it out.
    reinforced = [mention for mention in proposal.reinforced if _is_said_again(writer, mention)]
    apply_facts(writer, replace(proposal, reinforced=reinforced))
    resolved = [change for change in proposal.follow_ups if change.outcome == "resolved"]
    events = [new for new in proposal.events if not _has_moved_a_plan(writer, new)]
    apply_events(writer, replace(proposal, events=events, follow_ups=resolved))
    for change in proposal.follow_ups:
        if change.outcome in ("moved", "mentioned"):
            _restate_plan(writer, change)
    closed = [writer.items[i] for i, old in before.items() if _is_closed(writer.items[i]) > _is_closed(old)]
    if writer.store.learning == Store.Learning.REVIEW:
        _hold_for_approval(writer, before)
        closed = [item for item in closed if not _put_off_closing(writer, proposal, item, before[item.id])]
    for item in closed:
        close_twins(item)


def _is_said_again(writer: ItemWriter, mention: FactMention) -> bool:
    fact = writer.known(mention.ref, ProfileFact)
    return fact.contributor_id == writer.contributor_id or states(
        writer.evidence(mention.citations), fact.text
    )


def _has_moved_a_plan(writer: ItemWriter, new: NewEvent) -> bool:
    """Learned from again, words that moved a plan look like a new one, as the old one is history by now."""
    rows = writer.resting_on(writer.evidence(new.citations))
    return any(
        isinstance(row, TimelineEvent) and row.starts_on == new.starts_on and row.replaces.exists()
        for row in rows
    )


def _restate_plan(writer: ItemWriter, change: FollowUpChange) -> None:
    """A plan is never moved in place: the new day is this member's word, and may need approval."""
    plan, evidence = writer.known(change.ref, TimelineEvent), writer.evidence(change.citations)
    if (
        _is_closed(plan)
        or evidence.last_said < plan.confirmed_at
        or was_rejected(writer, plan.text, evidence)
    ):
        return
    first, last = change.starts_on or change.ends_on, change.ends_on or change.starts_on
    moves = (
        change.outcome == "moved" and first is not None and (first, last) != (plan.starts_on, plan.ends_on)
    )
    text = without_dates(plan.text, find_dates(plan.text), plan.said_at.date()) if moves else plan.text
    twins = [cast(TimelineEvent, writer.items[twin.id]) for twin in plan.twins() if twin.id in writer.items]
    own = [twin for twin in twins if twin.contributor_id == writer.contributor_id]
    if not moves:
        if own:
            writer.confirm(own[0])
            writer.cite(own[0], evidence)
        elif states(evidence, text):
            _own_row(writer, plan, evidence, text=text, starts_on=plan.starts_on, ends_on=plan.ends_on)
        return
    # "They moved it" has its wording from those who named the plan, and lasts while one of their rows does.
    for source in [None] if states(evidence, text) else own[:1] or twins:
        moved = _own_row(
            writer, plan, evidence, text=text or plan.text, starts_on=first, ends_on=last, worded_by=source
        )
        (source or plan).supersede(moved)
    writer.counts["follow_ups_moved"] += 1


def _own_row(
    writer: ItemWriter, plan: TimelineEvent, evidence: CitedWords, **fields: object
) -> TimelineEvent:
    if earlier := writer.learned_before(TimelineEvent, plan.text, evidence):
        return earlier
    same = {name: getattr(plan, name) for name in ("kind", "salience", "recurs_days", "ask")}
    same["follow_up"] = TimelineEvent.FollowUp.WAITING if plan.follow_up else ""
    event = TimelineEvent(said_at=evidence.first_said, confirmed_at=evidence.last_said, **same | fields)
    writer.add(event, evidence)
    return event


def _hold_for_approval(writer: ItemWriter, before: Mapping[UUID, Item]) -> None:
    """What is new or reworded waits, unless the group is served the very same already."""
    changed = {
        item.id: item
        for item in writer.reworded.values()
        if item.id not in before or item.twin_key != before[item.id].twin_key
    }
    for item in changed.values():
        item.awaits_approval = not item.twins().filter(awaits_approval=False).exclude(id__in=changed).exists()
        item.save(update_fields=["awaits_approval"])


def _put_off_closing(writer: ItemWriter, proposal: Proposal, item: Item, before: Item) -> bool:
    """Reopen an item that was closed on words which staff have yet to approve. Their approval closes it."""
    successor = writer.items.get(item.replaced_by_id) if item.replaced_by_id else None
    if successor and not successor.awaits_approval:
        return False
    for heir in [successor] if successor else _news_of(writer, proposal, item):
        heir.will_close = list({*heir.will_close, item.id, *item.will_close})
        heir.save(update_fields=["will_close"])
    for field in item.CLOSING_FIELDS:
        setattr(item, field, getattr(before, field))
    item.save()
    return True


def _news_of(writer: ItemWriter, proposal: Proposal, ended: Item) -> list[Item]:
    """The waiting items that rest on the words which ended an item. A plan gets one if there is none."""
    changes: list[FactMention | FollowUpChange] = [*proposal.retired, *proposal.follow_ups]
    citations = [c for change in changes if writer.rows.known[change.ref] == ended for c in change.citations]
    if not citations:
        return []
    evidence = writer.evidence(citations)
    news = [
        new
        for new in writer.reworded.values()
        if new.awaits_approval and any(c.meets(s) for c in evidence.cited for s in writer.sources(new))
    ]
    if news or not isinstance(ended, TimelineEvent) or was_rejected(writer, ended.text, evidence):
        return news
    fields = {"kind": TimelineEvent.Kind.CHANGE, "follow_up": "", "worded_by": ended, "awaits_approval": True}
    return [_own_row(writer, ended, evidence, text=f"No longer coming up: {ended.text}", **fields)]


def _is_closed(item: Item) -> bool:
    is_settled = isinstance(item, TimelineEvent) and item.follow_up == TimelineEvent.FollowUp.RESOLVED
    return item.in_history or is_settled
