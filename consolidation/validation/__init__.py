"""Checking what a learner proposes against the transcript, before any of it is applied."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from consolidation.learners.interface import Proposal, Snapshot
from consolidation.validation.checks import Checks

Change = TypeVar("Change")


def validate(proposal: Proposal, snapshot: Snapshot) -> Proposal:
    """The changes that the transcript bears out, tidied and with exact citations. The rest are counted."""
    checks = Checks(snapshot)
    valid = Proposal(dropped=proposal.dropped)

    def passing(changes: Iterable[Change], check: Callable[[Change], Change | None]) -> list[Change]:
        checked = [check(change) for change in changes]
        valid.dropped += checked.count(None)
        return [change for change in checked if change is not None]

    valid.facts = passing(proposal.facts, checks.fact)
    valid.reinforced = passing(proposal.reinforced, checks.reinforcement)
    valid.retired = passing(proposal.retired, checks.retirement)
    valid.events = passing(proposal.events, checks.event)
    valid.follow_ups = passing(proposal.follow_ups, checks.follow_up)
    # A summary tells of one person's conversation, which is not the group's to read.
    valid.summary = [] if snapshot.group is not None else passing(proposal.summary, checks.summary_line)
    valid.dropped += checks.parts_refused
    return valid
