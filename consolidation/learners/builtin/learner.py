"""The learner that needs no language model. It selects the person's words far more than it rewrites them."""

from collections.abc import Sequence
from dataclasses import replace

from consolidation.learners.builtin.attempts.finding import find_attempts
from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.exchanges import Exchanges
from consolidation.learners.builtin.filing import Filing
from consolidation.learners.builtin.findings import implied
from consolidation.learners.builtin.groups import GroupProposalBuilder
from consolidation.learners.builtin.labelling import STYLES, label_units
from consolidation.learners.builtin.proposing import ProposalBuilder
from consolidation.learners.builtin.readings.finding import find_readings
from consolidation.learners.builtin.selecting import select
from consolidation.learners.builtin.summary import summarise
from consolidation.learners.builtin.units import read_units
from consolidation.learners.interface import Proposal, Snapshot
from memory.providers.chat import Usage

_NO_SUBJECT = ("chatter", "vague", "fiction", "frame", *STYLES)


class BuiltInLearner:
    name = "built-in"
    judges_meaning = True

    def __init__(self) -> None:
        self.usage = Usage()

    def propose(self, snapshot: Snapshot) -> Proposal:
        vectors = VectorCache()
        filing = Filing(snapshot.role, vectors)
        own, pal = read_units(snapshot.turns)
        label_units(own, snapshot, vectors)
        if snapshot.group is not None:
            return GroupProposalBuilder(snapshot, own, filing, vectors).proposal()
        findings = list(Exchanges(snapshot.role, vectors).find(own, pal))
        # A reply that takes up the PAL's suggestion is kept as that, and not as an answer too.
        taken_up = {u for f in findings if f.kind in ("commitment", "ritual") for u in f.units if u.by_pal}
        moves = [move for unit in own if unit.worth > 0.5 and (move := implied(unit))]
        taken_up |= {move.head for move in moves if not move.head.days(past=True)}
        findings += [*moves, *(found for found in select(own, vectors) if taken_up.isdisjoint(found.units))]
        findings.sort(key=lambda finding: finding.head.place)
        proposal = ProposalBuilder(snapshot, own, filing, vectors).proposal(findings, pal)
        proposal.attempts = find_attempts(snapshot, own, pal, vectors)
        proposal.readings = find_readings(snapshot, own, pal, vectors)
        # A summary is kept for long, so it names nothing that passes or that the role leaves to others.
        left_out = {
            u for f in findings if f.kind == "passing" or not filing.is_its_business(f) for u in f.units
        }
        told = [unit for unit in own if unit not in left_out and unit.score(*_NO_SUBJECT) < 0.6]
        return replace(proposal, summary=summarise(own, pal, told))

    def touching(self, topics: Sequence[str], texts: Sequence[str]) -> set[int]:
        """Local screening has already found all that this learner could."""
        return set()
