"""What the built-in learner proposes for a group: its work, its schedule and its decisions, as notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from consolidation.learners.builtin import notes
from consolidation.learners.builtin.classifier import VectorCache, classify, dateless
from consolidation.learners.builtin.english import WORDS, is_past, points_back, says, tokens, topic_terms
from consolidation.learners.builtin.filing import Filing
from consolidation.learners.builtin.findings import Finding
from consolidation.learners.builtin.followups import FollowUps
from consolidation.learners.builtin.group_notes import Days, days_of, group_note, tells_of_the_past
from consolidation.learners.builtin.revising import KnownFacts
from consolidation.learners.builtin.sharing import shareable_passages, subject_words, wording
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import (
    EventKind,
    FollowUpChange,
    KnownEvent,
    NewEvent,
    NewFact,
    Proposal,
    Snapshot,
)
from memory.language.conflicts import contradicts, read_claim
from memory.language.negation import is_negated
from memory.language.numbers import numbers

Plan = KnownEvent | NewEvent

_SALIENCE = 0.6


class GroupProposalBuilder:
    def __init__(self, snapshot: Snapshot, own: Sequence[Unit], filing: Filing, vectors: VectorCache) -> None:
        self._snapshot, self._own, self._filing, self._vectors = snapshot, own, filing, vectors
        self._known = KnownFacts(snapshot.facts, vectors)
        self._proposal = Proposal()
        self._plan_told_by: dict[Unit, Plan] = {}

    def proposal(self) -> Proposal:
        noted: list[Unit] = []
        for passage in shareable_passages(self._own, self._vectors):
            for statement in _statements(passage):
                if self._changes_a_plan(statement) or not self._is_worth_a_note(statement):
                    continue
                self._add(statement)
                noted += statement
        follow_ups = FollowUps(self._snapshot.events, self._vectors)
        settled = {event.ref for _, event in follow_ups.outcomes([u for u in noted if _is_news(u)])}
        self._proposal.follow_ups += [change for change in follow_ups.changes if change.ref in settled]
        return self._proposal

    def _is_worth_a_note(self, statement: Sequence[Unit]) -> bool:
        head, text = statement[0], wording(statement)
        said, about = tokens(text), subject_words(text)
        if len(said) < 3 or not about or not WORDS["second_person"].isdisjoint(said):
            return False
        # "Got a test on Friday", and a bare answer to "What are you doing?", are the speaker's own news.
        no_subject = is_past(said[0]) or says("no_subject", text) or head.needed_question is not None
        if no_subject and (WORDS["first_person"] | WORDS["groups"]).isdisjoint(said):
            return False
        if said[0] in WORDS["pointers"] and points_back(text) and len(about) < 2:
            return False
        return classify("group", dateless(text), self._vectors)["idle"] < 0.5

    def _add(self, statement: Sequence[Unit]) -> None:
        text, today = wording(statement), statement[0].said_at.date()
        note, days, past = group_note(text, today), days_of(text, today), tells_of_the_past(text)
        if days and (days[0] > today or (days[1] >= today and not past)):
            self._add_event("plan", notes.occasion_note(note), statement, days)
        elif days or past or says("calls_off", text):
            self._add_event("decision" if says("decides", text) else "milestone", note, statement, days)
        else:
            self._add_fact(note, statement)

    def _add_fact(self, note: str, statement: Sequence[Unit]) -> None:
        finding = Finding("circumstance", note, list(statement), statement[0], note)
        finding.attribute = read_claim(note).attribute
        if any(_says_the_same(note, fact.text) for fact in self._proposal.facts):
            return
        same = next((f for f in self._known.facts if f.current and _says_the_same(note, f.text)), None)
        fact = NewFact(
            same.section if same else self._filing.section(finding) or "background",
            same.text if same else note,
            finding.citations,
            attribute=finding.attribute,
            salience=_SALIENCE,
            replaces=[rival.ref for rival in ([] if same else self._known.replaced_by(finding))],
            contradicts_pin=next((p.ref for p in self._snapshot.pins if contradicts(p.text, note)), None),
        )
        self._proposal.facts.append(fact)

    def _add_event(self, kind: EventKind, note: str, statement: Sequence[Unit], days: Days | None) -> None:
        first, last = days or (None, None)
        events: list[Plan] = [*self._proposal.events, *self._snapshot.events]
        same = next((e for e in events if e.starts_on == first and _says_the_same(note, e.text)), None)
        if not isinstance(same, NewEvent):
            # Each member who says it has an item of their own, and items with one text are shown once.
            text, citations = same.text if same else note, [unit.citation for unit in statement]
            same = NewEvent(kind, text, citations, first, last, follow_up=kind == "plan", salience=_SALIENCE)
            self._proposal.events.append(same)
        if kind == "plan":
            self._plan_told_by[statement[-1]] = same

    def _changes_a_plan(self, statement: Sequence[Unit]) -> bool:
        """Whether the statement moves an open plan or calls it off. If so, that is proposed."""
        text, citations = wording(statement), [unit.citation for unit in statement]
        days = days_of(text, statement[0].said_at.date())
        moves = days is not None and (says("reschedules", text) or statement[0].score("moved") > 0.5)
        calls_off = says("calls_off", text) and not moves
        if (
            not (moves or calls_off)
            or (plan := self._plan_meant(statement, days if calls_off else None)) is None
        ):
            return False
        first, last = days if moves and days else (None, None)
        if isinstance(plan, KnownEvent):
            change = FollowUpChange(plan.ref, "moved" if moves else "resolved", citations, first, last)
            self._proposal.follow_ups.append(change)
        else:
            self._proposal.events.remove(plan)
            if moves:
                plan = replace(plan, citations=[*plan.citations, *citations], starts_on=first, ends_on=last)
                self._proposal.events.append(plan)
        if moves:
            self._plan_told_by[statement[-1]] = plan
        # That a plan is off is also worth a note.
        return moves

    def _plan_meant(self, statement: Sequence[Unit], days: Days | None) -> Plan | None:
        said_at = statement[0].said_at
        known = [e for e in self._snapshot.events if e.waiting and e.ends_on and e.said_at <= said_at]
        ahead = [e for e in known if e.ends_on and (e.ends_on - said_at.date()).days >= -7]
        plans: list[Plan] = [*ahead, *(event for event in self._proposal.events if event.kind == "plan")]
        plans = [plan for plan in plans if days is None or plan.starts_on == days[0]]
        # Who moved it is no part of its name.
        if named := _terms(" ".join(w for w in tokens(wording(statement)) if w not in WORDS["people"])):
            return _only([plan for plan in plans if _is_called(plan, named)])
        # "It" is what was last spoken of, which may be no plan of the group's at all.
        for unit in reversed(self._own[: self._own.index(statement[0]) + 1]):
            if unit in self._plan_told_by:
                return self._plan_told_by[unit] if self._plan_told_by[unit] in plans else None
            if unit not in statement and subject_words(unit.bare) and unit.score("chatter") < 0.5:
                return None
            if unit.question and (asked := _terms(unit.question.bare)):
                return _only([plan for plan in plans if asked & _terms(plan.text)])
        return _only(plans)


def _statements(passage: Sequence[Unit]) -> Iterator[list[Unit]]:
    """A passage's clauses, with those that cannot stand alone joined to the one before."""
    statement: list[Unit] = []
    for unit in passage:
        # Talk of schoolwork sounds like an exercise, so only what the talk around it marks as one is left.
        asks = unit.asks and not says("tag", unit.bare)
        if asks or unit.score("fiction") > 0.9 or unit.score("exercise") == 1:
            break
        about = subject_words(unit.bare)
        stands = about and not points_back(unit.bare) and tokens(unit.text)[0] not in WORDS["subordinators"]
        if statement and (stands or not tokens(wording(statement))):
            yield statement
            statement = []
        statement.append(unit)
    if statement:
        yield statement


def _is_news(unit: Unit) -> bool:
    return tells_of_the_past(unit.bare) and not says("reschedules", unit.bare)


def _terms(text: str) -> set[str]:
    return topic_terms(" ".join(word for word in subject_words(text) if word not in WORDS["whole_group"]))


def _says_the_same(note: str, other: str) -> bool:
    """Strictly: one member's item must hold no detail that only another member gave."""
    same_terms = _terms(note) == _terms(other) != set() and numbers(note) == numbers(other)
    same_sense = is_negated(note) == is_negated(other) and says("calls_off", note) == says("calls_off", other)
    return note.casefold() == other.casefold() or (same_terms and same_sense)


def _is_called(plan: Plan, named: set[str]) -> bool:
    """ "The test" may be the maths test, but "the French test" is not."""
    terms = _terms(plan.text)
    return bool(terms) and (named <= terms or terms <= named)


def _only(plans: Sequence[Plan]) -> Plan | None:
    """The plan, if all of them are one plan as several members told it."""
    return plans[0] if len({(plan.text, plan.starts_on) for plan in plans}) == 1 else None
