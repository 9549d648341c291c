"""Checking what a learner proposes against the transcript, before any of it is applied."""

from consolidation.learners.interface import Proposal, Snapshot
from consolidation.validation.evidence import Ungrounded
from consolidation.validation.exact import ExactChecks
from consolidation.validation.groups import GroupGate
from consolidation.validation.meaning import MeaningChecks
from consolidation.validation.readings import checked_reading, without_repeats


def validate(proposal: Proposal, snapshot: Snapshot, *, by_meaning: bool = True) -> Proposal:
    """The changes that hold, tidied and with exact citations. Without `by_meaning`, only exact checks run."""
    valid = Proposal(dropped=proposal.dropped, refusals=list(proposal.refusals))
    checks = (MeaningChecks if by_meaning else ExactChecks)(snapshot, valid)
    gate = None if snapshot.group is None else GroupGate(snapshot)
    # New items come first: they may show what a retirement or an outcome is about.
    for name in ("facts", "events", "reinforced", "retired", "follow_ups", "attempts", "summary"):
        # A summary tells of one person's conversation, which is not the group's to read.
        for change in () if name == "summary" and gate else getattr(proposal, name):
            try:
                checked = getattr(checks, name)(change)
                getattr(valid, name).append(gate.passed(checked) if gate else checked)
            except Ungrounded as refusal:
                valid.refuse(change, str(refusal))
    for reading in () if gate else proposal.readings:
        try:
            valid.readings.append(checked_reading(reading, checks.transcript))
        except Ungrounded as refusal:
            valid.refuse(reading, str(refusal))
    return without_repeats(valid, snapshot.series)
