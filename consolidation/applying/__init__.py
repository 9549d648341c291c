"""Writing a validated proposal into a store, inside the caller's transaction and under its locks."""

from dataclasses import replace

from consolidation.applying.attempts import apply_attempts
from consolidation.applying.events import apply_events
from consolidation.applying.facts import apply_facts
from consolidation.applying.groups import apply_to_group
from consolidation.applying.readings import apply_readings
from consolidation.applying.summary import apply_summary
from consolidation.applying.writer import ItemWriter
from consolidation.learners.interface import Proposal
from consolidation.snapshots import SnapshotRows
from memory.models import Store
from memory.search.index import index_items


def apply_proposal(rows: SnapshotRows, proposal: Proposal) -> dict[str, int]:
    """Gives the count of each kind of change."""
    if rows.store.learning == Store.Learning.OFF:
        return {"dropped": proposal.dropped}
    writer = ItemWriter(rows)
    if rows.store.is_group:
        proposal = _without_quotations(proposal)
        apply_to_group(writer, proposal)
    else:
        apply_facts(writer, proposal)
        apply_events(writer, proposal)
        apply_attempts(writer, proposal.attempts)
        apply_readings(writer, proposal)
    writer.drop_unconfirmed()
    index_items(list(writer.reworded.values()))
    apply_summary(writer, proposal.summary)
    return {**+writer.counts, "dropped": proposal.dropped}


def _without_quotations(proposal: Proposal) -> Proposal:
    """Every member is served a group's items, and none may be served another's own words."""
    facts = [fact for fact in proposal.facts if fact.form != "quote"]
    events = [event for event in proposal.events if event.form != "quote"]
    refused = len(proposal.facts) + len(proposal.events) - len(facts) - len(events)
    return replace(proposal, facts=facts, events=events, dropped=proposal.dropped + refused)
