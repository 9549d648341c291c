"""Checking what a learner proposes against the transcript, before any of it is applied."""

from consolidation.learners.interface import Proposal, Snapshot
from consolidation.validation.evidence import Ungrounded
from consolidation.validation.exact import ExactChecks
from consolidation.validation.meaning import MeaningChecks


def validate(proposal: Proposal, snapshot: Snapshot, *, by_meaning: bool = True) -> Proposal:
    """The changes that hold, tidied and with exact citations. Without `by_meaning`, only exact checks run."""
    valid = Proposal(dropped=proposal.dropped, refusals=list(proposal.refusals))
    checks = (MeaningChecks if by_meaning else ExactChecks)(snapshot, valid)
    # New items come first: they may show what a retirement or an outcome is about.
    for name in ("facts", "events", "reinforced", "retired", "follow_ups", "summary"):
        # A summary tells of one person's conversation, which is not the group's to read.
        for change in () if name == "summary" and snapshot.group is not None else getattr(proposal, name):
            try:
                getattr(valid, name).append(getattr(checks, name)(change))
            except Ungrounded as refusal:
                valid.refuse(change, str(refusal))
    return valid
