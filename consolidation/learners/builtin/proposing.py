"""Turning findings into the changes that a store needs."""

import re
from collections.abc import Sequence
from dataclasses import replace

from consolidation.learners import interface
from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import says, topic_terms
from consolidation.learners.builtin.filing import Filing
from consolidation.learners.builtin.findings import Finding
from consolidation.learners.builtin.followups import FollowUps
from consolidation.learners.builtin.labelling import AHEAD
from consolidation.learners.builtin.revising import KnownFacts, ends
from consolidation.learners.builtin.selecting import LOWEST_BAR, least_merit
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import FactMention, KnownFact, NewFact, Proposal, Snapshot
from memory.language.conflicts import contradicts
from memory.language.dates import is_recurring
from memory.language.negation import is_negated
from memory.language.numbers import with_digits
from memory.language.quotations import own_words, unframed

_EVENTS: dict[str, tuple[interface.EventKind, float]] = {
    "plan": ("plan", 0.6),
    "moved": ("plan", 0.6),
    "commitment": ("commitment", 0.6),
    "problem": ("thread", 0.65),
    "event": ("moment", 0.45),
    "outcome": ("milestone", 0.6),
    "cancelled": ("decision", 0.5),
    "ending": ("change", 0.85),
}
"""The kind of event that each kind of finding makes, and its usual salience."""
_WEIGHTY = ("name", "identity", "health", "rule", "ritual", "struggle", "goal", "limit", "reference")
_FOR_THE_ROLE = 0.15
"""How much less merit will do for what the role keeps above all."""


