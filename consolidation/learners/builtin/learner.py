"""The learner that needs no language model: it picks statements out, and keeps to the person's words."""

from collections.abc import Sequence

from consolidation.learners.builtin.approach import explanations_in, rules_in
from consolidation.learners.builtin.events import promise_in
from consolidation.learners.builtin.followups import FollowUps, Outcomes
from consolidation.learners.builtin.groups import shared_clauses
from consolidation.learners.builtin.merging import merged
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.noticing import notes_in
from consolidation.learners.builtin.reading import read_pal, read_person
from consolidation.learners.builtin.relevance import Relevance
from consolidation.learners.builtin.revision import revise
from consolidation.learners.builtin.similarity import Similarity
from consolidation.learners.builtin.standing import standing, without_loose_end
from consolidation.learners.builtin.summary import summarise
from consolidation.learners.interface import Proposal, Snapshot, Usage


class BuiltInLearner:
    name = "built-in"

    def __init__(self) -> None:
        self.usage = Usage()

    def propose(self, snapshot: Snapshot) -> Proposal:
        similarity = Similarity()
        relevance = Relevance(snapshot.role, similarity)
        said = read_person(snapshot.turns)
        replies = [clause for turn in snapshot.turns if turn.role == "assistant" for clause in read_pal(turn)]
        notes: list[Note] = []
        if snapshot.group is None:
            notes += [
                *rules_in(said),
                *explanations_in(said, snapshot.turns),
                *filter(None, map(promise_in, replies)),
            ]
        else:
            said = shared_clauses(said)
        outcomes = FollowUps(snapshot.events, similarity).outcomes(sorted([*said, *replies], key=_place))
        notes += _own_notes(said, notes, outcomes)
        notes = merged(sorted(notes, key=lambda note: _place(note.clause)))
        for note in notes:
            note.text = without_loose_end(note.text) if note.kind != "rule" else note.text
        # A role with a purpose says what the budget or the fault is about.
        kept = relevance.chosen(notes if relevance.selective else standing(notes), anyway=outcomes.spent)

        proposal = revise(snapshot, notes, kept)
        proposal.follow_ups = outcomes.changes
        if snapshot.group is None:
            proposal.summary = summarise(
                [clause for clause in said if clause not in outcomes.spent],
                [note for note in kept if note.clause not in outcomes.spent],
                wanted=lambda text: relevance.fit(text) >= 0,
            )
        return proposal

    def touching(self, topics: Sequence[str], texts: Sequence[str]) -> set[int]:
        """Local screening has already found all that this learner could."""
        return set()


def _place(clause: Clause) -> tuple[int, int]:
    return clause.citation.position, clause.citation.start or 0


def _own_notes(said: list[Clause], rules: list[Note], outcomes: Outcomes) -> list[Note]:
    """What the person told, less what a rule or a waiting follow-up already stands for."""
    ruled = {note.clause for note in rules if note.attribute != "explanation"}
    told = {note.clause for note in outcomes.notes}
    found = [
        note
        for note in notes_in([clause for clause in said if clause not in ruled])
        if note.clause not in outcomes.spent
        or note.is_fact
        or note.ends
        or not (note.follow_up or note.clause in told)
    ]
    ended = {note.clause for note in found if note.ends}
    return [*found, *(note for note in outcomes.notes if note.clause not in ended)]
