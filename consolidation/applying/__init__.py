"""Writing a validated proposal into a store, inside the caller's transaction and under its locks."""

from consolidation.applying.events import apply_events
from consolidation.applying.facts import apply_facts
from consolidation.applying.ledger import Ledger
from consolidation.applying.summary import apply_summary
from consolidation.learners.interface import Proposal
from consolidation.snapshots import Reading
from memory.search.index import index_items


def apply_proposal(reading: Reading, proposal: Proposal) -> dict[str, int]:
    """Gives the count of each kind of change."""
    ledger = Ledger(reading)
    apply_facts(ledger, proposal)
    apply_events(ledger, proposal)
    ledger.drop_unconfirmed()
    index_items(list(ledger.reworded.values()))
    apply_summary(ledger, proposal.summary)
    return {**+ledger.counts, "dropped": proposal.dropped}