class ProposalBuilder:
    def __init__(self, snapshot: Snapshot, own: Sequence[Unit], filing: Filing, vectors: VectorCache) -> None:
        self._snapshot, self._own, self._filing = snapshot, own, filing
        self._known = KnownFacts(snapshot.facts, vectors)
        self._follow_ups = FollowUps(snapshot.events, vectors)
        self._bar = least_merit(own, snapshot)
        self._new: dict[str, NewFact] = {}
        self._proposal = Proposal(follow_ups=self._follow_ups.changes)

    def proposal(self, findings: Sequence[Finding], pal: Sequence[Unit]) -> Proposal:
        self._follow_ups.note_questions(self._own, pal)
        told: set[Unit] = set()
        for outcome, event in self._follow_ups.outcomes(self._own):
            told.update(outcome.units)
            # Advice that has been tried must not be given again, however long ago that was.
            self._record(outcome, 0.85 if (event.kind, event.by) == ("commitment", "user") else None)
        for finding in (finding for finding in findings if finding.merit >= LOWEST_BAR - _FOR_THE_ROLE):
            # What an outcome has told already is worth another item only if it changes something more.
            changes_more = finding.attribute or finding.kind in ("amount", "ending")
            if finding.head not in told or changes_more or (finding.days and finding.kind in AHEAD):
                (self._add_event if finding.is_event else self._add_fact)(finding)
        return replace(self._proposal, facts=list(self._new.values()))

    def _is_wanted(self, finding: Finding) -> bool:
        # However much else was said, a plan with a day is worth asking about.
        short_by = (
            min(self._bar, 0.8) if finding.days and finding.kind == "plan" else self._bar
        ) - finding.merit
        passes = short_by <= 0 or (short_by <= _FOR_THE_ROLE and self._filing.is_its_work(finding))
        # In idle chat, what only answers a question and sounds like a trouble is mostly a passing remark.
        prompted = finding.kind == "problem" and finding.units[0].by_pal and not self._snapshot.role.keep
        passes = passes and not (prompted and finding.head.score("problem") < 0.75)
        return finding.complete and passes and self._filing.wants(finding)

    def _add_fact(self, finding: Finding) -> None:
        named = any(fact.attribute in ("name", "nickname") for fact in self._known.facts)
        if named and finding.kind == "name" and finding.basis == "observed":
            # The PAL may only be saying what it remembers.
            return
        if finding.complete and (same := self._known.repeated_by(finding)):
            if earlier := self._new.get(same.ref):
                self._new[same.ref] = replace(earlier, citations=[*earlier.citations, *finding.citations])
            elif finding.basis == "said":
                self._proposal.reinforced.append(FactMention(same.ref, finding.citations))
            return
        may_replace = finding.basis == "said" and (finding.complete or finding.kind == "amount")
        rivals = self._known.replaced_by(finding) if may_replace and finding.merit >= LOWEST_BAR else []
        if rivals and not finding.complete:
            finding.say_what_about(re.sub(r"\d[\d.]*", "…", with_digits(own_words(rivals[0].text))))
        if rivals or self._is_wanted(finding):
            self._record_fact(finding, rivals)
            coaches = self._snapshot.role.section("goals").weight >= 1.5
            if (
                finding.kind == "goal"
                and not is_negated(finding.head.bare)
                and finding.merit > self._bar + 0.1
                and (coaches or says("intends", finding.head.text))
            ):
                self._add_event(replace(finding, kind="commitment" if coaches else "plan"))

    def _record_fact(self, finding: Finding, rivals: Sequence[KnownFact]) -> None:
        said_at, days = finding.head.said_at, finding.head.days(past=False)
        endings = [e for e in self._snapshot.events if e.kind == "change" and e.said_at > said_at]
        is_safety = finding.head.score("health", *["name"] * (finding.kind == "health")) > 0.4
        fact = NewFact(
            self._filing.section(finding) or "background",
            finding.text,
            finding.citations,
            finding.subject,
            finding.attribute,
            self._salience(finding, 0.25 + 0.3 * min(finding.merit, 1) + 0.2 * (finding.kind in _WEIGHTY)),
            essential=not finding.subject and (finding.kind == "name" or is_safety),
            replaces=tuple(ref for rival in rivals for ref in self._withdraw(rival)),
            ended_by=next(
                (e.ref for e in endings if ends(unframed(e.text), finding.text, finding.subject)), None
            ),
            contradicts_pin=next(
                (p.ref for p in self._snapshot.pins if contradicts(p.text, finding.text)), None
            ),
            basis=finding.basis,
            form=finding.form,
        )
        if finding.kind == "passing":
            fact = replace(fact, lasts_days=(days[1] - said_at.date()).days + 2 if days else 7)
        elif finding.kind == "amount" and rivals:
            fact = replace(fact, section=rivals[0].section, essential=rivals[0].essential)
        self._new[ref := f"new {finding.head.place} {finding.text}"] = fact
        known = KnownFact(
            ref, fact.section, fact.text, said_at, fact.subject, fact.attribute, basis=fact.basis
        )
        self._known.facts.append(known)

    def _withdraw(self, fact: KnownFact) -> Sequence[str]:
        """The stored facts to close. One that this conversation made is simply not added."""
        if fact.ref not in self._new:
            return [fact.ref]
        self._known.facts.remove(fact)
        return self._new.pop(fact.ref).replaces

    def _add_event(self, finding: Finding) -> None:
        if finding.kind in AHEAD and self._follow_ups.absorbs(finding):
            return
        ended = (
            self._known.ended_by(finding) if finding.kind == "ending" and finding.merit >= LOWEST_BAR else []
        )
        for fact in ended:
            self._proposal.retired += [FactMention(ref, finding.citations) for ref in self._withdraw(fact)]
        if who := next((fact.subject for fact in ended if fact.subject), None):
            finding.say_what_about(who)
        terms, kind = topic_terms(unframed(finding.text)), _EVENTS[finding.kind][0]
        alike = (e for e in self._proposal.events if e.kind == kind and terms <= topic_terms(e.text))
        repeated = any(finding.days is None or finding.days[0] == event.starts_on for event in alike)
        if not repeated and (ended or self._is_wanted(finding)):
            self._record(finding)
            # "My Nimbus keeps dropping out" also tells what they have, which outlasts the fault.
            lasting = replace(finding, kind=max(("possession", "circumstance"), key=finding.head.score))
            if (
                kind == "thread"
                and finding.head.score(lasting.kind) > 0.2
                and self._filing.is_its_work(lasting)
            ):
                self._add_fact(lasting)

    def _record(self, finding: Finding, salience: float | None = None) -> None:
        (kind, usual), followed = _EVENTS[finding.kind], finding.kind in AHEAD
        event = interface.NewEvent(
            kind,
            finding.text,
            finding.citations,
            starts_on=finding.days[0] if finding.days else None,
            ends_on=finding.days[1] if finding.days else None,
            by=finding.by,
            follow_up=followed,
            recurs_days=7 if kind == "commitment" and is_recurring(finding.gist) else None,
            salience=salience or self._salience(finding, usual),
            settled_by=self._follow_ups.later_news(finding) if followed else None,
            basis=finding.basis,
            form=finding.form,
        )
        self._proposal.events.append(event)

    def _salience(self, finding: Finding, usual: float) -> float:
        return min(1.0, usual + 0.15 * self._filing.is_its_work(finding))
