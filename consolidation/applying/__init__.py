"""Writing a validated proposal into a store, inside the caller's transaction and under its locks."""

from dataclasses import replace

from consolidation.applying.events import apply_events
from consolidation.applying.facts import apply_facts
from consolidation.applying.ledger import Ledger
from consolidation.applying.summary import apply_summary
from consolidation.learners.interface import Proposal
from consolidation.snapshots import Reading
from memory.search.index import index_items


def apply_proposal(reading: Reading, proposal: Proposal) -> dict[str, int]:
    """Gives the count of each kind of change."""
    if reading.store.is_group:
        proposal = _without_quotations(proposal)
    ledger = Ledger(reading)
    apply_facts(ledger, proposal)
    apply_events(ledger, proposal)
    ledger.drop_unconfirmed()
    index_items(list(ledger.reworded.values()))
    apply_summary(ledger, proposal.summary)
    return {**+ledger.counts, "dropped": proposal.dropped}


def _without_quotations(proposal: Proposal) -> Proposal:
    """Every member is served a group's items, and none may be served another's own words."""
    facts = [fact for fact in proposal.facts if fact.form != "quote"]
    events = [event for event in proposal.events if event.form != "quote"]
    refused = len(proposal.facts) + len(proposal.events) - len(facts) - len(events)
    return replace(proposal, facts=facts, events=events, dropped=proposal.dropped + refused)
