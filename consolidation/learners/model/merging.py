"""Joining what the parts of a long conversation taught into one proposal."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from consolidation.learners.interface import (
    Citation,
    FactMention,
    FollowUpChange,
    KnownEvent,
    KnownFact,
    KnownSeries,
    NewEvent,
    NewFact,
    Proposal,
    Snapshot,
)
from memory.language.terms import words

MOST_SUMMARY_LINES = 12


class MergedParts:
    """The changes from the parts of a conversation so far.

    Later parts are shown them as known items, under temporary refs ("new1") that the final proposal does not
    use.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._said_at = {turn.position: turn.said_at for turn in snapshot.turns}
        taken = {known.ref for group in (snapshot.facts, snapshot.events, snapshot.pins) for known in group}
        self._refs = (ref for number in count(1) if (ref := f"new{number}") not in taken)
        self._facts: dict[str, NewFact] = {}
        self._events: dict[str, NewEvent] = {}
        self._rest = Proposal()

    def snapshot(self) -> Snapshot:
        """The snapshot as it would be with the changes so far."""
        ended = {ref for fact in self._facts.values() for ref in fact.replaces}
        ended |= {mention.ref for mention in self._rest.retired}
        facts = [replace(fact, current=False) if fact.ref in ended else fact for fact in self._snapshot.facts]
        for ref, new in self._facts.items():
            said_at = self._said_at[new.citations[0].position]
            described = (new.section, new.text, said_at, new.subject, new.attribute)
            facts.append(KnownFact(ref, *described, basis=new.basis, essential=new.essential))
        events = list(self._snapshot.events)
        for ref, event in self._events.items():
            said_at, dates = self._said_at[event.citations[0].position], (event.starts_on, event.ends_on)
            events.append(KnownEvent(ref, event.kind, event.text, said_at, *dates, event.by, event.follow_up))
        skills = list(dict.fromkeys([*(new.skill for new in self._rest.attempts), *self._snapshot.skills]))
        series = {new.name: KnownSeries(new.name, new.unit, [new.value]) for new in self._rest.readings}
        series |= {each.name: each for each in self._snapshot.series}
        return replace(self._snapshot, skills=skills, series=[*series.values()], facts=facts, events=events)

    def add(self, part: Proposal) -> None:
        """Take in a part's changes, which have been validated against `snapshot()`."""
        for mention in part.reinforced:
            self._reinforce(mention)
        for fact in part.facts:
            self._add_fact(fact)
        for mention in part.retired:
            self._retire(mention)
        for event in part.events:
            self._add_event(event)
        for change in part.follow_ups:
            self._follow_up(change)
        self._rest.attempts += part.attempts
        self._rest.readings += part.readings
        self._rest.summary += part.summary
        self._rest.dropped += part.dropped
        self._rest.refusals += part.refusals

    def proposal(self) -> Proposal:
        lines = list({line.text: line for line in self._rest.summary}.values())
        best = sorted(lines, key=lambda line: -line.salience)[:MOST_SUMMARY_LINES]
        return replace(
            self._rest,
            facts=list(self._facts.values()),
            events=list(self._events.values()),
            summary=[line for line in lines if line in best],
        )

    def _stored(self, ref: str | None) -> str | None:
        known = {item.ref for group in (self._snapshot.facts, self._snapshot.events) for item in group}
        return ref if ref in known else None

    def _add_fact(self, fact: NewFact) -> None:
        replaces = [ref for ref in fact.replaces if self._stored(ref)]
        for ref in fact.replaces:
            if earlier := self._facts.pop(ref, None):
                replaces += earlier.replaces
        fact = replace(fact, ended_by=self._stored(fact.ended_by))
        same = (ref for ref, other in self._facts.items() if words(other.text) == words(fact.text))
        ref = next(same, None) or next(self._refs)
        if earlier := self._facts.get(ref):
            replaces += earlier.replaces
            fact = replace(earlier, citations=_joined(earlier.citations, fact.citations))
        self._facts[ref] = replace(fact, replaces=tuple(dict.fromkeys(replaces)))

    def _reinforce(self, mention: FactMention) -> None:
        if fact := self._facts.get(mention.ref):
            self._facts[mention.ref] = replace(fact, citations=_joined(fact.citations, mention.citations))
        elif self._stored(mention.ref):
            self._rest.reinforced.append(mention)

    def _retire(self, mention: FactMention) -> None:
        if fact := self._facts.pop(mention.ref, None):
            # The stored facts that it was to replace must still end.
            self._rest.retired += [FactMention(ref, fact.citations) for ref in fact.replaces]
        elif self._stored(mention.ref):
            self._rest.retired.append(mention)

    def _add_event(self, event: NewEvent) -> None:
        for ref, other in self._events.items():
            if (words(other.text), other.starts_on) == (words(event.text), event.starts_on):
                self._events[ref] = replace(other, citations=_joined(other.citations, event.citations))
                return
        self._events[next(self._refs)] = replace(event, settled_by=self._stored(event.settled_by))

    def _follow_up(self, change: FollowUpChange) -> None:
        event = self._events.get(change.ref)
        if event is None:
            self._rest.follow_ups.append(change)
        elif change.outcome == "resolved":
            self._events[change.ref] = replace(event, follow_up=False)
        elif change.outcome == "moved":
            citations = _joined(event.citations, change.citations)
            self._events[change.ref] = replace(
                event, citations=citations, starts_on=change.starts_on, ends_on=change.ends_on
            )


def _joined(first: Sequence[Citation], second: Sequence[Citation]) -> tuple[Citation, ...]:
    return tuple(dict.fromkeys([*first, *second]))
